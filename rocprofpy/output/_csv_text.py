"""CSV as rocprofv3 formats it, but with quotes escaped and text that a spreadsheet leaves as text."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

import polars as pl

from rocprofpy.output._overlap import one_ahead
from rocprofpy.results._distinct import constant, map_distinct

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_EXACT_INTEGERS = 2**53


def quoted(text: str) -> str:
    guard = "'" if text.startswith(_FORMULA_STARTS) else ""
    return '"' + guard + text.replace('"', '""') + '"'


def number(value: float) -> str:
    return f"{value:.6f}" if abs(value) >= 1 else f"{value:.8e}"


def write_table(file: BinaryIO, header: Sequence[str], pieces: Iterable[pl.DataFrame]) -> None:
    """Writes tables as one CSV file, with unknown values left empty."""
    cells = (_cells(piece.select(pl.col(name) for name in header)) for piece in pieces)
    write_rows(file, list(map(quoted, header)), cells)


def write_rows(file: BinaryIO, header: Sequence[str], pieces: Iterable[pl.DataFrame]) -> None:
    """Writes tables whose text is quoted already."""
    file.write((",".join(header) + "\n").encode())
    for piece in one_ahead(pieces):
        piece.write_csv(file, include_header=False, quote_style="never")


def fixed_point(values: pl.Series, decimals: int, otherwise: Callable[[float], str]) -> pl.Series:
    """Values as text. polars formats the whole ones, which most counts are, and `otherwise` the rest."""
    is_whole = (values >= min(decimals, 1)) & (values < _EXACT_INTEGERS) & (values == values.floor())
    whole = values.cast(pl.Int64, strict=False).cast(pl.String) + f"{0:.{decimals}f}"[1:]
    others = values.set(is_whole | ~values.is_finite(), None)
    return whole.zip_with(is_whole, map_distinct(others, otherwise, pl.String()))


def _cells(table: pl.DataFrame) -> pl.DataFrame:
    """A table as text. Time goes by the cell, so neighbouring constant columns become one."""
    columns: list[pl.Series] = []
    pairs = ((column, constant(column)) for column in table)
    for varies, run in itertools.groupby(pairs, lambda pair: pair[1] is None):
        if varies:
            columns += (_formatted(column) for column, _ in run)
        else:
            text = ",".join(quoted(value) if isinstance(value, str) else str(value) for _, value in run)
            columns.append(pl.repeat(text, len(table), eager=True))
    return pl.DataFrame({str(position): column for position, column in enumerate(columns)})


def _formatted(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return fixed_point(column, 6, number)
    return column if column.dtype.is_integer() else map_distinct(column, quoted, pl.String())
