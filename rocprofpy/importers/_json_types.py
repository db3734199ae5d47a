"""The types that the shapes of other tools' JSON are made of."""

from typing import Annotated

import msgspec

UInt32 = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
Int63 = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Shape(msgspec.Struct, gc=False):
    """An object of a file, with the keys that we read. Millions are held at once, and none refers back."""
