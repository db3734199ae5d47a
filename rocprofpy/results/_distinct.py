"""Work that is done once for each distinct value of a column."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

_ROWS_AT_A_TIME = 1 << 16


def map_distinct(column: pl.Series, function: Callable[[Any], Any], dtype: pl.DataType) -> pl.Series:
    """Names and ids repeat, so Python sees each value once. Nulls stay null."""
    if (only := constant(column)) is not None:
        return pl.repeat(function(only), len(column), dtype=dtype, eager=True).alias(column.name)
    distinct = column.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        return column.cast(dtype)
    results = pl.Series([function(value) for value in distinct], dtype=dtype)
    return column.replace_strict(distinct, results, default=None)


def distinct_rows(table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """The distinct values of these columns, in order. In pieces, polars needs little memory to find them."""
    narrow = table.select(columns)
    pieces = (piece.unique(maintain_order=True) for piece in narrow.iter_slices(_ROWS_AT_A_TIME))
    return pl.concat([narrow.clear(), *pieces]).unique(maintain_order=True)


def constant(column: pl.Series) -> Any:
    """The one integer or category that a column holds, which need not be converted row by row. Else None."""
    has_codes = column.dtype.is_integer() or column.dtype == pl.Categorical
    if not has_codes or column.is_empty() or column.has_nulls():
        return None
    codes = (column if column.dtype.is_integer() else column.to_physical()).to_numpy()
    return column[0] if (codes == codes[0]).all() else None
