"""A unit's line program: the files that it names, and the rows of one function."""

import os
import re
from bisect import bisect_right, insort
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from rocprofpy.binaries._dwarf import Cursor, Unit

STMT_LIST, COMP_DIR = 0x10, 0x1B
_PATH, _DIRECTORY, _MD5, _SOURCE = 1, 2, 5, 0x2001
_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _SET_COLUMN = range(6)
_CONST_ADD_PC, _FIXED_ADVANCE_PC = 8, 9
_END_SEQUENCE, _SET_ADDRESS = b"\x01", b"\x02"
_LAST_OPERATION = b"\x00\x01" + _END_SEQUENCE
_FIRST_ADDRESS = re.compile(rb"\x00\x09\x02(.{8})", re.DOTALL)
_BYTES_BETWEEN_STATES = 1 << 13


class FileEntry(NamedTuple):
    path: bytes
    md5: bytes | None = None
    embedded: tuple[int, Any] | None = None  # the form and value of its text, from -gembed-source


class Row(NamedTuple):
    address: int
    file: int
    line: int  # 0 for code that the compiler ties to none
    column: int


class _State(NamedTuple):
    """A place from which the program can be run."""

    rows_from: int  # the first address whose rows are all still to come
    at: int
    address: int = 0
    file: int = 1
    line: int = 1
    column: int = 0


class LineProgram:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.folder = unit.text(*unit.root[COMP_DIR]) if COMP_DIR in unit.root else b""
        cursor = Cursor(unit.sections["line"], unit.root[STMT_LIST][1])
        self._end, version = cursor.begin_unit()
        cursor.take(2 if version == 5 else 0)
        self._start = cursor.fixed(cursor.offset_size) + cursor.at
        self._step = cursor.fixed(1)
        cursor.take(2 if version >= 4 else 1)
        self._line_base = int.from_bytes(cursor.take(1), "little", signed=True)
        self._line_range, first_special = cursor.take(2)
        self._operand_counts = b"\0" + cursor.take(max(first_special - 1, 0))
        self.files = dict(enumerate(self._files(cursor)) if version == 5 else self._older_files(cursor))

    def _files(self, cursor: Cursor) -> Iterator[FileEntry]:
        folders = [self.unit.text(*entry[_PATH]) for entry in _described_entries(cursor)]
        for entry in _described_entries(cursor):
            index = entry[_DIRECTORY][1]
            parts = self.folder if index else b"", folders[index], self.unit.text(*entry[_PATH])
            yield FileEntry(_joined(*parts), entry[_MD5][1] if _MD5 in entry else None, entry.get(_SOURCE))

    def _older_files(self, cursor: Cursor) -> Iterator[tuple[int, FileEntry]]:
        folders = [b"", *iter(cursor.string, b"")]
        for number, name in enumerate(iter(cursor.string, b""), 1):
            folder, _, _ = (cursor.unsigned() for _ in range(3))
            yield number, FileEntry(_joined(self.folder, folders[folder], name))

    @cached_property
    def _states(self) -> list[_State]:
        """At first the start of each sequence. Templates have one each, so that most need never be run."""
        data, earlier = self.unit.sections["line"], self._start
        if not data.endswith(_LAST_OPERATION, self._start, self._end):  # almost any bytes would pass for rows
            raise ValueError("its end is damaged")
        states: list[_State] = []
        for found in _FIRST_ADDRESS.finditer(data, self._start, self._end):
            ended = data.rfind(_LAST_OPERATION, earlier, found.start())
            if ended >= 0 or not states:
                states.append(
                    _State(int.from_bytes(found[1], "little"), ended + 3 if states else self._start)
                )
            earlier = found.end()
        return sorted(states)

    def rows(self, start: int, end: int) -> list[Row]:
        """Those of the addresses from `start` up to `end`."""
        if not (place := bisect_right(self._states, (start, self._end))):
            raise ValueError("it has no row for a function")
        _, at, address, file, line, column = self._states[place - 1]
        data, rows, saved_at = self.unit.sections["line"], [], at
        cursor, first_special = Cursor(data), len(self._operand_counts)
        advances = [divmod(opcode - first_special, self._line_range) for opcode in range(256)]
        advances = [(steps * self._step, self._line_base + lines) for steps, lines in advances]
        while at < self._end:
            opcode = data[at]
            at += 1
            if opcode >= first_special:
                address += advances[opcode][0]
                line += advances[opcode][1]
            elif opcode != _COPY:
                cursor.at = at
                if opcode == _SET_COLUMN:
                    column = cursor.unsigned()
                elif opcode == _ADVANCE_LINE:
                    line += cursor.signed()
                elif opcode == _SET_FILE:
                    file = cursor.unsigned()
                elif opcode == _ADVANCE_PC:
                    address += cursor.unsigned() * self._step
                elif opcode == _CONST_ADD_PC:
                    address += advances[255][0]
                elif opcode == _FIXED_ADVANCE_PC:
                    address += cursor.fixed(2)
                elif opcode != _EXTENDED:
                    for _ in range(self._operand_counts[opcode]):
                        cursor.unsigned()
                elif (operation := cursor.take(cursor.unsigned())) == _END_SEQUENCE:
                    break
                elif operation.startswith(_SET_ADDRESS):
                    address = int.from_bytes(operation[1:], "little")
                at = cursor.at
                continue
            if address >= start:
                if address >= end:
                    break
                rows.append(Row(address, file, line, column))
            elif at > saved_at + _BYTES_BETWEEN_STATES:
                insort(self._states, _State(address + 1, saved_at := at, address, file, line, column))
        else:
            raise ValueError("a sequence of rows has no end")
        return rows


def _described_entries(cursor: Cursor) -> Iterator[dict[int, tuple[int, Any]]]:
    fields = [(cursor.unsigned(), cursor.unsigned()) for _ in range(cursor.fixed(1))]
    if (count := cursor.unsigned()) > len(cursor.data):
        raise ValueError("it names more files than it has room for")
    for _ in range(count):
        yield {name: (form, cursor.value(form)) for name, form in fields}


def _joined(*parts: bytes) -> bytes:
    return os.path.join(*parts)  # noqa: PTH118 - a path need not be UTF-8
