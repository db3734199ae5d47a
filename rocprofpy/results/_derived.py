"""Further metrics, computed from the counters that a profile holds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._builtin import built_in_definitions, is_built_in
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._evaluation import Values, total
from rocprofpy.metrics._expressions import Formula, Name
from rocprofpy.metrics._from_stored import NotStoredError, StoredEvaluator
from rocprofpy.metrics._generated_names import implied_definition
from rocprofpy.metrics._sources import Definitions
from rocprofpy.results._counters import describe_counter
from rocprofpy.results._profile import Agent, Batch, Counter, Counts, Process, Profile, Samples

UNKNOWN_ARCHITECTURE = "a gpu of unknown architecture"

Rows = NDArray[np.intp]


class StoredCounters:
    """What one process counted on one GPU, and the definitions that apply there."""

    def __init__(self, process: Process, agent: Agent, definitions: Definitions = Definitions()) -> None:
        self.agent = agent
        everything = (*process.inputs, *process.counters)
        self.counters = {
            counter.name: counter for counter in everything if counter.agent_id == agent.agent_id
        }
        architecture = agent.architecture or UNKNOWN_ARCHITECTURE
        stored = self._definitions(process, architecture)
        self.catalogue = definitions.load(architecture, stored)
        for name in definitions.inline_names:
            self.counters.pop(name, None)
        if definitions.extras:
            earlier = definitions._replace(extras=(), inline=()).load(architecture, stored)
            self._forget_redefined(earlier, is_certain=architecture in process.definitions)

    def _forget_redefined(self, earlier: Catalogue, is_certain: bool) -> None:
        """Stored values give way to a new definition, of theirs or of a name that they use.

        Files that lack their definitions may have been collected with the new one, so there a value
        stays unless it can be computed afresh.
        """

        def meaning(catalogue: Catalogue, name: str) -> list[tuple[object, ...]]:
            needed = sorted(catalogue.to_json([name]), key=lambda entry: entry["name"])
            return [(entry.get("block"), entry.get("event"), entry.get("expression")) for entry in needed]

        changed = [
            name
            for name in self.counters
            if (before := meaning(earlier, name)) and before != meaning(self.catalogue, name)
        ]
        for name, counter in [(name, self.counters.pop(name)) for name in changed]:
            try:
                self.probe(Name(name))
            except NotStoredError:
                if not is_certain:
                    self.counters[name] = counter

    def _definitions(self, process: Process, architecture: str) -> list[Definition]:
        """The run's own, and a bare one for each name that nothing defines."""
        own = dict(Catalogue.from_json(architecture, process.definitions.get(architecture, ())))
        built_in = built_in_definitions(architecture) if is_built_in(architecture) else ()
        known = {definition.name: definition for definition in built_in} | own
        bare = (
            counter
            for name, counter in self.counters.items()
            if name not in known and not implied_definition(name, known)
        )
        return [
            *own.values(),
            *(Definition(counter.name, counter.description, counter.unit) for counter in bare),
        ]

    def probe(self, formula: Formula) -> tuple[Values, list[Counter]]:
        """The shape of its values, and what it uses. Raises NotStoredError."""
        used = []

        def find(name: str) -> Values | None:
            if name not in self.counters:
                return None
            used.append(self.counters[name])
            return Values(tuple(used[-1].dimensions), np.empty((0, *used[-1].dimensions.values())))

        return StoredEvaluator(self.catalogue, find, self.agent.properties, 0).evaluate(formula), used

    def evaluator(self, batch: Batch) -> tuple[Rows, StoredEvaluator]:
        """An evaluator of the batch's counted rows on this GPU."""
        counts = batch.counts
        rows = np.flatnonzero(
            ((batch.dispatches["agent_id"] == self.agent.agent_id) & counts.counted).fill_null(False)
        )
        pieces: dict[str, list[Samples]] = {}
        for samples in (*counts.samples, *counts.inputs):
            if samples.counter.agent_id == self.agent.agent_id:
                pieces.setdefault(samples.counter.name, []).append(samples)

        @cache
        def find(name: str) -> Values | None:
            if (counter := self.counters.get(name)) is None:
                return None
            own = pieces.get(name, [])
            if own and len(own[0].rows) == len(rows):
                data = own[0].values
            else:
                data = np.full((len(rows), *counter.dimensions.values()), np.nan)
                for samples in reversed(own):
                    data[np.searchsorted(rows, samples.rows)] = samples.values
            has_totals = counter.expression and counter.dimensions and name in counts.totals.columns
            return Values(
                tuple(counter.dimensions), data, counts.totals[name].to_numpy()[rows] if has_totals else None
            )

        return rows, StoredEvaluator(self.catalogue, find, self.agent.properties, len(rows))


def stored_counters(process: Process, definitions: Definitions = Definitions()) -> list[StoredCounters]:
    counting = {counter.agent_id for counter in (*process.counters, *process.inputs)}
    return [
        StoredCounters(process, agent, definitions) for agent in process.agents if agent.agent_id in counting
    ]


def with_metrics(profile: Profile, names: Sequence[str], definitions: Definitions = Definitions()) -> Profile:
    """The profile with these counters and metrics in place of its own, which formulas can still use."""
    sources = [stored_counters(process, definitions) for process in profile.processes]
    if not any(sources):
        raise RocprofpyError(
            f"These results have no counters to get {names[0]} from. Collect some with --pmc or --preset."
        )
    chosen: dict[StoredCounters, dict[str, Counter]] = {source: {} for own in sources for source in own}
    spelt: dict[str, None] = {}
    for name in names:
        errors = []
        for source, counters in chosen.items():
            try:
                counter = _describe(source, name)
            except RocprofpyError as error:
                errors.append(error)
            else:
                counters[counter.name], spelt[counter.name] = counter, None
        if len(errors) == len(chosen):
            raise errors[0]
    processes = [
        _process(process, {source: chosen[source] for source in own}, list(spelt))
        for process, own in zip(profile.processes, sources, strict=True)
    ]
    return replace(profile, counter_names=list(spelt), processes=processes)


def _describe(source: StoredCounters, typed: str) -> Counter:
    if typed in source.counters:
        return source.counters[typed]
    try:
        name = source.catalogue.resolve(typed)
    except RocprofpyError as error:
        hint = " Say which GPU it was with --arch." if source.agent.architecture is None else ""
        raise RocprofpyError(f"{error}{hint}") from None
    try:
        values, used = source.probe(Name(name))
    except NotStoredError as lack:
        raise RocprofpyError(
            f"{name} cannot be computed: these results lack {lack}. Collect it with --pmc {name}."
        ) from None
    fidelities = {counter.fidelity for counter in used}
    weakest = next((own for own in ("unavailable", "modelled", None, "exact") if own in fidelities), None)
    return describe_counter(source.catalogue, name, source.agent, values, weakest)


def _process(
    process: Process, chosen: Mapping[StoredCounters, Mapping[str, Counter]], names: Sequence[str]
) -> Process:
    def count(batch: Batch) -> Counts:
        totals = {name: np.full(len(batch.dispatches), np.nan) for name in names}
        samples = []
        for source, counters in chosen.items():
            rows, evaluator = source.evaluator(batch)
            for name, counter in counters.items() if len(rows) else ():
                values = evaluator.evaluate(Name(name))
                totals[name][rows] = total(values)
                samples.append(Samples(counter, rows, values.data))
        earlier = [*batch.counts.samples, *batch.counts.inputs]
        return Counts(batch.counts.counted, pl.DataFrame(totals, nan_to_null=True), samples, earlier)

    def batches() -> Iterator[Batch]:
        for batch in process.batches():
            yield Batch(batch.dispatches, partial(count, batch))

    definitions = {
        source.catalogue.architecture: [
            *process.definitions.get(source.catalogue.architecture, ()),
            *source.catalogue.to_json(counters),
        ]
        for source, counters in chosen.items()
    }
    return replace(
        process,
        counters=[counter for counters in chosen.values() for counter in counters.values()],
        inputs=[*process.inputs, *process.counters],
        definitions={**process.definitions, **definitions},
        read_batches=batches,
    )
