"""A table of kernels that every dispatch can point into, for formats that name a kernel by its id."""

from functools import cache
from typing import Any

import polars as pl

from rocprofpy.output._columns import map_combinations
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Process

MOST_LISTED_WHOLE = 500  # a library loads thousands of kernels, of which a process launches a few

_FROM_DISPATCH = ("kernel_name", "vgpr_count", "agpr_count", "sgpr_count")


class Symbols:
    """The kernels that a process loaded or, where those are many, only the ones that it launches.

    With `dense_ids`, the launched ones are then numbered afresh from 1, to serve as positions.
    Kernels that the process does not list, as in another tool's file, are added as they are met.
    """

    def __init__(self, process: Process, *, dense_ids: bool = False) -> None:
        self._loaded = process.kernels.drop_nulls("kernel_id")
        self._loaded_ids = self._loaded["kernel_id"].implode()
        highest = self._loaded.select(pl.col("kernel_id").max()).item() or 0
        self._is_whole = len(self._loaded) <= MOST_LISTED_WHOLE
        self._renumbers = dense_ids and not self._is_whole
        self._highest: int = 0 if self._renumbers else highest
        self._id_of_unlisted = cache(self._add_unlisted)
        self._id_of_loaded: dict[int, int] = {}
        self.rows: dict[int, dict[str, Any]] = {}
        if self._is_whole:
            self._add_loaded(self._loaded)

    def with_ids(self, dispatches: pl.DataFrame) -> pl.DataFrame:
        """Dispatches whose kernel_id is a key of `rows`."""
        ids = dispatches["kernel_id"]
        unlisted = (~ids.is_in(self._loaded_ids).fill_null(False)).arg_true()
        if not self._is_whole:
            self._add_loaded(self._loaded.filter(pl.col("kernel_id").is_in(ids.unique().implode())))
            ids = map_distinct(ids, self._id_of_loaded.get, ids.dtype)
        if len(unlisted):
            added = map_combinations(dispatches.select(_FROM_DISPATCH)[unlisted], self._id_of_unlisted)
            ids = ids.clone().scatter(unlisted, added.cast(ids.dtype))
        return dispatches.with_columns(kernel_id=ids)

    def _add_loaded(self, kernels: pl.DataFrame) -> None:
        for row in kernels.iter_rows(named=True):
            own_id = row["kernel_id"]
            if own_id not in self._id_of_loaded:
                self._id_of_loaded[own_id] = self._add(row, None if self._renumbers else own_id)

    def _add_unlisted(self, *values: Any) -> int:
        known = dict(zip(_FROM_DISPATCH, values, strict=True))
        return self._add(dict.fromkeys(self._loaded.columns) | known, None)

    def _add(self, row: dict[str, Any], number: int | None) -> int:
        if number is None:
            number = self._highest = self._highest + 1
        self.rows[number] = row
        return number
