"""Puts a process's times on the profile's clock."""

from typing import NamedTuple

import polars as pl


class Clock(NamedTuple):
    """A time of zero stands for never."""

    offset_ns: int

    def column(self, name: str) -> pl.Expr:
        time = pl.col(name).cast(pl.Int64, strict=False)
        return pl.when(time > 0).then(time + self.offset_ns).alias(f"{name}_ns")

    def time(self, time: int) -> int | None:
        return time + self.offset_ns if 0 < time < 2**62 else None
