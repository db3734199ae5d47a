"""Writes JSON whose long lists come from tables, a piece at a time."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import polars as pl

from rocprofpy.output._overlap import one_ahead
from rocprofpy.results._distinct import constant, map_distinct

_ROWS_AT_A_TIME = 1 << 14
_BYTES_AT_A_TIME = 8 << 20


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def text_column(texts: pl.Series) -> pl.Series:
    return map_distinct(texts, compact, pl.String())


def format_rows(table: pl.DataFrame, shape: Any) -> pl.Series:
    """Each row as JSON. In `shape`, an expression stands for numbers, or for text that is JSON already.

    Filling in a pattern takes a third of the time of polars' own writer, which is slow at nested structs.
    """
    pieces = list(_pieces(shape))
    wanted = (piece.alias(str(n)) for n, piece in enumerate(pieces) if isinstance(piece, pl.Expr))
    columns = table.select(wanted)
    pattern = ""
    varying: list[pl.Series] = []
    for position, piece in enumerate(pieces):
        if isinstance(piece, str):
            pattern += piece.replace("{", "{{").replace("}", "}}")
        elif (value := constant(column := columns[str(position)])) is not None:
            pattern += str(value)
        else:
            pattern += "{}"
            varying.append(column.cast(pl.String).fill_null("null") if column.has_nulls() else column)
    return table.with_columns(text=pl.format(pattern, *varying))["text"]


def _pieces(shape: Any) -> Iterator[str | pl.Expr]:
    if isinstance(shape, dict) and shape:
        for position, (key, item) in enumerate(shape.items()):
            yield f"{',' if position else '{'}{compact(key)}:"
            yield from _pieces(item)
        yield "}"
    else:
        yield shape if isinstance(shape, pl.Expr) else compact(shape)


def rows(table: pl.DataFrame, shape: Any) -> Iterator[pl.Series]:
    texts = table.select(pl.sum_horizontal(0, pl.col(pl.String).str.len_bytes()).max())
    step = min(_ROWS_AT_A_TIME, _BYTES_AT_A_TIME // ((texts.item() or 0) + 1) + 1)
    return (format_rows(piece, shape) for piece in table.iter_slices(step))


def dump(value: Any, file: BinaryIO) -> None:
    """Like json.dump, but an iterator of `rows` is one list, and a function is called when it is reached."""
    if callable(value):
        dump(value(), file)
    elif isinstance(value, Iterator):
        _dump_rows(value, file)
    elif isinstance(value, dict) and value:
        for position, (key, item) in enumerate(value.items()):
            file.write(f"{',' if position else '{'}{compact(key)}:".encode())
            dump(item, file)
        file.write(b"}")
    elif isinstance(value, list) and value and callable(value[0]):
        for position, item in enumerate(value):
            file.write(b"," if position else b"[")
            dump(item, file)
        file.write(b"]")
    else:
        file.write(compact(value).encode())


def _dump_rows(pieces: Iterator[pl.Series], file: BinaryIO) -> None:
    file.write(b"[")
    separator = b""
    for piece in one_ahead(filter(len, pieces)):
        file.write(separator)
        piece.head(-1).to_frame().write_csv(
            file, include_header=False, quote_style="never", line_terminator=",\n"
        )
        file.write(piece[-1].encode())
        separator = b",\n"
    file.write(b"]")
