"""The counters and metrics of one architecture: their spelling, their formulas and the slots they need."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._architectures import find_architecture, nearest_architecture
from rocprofpy.metrics._blocks import UnknownBlockError, find_block, index_limit
from rocprofpy.metrics._entries import Definition, Slot, SlotChain
from rocprofpy.metrics._expressions import (
    Accumulate,
    Formula,
    Instance,
    Name,
    Reference,
    parse,
    references,
)
from rocprofpy.metrics._generated_names import (
    ACCUMULATION_SUFFIXES,
    AGENT_PROPERTIES,
    CONSTANTS,
    implied_definition,
    split_suffix,
)

__all__ = ["Catalogue", "Definition", "Slot"]

MAX_DEPTH = 200  # levels of a formula, those of the metrics it uses included

_STORED_FIELDS = ("name", "description", "unit", "block", "event", "expression")
_LONGEST_QUOTED_NAME = 100


class _Analysis(NamedTuple):
    formula: Formula | None
    uses: tuple[str, ...]
    chains: tuple[SlotChain, ...]
    depth: int


class Catalogue(Mapping[str, Definition]):
    """A mapping of the listed names. `resolve` and `describe` know the generated ones too, like `TCC_HIT[3]`.

    A definition is checked when it is first used, so loading a catalogue parses no formula. The installed
    ROCm's definitions are slow to read, so they are added only when a name turns out to be missing.
    """

    def __init__(
        self,
        architecture: str,
        definitions: Iterable[Definition],
        architectures_with: Callable[[str], Sequence[str]] = lambda name: (),
        read_installed: Callable[[], Iterable[Definition]] = tuple,
    ) -> None:
        self.architecture = architecture
        self.warnings: tuple[str, ...] = ()
        self._listed = {definition.name: definition for definition in definitions}
        self._architectures_with = architectures_with
        self._read_installed = read_installed
        self._analyses: dict[str, _Analysis] = {}

    def __getitem__(self, name: str) -> Definition:
        return self._listed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def resolve(self, name: str) -> str:
        """The proper spelling of a name as typed."""
        typed = name.strip()
        canonical = self._respell(typed)
        if canonical is None:
            stem, suffix = split_suffix(typed)
            counter = self._respell(stem) if suffix else None
            if counter is not None and self._find(counter + suffix):
                canonical = counter + suffix
            elif counter is not None and suffix.startswith("["):
                raise RocprofpyError(f"{typed}: only a hardware counter has instances; {counter} is not one.")
            elif self._add_installed():
                return self.resolve(typed)
            else:
                raise RocprofpyError(self._unknown(typed))
        self.check(canonical)
        return canonical

    def describe(self, name: str) -> Definition:
        definition = self._find_anywhere(name)
        if definition is None:
            raise RocprofpyError(self._unknown(name))
        return definition

    def check(self, name: str) -> None:
        """Raise, naming the file, line and name at fault, unless `name` can be collected."""
        self._analyse(name)

    def formula(self, name: str) -> Formula | None:
        return self._analyse(name).formula

    def chains(self, name: str) -> tuple[SlotChain, ...]:
        return self._analyse(name).chains

    def slots(self, name: str) -> tuple[Slot, ...]:
        return tuple(dict.fromkeys(slot for chain in self.chains(name) for slot in chain))

    def accumulation_key(self, accumulation: Accumulate) -> str:
        """The key of the accumulator's slot, under which captures store its samples."""
        return self.slots(accumulation.name)[0].key + ACCUMULATION_SUFFIXES[accumulation.resolution]

    def explain(self, name: str) -> str:
        """The formula, then indented below it each name it uses, down to hardware counters."""
        lines = []
        for definition, depth in self._closure([self.resolve(name)]):
            if definition.expression is not None:
                meaning = f" = {' '.join(definition.expression.split())}"
            elif definition.block is not None:
                meaning = f": block {definition.block}, event {definition.event}"
            else:
                meaning = ": a property of the GPU"
            lines.append("  " * depth + definition.name + meaning)
        return "\n".join(lines)

    def to_json(self, names: Iterable[str]) -> list[dict[str, Any]]:
        """The definitions that `names` need. Captures store this, so the format is frozen.

        Order matters: of several counters with one block and event, the first gives their slot its key.
        """
        needed = {definition.name: definition for definition, _ in self._closure(names)}
        ordered = {name: needed[name] for name in self._listed if name in needed} | needed
        return [
            {key: value for key in _STORED_FIELDS if (value := getattr(definition, key)) not in (None, "")}
            for definition in ordered.values()
            if definition.block is not None or definition.expression is not None
        ]

    @classmethod
    def from_json(cls, architecture: str, data: Iterable[Mapping[str, Any]]) -> Catalogue:
        stored = ({key: entry[key] for key in _STORED_FIELDS if key in entry} for entry in data)
        return cls(architecture, (Definition(**fields) for fields in stored))

    def _find(self, name: str) -> Definition | None:
        return self._listed.get(name) or implied_definition(name, self._listed)

    def _find_anywhere(self, name: str) -> Definition | None:
        found = self._find(name)
        return self._find(name) if found is None and self._add_installed() else found

    def _add_installed(self) -> bool:
        """List the installed definitions whose names are free, once. Returns whether there were any."""
        read, self._read_installed = self._read_installed, tuple
        added = {entry.name: entry for entry in read() if not self._find(entry.name)}
        self._listed = self._listed | added
        for cached in ("_spellings", "_slot_keys"):
            vars(self).pop(cached, None)
        return bool(added)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in dict.fromkeys([*self._listed, *CONSTANTS, *sorted(AGENT_PROPERTIES)]):
            spellings.setdefault(name.lower(), []).append(name)
        return spellings

    def _respell(self, typed: str) -> str | None:
        if self._find(typed):
            return typed
        if raw := re.fullmatch(r"([A-Za-z]\w*):([0-9]{1,9})", typed, re.ASCII):
            return f"{raw[1].upper()}:{int(raw[2])}"
        spellings = self._spellings.get(typed.lower(), [])
        if len(spellings) > 1:
            raise RocprofpyError(f"{typed!r} could be {' or '.join(spellings)}. Type one of them exactly.")
        return spellings[0] if spellings else None

    def _unknown(self, name: str) -> str:
        import difflib  # only this error needs it

        name = name[:_LONGEST_QUOTED_NAME]
        stem, suffix = split_suffix(name)
        wanted, index = (stem, suffix) if suffix.startswith("[") else (name, "")
        sentences = [f"{self.architecture} has no counter or metric {name!r}."]
        others = self._architectures_with(wanted)
        if self.architecture in others:
            sentences.append("The built-in catalogue has it, but the definitions in use replace that.")
        elif others:
            sentences.append(f"It exists on {', '.join(others)}.")
        if nearest := difflib.get_close_matches(wanted.lower(), self._spellings, cutoff=0.7):
            spellings = [spelling for key in nearest for spelling in self._spellings[key]]
            suggestions = [name + index if self._find(name + index) else name for name in spellings]
            sentences.append(f"Did you mean {' or '.join(suggestions)}?")
        else:
            sentences.append("`rocprofpy list-counters` shows what there is.")
        return " ".join(sentences)

    def _closure(self, names: Iterable[str]) -> Iterator[tuple[Definition, int]]:
        """Each definition that `names` need, once, depth first, with its depth."""
        seen = set()
        pending = [(name, 0) for name in reversed(list(names))]
        while pending:
            name, depth = pending.pop()
            if name not in seen:
                seen.add(name)
                yield self.describe(name), depth
                pending += [(used, depth + 1) for used in reversed(self._analyse(name).uses)]

    def _analyse(self, name: str, users: tuple[str, ...] = ()) -> _Analysis:
        if name not in self._analyses:
            definition = self.describe(name)
            if name in users:
                cycle = " -> ".join((*users[users.index(name) :], name))
                raise RocprofpyError(f"{definition.label}: it is defined in a cycle, {cycle}.")
            if len(users) > MAX_DEPTH:
                raise self._too_deep(self.describe(users[0]))
            if definition.expression is None:
                self._analyses[name] = self._analyse_leaf(definition)
            else:
                self._analyses[name] = self._analyse_formula(definition, (*users, name))
        return self._analyses[name]

    @cached_property
    def _slot_keys(self) -> dict[tuple[str | None, int | None], str]:
        """The key of each event's slot, which is the first of the names that the event has."""
        return {(entry.block, entry.event): entry.name for entry in reversed(self._listed.values())}

    def _analyse_leaf(self, definition: Definition) -> _Analysis:
        if definition.block is None or definition.event is None:
            return _Analysis(None, (), (), 0)
        try:
            limit = find_block(self.architecture, definition.block).event_limit
        except UnknownBlockError as error:
            raise UnknownBlockError(f"{definition.label}: {error}") from None
        if definition.event >= limit and find_architecture(self.architecture):  # a newer GPU may have more
            raise RocprofpyError(f"{definition.label}: events of {definition.block} go up to {limit - 1}.")
        key = self._slot_keys.get((definition.block, definition.event), definition.name)
        uses = () if key == definition.name else (key,)
        return _Analysis(None, uses, ((Slot(key, definition.block, definition.event),),), 0)

    def _analyse_formula(self, definition: Definition, users: tuple[str, ...]) -> _Analysis:
        try:
            formula = parse(definition.expression or "")
        except RocprofpyError as error:
            raise RocprofpyError(f"{definition.label}: {error}") from None
        uses: dict[str, None] = {}
        chains: dict[SlotChain, None] = {}
        depth = 0
        for reference, nesting in references(formula):
            self._check_reference(definition, reference)
            used = self._analyse(reference.name, users)
            depth = max(depth, nesting + used.depth)
            if isinstance(reference, Accumulate):
                accumulator = self._accumulator(definition, reference.resolution)
                [(level,)], [(register,)] = used.chains, self.chains(accumulator)
                chains[level, Slot(self.accumulation_key(reference), register.block, register.event)] = None
                uses |= {reference.name: None, accumulator: None}
            elif reference.name not in uses or used.formula is None:
                chains |= dict.fromkeys(used.chains)
                uses[reference.name] = None
        if depth > MAX_DEPTH:
            raise self._too_deep(definition)
        return _Analysis(formula, tuple(uses), tuple(chains), depth)

    def _check_reference(self, user: Definition, reference: Reference) -> None:
        used = self._find_anywhere(reference.name)
        if used is None:
            raise RocprofpyError(f"{user.label}: unknown variable: {self._unknown(reference.name)}")
        if isinstance(reference, Name):
            return
        if isinstance(reference, Accumulate) and used.block != "SQ":
            raise RocprofpyError(f"{user.label}: accumulate needs an SQ counter; {used.name} is not one.")
        if used.block is None:
            raise RocprofpyError(
                f"{user.label}: only a hardware counter has instances; {used.name} is not one."
            )
        if isinstance(reference, Instance):
            self.check(used.name)
            limit = index_limit(self.architecture, used.block)
            if reference.number >= limit:
                raise RocprofpyError(
                    f"{user.label}: instances of {used.block} on {self.architecture} go up to {limit - 1}."
                )

    def _accumulator(self, user: Definition, resolution: str) -> str:
        has_two = nearest_architecture(self.architecture).has_high_resolution_accumulator
        name = "SQ_ACCUM_PREV_HIRES" if has_two and resolution == "HIGH_RES" else "SQ_ACCUM_PREV"
        if name not in self._listed or self._listed[name].block != "SQ":
            raise RocprofpyError(f"{user.label}: accumulate needs the SQ counter {name}. Define it.")
        return name

    @staticmethod
    def _too_deep(definition: Definition) -> RocprofpyError:
        return RocprofpyError(
            f"{definition.label}: with the metrics it uses, it nests more than {MAX_DEPTH} deep. Flatten it."
        )
