"""Numbers as spreadsheets write them: with decimal commas, grouped digits or a rounded exponent form."""

from decimal import Decimal
from typing import Literal

import polars as pl

Mark = Literal[".", ","]

_UNKNOWN = ["", "nan", "-nan", "inf", "-inf", "n/a", "na", "null", "none"]
_GROUPING = r"[ '’\u{a0}\u{202f}]"  # noqa: RUF001
_EITHER_WAY = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# rocprofv3 prints nine digits before an exponent, and a spreadsheet at most six.
_ROUNDED = r"^[-+]?[0-9](\.[0-9]{1,5})?[eE]\+?0*([6-9]|[1-9][0-9])$"


def _number(mark: Mark) -> str:
    other = "," if mark == "." else "."
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{other}][0-9]{{3}})+|[1-9][0-9]{{0,2}}({_GROUPING}[0-9]{{3}})+)"
    return rf"^[-+]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]{{1,3}})?$"


def blanked(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in(_UNKNOWN), None)


def decimal_mark(cells: pl.Series) -> Mark | None:
    """The mark of most of the numbers that can be read only one way."""
    point, comma = (cells.str.contains(_number(mark)) for mark in (".", ","))
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return "." if lead > 0 else "," if lead < 0 else None


def ambiguous(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_EITHER_WAY).fill_null(False)


def lost_their_point(cells: pl.Series) -> pl.Series:
    """Whether each is like 16.384.000.000, as a spreadsheet with decimal commas opens 16384.000000."""
    return cells.str.contains(r"^[0-9]{1,3}(\.[0-9]{3})+$").fill_null(False)


def plain(cells: pl.Series, mark: Mark) -> pl.Series:
    """The numbers with a point and no grouping. What is not a number becomes null."""
    digits = cells.str.replace_all(f"{_GROUPING}|[{',' if mark == '.' else '.'}]", "").str.replace(",", ".")
    return digits.set(~cells.str.contains(_number(mark)).fill_null(False), None)


def rounded(numbers: pl.Series) -> pl.Series:
    return numbers.str.contains(_ROUNDED).fill_null(False)


def lacks_digits(numbers: pl.Series) -> pl.Series:
    """Whether an exponent stands in for some of the digits before the point."""
    decimals = numbers.str.extract(r"\.([0-9]*)").str.len_bytes().fill_null(0)
    return (numbers.str.extract(r"[eE]\+?([0-9]+)$").cast(pl.UInt32) > decimals).fill_null(False)


def whole(numbers: pl.Series, *, truncate: bool) -> pl.Series:
    """The numbers as digits alone, since a time has more of them than a float holds."""
    with_exponent = numbers.filter(numbers.str.contains("[eE]")).unique()
    numbers = numbers.replace(
        with_exponent, pl.Series([f"{Decimal(text):f}" for text in with_exponent], dtype=pl.String)
    )
    return numbers.str.replace(r"\.[0-9]*$" if truncate else r"\.0*$", "")
