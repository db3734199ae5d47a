"""CSV as rocprofv3 formats it, but with quotes escaped and text that a spreadsheet leaves as text."""

from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

import polars as pl

from rocprofpy.output._columns import map_distinct

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_EXACT_INTEGERS = 2**53


def quoted(text: str) -> str:
    guard = "'" if text.startswith(_FORMULA_STARTS) else ""
    return '"' + guard + text.replace('"', '""') + '"'


def number(value: float) -> str:
    return f"{value:.6f}" if abs(value) >= 1 else f"{value:.8e}"


def write_table(file: BinaryIO, header: Sequence[str], pieces: Iterable[pl.DataFrame]) -> None:
    """Unknown values are left empty."""
    cells = (pl.DataFrame([_cells(piece[name]) for name in header]) for piece in pieces)
    write_rows(file, list(map(quoted, header)), cells)


def write_rows(file: BinaryIO, header: Sequence[str], pieces: Iterable[pl.DataFrame]) -> None:
    """Text goes out as it is, so it must be quoted already."""
    file.write((",".join(header) + "\n").encode())
    for piece in pieces:
        piece.write_csv(file, include_header=False, quote_style="never")


def fixed_point(values: pl.Series, decimals: int, otherwise: Callable[[float], str]) -> pl.Series:
    """Most counts are whole, so Python formats few values. Zero without decimals is whole too."""
    is_whole = (values >= min(decimals, 1)) & (values < _EXACT_INTEGERS) & (values == values.floor())
    whole = values.cast(pl.Int64, strict=False).cast(pl.String) + f"{0:.{decimals}f}"[1:]
    others = values.set(is_whole | ~values.is_finite(), None)
    return whole.zip_with(is_whole, map_distinct(others, otherwise, pl.String()))


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return fixed_point(column, 6, number)
    return column if column.dtype.is_integer() else map_distinct(column, quoted, pl.String())
