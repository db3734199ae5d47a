"""Formats the rows of a table as JSON, a column at a time.

Each field is padded with spaces to the width of its column, so all rows are equally long and form a matrix of
bytes that numpy can fill in. That takes a third of the time of joining strings in polars.
"""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.results._distinct import constant, map_distinct

TextRows = NDArray[np.uint8]  # of the shape (rows, bytes)

ROW_SEPARATOR = ",\n"
_ROWS_AT_A_TIME = 1 << 15
_BYTES_AT_A_TIME = 1 << 19  # few enough to stay in the processor's cache
_EXACT_INTEGERS = 2**53


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def text_column(texts: pl.Series) -> pl.Series:
    return map_distinct(texts, compact, pl.String())


def rows(table: pl.DataFrame, shape: Any) -> Iterator[bytes]:
    """The rows in pieces, each row after a ROW_SEPARATOR.

    In `shape`, an expression stands for numbers or short ASCII text that is JSON already, and the
    result of `lists` for those lists.
    """
    for start in range(0, len(table), _ROWS_AT_A_TIME):
        window = slice(start, start + _ROWS_AT_A_TIME)
        template, fields = _layout(table[window], [ROW_SEPARATOR, *_pieces(shape, window)])
        is_padded = not all(field[:, -1].all() for _, field in fields)
        count = len(table[window])
        step = min(count, _BYTES_AT_A_TIME // len(template) + 1)
        text = np.tile(template, (step, 1))
        for first in range(0, count, step):
            filled = text[: count - first]
            for offset, field in fields:
                _place(filled, offset, field[first : first + step])
            yield filled.tobytes().translate(None, b"\0") if is_padded else filled.tobytes()


def lists(items: pl.DataFrame, shape: Any, lengths: NDArray[np.intp]) -> TextRows:
    """The insides of JSON lists, each of the next `lengths` items. Zero bytes pad the shorter ones."""
    template, fields = _layout(items, [",", *_pieces(shape, slice(None))])
    text = np.tile(template, (len(items), 1))
    for offset, field in fields:
        _place(text, offset, field)
    longest = lengths.max()
    if lengths.min() < longest:
        padded = np.zeros((len(lengths), longest, len(template)), np.uint8)
        padded[np.arange(longest) < lengths[:, None]] = text
        text = padded
    return text.reshape(len(lengths), -1)[:, 1:]


def _pieces(shape: Any, window: slice) -> Iterator[str | pl.Expr | TextRows]:
    if isinstance(shape, dict) and shape:
        for position, (key, item) in enumerate(shape.items()):
            yield f"{',' if position else '{'}{compact(key)}:"
            yield from _pieces(item, window)
        yield "}"
    elif isinstance(shape, np.ndarray):
        yield from ("[", shape[window], "]")
    else:
        yield shape if isinstance(shape, pl.Expr) else compact(shape)


def _layout(
    table: pl.DataFrame, pieces: list[str | pl.Expr | TextRows]
) -> tuple[NDArray[np.uint8], list[tuple[int, TextRows]]]:
    """The text that all rows share, and the fields that go into it, each with its offset."""
    expressions = {str(number): piece for number, piece in enumerate(pieces) if isinstance(piece, pl.Expr)}
    columns = table.select(**expressions)
    template = bytearray()
    fields = []
    for number, piece in enumerate(pieces):
        field = _formatted(columns[str(number)]) if isinstance(piece, pl.Expr) else piece
        if isinstance(field, str):
            template += field.encode()
        else:
            fields.append((len(template), field))
            template += bytes(field.shape[1])
    return np.frombuffer(template, np.uint8), fields


def _place(text: TextRows, offset: int, field: TextRows) -> None:
    """Copies a field into each row as one item, which is several times faster than byte by byte."""
    whole = f"V{field.shape[1]}"
    text[:, offset : offset + field.shape[1]].view(whole)[:] = field.view(whole)


def _formatted(column: pl.Series) -> str | TextRows:
    if (value := constant(column)) is not None:
        return str(value)
    if column.dtype.is_numeric() and not column.has_nulls():
        numbers = column.to_numpy()
        if numbers.min() >= 0 and column.dtype.is_integer():
            return _digits(numbers)
        if numbers.min() >= 0 and numbers.max() < _EXACT_INTEGERS and (numbers == np.floor(numbers)).all():
            return _whole_floats(numbers)
    texts = column.cast(pl.String).fill_null("null")
    padded = texts.str.pad_start(texts.str.len_bytes().to_numpy().max()).str.join().item()
    return np.frombuffer(padded.encode(), np.uint8).reshape(len(column), -1)


def _whole_floats(numbers: NDArray[Any]) -> TextRows:
    digits = _digits(numbers)
    text = np.tile(np.frombuffer(bytes(digits.shape[1]) + b".0", np.uint8), (len(numbers), 1))
    _place(text, 0, digits)
    return text


def _digits(numbers: NDArray[Any]) -> TextRows:
    """Whole numbers that are not negative, aligned to the right. Four digits are looked up at a time."""
    largest = int(numbers.max())
    width = len(str(largest))
    groups = np.empty((len(numbers), -(-width // 4)), np.uint32)
    rest: np.ndarray = numbers.astype(np.uint32 if largest < 2**32 else np.uint64)
    for place in range(groups.shape[1]):
        higher = rest // 10_000
        index = (rest - higher * 10_000).astype(np.int32)
        index += (higher == 0) * np.int32(10_000)
        groups[:, -1 - place] = _digit_groups(is_units=place == 0).take(index)
        rest = higher
    return groups.view(np.uint8)[:, -width:]


@cache
def _digit_groups(*, is_units: bool) -> NDArray[np.uint32]:
    """0000 to 9999 as text, then again with spaces in front, for the group that leads a number."""
    numbers, powers = np.arange(10_000)[:, None], np.array([1000, 100, 10, 1])
    inner = (numbers // powers % 10 + ord("0")).astype(np.uint8)
    is_shown = numbers >= powers
    is_shown[0, -1] = is_units  # the number 0 has a digit
    leading = np.where(is_shown, inner, np.uint8(ord(" ")))
    return np.concatenate([inner, leading]).view(np.uint32).ravel()
