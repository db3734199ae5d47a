"""The names of the values that are summed over dispatches."""

from typing import Literal, NamedTuple

DURATION = "duration_ns"


class Column(NamedTuple):
    """One value of each dispatch.

    A `metric` is the duration or one of the profile's counters. A `weight` is what a ratio among those
    divides by, and `weighted` is the ratio times that: their sums give the ratio of the sums. A `quantity` is
    one of `_quantities.py`, and `channels` and `engines` are a counter on one `instance`.
    """

    kind: Literal["metric", "weight", "weighted", "quantity", "channels", "engines"]
    name: str
    instance: int = 0


TIME = Column("metric", DURATION)
