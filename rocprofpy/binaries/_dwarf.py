"""DWARF's encodings: units, entries and ranges of addresses.

pyelftools decodes a unit from its start, which takes many seconds where a library has thousands of kernels.
This reads only the entries that it is pointed to. Damaged data raises one of DAMAGE.
"""

import struct
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

DAMAGE = (ValueError, LookupError, ArithmeticError, TypeError, struct.error)

LOW_PC, HIGH_PC, RANGES = 0x11, 0x12, 0x55
FORM_ADDR, FORM_DATA4, FORM_ADDRX = 0x01, 0x06, 0x1B
_STR_OFFSETS_BASE, _ADDR_BASE, _RNGLISTS_BASE = 0x72, 0x73, 0x74
_STRING, _SDATA, _STRP, _DATA16, _LINE_STRP, _IMPLICIT, _RNGLISTX = 0x08, 0x0D, 0x0E, 0x1E, 0x1F, 0x21, 0x23
_SIZES = {
    form: size
    for size, forms in {
        0: (0x19,),
        1: (0x0B, 0x0C, 0x11, 0x25, 0x29),
        2: (0x05, 0x12, 0x26, 0x2A),
        3: (0x27, 0x2B),
        4: (FORM_DATA4, 0x13, 0x1C, 0x28, 0x2C),
        8: (FORM_ADDR, 0x07, 0x14, 0x20, 0x24),
    }.items()
    for form in forms
}
_OFFSETS = (_STRP, 0x10, 0x17, 0x1D, _LINE_STRP)
_VARIABLE = (0x0F, 0x15, 0x1A, FORM_ADDRX, 0x22, _RNGLISTX, 0x1F01, 0x1F02)
_BLOCKS = {0x0A: 1, 0x03: 2, 0x04: 4, 0x09: 0, 0x18: 0}  # the bytes of their length, or 0 for a variable one
_STRING_INDEXES = (0x1A, 0x25, 0x26, 0x27, 0x28, 0x1F02)
_ADDRESS_INDEXES = (FORM_ADDRX, 0x29, 0x2A, 0x2B, 0x2C)
_TYPE_UNITS, _SPLIT_UNITS = (2, 6), (4, 5)

Sections = Mapping[str, bytes]  # by their names without `.debug_` and `.dwo`
Attributes = dict[int, tuple[int, Any]]  # by name, the form and the value


class Cursor:
    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data, self.at = data, at
        self.offset_size = 4

    def take(self, size: int) -> bytes:
        start = self.at
        self.at += size
        if self.at > len(self.data):
            raise ValueError("it is cut short")
        return self.data[start : self.at]

    def fixed(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def unsigned(self) -> int:
        value = 0
        for shift in range(0, 140, 7):
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a number has no end")

    def signed(self) -> int:
        start, value = self.at, self.unsigned()
        sign = 1 << 7 * (self.at - start) - 1
        return (value ^ sign) - sign

    def string(self) -> bytes:
        return self.take(self.data.index(b"\0", self.at) + 1 - self.at)[:-1]

    def begin_unit(self) -> tuple[int, int]:
        """Reads what every unit starts with. Returns where it ends, and its version."""
        if (length := self.fixed(4)) == 0xFFFFFFFF:
            length, self.offset_size = self.fixed(8), 8
        end, version = self.at + length, self.fixed(2)
        if not 2 <= version <= 5:
            raise ValueError(f"it is of DWARF version {version}")
        if end > len(self.data):
            raise ValueError("it is cut short")
        return end, version

    def value(self, form: int) -> Any:
        if form in _SIZES:
            return self.fixed(_SIZES[form])
        if form in _VARIABLE:
            return self.unsigned()
        if form in _OFFSETS:
            return self.fixed(self.offset_size)
        if form in _BLOCKS:
            return self.take(self.fixed(_BLOCKS[form]) if _BLOCKS[form] else self.unsigned())
        if form == _DATA16:
            return self.take(16)
        if form not in (_STRING, _SDATA):
            raise ValueError(f"it has the unknown form {form:#x}")
        return self.string() if form == _STRING else self.signed()


def encode_unsigned(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + encode_unsigned(value >> 7)


class Abbreviation(NamedTuple):
    tag: int
    has_children: bool
    fields: list[tuple[int, int, int]]  # each one's name, form and implicit value


class Entry(NamedTuple):
    at: int
    depth: int
    tag: int
    attributes: Attributes


class Unit:
    """One compilation unit. That of a .dwo file has its addresses in its `skeleton`."""

    def __init__(self, sections: Sections, at: int, skeleton: "Unit | None" = None) -> None:
        self.sections, self._skeleton = sections, skeleton
        cursor = Cursor(sections["info"], at)
        self.end, self.version = cursor.begin_unit()
        self._offset_size = cursor.offset_size
        self.kind = cursor.take(2)[0] if self.version == 5 else 1
        self._abbreviations_at = cursor.fixed(self._offset_size)
        cursor.take(1 if self.version < 5 else 0)
        self.split_id = cursor.take(8) if self.kind in _SPLIT_UNITS else None
        self.start = cursor.at

    @cached_property
    def abbreviations(self) -> dict[int, Abbreviation]:
        cursor, found = Cursor(self.sections["abbrev"], self._abbreviations_at), {}
        while code := cursor.unsigned():
            own = found[code] = Abbreviation(cursor.unsigned(), bool(cursor.fixed(1)), [])
            while any(pair := (cursor.unsigned(), cursor.unsigned())):
                own.fields.append((*pair, cursor.signed() if pair[1] == _IMPLICIT else 0))
        return found

    @cached_property
    def root(self) -> Attributes:
        return next(self.tree(self.start)).attributes

    def cursor(self, section: str, at: int) -> Cursor:
        cursor = Cursor(self.sections[section], at)
        cursor.offset_size = self._offset_size
        return cursor

    def tree(self, at: int) -> Iterator[Entry]:
        """The entry at this offset, and all that it holds."""
        cursor, depth = self.cursor("info", at), 0
        while True:
            at = cursor.at
            if code := cursor.unsigned():
                tag, has_children, fields = self.abbreviations[code]
                values = {
                    name: (form, implicit if form == _IMPLICIT else cursor.value(form))
                    for name, form, implicit in fields
                }
                yield Entry(at, depth, tag, values)
                depth += has_children
            elif depth:
                depth -= 1
            else:
                raise ValueError("an entry is missing")
            if not depth:
                return

    def text(self, form: int, value: Any) -> bytes:
        if form in _STRING_INDEXES:
            form, value = _STRP, self._offset_at("str_offsets", self.root[_STR_OFFSETS_BASE][1], value)
        if form == _STRING:
            return bytes(value)
        return self.cursor({_STRP: "str", _LINE_STRP: "line_str"}[form], value).string()

    @cached_property
    def addresses(self) -> bytes:
        """The table that addresses are looked up in by their index."""
        if self._skeleton:
            return self._skeleton.addresses
        if _ADDR_BASE not in self.root:
            return b""
        start = self.root[_ADDR_BASE][1]
        header = Cursor(self.sections["addr"], start - 2 * self._offset_size)
        return header.data[start : header.begin_unit()[0]]

    def ranges(self, entry: Attributes) -> list[tuple[int, int]]:
        """The start and end of each stretch of an entry's code."""
        if RANGES in entry:
            form, at = entry[RANGES]
            if form == _RNGLISTX:
                base = 2 * self._offset_size + 4 if self._skeleton else self.root[_RNGLISTS_BASE][1]
                at = base + self._offset_at("rnglists", base, at)
            return list(self._range_list(at) if self.version == 5 else self._pairs(at))
        if LOW_PC not in entry or HIGH_PC not in entry:
            return []
        start, (form, end) = self._address(*entry[LOW_PC]), entry[HIGH_PC]
        return [(start, self._address(form, end) if form in (FORM_ADDR, *_ADDRESS_INDEXES) else start + end)]

    def _offset_at(self, section: str, base: int, index: int) -> int:
        return self.cursor(section, base + index * self._offset_size).fixed(self._offset_size)

    def _address(self, form: int, value: int) -> int:
        return value if form == FORM_ADDR else Cursor(self.addresses, 8 * value).fixed(8)

    @property
    def _base(self) -> int:
        root = (self._skeleton or self).root
        return self._address(*root[LOW_PC]) if LOW_PC in root else 0

    def _pairs(self, at: int) -> Iterator[tuple[int, int]]:
        cursor, base = self.cursor("ranges", at), self._base
        while any(pair := (cursor.fixed(8), cursor.fixed(8))):
            if pair[0] == (1 << 64) - 1:
                base = pair[1]
            else:
                yield base + pair[0], base + pair[1]

    def _range_list(self, at: int) -> Iterator[tuple[int, int]]:
        cursor, base = self.cursor("rnglists", at), self._base
        while kind := cursor.fixed(1):
            if kind == 4:  # offset_pair
                yield base + cursor.unsigned(), base + cursor.unsigned()
                continue
            form = FORM_ADDRX if kind < 4 else FORM_ADDR
            start = self._address(form, cursor.value(form))
            if kind in (1, 5):  # base_address
                base = start
            elif kind in (2, 6):  # start_end
                yield start, self._address(form, cursor.value(form))
            elif kind in (3, 7):  # start_length
                yield start, start + cursor.unsigned()
            else:
                raise ValueError(f"it has the unknown kind of range {kind}")


def units_in(sections: Sections, skeleton: Unit | None = None) -> Iterator[Unit]:
    at = 0
    while at < len(sections["info"]):
        unit = Unit(sections, at, skeleton)
        if unit.kind not in _TYPE_UNITS:
            yield unit
        at = unit.end
