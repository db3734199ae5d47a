"""Reads calls' arguments, results and sizes from the words that the probe kept."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.binaries._names import as_text
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa._argument_types import ELEMENT_BYTES, ENUM_NAMES, ctype_of, dim3
from rocprofpy.hsa.pyhsa._signatures import WORD_BYTES, Parameter, Signature, parse_signature, words_in
from rocprofpy.hsa.pyhsa._trace_records import WORDS_IN_A_RECORD
from rocprofpy.results._arguments import Argument, CallArguments

Words = NDArray[np.uint64]  # a row for each call
Ids = NDArray[np.integer]


@cache
def _parse(line: str) -> Signature | None:
    """None for a line that is damaged, whose calls then have no arguments."""
    with suppress(ValueError):
        return parse_signature(line)
    return None


class RecordedArguments:
    """Calls are named by their ids and their functions' numbers, as the probe stored both."""

    def __init__(self, stream: Stream, span: Sequence[int], signatures: Sequence[str | None]) -> None:
        self._stream = stream
        self._span = span[:2]
        self._signatures = signatures

    def signature(self, function: int) -> Signature | None:
        line = self._signatures[function] if function < len(self._signatures) else None
        return _parse(line) if line else None

    def outcomes(self, ids: Ids, functions: Ids) -> pl.DataFrame:
        """The columns result and bytes."""
        results, sizes = _unknown(len(ids), np.int64), _unknown(len(ids), np.uint64)
        for signature, rows, words in self._by_function(ids, functions, only_for_sizes=True):
            results[rows] = _results(signature, words)
            if signature.byte_factors:
                sizes[rows] = _sizes(signature, words)
        return pl.DataFrame({"result": _with_nulls(results), "bytes": _with_nulls(sizes)})

    def handles(self, ids: Ids, functions: Ids, type_name: str) -> pl.Series:
        """The handle of this type that each call was given, or that it made."""
        handles = _unknown(len(ids), np.uint64)
        for signature, rows, words in self._by_function(ids, functions):
            if signature.output and signature.output.type == f"{type_name}*":
                handles[rows] = words[:, signature.output_word]
            elif given := [own for own in signature.parameters if own.type == type_name]:
                handles[rows] = _values(words, given[0].offset, ctypes.c_uint64)
        return _with_nulls(handles)

    def arguments(self, ids: Ids, functions: Ids) -> CallArguments:
        lists: list[Sequence[Argument]] = []
        numbers = _unknown(len(ids), np.uint32)
        for signature, rows, words in self._by_function(ids, functions):
            words[:, 0] = 0  # the result
            table = pl.DataFrame(words, orient="row")
            first_alike = table.select(pl.int_range(pl.len()).alias("row"), pl.all())
            firsts = first_alike.select(pl.col("row").first().over(table.columns))["row"].to_numpy()
            distinct, inverse = np.unique(firsts, return_inverse=True)
            numbers[rows] = len(lists) + inverse
            lists += _described(signature, words[distinct])
        return CallArguments(lists, _with_nulls(numbers))

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The ids of the calls that have records, in order, and where each one's begin."""
        ids, places = [np.zeros(1, np.uint32)], [np.zeros(1, np.int64)]  # so that a search finds something
        first = self._span[0] if self._span else 0
        for records in self._stream.windows(*self._span):
            [own] = records["call"].nonzero()
            ids.append(records["call"][own])
            places.append(own + first)
            first += len(records)
        order = np.argsort(np.concatenate(ids), kind="stable")
        return np.concatenate(ids)[order], np.concatenate(places)[order]

    def _by_function(
        self, ids: Ids, functions: Ids, *, only_for_sizes: bool = False
    ) -> Iterator[tuple[Signature, Ids, Words]]:
        """Calls of one function whose records are equally long: their rows, and their words.

        With `only_for_sizes`, a function that has no size gets only its first words, which hold the result.
        """
        known, places = self._index
        found = np.searchsorted(known, ids, "right") - 1
        [rows] = ((known[found] == ids) & (found > 0)).nonzero()
        if not len(rows):
            return
        starts = places[found[rows]]
        heads = self._stream.take(starts)
        calls = pl.DataFrame({"function": functions[rows], "count": heads["record_count"].copy()})
        for (function, count), own in (
            calls.with_row_index().partition_by(calls.columns, as_dict=True).items()
        ):
            members, signature = own["index"].to_numpy(), self.signature(function)
            members = members[starts[members] + count <= self._stream.count]
            if not signature or not len(members) or count * WORDS_IN_A_RECORD < signature.fixed_words:
                continue
            if count == 1 or (only_for_sizes and not signature.byte_factors):
                yield signature, rows[members], heads["words"][members]
            else:
                records = self._stream.take((starts[members, None] + np.arange(count)).ravel())
                yield signature, rows[members], records["words"].reshape(len(members), -1)


def _unknown(length: int, dtype: type) -> Any:
    return np.ma.masked_array(np.zeros(length, dtype), np.ones(length, bool))


def _with_nulls(values: Any) -> pl.Series:
    return pl.Series(values.data).set(pl.Series(np.ma.getmaskarray(values)), None)


def _results(signature: Signature, words: Words) -> Any:
    kind = ctype_of(signature.result)
    if signature.result == "void" or issubclass(kind, ctypes.Structure):
        return 0
    return words[:, 0].astype(np.int64 if ctypes.sizeof(kind) == WORD_BYTES else np.int32)


def _values(words: Words, offset: int, kind: Any) -> NDArray[Any]:
    """One value of a C type from each row. Those that lie past the rows' end are zero."""
    size = ctypes.sizeof(kind)
    raw = np.ascontiguousarray(words).view(np.uint8)[:, offset:][:, :size]
    whole = np.ascontiguousarray(raw) if raw.shape[1] == size else np.zeros((len(words), size), np.uint8)
    values: NDArray[Any] = whole.view(np.dtype(kind))
    return values[:, 0]


def _values_of(signature: Signature, own: Parameter, words: Words) -> NDArray[Any]:
    if own.mark == "in":  # which is then the only thing that is read
        return _values(words, signature.fixed_words * WORD_BYTES, own.pointee)
    return _values(words, own.offset, ctype_of(own.type))


def _sizes(signature: Signature, words: Words) -> Any:
    sizes, is_known = np.ones(len(words), np.uint64), np.ones(len(words), bool)
    parameters = {own.name: own for own in signature.parameters}
    for factor in signature.byte_factors:
        if factor.isdecimal():
            sizes *= np.uint64(factor)
            continue
        name, *fields = factor.removeprefix("!").split(".")
        own = parameters[name]
        values = _values_of(signature, own, words)
        for field in fields:
            values = values[field]
        if own.mark == "in":
            is_known &= words[:, signature.fixed_words - 1] > 0
        if factor.startswith("!"):
            is_known &= values == 0
        elif element_bytes := ELEMENT_BYTES.get(own.type):
            is_known &= (values >= 0) & (values < len(element_bytes))
            sizes *= np.array(element_bytes, np.uint64).take(values, mode="clip")
        else:
            sizes *= values.astype(np.uint64)
    return np.ma.masked_array(sizes, ~is_known)


def _described(signature: Signature, words: Words) -> list[Sequence[Argument]]:
    columns = []
    readings = dict(zip(signature.reads, _readings(signature, words), strict=True))
    for own in signature.parameters:
        if own.is_recorded:
            kind = ctype_of(own.type)
            names = ENUM_NAMES.get(own.type, {})
            values = _values(words, own.offset, kind).tolist()
            texts = [names.get(value) or _text_of(value, kind) for value in values]
        else:
            texts = ["{...}"] * len(words)
        if own in readings:
            pairs = zip(readings[own], texts, strict=True)
            texts = [_text_read(own, raw) if raw else address for raw, address in pairs]
        columns.append([Argument(own.type, own.name, text) for text in texts])
    if made := signature.output:
        pointers = words[:, signature.output_word].tolist()
        columns.append([Argument(made.type[:-1], f"*{made.name}", _address(own)) for own in pointers])
    return list(zip(*columns, strict=True)) if columns else [()] * len(words)


def _readings(signature: Signature, words: Words) -> Iterator[list[bytes]]:
    """For each parameter that was read through, what each call's pointed to."""
    places = [signature.fixed_words] * len(words)
    for word in range(signature.fixed_words - len(signature.reads), signature.fixed_words):
        lengths = words[:, word].tolist()
        rows = list(zip(words, places, lengths, strict=True))
        yield [row[place:].tobytes()[:length] for row, place, length in rows]
        places = [place + words_in(length) for _, place, length in rows]


def _text_read(own: Parameter, raw: bytes) -> str:
    if own.mark == "text":
        return as_text(raw[:-1]) if raw.endswith(b"\0") else f"{as_text(raw)}..."
    size = ctypes.sizeof(own.pointee)
    return _text_of(np.frombuffer(raw.ljust(size, b"\0"), np.dtype(own.pointee), 1)[0].tolist(), own.pointee)


def _address(value: int) -> str:
    return hex(value) if value else "(null)"


def _text_of(value: Any, kind: Any) -> str:
    if kind is ctypes.c_void_p:
        return _address(value)
    if not isinstance(value, tuple):
        return f"{value:g}" if isinstance(value, float) else str(value)
    fields = [
        f"{name}={_text_of(own, inner)}" for own, (name, inner) in zip(value, kind._fields_, strict=True)
    ]
    return "{" + ", ".join(reversed(fields) if kind is dim3 else fields) + "}"  # z first, as in rocprofv3
