"""When a GPU was busy: the union of intervals that may overlap."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.int64]


@dataclass(frozen=True)
class BusyTimes:
    """Intervals in order, with a gap after each but the last. There is at least one."""

    starts: Times
    ends: Times

    @classmethod
    def union(cls, starts: Times, ends: Times) -> "BusyTimes":
        # Starts and ends may be sorted apart: nothing runs where as many have ended as have started.
        starts, ends = (
            own if (own[1:] >= own[:-1]).all() else np.sort(own, kind="stable") for own in (starts, ends)
        )
        is_gap = starts[1:] > ends[:-1]
        if is_gap.all():  # as on one stream, and a million launches need no copy
            return cls(starts, ends)
        return cls(starts[np.append(True, is_gap)], ends[np.append(is_gap, True)])

    @property
    def span_ns(self) -> int:
        return int(self.ends[-1] - self.starts[0])

    @property
    def busy_ns(self) -> int:
        return int(self._busy_so_far[-1])

    @cached_property
    def gaps(self) -> Times:
        return self.starts[1:] - self.ends[:-1]

    def gap_before_next(self, times: Times) -> NDArray[np.intp]:
        """For each time, the gap that the next interval ends. Outside the span, it is out of range."""
        return np.searchsorted(self.starts, times, "right") - 1

    def busy_between(self, starts: Times, ends: Times) -> Times:
        return self._busy_until(ends) - self._busy_until(starts)

    def idle_between(self, starts: Times, ends: Times) -> Times:
        """The time in gaps. What lies before the first interval or after the last is in none."""
        starts, ends = (np.clip(own, self.starts[0], self.ends[-1]) for own in (starts, ends))
        return ends - starts - self.busy_between(starts, ends)

    @cached_property
    def _busy_so_far(self) -> Times:
        lengths = self.ends - self.starts
        return np.cumsum(lengths, out=lengths)

    def _busy_until(self, times: Times) -> Times:
        times = np.maximum(times, self.starts[0])
        last = self.gap_before_next(times)
        still_to_run: Times = np.maximum(self.ends[last] - times, 0)
        return self._busy_so_far[last] - still_to_run
