"""Encodes many protobuf messages of one shape at once. The library takes ten times as long, one by one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from numpy.typing import NDArray

_VARINT, _FIXED64, _LENGTH_DELIMITED = 0, 1, 2
_FIXED = {FieldDescriptor.TYPE_DOUBLE: "<f8", FieldDescriptor.TYPE_FIXED64: "<u8"}

# By field name: a column, a constant number, the fields of a message, or a list of these to repeat the field.
Fields = Mapping[str, Any]
Mask = NDArray[np.bool_] | bool


class _Byte(NamedTuple):
    """One byte of every message, and the messages that have it."""

    value: NDArray[np.uint8] | int
    present: Mask


def encode(descriptor: Descriptor, fields: Fields, rows: int) -> bytes:
    """The messages one after another. A null leaves out its field, or the repeated message around it."""
    layout = list(_message(descriptor, fields, True))
    values, present = np.empty((len(layout), rows), np.uint8), np.empty((len(layout), rows), bool)
    for position, byte in enumerate(layout):
        values[position], present[position] = byte
    return values.T[present.T].tobytes()


def _message(descriptor: Descriptor, fields: Fields, present: Mask) -> Iterator[_Byte]:
    for name, content in fields.items():
        for item in content if isinstance(content, list) else [content]:
            yield from _field(descriptor.fields_by_name[name], item, present)


def _field(field: Any, content: Any, present: Mask) -> Iterator[_Byte]:
    columns = content.values() if isinstance(content, Mapping) else [content]
    for column in columns:
        if isinstance(column, pl.Series) and column.has_nulls():
            present = present & column.is_not_null().to_numpy()
    if isinstance(content, Mapping):
        body = list(_message(field.message_type, content, present))
        yield from _varint(field.number << 3 | _LENGTH_DELIMITED, present)
        yield from _varint(_length(body), present)
        yield from body
        return
    values = content.fill_null(0).to_numpy() if isinstance(content, pl.Series) else content
    yield from _varint(field.number << 3 | (_FIXED64 if field.type in _FIXED else _VARINT), present)
    if field.type in _FIXED:
        raw: NDArray[np.uint8] = (
            np.ascontiguousarray(values, _FIXED[field.type]).view(np.uint8).reshape(-1, 8)
        )
        yield from (_Byte(raw[:, position], present) for position in range(8))
    else:
        yield from _varint(values, present)


def _length(body: Sequence[_Byte]) -> Any:
    always = sum(byte.present is True for byte in body)
    return sum((byte.present for byte in body if byte.present is not True), np.uint32(always))


def _varint(values: Any, present: Mask) -> Iterator[_Byte]:
    """Numbers as varints, all as wide as the largest. Parsers accept the padding, and lengths are fixed."""
    numbers = np.asarray(values).astype(np.uint64)
    width = max(-(-int(numbers.max(initial=0)).bit_length() // 7), 1)
    for position in range(width):
        bits = (numbers >> np.uint64(7 * position)).astype(np.uint8)
        yield _Byte(np.bitwise_or(bits, np.uint8(0x80)) if position < width - 1 else bits, present)
