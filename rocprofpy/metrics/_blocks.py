"""The hardware blocks of each GPU family: how many counters they hold and how they are replicated."""

from collections.abc import Mapping
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._dimensions import INSTANCE, SHADER_ARRAY, SHADER_ENGINE, WGP, XCC


class Block(NamedTuple):
    slots: int
    instances: int = 1  # the most that any chip of the family has along DIMENSION_INSTANCE
    dimensions: tuple[str, ...] = ()  # those that follow DIMENSION_INSTANCE
    event_limit: int = 1024  # the hardware cuts a larger id to its select field and counts another event
    one_per_cu: bool = False


_PER_ENGINE = (SHADER_ENGINE,)
_PER_ARRAY = (SHADER_ENGINE, SHADER_ARRAY)
_PER_WGP = (SHADER_ENGINE, SHADER_ARRAY, WGP)

_FRONT_END = {
    "CPC": Block(2),
    "CPF": Block(2),
    "GRBM": Block(2, event_limit=64),
    "SPI": Block(6, 1, _PER_ENGINE),
}
_GFX9 = _FRONT_END | {
    "GDS": Block(4),
    "SQ": Block(8, 1, _PER_ENGINE, event_limit=512),
    "TA": Block(2, 16, _PER_ENGINE, event_limit=256, one_per_cu=True),
    "TD": Block(2, 16, _PER_ENGINE, event_limit=256, one_per_cu=True),
    "TCP": Block(4, 16, _PER_ENGINE, one_per_cu=True),
    "TCA": Block(4, 32),
    "TCC": Block(4, 32),
    "GCEA": Block(2, 32),
}
_GFX10 = _FRONT_END | {
    "GDS": Block(4),
    "SQ": Block(8, 1, _PER_ENGINE, event_limit=512),
    "TA": Block(2, 16, _PER_ENGINE, event_limit=256),
    "GL1A": Block(4, 8, _PER_ARRAY),
    "GL1C": Block(4, 8, _PER_ARRAY),
    "GL2A": Block(4, 32),
    "GL2C": Block(4, 32),
    "GCEA": Block(2, 16),
}
_GFX11 = _GFX10 | {
    "SQ": Block(8, 1, _PER_WGP, event_limit=512),
    "TCP": Block(4, 16, _PER_ARRAY),
    "GL1A": Block(4, 4, _PER_ARRAY),
    "GL1C": Block(4, 4, _PER_ARRAY),
}
_GFX12 = _FRONT_END | {
    # aqlprofile reports 16 SQ counters, but has registers for 8: the odd ones serve streaming only.
    "SQ": Block(8, 1, _PER_WGP, event_limit=512),
    "SQG": Block(8, 1, _PER_ENGINE, event_limit=512),
    "TA": Block(2, 2, _PER_WGP, one_per_cu=True),
    "TD": Block(2, 2, _PER_WGP, one_per_cu=True),
    "TCP": Block(4, 2, _PER_WGP, one_per_cu=True),
    "GL1A": Block(4, 1, _PER_ARRAY),
    "GL1C": Block(4, 4, _PER_ARRAY),
    "GL2A": Block(4, 4),
    "GL2C": Block(4, 32),
}
_CHIPLETS = _GFX9 | {"TCC": Block(4, 16)}
_FAMILIES = {"gfx8": _GFX9, "gfx9": _GFX9, "gfx10": _GFX10, "gfx11": _GFX11, "gfx12": _GFX12}
_MOST_XCCS = 8


def family(architecture: str) -> str:
    """gfx9 for gfx90a, gfx11 for gfx1101: the name without its minor version and stepping."""
    return architecture if len(architecture) <= len("gfx12") else architecture[:-2]


def blocks(architecture: str) -> Mapping[str, Block]:
    """The blocks of an architecture. A family newer than we know is taken to be like the newest."""
    return _CHIPLETS if _has_xccs(architecture) else _FAMILIES.get(family(architecture), _GFX12)


def find_block(architecture: str, block: str) -> Block:
    known = blocks(architecture)
    if block not in known:
        raise RocprofpyError(f"{architecture} has no block {block!r}. Use one of {', '.join(sorted(known))}.")
    return known[block]


def slots_per_pass(architecture: str, block: str) -> int:
    return find_block(architecture, block).slots


def block_dimensions(architecture: str, block: str) -> tuple[str, ...]:
    xcc = (XCC,) if _has_xccs(architecture) else ()
    return (*xcc, INSTANCE, *find_block(architecture, block).dimensions)


def index_limit(architecture: str, block: str) -> int:
    """One more than the largest `n` in `COUNTER[n]` on the largest chip of this architecture."""
    return find_block(architecture, block).instances * (_MOST_XCCS if _has_xccs(architecture) else 1)


def _has_xccs(architecture: str) -> bool:
    return architecture.startswith(("gfx94", "gfx95"))
