"""A table of kernels that every dispatch can point into, for formats that name a kernel by its id."""

from functools import cache
from typing import Any

import polars as pl

from rocprofpy.output._columns import map_combinations
from rocprofpy.results._profile import Process

_FROM_DISPATCH = ("kernel_name", "vgpr_count", "agpr_count", "sgpr_count")


class Symbols:
    """Kernels that the process does not list, as in another tool's file, are added as they are met."""

    def __init__(self, process: Process) -> None:
        listed = process.kernels.drop_nulls("kernel_id")
        self._listed_ids = listed["kernel_id"].implode()
        self._unknown = dict.fromkeys(listed.columns)
        self._id_of = cache(self._add)
        self.rows = {row["kernel_id"]: row for row in listed.iter_rows(named=True)}
        self._highest: int = max(self.rows, default=0)

    def with_ids(self, dispatches: pl.DataFrame) -> pl.DataFrame:
        ids = dispatches["kernel_id"]
        unlisted = (~ids.is_in(self._listed_ids).fill_null(False)).arg_true()
        if unlisted.is_empty():
            return dispatches
        added = map_combinations(dispatches.select(_FROM_DISPATCH)[unlisted], self._id_of)
        return dispatches.with_columns(ids.clone().scatter(unlisted, added.cast(ids.dtype)))

    def _add(self, *values: Any) -> int:
        self._highest += 1
        known = dict(zip(_FROM_DISPATCH, values, strict=True))
        self.rows[self._highest] = self._unknown | known | {"kernel_id": self._highest}
        return self._highest
