"""A code object's sections and symbols.

pyelftools takes a second for the symbols of 10,000 kernels, and these tables are plain arrays.
"""

import mmap
import struct
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocprofpy.binaries._names import as_text

LARGEST_SECTION = 4 << 30  # once decompressed

_SECTION_TABLE = struct.Struct("<40xQ12xHH")
_SECTION = np.dtype(
    {
        "names": ["name", "type", "flags", "address", "offset", "size", "link"],
        "formats": ["u4", "u4", "u8", "u8", "u8", "u8", "u4"],
        "offsets": [0, 4, 8, 16, 24, 32, 40],
        "itemsize": 64,
    }
)
SYMBOL = np.dtype(
    [("name", "u4"), ("info", "u1"), ("other", "u1"), ("section", "u2"), ("address", "u8"), ("size", "u8")]
)
_SHT_SYMTAB, _SHT_DYNSYM, _STT_OBJECT, _STT_FUNC, _SHF_COMPRESSED = 2, 11, 1, 2, 0x800
_COMPRESSION = struct.Struct("<I4xQ8x")  # the method, and the size before it
_ZLIB, _ZSTANDARD = 1, 2
_DEBUG = ".debug_"
_UNUSED_DEBUG_SECTIONS = ("loc", "loclists", "frame", "names", "macro", "gnu_pubnames", "gnu_pubtypes")

Content = bytes | mmap.mmap


class Function(NamedTuple):
    start: int  # its address
    end: int
    symbol: str
    offset: int  # in the file

    @property
    def extent(self) -> slice:
        return slice(self.offset, self.offset + self.end - self.start)


class Symbols:
    """Those that lie in a section. A stripped file has only its dynamic ones."""

    def __init__(self, content: Content) -> None:
        sections = self._sections = _sections(content)
        table = [*sections[sections["type"] == _SHT_SYMTAB], *sections[sections["type"] == _SHT_DYNSYM]][0]
        symbols = np.frombuffer(_bytes_of(content, table), SYMBOL)
        symbols = self._symbols = symbols[(symbols["section"] > 0) & (symbols["section"] < len(sections))]
        self._names = _names(_bytes_of(content, sections[table["link"]]), symbols)
        section_starts = sections["offset"] - sections["address"]
        self._offsets: list[int] = (symbols["address"] + section_starts[symbols["section"]]).tolist()

    def descriptors(self) -> dict[str, int]:
        """Where each kernel's descriptor lies in the file, by its symbol."""
        return {name: at for name, at in zip(self._names, self._offsets, strict=True) if name.endswith(".kd")}

    def functions(self) -> list[Function]:
        """One that was written in assembly may state no size, and then reaches to the next."""
        starts, sizes = self._symbols["address"], self._symbols["size"]
        is_function = are_functions(self._symbols)
        section_ends = self._sections["address"] + self._sections["size"]
        bounds = np.sort(np.concatenate([starts[is_function], section_ends]))
        following = bounds.take(np.searchsorted(bounds, starts, "right"), mode="clip")
        ends = np.where(sizes > 0, starts + sizes, following)
        rows = zip(starts.tolist(), ends.tolist(), self._names, self._offsets, strict=True)
        return [Function(*row) for row, is_one in zip(rows, is_function.tolist(), strict=True) if is_one]

    def variables(self) -> list[range]:
        """The addresses of each, the kernels' descriptors aside."""
        is_variable = ((self._symbols["info"] & 0xF) == _STT_OBJECT) & (self._symbols["size"] > 0)
        rows = zip(
            self._symbols[["address", "size"]].tolist(), self._names, is_variable.tolist(), strict=True
        )
        return [
            range(at, at + size) for (at, size), name, is_one in rows if is_one and not name.endswith(".kd")
        ]


def are_functions(symbols: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray((symbols["info"] & 0xF) == _STT_FUNC)


def has_line_tables(content: Content) -> bool:
    return f"{_DEBUG}line" in _named_sections(content)


def debug_sections(content: bytes) -> dict[str, bytes]:
    """Those that lines are read from, decompressed, by their names without `.debug_` and `.dwo`."""
    found = {}
    for name, section in _named_sections(content).items():
        short = name.removeprefix(_DEBUG).removesuffix(".dwo")
        if name.startswith(_DEBUG) and short not in _UNUSED_DEBUG_SECTIONS:
            stored = _bytes_of(content, section)
            found[short] = _decompressed(stored) if int(section["flags"]) & _SHF_COMPRESSED else stored
    return found


def _decompressed(stored: bytes) -> bytes:
    import zstandard  # which a run without line tables can do without

    method, size = _COMPRESSION.unpack_from(stored)
    if method not in (_ZLIB, _ZSTANDARD) or not 0 < size <= LARGEST_SECTION:
        raise ValueError(f"it is compressed in an unknown way, or takes over {LARGEST_SECTION >> 30} GiB")
    try:
        if method == _ZLIB:
            return zlib.decompressobj().decompress(stored[_COMPRESSION.size :], size)
        return (
            zstandard.ZstdDecompressor()
            .stream_reader(stored[_COMPRESSION.size :], read_across_frames=True)
            .read(size)
        )
    except (zlib.error, zstandard.ZstdError) as error:
        raise ValueError("it cannot be decompressed") from error


def _sections(content: Content) -> NDArray[Any]:
    start, count, _ = _SECTION_TABLE.unpack(content[: _SECTION_TABLE.size])
    return np.frombuffer(content[start : start + count * _SECTION.itemsize], _SECTION)


def _named_sections(content: Content) -> dict[str, Any]:
    sections = _sections(content)
    strings = _bytes_of(content, sections[_SECTION_TABLE.unpack(content[: _SECTION_TABLE.size])[2]])
    return dict(zip(_names(strings, sections), sections, strict=True))


def _bytes_of(content: Content, section: Any) -> bytes:
    return content[int(section["offset"]) : int(section["offset"]) + int(section["size"])]


def _names(strings: bytes, table: NDArray[Any]) -> list[str]:
    return [as_text(strings[at : strings.index(b"\0", at)]) for at in table["name"].tolist()]
