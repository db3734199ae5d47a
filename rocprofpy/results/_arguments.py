"""The arguments of traced calls. They repeat, so each distinct list of them is kept and formatted once."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

ARGUMENT_SCHEMA = pl.Schema(
    {"position": pl.UInt32(), "type": pl.String(), "name": pl.String(), "value": pl.String()}
)


class Argument(NamedTuple):
    type: str
    name: str
    value: str  # as rocprofv3 spells it


class CallArguments(NamedTuple):
    """The arguments of a table of calls."""

    lists: Sequence[Sequence[Argument]]
    numbers: pl.Series  # for each call, the position of its list. Null where none was recorded

    @classmethod
    def unknown(cls, calls: int) -> "CallArguments":
        return cls((), pl.repeat(None, calls, dtype=pl.UInt32, eager=True))

    def beside(self, keys: pl.DataFrame) -> pl.DataFrame:
        """A row for each argument, after its call's row of `keys`."""
        rows = [
            (number, place, *own)
            for number, listed in enumerate(self.lists)
            for place, own in enumerate(listed)
        ]
        distinct = pl.DataFrame(rows, {"list": pl.UInt32} | ARGUMENT_SCHEMA, orient="row")
        calls = keys.with_columns(list=self.numbers)
        return calls.join(distinct, "list", maintain_order="left_right").drop("list")
