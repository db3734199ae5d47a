"""Turns the virtual GPU's events by instruction into the counters that were asked for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.capture import _format
from rocprofpy.capture._code_addresses import CodeAddresses
from rocprofpy.capture._counter_values import AgentCounters, ProcessCounters
from rocprofpy.capture._merging import MergedProcess
from rocprofpy.capture._packet_keys import SentKernels, key_streams
from rocprofpy.capture._process_files import NOWHERE, ProcessFiles
from rocprofpy.capture._sample_groups import SampleGroup
from rocprofpy.capture._streams import Stream
from rocprofpy.results._instruction_counts import INSTRUCTION_COUNT_SCHEMA
from rocprofpy.results._schemas import conform

# As the simulator writes them, with no header.
_RECORD = np.dtype(
    [
        *((name, "u8") for name in ("key", "start_ns", "pc", "count")),
        *((name, "u4") for name in ("gpu_id", "event")),
        ("kernel_object", "u8"),
    ]
)
_RECORDS_AT_A_TIME = 1 << 16

EventsOfSlots = Mapping[str, Sequence[int]]


class _Term(NamedTuple):
    """A part of a counter that one group gives. Only a metric that needs several groups has several."""

    name: str
    weights: Mapping[str, float]  # by slot
    is_whole: bool  # and so is taken from a group that was planned for it


class _Pass(NamedTuple):
    number: int
    files: ProcessFiles
    description: _format.InstructionEventsFile
    keys: Mapping[int, Sequence[Stream]]


class InstructionEvents:
    """A process's exact counts by instruction, each from the run of the kernel that gave its counter."""

    def __init__(self, merged: MergedProcess, counters: ProcessCounters, damage: list[str]) -> None:
        self._merged = merged
        self._counters = counters
        self._passes = [
            _Pass(number, files, description, key_streams(files, damage))
            for number, files in enumerate(merged.passes)
            if files and (description := _read_description(files, damage))
        ]
        self._events: dict[int, dict[str, Sequence[int]]] = {}
        for own in self._passes:
            for gpu in own.description["gpus"]:
                self._events.setdefault(gpu["agent_id"], {}).update(gpu["events"])
        self._terms = {
            agent_id: _terms_of(agent, self._events.get(agent_id, {}))
            for agent_id, agent in counters.agents.items()
            if self._passes
        }
        self.names = list(dict.fromkeys(term.name for terms in self._terms.values() for term in terms))
        self.code_objects = merged.first.code_objects
        self._code_ids = {own.number: self._adopt_code(own.files) for own in self._passes}

    def counts(self, dispatch_ids: pl.Series) -> Iterator[pl.DataFrame]:
        """`dispatch_ids` has the id of each of the process's rows."""
        for agent_id, terms in self._terms.items():
            if terms and len(dispatch_ids):
                sources = self._sources(agent_id, terms)
                for own in self._passes:
                    yield from self._counts_of_pass(own, agent_id, sources, dispatch_ids)

    def _adopt_code(self, files: ProcessFiles) -> dict[int, int]:
        """The profile's id for each of a pass's. What only a later pass loaded joins the table."""
        if files is self._merged.first:
            return {own: own for own in files.code_objects["code_object_id"]}
        key = ["agent_id", "content_hash"]
        new = (
            files.code_objects.join(self.code_objects, key, "anti").drop_nulls(key).unique(key, keep="first")
        )
        next_id = pl.lit(self.code_objects["code_object_id"].max() or 0) + 1
        new = new.with_columns(code_object_id=next_id + pl.int_range(pl.len()))
        self.code_objects = pl.concat([self.code_objects, new.cast(self.code_objects.schema)])
        known = self.code_objects.unique(key, keep="first").select(*key, adopted="code_object_id")
        return dict(files.code_objects.join(known, key).select("code_object_id", "adopted").iter_rows())

    def _sources(self, agent_id: int, terms: Sequence[_Term]) -> tuple[list[SampleGroup], NDArray[np.int16]]:
        """The groups, and for each row and term the first of them that gives it."""
        groups: list[SampleGroup] = []
        sources = np.full((self._merged.row_count, len(terms)), NOWHERE, np.int16)
        for group, members, _ in self._counters.groups_of(range(self._merged.row_count)):
            if group.description["agent_id"] == agent_id:
                for column in (column for column, term in enumerate(terms) if _gives(group, term)):
                    sources[members[sources[members, column] == NOWHERE], column] = len(groups)
                groups.append(group)
        for name in self.names:  # a metric that lacks one of its parts is unknown
            parts = [column for column, term in enumerate(terms) if term.name == name]
            sources[np.ix_((sources[:, parts] == NOWHERE).any(axis=1), parts)] = NOWHERE
        return groups, sources

    def _counts_of_pass(
        self,
        own: _Pass,
        agent_id: int,
        sources: tuple[list[SampleGroup], NDArray[np.int16]],
        dispatch_ids: pl.Series,
    ) -> Iterator[pl.DataFrame]:
        files, terms = own.files, self._terms[agent_id]
        sent = SentKernels(own.keys.get(agent_id, ()), files)
        rows, is_wanted = self._wanted_terms(own, sent, *sources)
        if not is_wanted.any():
            return
        history, code = sent.by_host_clock(), CodeAddresses(files.code_objects)
        weights = _Weights(terms, self._events[agent_id])
        names = pl.Series([term.name for term in terms], dtype=pl.Categorical)
        gpu_ids = [gpu["gpu_id"] for gpu in own.description["gpus"] if gpu["agent_id"] == agent_id]
        for records in _windows(files):
            chosen, term_numbers, factors = weights.spread(records["event"])
            times = records["start_ns"].astype(np.int64) + files.clock.offset_ns
            packets = np.where(
                np.isin(records["gpu_id"], gpu_ids), history.find(records["key"], times), NOWHERE
            )
            kept = is_wanted[packets[chosen], term_numbers]
            chosen = chosen[kept]
            table = code.places(records["pc"], times).with_columns(
                pl.col("code_object_id").replace_strict(self._code_ids[own.number], default=None),
                offset=pl.when(pl.col("code_object_id").is_not_null()).then("offset"),
            )
            yield conform(
                table[chosen].with_columns(
                    process_id=self._merged.first.description["pid"],
                    dispatch_id=dispatch_ids[rows[packets[chosen]]],
                    counter=names[term_numbers[kept]],
                    value=pl.Series(records["count"][chosen] * factors[kept]),
                ),
                INSTRUCTION_COUNT_SCHEMA,
            )

    def _wanted_terms(
        self, own: _Pass, sent: SentKernels, groups: Sequence[SampleGroup], sources: NDArray[np.int16]
    ) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Each packet's row, and which terms are taken from it. A last packet, NOWHERE, gives none."""
        positions = self._merged.positions[own.number]
        row_of = np.zeros(positions.max(initial=0) + 1, np.intp)
        row_of[positions[positions != NOWHERE]] = np.flatnonzero(positions != NOWHERE)
        rows = row_of[np.where(sent.is_recorded, sent.positions, 0)]
        is_wanted = np.zeros((len(rows) + 1, sources.shape[1]), bool)
        for number, group in enumerate(groups):
            if group.stream.path.parent == own.files.folder:
                packets = np.flatnonzero(sent.is_recorded & (sent.groups == group.number))
                is_wanted[packets] = sources[rows[packets]] == number
        return rows, is_wanted


class _Weights:
    """What each event adds to each term."""

    def __init__(self, terms: Sequence[_Term], events: EventsOfSlots) -> None:
        # One row more, for every event that no term has.
        kinds = max((event for own in events.values() for event in own), default=0) + 2
        matrix = np.zeros((kinds, len(terms)))
        for column, term in enumerate(terms):
            for key, weight in term.weights.items():
                np.add.at(matrix[:, column], np.array(events[key], np.intp), weight)
        self._terms, self._factors = np.nonzero(matrix)[1], matrix[matrix != 0]
        self._counts = np.count_nonzero(matrix, axis=1)
        self._ends = np.cumsum(self._counts)

    def spread(self, events: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[Any]]:
        """For each term that each record adds to: the record's position, the term and the factor."""
        events = np.minimum(events, len(self._counts) - 1)
        counts = self._counts[events]
        entries = np.repeat(self._ends[events] - np.cumsum(counts), counts) + np.arange(counts.sum())
        return np.repeat(np.arange(len(events)), counts), self._terms[entries], self._factors[entries]


def _terms_of(agent: AgentCounters, events: EventsOfSlots) -> list[_Term]:
    """The counters that add up over instructions, and the hardware counters behind the others."""
    additive = {
        name: weights
        for name in agent.counters
        if (weights := agent.additive_weights(name)) and set(weights) <= set(events)
    }
    terms = []
    for name, weights in additive.items():
        if name in agent.split:
            terms += [_Term(name, {key: weight}, is_whole=False) for key, weight in weights.items()]
        else:
            terms.append(_Term(name, weights, is_whole=True))
    inputs = (key for name in agent.counters if name not in additive for key in agent.slot_keys(name))
    unseen = (key for key in dict.fromkeys(inputs) if key in events and {key: 1} not in additive.values())
    return terms + [_Term(key, {key: 1}, is_whole=False) for key in unseen]


def _gives(group: SampleGroup, term: _Term) -> bool:
    if term.is_whole:
        return term.name in group.description["names"]
    return set(term.weights) <= {slot["key"] for slot in group.description["slots"]}


def _read_description(files: ProcessFiles, damage: list[str]) -> _format.InstructionEventsFile | None:
    path = files.folder / f"{_format.INSTRUCTION_EVENTS}.json"
    try:
        description = _format.read_json(path, _format.InstructionEventsFile)
        events = (event for gpu in description["gpus"] for own in gpu["events"].values() for event in own)
        if all(0 <= event < 1 << 16 for event in events) and path.with_suffix(".bin").is_file():
            return description
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        pass
    damage.append(f"{path}, or the file of records beside it, cannot be read")
    return None


def _windows(files: ProcessFiles) -> Iterator[NDArray[Any]]:
    with (files.folder / f"{_format.INSTRUCTION_EVENTS}.bin").open("rb") as file:
        while piece := file.read(_RECORDS_AT_A_TIME * _RECORD.itemsize):
            yield np.frombuffer(piece, _RECORD, len(piece) // _RECORD.itemsize)
