"""The calls that the compiler inlined into a function, and which code came from each."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rocprofpy.binaries._dwarf import (
    DAMAGE,
    FORM_ADDR,
    FORM_ADDRX,
    FORM_DATA4,
    HIGH_PC,
    LOW_PC,
    RANGES,
    Unit,
    encode_unsigned,
    units_in,
)
from rocprofpy.binaries._elf_tables import debug_sections

_SUBPROGRAM, _INLINED_SUBROUTINE = 0x2E, 0x1D
_CALL_COLUMN, _CALL_FILE, _CALL_LINE = 0x57, 0x58, 0x59
_DECL_FILE, _DECL_LINE = 0x3A, 0x3B
_DWO_NAMES = (0x76, 0x2130)


class InlinedCall(NamedTuple):
    caller: int | None  # an earlier call's index, or None for the function itself
    file: int
    line: int
    column: int
    ranges: list[tuple[int, int]]


def inlined_calls(unit: Unit, start: int, end: int) -> list[InlinedCall]:
    """Those of the function at these addresses, each before the calls inside it.

    Full debugging information also has the function's declaration, which comes first as a call without code.
    """
    found, failures = [], []
    for at in dict.fromkeys(_likely_entries(unit, start, end)):
        try:
            found.append(list(_calls_under(unit, at, start, end)))
        except DAMAGE as error:
            failures.append(error)
    if failures and not found:
        raise failures[0]
    return max(found, key=len, default=[])


def _likely_entries(unit: Unit, start: int, end: int) -> Iterator[int]:
    """Most functions' entries open with their address and size, so a search spares us all the others."""
    address = struct.pack("<Q", start)
    indexes = (at // 8 for at in _occurrences(address, unit.addresses, 0, len(unit.addresses)) if at % 8 == 0)
    spellings = {FORM_ADDR: [address], FORM_ADDRX: list(map(encode_unsigned, indexes))}
    searchable = {((LOW_PC, form, 0), (HIGH_PC, FORM_DATA4, 0)): own for form, own in spellings.items()}
    for code, (tag, has_children, fields) in unit.abbreviations.items():
        if tag == _SUBPROGRAM and has_children and any(name in (LOW_PC, RANGES) for name, _, _ in fields):
            if (opening := (fields[0], fields[1 % len(fields)])) not in searchable:
                yield from _all_functions(unit).get(start, ())
            for spelling in searchable.get(opening, ()):
                wanted = encode_unsigned(code) + spelling + struct.pack("<I", end - start)
                yield from _occurrences(wanted, unit.sections["info"], unit.start, unit.end)


@lru_cache(maxsize=4)
def _all_functions(unit: Unit) -> dict[int, list[int]]:
    entries = (entry for entry in unit.tree(unit.start) if entry.tag == _SUBPROGRAM)
    return {start: [entry.at] for entry in entries for start, _ in unit.ranges(entry.attributes)}


def _occurrences(wanted: bytes, data: bytes, start: int, end: int) -> Iterator[int]:
    while (start := data.find(wanted, start, end)) >= 0:
        yield start
        start += 1


def _calls_under(unit: Unit, at: int, start: int, end: int) -> Iterator[InlinedCall]:
    callers: list[int | None] = [None]  # by depth
    count = 0
    for _, depth, tag, entry in unit.tree(at):
        del callers[depth + 1 :]
        callers.append(callers[depth])
        if not depth and _DECL_FILE in entry and _DECL_LINE in entry:
            yield InlinedCall(None, int(entry[_DECL_FILE][1]), int(entry[_DECL_LINE][1]), 0, [])
            count += 1
        elif tag == _INLINED_SUBROUTINE:
            ranges = unit.ranges(entry)
            if not all(start <= first <= last <= end for first, last in ranges):
                raise ValueError("an inlined call lies outside its function")
            file, line, column = (entry.get(own, (0, 0))[1] for own in (_CALL_FILE, _CALL_LINE, _CALL_COLUMN))
            yield InlinedCall(callers[depth], int(file), int(line), int(column), ranges)
            callers[-1], count = count, count + 1


def split_file(skeleton: Unit, folder: bytes) -> Path | None:
    """Where -gsplit-dwarf has put a unit's entries, if it was used."""
    names = [skeleton.text(*skeleton.root[own]) for own in _DWO_NAMES if own in skeleton.root]
    return Path(os.fsdecode(folder), os.fsdecode(names[0])) if names else None


def split_unit(skeleton: Unit, path: Path) -> Unit | None:
    """None if the file is gone, or is of another build."""
    with suppress(OSError, *DAMAGE):
        units = units_in(debug_sections(path.read_bytes()), skeleton) if path.is_file() else ()
        return next((unit for unit in units if unit.split_id and unit.split_id == skeleton.split_id), None)
    return None
