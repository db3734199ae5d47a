"""A digest of each kernel's machine code, which tells kernels of one name apart.

The hash of a whole code object will not do: one source, compiled twice, differs in its paths and ids.
"""

import hashlib
import mmap
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocprofpy.binaries._names import as_text

DIGEST_BYTES = 8

# pyelftools takes a second for the symbols of 10,000 kernels, and these tables are plain arrays.
_SECTION_TABLE = struct.Struct("<40xQ12xH")
_SECTION = np.dtype(
    {
        "names": ["type", "address", "offset", "size", "link"],
        "formats": ["u4", "u8", "u8", "u8", "u4"],
        "offsets": [4, 16, 24, 32, 40],
        "itemsize": 64,
    }
)
_SYMBOL = np.dtype(
    [("name", "u4"), ("info", "u1"), ("other", "u1"), ("section", "u2"), ("address", "u8"), ("size", "u8")]
)
_SHT_SYMTAB, _SHT_DYNSYM, _STT_FUNC = 2, 11, 2
_DESCRIPTOR_BYTES = 64
_ENTRY_OFFSET = slice(16, 24)  # in a descriptor; it depends on where the linker put the code


def kernel_codes(path: Path) -> Mapping[str, str]:
    """By the symbol of each kernel's descriptor. Empty if the code object cannot be read."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return _digests(content)
    except (OSError, ValueError, IndexError, struct.error):
        return {}


def descriptor_offsets(content: bytes) -> dict[str, int]:
    """Where each kernel's descriptor lies in a code object, by its symbol."""
    sections = _sections(content)
    symbols, names = _symbols(content, sections)
    offsets = _offsets(symbols, sections)
    return {name: offset for name, offset in zip(names, offsets, strict=True) if name.endswith(".kd")}


def _sections(content: bytes | mmap.mmap) -> NDArray[Any]:
    start, count = _SECTION_TABLE.unpack(content[: _SECTION_TABLE.size])
    return np.frombuffer(content[start : start + count * _SECTION.itemsize], _SECTION)


def _offsets(symbols: NDArray[Any], sections: NDArray[Any]) -> list[int]:
    section_starts = sections["offset"] - sections["address"]
    return list((symbols["address"] + section_starts[symbols["section"]]).tolist())


def function_extents(content: mmap.mmap) -> dict[str, slice]:
    """Where each function's machine code lies in a code object, by its symbol."""
    sections = _sections(content)
    return _functions(*_symbols(content, sections), sections)


def _functions(symbols: NDArray[Any], names: list[str], sections: NDArray[Any]) -> dict[str, slice]:
    offsets = _offsets(symbols, sections)
    is_function = (symbols["info"] & 0xF) == _STT_FUNC
    sizes = _sizes(symbols, is_function, sections).tolist()
    return {names[at]: slice(offsets[at], offsets[at] + sizes[at]) for at in np.flatnonzero(is_function)}


def _digests(content: mmap.mmap) -> dict[str, str]:
    sections = _sections(content)
    symbols, names = _symbols(content, sections)
    functions, offsets = _functions(symbols, names, sections), _offsets(symbols, sections)
    descriptors = {name: offset for name, offset in zip(names, offsets, strict=True) if name.endswith(".kd")}

    # Any kernel may call the functions that are no kernels.
    shared = hashlib.sha256()
    for name in sorted(functions):
        if f"{name}.kd" not in descriptors:
            shared.update(content[functions[name]])
    digests = {}
    for name, offset in descriptors.items():
        if code := functions.get(name.removesuffix(".kd")):
            descriptor = bytearray(content[offset : offset + _DESCRIPTOR_BYTES])
            del descriptor[_ENTRY_OFFSET]
            digest = shared.copy()
            digest.update(descriptor + content[code])
            digests[name] = digest.digest()[:DIGEST_BYTES].hex()
    return digests


def _symbols(content: bytes | mmap.mmap, sections: NDArray[Any]) -> tuple[NDArray[Any], list[str]]:
    """Those that lie in a section. A stripped file has only its dynamic ones."""

    def bytes_of(section: Any) -> bytes:
        return content[int(section["offset"]) : int(section["offset"] + section["size"])]

    table = [*sections[sections["type"] == _SHT_SYMTAB], *sections[sections["type"] == _SHT_DYNSYM]][0]
    symbols = np.frombuffer(bytes_of(table), _SYMBOL)
    symbols = symbols[(symbols["section"] > 0) & (symbols["section"] < len(sections))]
    strings = bytes_of(sections[table["link"]])
    return symbols, [as_text(strings[at : strings.index(b"\0", at)]) for at in symbols["name"].tolist()]


def _sizes(symbols: NDArray[Any], is_function: NDArray[np.bool_], sections: NDArray[Any]) -> NDArray[Any]:
    """A function written in assembly may state no size, and then reaches to the next one."""
    section_ends = sections["address"] + sections["size"]
    bounds = np.sort(np.concatenate([symbols["address"][is_function], section_ends]))
    following = bounds.take(np.searchsorted(bounds, symbols["address"], "right"), mode="clip")
    return np.where(symbols["size"] > 0, symbols["size"], following - symbols["address"])
