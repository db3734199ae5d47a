"""What a process's host side did around its launches on one GPU, gathered a table of events at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rocprofpy.analysis._busy_times import BusyTimes
from rocprofpy.analysis._host_calls import CallKind, calls_by_kind, gpu_allocations
from rocprofpy.analysis._launches import Launches

FEWEST_ROUNDS = 4  # between launches, from which something is taken to be in a loop
_MOST_COPY_SIZES = 4096


@dataclass
class Recurrence:
    """Events of one kind."""

    count: int = 0
    between_launches: int = 0  # how many came after the first launch and before the last
    idle_ns: int = 0  # of the GPU, while they lasted
    rounds: set[int] = field(default_factory=set)  # as many as it takes to know a loop
    names: Counter[str] = field(default_factory=Counter)

    @property
    def is_in_a_loop(self) -> bool:
        return len(self.rounds) >= FEWEST_ROUNDS


class HostActivity:
    def __init__(self, launches: Launches, busy: BusyTimes) -> None:
        self.launches, self.busy = launches, busy
        self.calls: dict[CallKind, Recurrence] = {}
        self.copies: dict[tuple[str, int], Recurrence] = {}  # by direction and size, which is 0 if unknown
        self.allocation_sizes: Counter[int] = Counter()
        # For each gap of the GPU: its time in calls that copy, allocate or free, and whether a wait ended.
        self.explained_ns = np.zeros(len(busy.gaps), np.int64)
        self.ends_a_wait = np.zeros(len(busy.gaps), bool)

    def add_calls(self, kind: CallKind, function: str, calls: pl.DataFrame) -> None:
        starts, ends = calls["start_ns"].to_numpy(), calls["end_ns"].to_numpy()
        idle, rounds = self.busy.idle_between(starts, ends), self.launches.rounds(ends)
        recurrence = self.calls.setdefault(kind, Recurrence())
        recurrence.count += len(calls)
        recurrence.names[function] += len(calls)
        recurrence.idle_ns += int(idle.sum())
        recurrence.between_launches += int(np.count_nonzero(rounds))
        recurrence.rounds.update(np.unique(rounds[rounds > 0])[:FEWEST_ROUNDS].tolist())

        gaps = self.busy.gap_before_next(ends)
        is_inside = (gaps >= 0) & (gaps < len(self.busy.gaps))
        if kind == "wait":
            # A wait that returns while kernels still run has not let the GPU go idle.
            gaps = gaps[is_inside]
            self.ends_a_wait[gaps[ends[is_inside] >= self.busy.ends[gaps]]] = True
        elif kind != "copy":
            np.add.at(self.explained_ns, gaps[is_inside], idle[is_inside])

    def add_copies(self, copies: pl.DataFrame) -> None:
        """Adds the copies to and from the host, but for those of a size that comes only once."""
        own = copies.filter(pl.col("name").cast(pl.String).str.contains("HOST"))
        own = own.with_columns(pl.col("bytes").fill_null(0))
        starts, ends = own["start_ns"].to_numpy(), own["end_ns"].to_numpy()
        rounds = pl.Series(self.launches.rounds(ends)).replace(0, None)
        alike = (
            own.with_columns(idle=self.busy.idle_between(starts, ends), round=rounds)
            .group_by("name", "bytes", maintain_order=True)
            .agg(pl.len(), pl.sum("idle"), pl.col("round").drop_nulls().unique().head(FEWEST_ROUNDS))
            .filter((pl.col("len") > 1) | pl.col("bytes").is_in([size for _, size in self.copies]))
        )
        for direction, size, count, idle_ns, some_rounds in alike.iter_rows():
            if (direction, size) in self.copies or len(self.copies) < _MOST_COPY_SIZES:
                recurrence = self.copies.setdefault((direction, size), Recurrence())
                recurrence.count += count
                recurrence.idle_ns += idle_ns
                recurrence.rounds.update(() if recurrence.is_in_a_loop else some_rounds)


def copies_of(copies: pl.DataFrame, launches: Launches) -> pl.DataFrame:
    """The finished copies from or to the GPU of these launches, or all where the file does not say."""
    ends = pl.col("source_agent_id", "destination_agent_id")
    is_own = pl.all_horizontal(ends.is_null())
    is_own |= pl.any_horizontal(ends == launches.agent.agent_id) if launches.agent else pl.lit(True)
    return copies.filter(is_own, pl.col("end_ns") >= pl.col("start_ns"))


def add_hip_calls(activities: Sequence[HostActivity], table: pl.DataFrame) -> None:
    for kind, function, calls in calls_by_kind(table):
        for activity in activities:
            activity.add_calls(kind, function, calls)


def add_allocations(activities: Sequence[HostActivity], has_calls: bool) -> None:
    """Adds one process's allocations. Without HIP's calls, HSA's allocations and frees stand in for them."""
    process = activities[0].launches.process
    for table in gpu_allocations(process):
        for activity in activities:
            activity.allocation_sizes.update(dict(table["bytes"].drop_nulls().value_counts().iter_rows()))
            if not has_calls:
                activity.add_calls("allocation", "allocation", table.drop_nulls(["start_ns", "end_ns"]))
    for table in () if has_calls else process.event_batches("memory_allocation"):
        frees = table.filter(pl.col("name").cast(pl.String).str.ends_with("FREE"))
        for activity in activities:
            activity.add_calls("free", "free", frees.drop_nulls(["start_ns", "end_ns"]))
