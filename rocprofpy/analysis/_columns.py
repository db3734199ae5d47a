"""The names of the values that are summed over dispatches."""

from typing import Literal, NamedTuple

DURATION = "duration_ns"


class Column(NamedTuple):
    """One value of each dispatch.

    A `metric` is the duration or one of the profile's counters. A `weight` is what a ratio among those
    divides by, and `weighted` is the ratio times that: their sums give the ratio of the sums. A `quantity` is
    one of `_quantities.py`, and `channels` and `engines` are a counter on one `instance`. A `floor` is the
    least time that a unit needs, and `busy` is its time at the peak rate of the whole GPU.
    """

    kind: Literal["metric", "weight", "weighted", "quantity", "channels", "engines", "floor", "busy", "bound"]
    name: str
    instance: int = 0


TIME = Column("metric", DURATION)
FLOOR = Column("bound", "floor_ns")  # the largest of the units' floors
TIME_WITH_FLOOR = Column("bound", DURATION)  # of the kernels and shapes that have a floor
