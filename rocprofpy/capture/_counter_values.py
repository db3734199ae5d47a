"""Turns the stored samples of a process into the counters and metrics that were asked for."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.capture._merging import MergedProcess
from rocprofpy.capture._process_files import NOWHERE, Positions
from rocprofpy.capture._sample_groups import SampleGroup
from rocprofpy.metrics._additive import additive_weights
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._evaluation import Values, evaluate, total
from rocprofpy.metrics._expressions import ACCUMULATORS
from rocprofpy.results._counters import describe_counter
from rocprofpy.results._profile import Agent, Counter, Counts, Samples

Rows = NDArray[np.intp]


class AgentCounters:
    """The run's counters as they are defined on one agent."""

    def __init__(
        self, agent: Agent, manifest: _format.Manifest, names: Sequence[str], groups: list[SampleGroup]
    ) -> None:
        self._agent = agent
        if (stored := manifest["architectures"].get(agent.architecture or "")) is None:
            raise RocprofpyError(f"nothing is defined for {agent.architecture}")
        self._catalogue = Catalogue.from_json(agent.architecture or "", stored["definitions"])
        if len(manifest["architectures"]) > 1:  # each has its own form of a preset
            names = [name for name in names if name in self._catalogue]
        if unknown := {name for group in groups for name in group.description["names"]} - set(names):
            raise RocprofpyError(f"{min(unknown)} was not asked for")
        no_rows = np.empty(0, np.int32)
        shapes = {key: values for group in groups for key, values in group.values(no_rows).items()}
        self._shapes = shapes
        self.counters = {name: self._describe(name, shapes, stored["fidelity"].get(name)) for name in names}
        self.inputs = {key: self._describe(key, shapes, None) for key in shapes if key not in ACCUMULATORS}
        whole = {self.counters[name].name for group in groups for name in group.description["names"]}
        # Metrics whose inputs were collected in different passes.
        self.split = [
            name for name in names if name not in whole and stored["fidelity"].get(name) != "unavailable"
        ]

    def evaluate(self, name: str, samples: Mapping[str, Values], rows: int) -> Values:
        return evaluate(self._catalogue, name, samples, self._agent.properties, dispatches=rows)

    def slot_keys(self, name: str) -> list[str]:
        return [slot.key for slot in self._catalogue.slots(name)]

    def additive_weights(self, name: str) -> dict[str, float] | None:
        return additive_weights(self._catalogue, name, self._shapes, self._agent.properties)

    def _describe(self, name: str, shapes: Mapping[str, Values], fidelity: str | None) -> Counter:
        return describe_counter(self._catalogue, name, self._agent, self.evaluate(name, shapes, 0), fidelity)


class ProcessCounters:
    def __init__(self, merged: MergedProcess, manifest: _format.Manifest, agents: Sequence[Agent]) -> None:
        self._merged = merged
        self._names = manifest["counters"]
        groups = [group for files in filter(None, merged.passes) for group in files.groups]
        if {group.description["agent_id"] for group in groups} - {
            own.agent_id for own in agents if own.architecture
        }:
            raise RocprofpyError("counters are stored for a GPU that is not described")
        self.agents = {
            agent.agent_id: AgentCounters(agent, manifest, self._names, own)
            for agent in agents
            if agent.architecture
            and (own := [g for g in groups if g.description["agent_id"] == agent.agent_id])
        }
        self.counters = [counter for agent in self.agents.values() for counter in agent.counters.values()]
        self.inputs = [counter for agent in self.agents.values() for counter in agent.inputs.values()]
        widest = dict.fromkeys(self.agents, 0)
        for group in groups:
            widest[group.description["agent_id"]] += group.description["words"]
        self.samples_per_dispatch = max(widest.values(), default=0)

    def count(self, rows: range) -> Counts:
        sheet = _Sheet(self._names, len(rows))
        pooled: dict[int, dict[str, Values]] = {}
        inputs: list[Samples] = []
        counted_on = np.full(len(rows), NOWHERE)
        for group, members, sample_rows in self.groups_of(rows):
            agent_id = group.description["agent_id"]
            agent, samples = self.agents[agent_id], group.values(sample_rows)
            counted_on[members] = agent_id
            inputs += [
                Samples(own, members, samples[key].data)
                for key, own in agent.inputs.items()
                if key in samples
            ]
            for name in group.description["names"]:
                sheet.fill(agent.counters[name], members, agent.evaluate(name, samples, len(members)))
            if agent.split:
                _pool(pooled.setdefault(agent_id, {}), samples, members, len(rows))
        for agent_id, samples in pooled.items():
            agent, members = self.agents[agent_id], np.flatnonzero(counted_on == agent_id)
            own = {key: Values(values.dimensions, values.data[members]) for key, values in samples.items()}
            for name in agent.split:
                sheet.fill(agent.counters[name], members, agent.evaluate(name, own, len(members)))
        return Counts(pl.Series("counted", counted_on != NOWHERE), sheet.totals(), sheet.samples, inputs)

    def groups_of(self, rows: range) -> Iterator[tuple[SampleGroup, Rows, Positions]]:
        """Each group that counted some of these rows, with which they are here and in its own file."""
        for files, positions in zip(self._merged.passes, self._merged.positions, strict=True):
            if files and files.groups:
                yield from files.find_samples(positions[rows.start : rows.stop])


class _Sheet:
    """Values as they come in. Of a name that several passes collected, the first stands."""

    def __init__(self, names: Sequence[str], rows: int) -> None:
        self.samples: list[Samples] = []
        self._totals = {name: np.full(rows, np.nan) for name in names}
        self._filled = {name: np.zeros(rows, bool) for name in names}

    def fill(self, counter: Counter, rows: Rows, values: Values) -> None:
        new = ~self._filled[counter.name][rows]
        self._filled[counter.name][rows] = True
        self._totals[counter.name][rows[new]] = total(values)[new]
        # A metric that lacks an input loses its dimensions, and then has no samples to show.
        if new.any() and values.dimensions == tuple(counter.dimensions):
            self.samples.append(Samples(counter, rows[new], values.data if new.all() else values.data[new]))

    def totals(self) -> pl.DataFrame:
        return pl.DataFrame(self._totals, nan_to_null=True)


def _pool(pooled: dict[str, Values], samples: Mapping[str, Values], members: Rows, rows: int) -> None:
    for key, values in samples.items():
        if key not in pooled:
            pooled[key] = Values(values.dimensions, np.full((rows, *values.data.shape[1:]), np.nan))
        pooled[key].data[members] = values.data
