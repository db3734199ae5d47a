"""Functions as lists of instructions, each with its text and the line that it is charged to."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from rocprofpy.binaries._disassembly import Disassembler
from rocprofpy.binaries._dwarf import DAMAGE
from rocprofpy.binaries._elf_tables import Function, Symbols, debug_sections
from rocprofpy.binaries._line_tables import FunctionLines, LineTables, Place
from rocprofpy.binaries._moved_instructions import inferred_places
from rocprofpy.binaries._source_text import Build, KeptSource, read_source

NO_LINE_TABLES = (
    "For lines of source, compile with -gline-tables-only, which leaves the code as it is. "
    "hiprtc needs -gembed-source too."
)
NO_DISASSEMBLER = (
    "Instructions have no text, since no libamd_comgr or llvm-objdump here knows this GPU. "
    "Set ROCM_PATH to a ROCm that does."
)
_LONGEST_INSTRUCTION = 20

_Entry = tuple[int, str | None, int, int, bool]  # an Instruction, with its file's place in a list, or -1


class Instruction(NamedTuple):
    address: int
    text: str | None
    file: str | None = None
    line: int | None = None
    is_inferred: bool = False  # the line table gives it no line of its own


class Listing(Struct, frozen=True, omit_defaults=True):
    """One function. An entry without text stands for a stretch of code that was not disassembled."""

    symbol: str
    start: int
    end: int
    files: list[str]
    entries: list[_Entry]
    is_kernel: bool = False
    is_disassembled: bool = False  # all of it
    head: Place | None = None
    bodies: list[list[int]] = []  # for each of the files, the lines of its functions that are in this one
    problem: str | None = None  # with its line table

    @property
    def shown_lines(self) -> list[Place]:
        return [
            Place(file, line) for file, lines in zip(self.files, self.bodies, strict=False) for line in lines
        ]

    @property
    def instructions(self) -> list[Instruction]:
        return [self._instruction(index) for index in range(len(self.entries))]

    def problem_sentence(self, name: str) -> str:
        return f"The line table of {name} {self.problem}."

    def at(self, address: int) -> Instruction:
        index = bisect_right(self.entries, address, key=lambda entry: entry[0])
        return self._instruction(index - 1) if index else Instruction(address, None)

    def _instruction(self, index: int) -> Instruction:
        address, text, file, line, is_inferred = self.entries[index]
        if not 0 <= file < len(self.files):
            return Instruction(address, text)
        return Instruction(address, text, self.files[file], line, is_inferred)


class CodeObject:
    """Reads only the functions that it is asked for. One that is no code object has none."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.functions: Sequence[Function] = []
        with suppress(*DAMAGE):
            symbols = Symbols(content)
            self.functions, self._descriptors = sorted(symbols.functions()), symbols.descriptors()
        self._lines: dict[int, FunctionLines | str | None] = {}

    @cached_property
    def by_symbol(self) -> Mapping[str, Function]:
        return {own.symbol: own for own in self.functions}

    def function_at(self, address: int) -> Function | None:
        place = bisect_right(self.functions, address, key=lambda own: own.start)
        return self.functions[place - 1] if place and address < self.functions[place - 1].end else None

    def listings(
        self,
        functions: Sequence[Function],
        disassembler: Disassembler | None,
        only: Mapping[Function, Collection[int] | None] = {},
    ) -> list[Listing]:
        """Of a function that `only` has addresses for, just the instructions at those are disassembled."""
        parts = [(own, part) for own in functions for part in _parts_of(own, only.get(own))]
        found = (
            disassembler.disassemble(self.content, [part for _, part in parts])
            if disassembler and parts
            else None
        )
        texts: dict[Function, dict[int, str]] = {own: {} for own in functions}
        for (own, _), instructions in zip(parts, found or (), strict=False):
            texts[own].update(instructions[:1] if only.get(own) else instructions)
        return [self._listing(own, texts[own], bool(texts[own]) and not only.get(own)) for own in functions]

    def sources(self, listings: Iterable[Listing], build: Build) -> dict[str, KeptSource]:
        """The text of these functions' bodies, by file, as far as it can be had on this machine."""
        uses: dict[str, list[FunctionLines]] = {}
        for listing in listings:
            if isinstance(lines := self._lines_of(listing.start, listing.end), FunctionLines):
                for name in listing.files:
                    uses.setdefault(name, []).append(lines)
        found = {}
        for name, users in uses.items():
            wanted = {line for lines in users for line in lines.bodies.get(name, ())}
            columns = {pair for lines in users for pair in lines.columns.get(name, ())}
            try:
                found[name] = read_source(users[0].files.describe(name), wanted, columns, build)
            except DAMAGE:
                found[name] = KeptSource(lack="missing")
        return found

    @cached_property
    def _tables(self) -> LineTables | None:
        sections = debug_sections(self.content)
        return LineTables(sections) if "line" in sections else None

    def _lines_of(self, start: int, end: int) -> FunctionLines | str | None:
        """Or what is wrong with them."""
        if start not in self._lines:
            try:
                self._lines[start] = self._tables.of(start, end) if self._tables else None
            except DAMAGE as error:
                reason = error if type(error) is ValueError else "it is damaged"
                self._lines[start] = f"cannot be read ({reason}), so its lines are missing"
        return self._lines[start]

    def _listing(self, function: Function, texts: Mapping[int, str], is_whole: bool) -> Listing:
        lines = self._lines_of(function.start, function.end)
        identity = function.symbol, function.start, function.end
        is_kernel = f"{function.symbol}.kd" in self._descriptors
        if not isinstance(lines, FunctionLines):
            bare = [_entry(address, texts[address], None, [], False) for address in sorted(texts)]
            return Listing(*identity, [], bare, is_kernel, is_whole, problem=lines)
        addresses = sorted({*texts, *(() if is_whole else lines.starts)})
        places = list(map(lines.place_of, addresses))
        inferred = inferred_places(
            lines, addresses, [texts[own] if is_whole else "" for own in addresses], places
        )
        places = [inferred.get(index, place) for index, place in enumerate(places)]
        head = lines.head
        files = list(dict.fromkeys(place.file for place in (head, *places) if place))
        entries = [
            _entry(address, texts.get(address), place, files, index in inferred)
            for index, (address, place) in enumerate(zip(addresses, places, strict=True))
        ]
        lost = lines.files.lost_file
        problem = (
            lost and f"needs {lost}, which is gone or of another build, so inlined code stays in its headers"
        )
        bodies = [sorted(lines.bodies.get(file, ())) for file in files]
        return Listing(*identity, files, entries, is_kernel, is_whole, head, bodies, problem)


def _entry(
    address: int, text: str | None, place: Place | None, files: list[str], is_inferred: bool
) -> _Entry:
    return (
        (address, text, files.index(place.file), place.line, is_inferred)
        if place
        else (address, text, -1, 0, False)
    )


def _parts_of(function: Function, addresses: Collection[int] | None) -> list[Function]:
    start, end, symbol, offset = function
    parts = [
        Function(at, min(at + _LONGEST_INSTRUCTION, end), symbol, offset + at - start)
        for at in addresses or ()
    ]
    return parts or [function]
