"""Decodes other tools' JSON into declared shapes."""

import re
from typing import Annotated, TypeVar

import msgspec

UInt32 = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
Int63 = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
_Decoded = TypeVar("_Decoded")

_NOT_FINITE = re.compile(rb'((?<!\\)": ?)-?(?:NaN|Infinity|nan|inf)(?=\s*[,}])')


class JsonObject(msgspec.Struct, gc=False):
    """An object of a file, with the keys that we read. Millions are held at once, and none refers back."""


def decode(content: bytes, shape: type[_Decoded]) -> _Decoded:
    """The document.

    rocprofv3 and torch.profiler write NaN and infinity, which JSON lacks; they become null.
    """
    try:
        return msgspec.json.decode(content, type=shape)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        return msgspec.json.decode(_NOT_FINITE.sub(rb"\1null", content), type=shape)
