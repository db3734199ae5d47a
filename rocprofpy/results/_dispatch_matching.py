"""Matches the dispatches of one process between passes, for captures and imported files alike."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.intp]

WORK_TOLERANCE = 0.02
_ID = "dispatch_id"


class DispatchMatcher:
    """Gives each dispatch of each pass its row: the first pass's in order, then each later one's extras."""

    def __init__(self) -> None:
        self._rows = pl.DataFrame()

    @property
    def row_count(self) -> int:
        return len(self._rows)

    def place(self, dispatches: pl.DataFrame) -> Rows:
        """The row of each of a pass's dispatches, whose columns say what it ran, where, and in what shape.

        Partners agree in every column that both sides know. Among those alike, the nth is the nth's partner.
        A column dispatch_id serves where filters kept other dispatches in each pass.
        """
        if self._rows.is_empty() or dispatches.is_empty():
            self._rows = dispatches if self._rows.is_empty() else self._rows
            return np.arange(len(dispatches))
        known = [name for name in _whole_columns(self._rows) if name in _whole_columns(dispatches)]
        ours, theirs = self._rows.select(known), dispatches.select(known)
        if ours.equals(theirs):
            return np.arange(len(theirs))
        if not (_ID in known and _ids_agree(ours, theirs)):
            alike = [name for name in known if name != _ID]
            occurrence = pl.int_range(pl.len(), dtype=pl.UInt32).over(alike).alias(_ID)
            ours, theirs = ours.select(*alike, occurrence), theirs.select(*alike, occurrence)
        rows = rows_among(ours, theirs)
        extras = dispatches.filter(rows >= len(ours))
        self._rows = pl.concat([self._rows, extras], how="diagonal_relaxed") if len(extras) else self._rows
        return rows


def rows_among(ours: pl.DataFrame, theirs: pl.DataFrame) -> Rows:
    """The place of each of their rows: our first that equals it, or else a new one after our last."""
    numbered = ours.with_row_index("row").unique(ours.columns, keep="first")
    found = theirs.join(numbered, theirs.columns, "left", nulls_equal=True, maintain_order="left")["row"]
    is_new = found.is_null().to_numpy()
    return np.where(is_new, len(ours) + np.cumsum(is_new) - 1, found.fill_null(0).to_numpy())


def work_differs(first: NDArray[np.float64], later: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether two passes' values of a counter that repeats exactly disagree. False where one is unknown."""
    return np.asarray(np.abs(first - later) > WORK_TOLERANCE * np.maximum(first, later))


def _whole_columns(table: pl.DataFrame) -> list[str]:
    return [column.name for column in table if not column.has_nulls()]


def _ids_agree(ours: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    """Whether one pass's dispatches are all among the other's, under the same ids."""
    distinct = not (ours[_ID].is_duplicated().any() or theirs[_ID].is_duplicated().any())
    return distinct and len(ours.join(theirs, ours.columns, "semi")) == min(len(ours), len(theirs))
