"""CSV as rocprofv3 formats it, but with quotes escaped and text that a spreadsheet leaves as text."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import polars as pl

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_EXACT_INTEGERS = 2**53


def quoted(text: str) -> str:
    guard = "'" if text.startswith(_FORMULA_STARTS) else ""
    return '"' + guard + text.replace('"', '""') + '"'


def number(value: float) -> str:
    return f"{value:.6f}" if abs(value) >= 1 else f"{value:.8e}"


def write_table(file: BinaryIO, header: Sequence[str], pieces: Iterable[pl.DataFrame]) -> None:
    """Unknown values are left empty."""
    file.write((",".join(map(quoted, header)) + "\n").encode())
    for piece in pieces:
        cells = pl.DataFrame([_cells(column) for column in piece.select(pl.col(name) for name in header)])
        cells.write_csv(file, include_header=False, quote_style="never")


def _cells(column: pl.Series) -> pl.Series:
    """Text repeats and most counts are whole, so Python formats few values."""
    if column.dtype.is_float():
        is_whole = (column >= 1) & (column < _EXACT_INTEGERS) & (column == column.floor())
        whole = column.cast(pl.Int64, strict=False).cast(pl.String) + ".000000"
        others = column.filter(~is_whole).unique()
        texts = pl.Series([number(value) for value in others], dtype=pl.String)
        return whole.zip_with(
            is_whole, column.replace_strict(others, texts, default=None, return_dtype=pl.String)
        )
    if column.dtype.is_integer() or column.null_count() == len(column):
        return column
    distinct = column.drop_nulls().unique()
    return column.replace_strict(distinct, [quoted(text) for text in distinct], return_dtype=pl.String)
