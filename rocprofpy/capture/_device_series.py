"""Device-wide counters over time. The stored samples are running totals."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._counter_values import AgentCounters
from rocprofpy.capture._sample_groups import SampleGroup
from rocprofpy.metrics._evaluation import Values, total
from rocprofpy.results._profile import Agent
from rocprofpy.results._schemas import DEVICE_SCHEMA

_SAMPLES_AT_A_TIME = 1 << 20


class RecordedSeries:
    """The polls of one GPU by one process."""

    def __init__(
        self, group: SampleGroup, manifest: _format.Manifest, agents: Sequence[Agent], clock: Clock
    ) -> None:
        found = [agent for agent in agents if agent.agent_id == group.description["agent_id"]]
        if not found:
            raise RocprofpyError("counters are stored for a GPU that is not described")
        self._agent = found[0]
        self._names = manifest["device_counters"]
        self._definitions = AgentCounters(self._agent, manifest, self._names, [group])
        self._group = group
        self._clock = clock
        self.counters = list(self._definitions.counters.values())

    def intervals(self) -> Iterator[pl.DataFrame]:
        """A row for each time between two polls."""
        polls = np.flatnonzero(self._group.stream.column("key"))
        step = _SAMPLES_AT_A_TIME // self._group.description["words"] + 1
        return (self._between(polls[first : first + step + 1]) for first in range(0, len(polls) - 1, step))

    def so_far(self) -> pl.DataFrame:
        """One row, from the first poll to the latest, or none. Only the last record can be half written."""
        latest = np.array(range(self._group.stream.count)[-2:], np.intp)
        polls = latest[self._group.stream.take(latest)["key"] > 0][-1:]
        return self._between(np.concatenate([np.zeros_like(polls), polls]))

    def _between(self, polls: NDArray[np.integer]) -> pl.DataFrame:
        rows = max(len(polls) - 1, 0)
        samples = {key: _increase(values) for key, values in self._group.values(polls).items()}
        totals = {name: total(self._definitions.evaluate(name, samples, rows)) for name in self._names}
        times = self._group.stream.take(polls)["key"]
        spans = pl.DataFrame({"start": times[:-1], "end": times[1:]}).select(
            *map(self._clock.column, ("start", "end")), agent_id=self._agent.agent_id
        )
        keys = {name: kind for name, kind in DEVICE_SCHEMA.items() if name in spans}
        return spans.select(list(keys)).cast(pl.Schema(keys)).hstack(pl.DataFrame(totals, nan_to_null=True))


def _increase(running: Values) -> Values:
    """A total that falls has wrapped around, or another profiler has reset it."""
    steps = np.diff(running.data, axis=0)
    return Values(running.dimensions, np.where(steps < 0, np.nan, steps))
