"""The line of source that each address of a function is charged to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocprofpy.binaries._dwarf import Sections, Unit, units_in
from rocprofpy.binaries._inlined_calls import InlinedCall, inlined_calls, split_file, split_unit
from rocprofpy.binaries._line_programs import STMT_LIST, LineProgram, Row
from rocprofpy.binaries._source_owners import Owner, owners_of, shown_path

_LONGEST_GAP = 40  # of lines without code inside one function
_MOST_LINES = 1 << 24


class Place(NamedTuple):
    file: str
    line: int


class SourceFile(NamedTuple):
    """What a line table says of a file, by which its text can be found and told from a later version."""

    path: bytes
    checksums: Sequence[bytes]
    embedded: bytes
    is_named_twice: bool  # as it is when it was compiled from preprocessed text, whose columns differ


class UnitFiles:
    """A unit's line program, with the names and owners of its files."""

    def __init__(self, unit: Unit) -> None:
        self.program = LineProgram(unit)
        self.names = {number: shown_path(entry.path) for number, entry in self.program.files.items()}
        self.owners = owners_of(self.names.values())
        split = split_file(unit, self.program.folder)
        self.entries = split_unit(unit, split) if split else unit
        self.lost_file = None if self.entries else str(split)

    def describe(self, name: str) -> SourceFile:
        entries = [self.program.files[number] for number, own in self.names.items() if own == name]
        texts = (self.program.unit.text(*own.embedded) for own in reversed(entries) if own.embedded)
        checksums = [own.md5 for own in entries if own.md5]
        return SourceFile(entries[-1].path, checksums, next(filter(None, texts), b""), len(entries) > 1)


class FunctionLines:
    def __init__(self, files: UnitFiles, start: int, end: int) -> None:
        self.files, self._start = files, start
        self._rows = files.program.rows(start, end)
        self._addresses = [row.address for row in self._rows]
        if self._addresses != sorted(self._addresses):
            raise ValueError("its rows are out of order")
        self._calls = inlined_calls(files.entries, start, end) if files.entries else []
        named: list[Row | InlinedCall] = [*self._rows, *self._calls]
        if not all(own.file in files.names and 0 <= own.line < _MOST_LINES for own in named):
            raise ValueError("it names a file or a line that cannot exist")
        self._innermost = np.full((end - start + 3) // 4, -1, np.int32)
        self._charged: list[tuple[Owner, Place]] = []  # for each call, the best of it and those around it
        for index, call in enumerate(self._calls):
            for first, last in call.ranges:
                self._innermost[(first - start) // 4 : (last - start) // 4] = index
            self._charged.append(self._better(call, call.caller))
        self._mentions = list(self._find_mentions())

    @property
    def starts(self) -> list[int]:
        """The addresses at which the place may change."""
        changes = np.flatnonzero(np.diff(self._innermost)) + 1
        return sorted({self._start, *self._addresses, *(self._start + 4 * changes).tolist()})

    @property
    def head(self) -> Place | None:
        """Where the function starts. For a library's kernel around the user's code, where that does."""
        mentions = (
            (self._better(own, None), -1 if scope is None else scope) for scope, own in self._mentions
        )
        ranked = [(owner, scope, place.line, place) for (owner, place), scope in mentions]
        return min(ranked)[-1] if ranked else None

    def place_of(self, address: int) -> Place | None:
        row = self.row_of(address)
        charged = row and self._better(row, self._call_at(address))
        return charged[1] if charged and charged[1].line else None

    def row_of(self, address: int) -> Row | None:
        place = bisect_right(self._addresses, address)
        return self._rows[place - 1] if place else None

    @cached_property
    def columns(self) -> Mapping[str, set[tuple[int, int]]]:
        """By file, each line and column that the table names."""
        found = defaultdict(set)
        for _, own in self._mentions:
            if own.column:
                found[self.files.names[own.file]].add((own.line, own.column))
        return found

    @cached_property
    def bodies(self) -> Mapping[str, set[int]]:
        """By file, the lines of the function and of those inlined into it, with the lines between them."""
        mentioned = defaultdict(set)
        for scope, own in self._mentions:
            mentioned[scope, own.file].add(own.line)
        found: dict[str, set[int]] = defaultdict(set)
        for (_, file), own_lines in mentioned.items():
            lines = sorted(own_lines)
            for line, following in zip(lines, [*lines[1:], lines[-1] + 1], strict=True):
                # Without the inlined calls, the next line may be another function's.
                is_near = following - line <= _LONGEST_GAP and not self.files.lost_file
                found[self.files.names[file]].update(range(line, following if is_near else line + 1))
        return found

    def _find_mentions(self) -> Iterator[tuple[int | None, Row | InlinedCall]]:
        """Each row and call that has a line, with the call that it is in."""
        for row, following in zip(self._rows, [*self._addresses[1:], None], strict=False):
            # A row without code, such as the one for the function's head, is in no call that starts there.
            if row.line and (row.address != following or row is self._rows[0]):
                yield None if row.address == following else self._call_at(row.address), row
        yield from ((call.caller, call) for call in self._calls if call.line)

    def _call_at(self, address: int) -> int | None:
        index = int(self._innermost[(address - self._start) // 4])
        return None if index < 0 else index

    def _better(self, inner: Row | InlinedCall, caller: int | None) -> tuple[Owner, Place]:
        name = self.files.names[inner.file]
        own = self.files.owners[name], Place(name, inner.line)
        return own if caller is None or own[0] <= self._charged[caller][0] else self._charged[caller]


class LineTables:
    """Those of one code object. Damaged ones raise DAMAGE."""

    def __init__(self, sections: Sections) -> None:
        self._sections = sections
        self._files: dict[Unit, UnitFiles] = {}

    def of(self, start: int, end: int) -> FunctionLines | None:
        """None for a function that was compiled without them."""
        place = bisect_right(self._ranges, start, key=lambda own: own[0])
        if not place or start >= self._ranges[place - 1][1]:
            return None
        unit = self._ranges[place - 1][2]
        if unit not in self._files:
            self._files[unit] = UnitFiles(unit)
        return FunctionLines(self._files[unit], start, end)

    @cached_property
    def _ranges(self) -> list[tuple[int, int, Unit]]:
        units = [unit for unit in units_in(self._sections) if STMT_LIST in unit.root]
        return sorted(
            ((*own, unit) for unit in units for own in unit.ranges(unit.root)), key=lambda own: own[:2]
        )
