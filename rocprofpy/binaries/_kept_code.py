"""A capture's copy of a code object, with the listings and source that are kept in a file beside it."""

import mmap
import os
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec

from rocprofpy._atomic import atomic_write
from rocprofpy.binaries._disassembly import Disassembler, new_disassembler
from rocprofpy.binaries._dwarf import DAMAGE
from rocprofpy.binaries._elf_tables import Function, has_line_tables
from rocprofpy.binaries._listings import CodeObject, Instruction, Listing
from rocprofpy.binaries._source_text import Build, KeptSource

SUFFIX = ".lines.json"


class _LinesFile(msgspec.Struct):
    listings: list[Listing] = []
    sources: dict[str, KeptSource] = {}


class KeptCode:
    """What was not kept is read from the code object, but source never comes from anywhere else."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.with_suffix(SUFFIX)
        self.damage: str | None = None
        try:
            kept = msgspec.json.decode(self._file.read_bytes(), type=_LinesFile)
        except FileNotFoundError:
            kept = _LinesFile()
        except (OSError, ValueError, msgspec.DecodeError):
            kept, self.damage = _LinesFile(), f"{self._file} cannot be read, so there is no source text."
        self.sources = kept.sources
        self._kept = sorted(kept.listings, key=lambda own: own.start)
        self._read: dict[int, Listing] = {}
        self._offered: set[int] = set()  # the functions that a disassembler has had

    @cached_property
    def code(self) -> CodeObject:
        try:
            return CodeObject(self._path.read_bytes())
        except OSError:
            return CodeObject(b"")

    def of_kernel(self, symbol: str) -> Listing | None:
        name = symbol.removesuffix(".kd")
        if kept := next((own for own in self._kept if own.symbol == name), None):
            return kept
        function = self.code.by_symbol.get(name)
        return function and self._listings([function], None)[0]

    def around(self, addresses: Iterable[int], *, whole: bool = False) -> list[Listing | None]:
        """For each address, its function, with the text of that instruction or of all, if it can be had."""
        found = [self._kept_around(address, whole) or self.code.function_at(address) for address in addresses]
        if functions := list(dict.fromkeys(own for own in found if isinstance(own, Function))):
            with new_disassembler() as disassembler:
                self._listings(functions, disassembler)
        return [self._read[own.start] if isinstance(own, Function) else own for own in found]

    def text_of(self, file: str | None, line: int | None) -> str | None:
        return self.sources[file].lines.get(line) if file in self.sources and line else None

    def keep(
        self, functions: Mapping[Function, set[int] | None], disassembler: Disassembler | None, build: Build
    ) -> None:
        """Adds functions to the file, whole or with these addresses. A failure to write raises OSError."""
        listings = {own.start: own for own in self._kept}
        wanted = {}
        for function, addresses in functions.items():
            kept = listings.get(function.start)
            if not (kept and (kept.is_disassembled or not disassembler)):
                earlier = {address for address, text, *_ in (kept.entries if kept else ()) if text}
                wanted[function] = addresses and addresses | earlier
        if not (new := self.code.listings(list(wanted), disassembler, wanted)):
            return
        for name, source in self.code.sources(new, build).items():
            texts = self.sources.get(name, KeptSource()).lines
            self.sources[name] = msgspec.structs.replace(source, lines=source.lines | texts)
        listings |= {own.start: own for own in new}
        self._kept = [listings[start] for start in sorted(listings)]
        with atomic_write(self._file) as temporary:
            temporary.write_bytes(msgspec.json.encode(_LinesFile(self._kept, self.sources)))

    def _kept_around(self, address: int, whole: bool) -> Listing | None:
        place = bisect_right(self._kept, address, key=lambda own: own.start)
        kept = self._kept[place - 1] if place else None
        if not kept or address >= kept.end:
            return None
        own = kept.at(address)
        return kept if kept.is_disassembled or (own.text and own.address == address and not whole) else None

    def _listings(self, functions: Sequence[Function], disassembler: Disassembler | None) -> list[Listing]:
        done = self._offered if disassembler else self._read
        new = [own for own in functions if own.start not in done]
        self._read |= {own.start: own for own in self.code.listings(new, disassembler)}
        self._offered |= {own.start for own in new if disassembler}
        return [self._read[own.start] for own in functions]


def kept_code(path: bytes) -> KeptCode:
    """The code object at a `path` of a process's table of them."""
    own = Path(os.fsdecode(path)).resolve()
    try:
        version = own.with_suffix(SUFFIX).stat().st_ctime_ns
    except OSError:
        version = 0
    return _opened(own, version)


@lru_cache(maxsize=64)
def _opened(path: Path, _version: int) -> KeptCode:
    return KeptCode(path)


@lru_cache(maxsize=4096)
def has_lines(path: bytes) -> bool:
    """Whether the code object at such a path has line tables. Most have none, and may be large."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:  # noqa: PTH123
            return has_line_tables(content)
    except (OSError, *DAMAGE):
        return False


def instructions_at(path: bytes, addresses: Sequence[int]) -> list[Instruction]:
    """The text and line of the instruction at each of a code object's addresses. What is unknown is None."""
    pairs = zip(addresses, kept_code(path).around(addresses), strict=True)
    return [listing.at(address) if listing else Instruction(address, None) for address, listing in pairs]
