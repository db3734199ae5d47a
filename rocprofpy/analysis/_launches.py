"""Each process's launches on each GPU, with no more of them than a timeline needs."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.analysis._busy_times import Times
from rocprofpy.analysis._origins import origin_of
from rocprofpy.results._profile import Agent, Process
from rocprofpy.results._schemas import DURATION_NS, GRID_SIZE

_MOST_THREADS = 1024
_COLLECTIVE = re.compile(r"\b(nccl|rccl|msccl)\w*kernel|\bcross_device_reduce", re.IGNORECASE)


@cache  # every rank has the same thousands of names
def is_collective(kernel_name: str) -> bool:
    """Whether a kernel waits for other ranks, so that its time and its counts are not its own."""
    return bool(_COLLECTIVE.search(kernel_name))


@cache
def _is_the_runtime_s(kernel_name: str) -> bool:
    return origin_of(kernel_name) == "runtime" and not is_collective(kernel_name)


@dataclass(frozen=True)
class Launches:
    """The finished launches of one process on one GPU, by their start."""

    process: Process
    agent: Agent | None
    table: pl.DataFrame  # kernel_name, start_ns and end_ns
    by_kernel: pl.DataFrame  # and by grid_size: the first start_ns, calls, and total, first and longest time
    threads: Sequence[int]  # that launched them, as far as is known

    @property
    def gpu_key(self) -> Hashable:
        """What tells the GPU from the others of its host. Each rank may see its own as GPU 0."""
        if self.agent is None:
            return None
        place = [self.agent.properties.get(name) for name in ("domain", "location_id", "gpu_id")]
        return tuple(place) if any(place) else (self.process.key, self.agent.agent_id)

    @cached_property
    def collectives(self) -> list[str]:
        return list(filter(is_collective, self._names))

    @cached_property
    def program_starts(self) -> Times:
        """The starts of the program's kernels. The runtime's own are how it copies and fills."""
        names, starts = self.table["kernel_name"], self.table["start_ns"]
        of_runtime = list(filter(_is_the_runtime_s, self._names))
        return (starts.filter(~names.is_in(of_runtime)) if of_runtime else starts).to_numpy()

    def rounds(self, times: Times) -> NDArray[np.intp]:
        """How many of the program's launches came before each time, or 0 if none comes after."""
        places = np.searchsorted(self.program_starts, times)
        return np.where(places < len(self.program_starts), places, 0)

    @cached_property
    def _names(self) -> list[str]:
        return self.by_kernel["kernel_name"].drop_nulls().unique().to_list()


class LaunchGatherer:
    """Keeps the launches of one process from its batches, as they pass."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._pieces: dict[int | None, list[pl.DataFrame]] = {}
        self._by_kernel: dict[int | None, pl.DataFrame] = {}
        self._threads: set[int] = set()

    def add(self, dispatches: pl.DataFrame) -> None:
        if len(self._threads) < _MOST_THREADS:
            self._threads.update(dispatches["thread_id"].drop_nulls().unique())
        table = dispatches.select("agent_id", "kernel_name", "start_ns", "end_ns", grid_size=GRID_SIZE)
        finished = table.filter(DURATION_NS >= 0, pl.col("end_ns") > 0)
        for (agent_id,), own in finished.partition_by("agent_id", as_dict=True, include_key=False).items():
            self._pieces.setdefault(agent_id, []).append(own.drop("grid_size"))
            times = dict.fromkeys(("total", "first", "longest"), DURATION_NS)
            rows = own.select("kernel_name", "grid_size", "start_ns", calls=pl.lit(1, pl.Int64), **times)
            rows = pl.concat([self._by_kernel.get(agent_id, rows.clear()), rows])
            rows = rows if rows["start_ns"].is_sorted() else rows.sort("start_ns")
            self._by_kernel[agent_id] = rows.group_by("kernel_name", "grid_size", maintain_order=True).agg(
                pl.first("start_ns"), pl.sum("calls", "total"), pl.first("first"), pl.max("longest")
            )

    def by_gpu(self) -> Iterator[Launches]:
        agents: dict[int | None, Agent] = {agent.agent_id: agent for agent in reversed(self._process.agents)}
        for agent_id in sorted(self._pieces, key=lambda own: own or 0):
            table = pl.concat(self._pieces.pop(agent_id), rechunk=True)
            table = table if table["start_ns"].is_sorted() else table.sort("start_ns")
            yield Launches(
                self._process, agents.get(agent_id), table, self._by_kernel[agent_id], sorted(self._threads)
            )
