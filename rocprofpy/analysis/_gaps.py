"""A GPU's longest gaps, with what the host was doing in each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rocprofpy.analysis._busy_times import BusyTimes
from rocprofpy.analysis._launches import Launches
from rocprofpy.analysis._report import Gap
from rocprofpy.results._range_names import range_name

_MOST_GAPS = 10
_LEAST_CALL_SHARE = 0.1  # of a gap: the launch that ends it is not its cause
_LEAST_RANGE_SHARE = 0.5


@dataclass
class _OpenGap:
    start: int
    end: int
    call_ns: Counter[str] = field(default_factory=Counter)
    ranges: list[tuple[int, str]] = field(default_factory=list)  # each with its length


class LongestGaps:
    def __init__(self, busy: BusyTimes, users: Sequence[Launches]) -> None:
        self._origin, self._users = int(busy.starts[0]), users
        least = np.partition(busy.gaps, -_MOST_GAPS)[-_MOST_GAPS] if len(busy.gaps) > _MOST_GAPS else 0
        candidates = np.concatenate(
            [np.flatnonzero(busy.gaps > least), np.flatnonzero(busy.gaps == least)[:_MOST_GAPS]]
        )
        longest = sorted(candidates, key=lambda at: -busy.gaps[at])[:_MOST_GAPS]
        self._gaps = [_OpenGap(int(busy.ends[at]), int(busy.starts[at + 1])) for at in longest]

    def add_calls(self, calls: pl.DataFrame, threads: Sequence[int]) -> None:
        """Only the threads that launch can hold a launch up. Others may sit in a wait all the time."""
        if threads:
            calls = calls.filter(pl.col("thread_id").is_in(threads).fill_null(True))
        for gap in self._gaps:
            inside = _overlapping(calls, gap, 0)
            gap.call_ns.update(dict(inside.group_by("name").agg(pl.sum("overlap")).iter_rows()))

    def add_markers(self, markers: pl.DataFrame) -> None:
        for gap in self._gaps:
            around = _overlapping(markers, gap, _LEAST_RANGE_SHARE)
            gap.ranges += around.select("length", "name").bottom_k(1, by="length").rows()

    def described(self) -> list[Gap]:
        previous = self._kernels_at("end_ns", [gap.start for gap in self._gaps])
        following = self._kernels_at("start_ns", [gap.end for gap in self._gaps])
        described = []
        for gap in self._gaps:
            length = gap.end - gap.start
            call_ns, call = max(((ns, name) for name, ns in gap.call_ns.items()), default=(0, ""))
            is_cause = call_ns >= _LEAST_CALL_SHARE * length
            described.append(
                Gap(
                    start_ns=gap.start - self._origin,
                    duration_ns=length,
                    previous_kernel=previous[gap.start],
                    next_kernel=following[gap.end],
                    call=call if is_cause else None,
                    call_ns=min(call_ns, length) if is_cause else None,
                    range=range_name(min(gap.ranges)[1]) if gap.ranges else None,
                )
            )
        return described

    def _kernels_at(self, column: str, times: Sequence[int]) -> dict[int, str | None]:
        found = (own.table.filter(pl.col(column).is_in(times)) for own in self._users)
        return {time: name for table in found for time, name in table.select(column, "kernel_name").rows()}


def _overlapping(events: pl.DataFrame, gap: _OpenGap, least_share: float) -> pl.DataFrame:
    """The events that cover more than a share of the gap. One that never ended covers all that follows."""
    starts = events["start_ns"].fill_null(gap.end).to_numpy()
    ends = events["end_ns"].fill_null(np.iinfo(np.int64).max).to_numpy()
    overlaps = np.minimum(ends, gap.end) - np.maximum(starts, gap.start)
    rows = np.flatnonzero(overlaps > least_share * (gap.end - gap.start))
    found = {"name": events["name"].gather(rows), "overlap": overlaps[rows], "length": (ends - starts)[rows]}
    return pl.DataFrame(found).drop_nulls("name")
