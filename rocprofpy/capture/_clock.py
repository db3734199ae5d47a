"""Turns the runtime's timestamps into nanoseconds."""

from typing import NamedTuple

import polars as pl

_SECOND_NS = 10**9


class Clock(NamedTuple):
    """A timestamp of zero stands for never."""

    frequency: int
    offset_ns: int

    def column(self, name: str) -> pl.Expr:
        ticks = pl.col(name).cast(pl.Int64, strict=False)
        scaled = ticks if self.frequency == _SECOND_NS else ticks * (_SECOND_NS / self.frequency)
        return pl.when(ticks > 0).then(scaled.cast(pl.Int64, strict=False) + self.offset_ns)

    def time(self, ticks: int) -> int | None:
        return ticks * _SECOND_NS // self.frequency + self.offset_ns if 0 < ticks < 2**63 else None
