"""What a kernel's machine code says that counters do not: on gfx9 much, such as the width of its loads."""

import mmap
import struct
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from rocprofpy.binaries._kernel_codes import function_extents

_TURNS_OF_A_LOOP = 16  # a guess, which only weighs instructions in loops against those outside
_DEEPEST_LOOP = 3
_LITERAL = 255
_EXTENDED_SOURCES = (249, 250, _LITERAL)  # SDWA, DPP, and a constant
_WITH_CONSTANT = (0x17, 0x18, 0x24, 0x25)  # v_madmk and v_madak
_BRANCHES = (2, 4, 5, 6, 7, 8, 9)
_SET_REGISTER_TO_CONSTANT, _CALL = 20, 30
_VOP2, _VOP1, _VOP3P = 0x100, 0x140, 0x380  # where VOP3's numbering has them
_VOP3, _LDS, _FLAT, _BUFFER = 0b110100, 0b110110, 0b110111, 0b111000
_SCRATCH_SEGMENT = 1
_RADEON_CALL, _RADEON_MATRIX = (0xFF80FF00, 0xBE804900), (0xFF400000, 0xCC400000)  # a mask and its bits


def _by_opcode(base: int, **kinds: Sequence[int]) -> dict[int, str]:
    return {base + opcode: kind for kind, opcodes in kinds.items() for opcode in opcodes}


_VECTOR_KINDS = (
    _by_opcode(_VOP2, add_f32=(1, 2, 3), mul_f32=(5,), fma_f32=(0x16, 0x17, 0x18, 0x3B), f64=(4,))
    | _by_opcode(_VOP2, add_f16=(0x1F, 0x20, 0x21), mul_f16=(0x22,), fma_f16=(0x23, 0x24, 0x25))
    | _by_opcode(_VOP2, packed_fma_f16=(0x3C,))
    | _by_opcode(_VOP1, to_float=(0x0F,), to_double=(0x10,))
    | _by_opcode(0, fma_f32=(0x1C1, 0x1CB), fma_f16=(0x1EA, 0x1EE, 0x203, 0x206), f64=(0x1CC, 0x280, 0x281))
    | _by_opcode(_VOP3P, packed_fma_f16=(0x0E,), packed_add_f16=(0x0F,), packed_mul_f16=(0x10,))
    | _by_opcode(_VOP3P, packed_fma_f32=(0x30,), packed_mul_f32=(0x31,), packed_add_f32=(0x32,))
    | _by_opcode(_VOP3P, matrix=(0x2D, 0x2E, *range(0x34, 0x58), *range(0x5A, 0x80)))
)
# Global, scratch and buffer instructions share these numbers. What is under 4 bytes is served as 4 are.
_MEMORY_KINDS = _by_opcode(
    0,
    load_4=(*range(16, 21), *range(32, 40), 42),
    load_8=(21,),
    load_12=(22, 0x7E),
    load_16=(*range(4), 23, 0x7D),
    store_4=range(24, 29),
    store_8=(29,),
    store_12=(30,),
    store_16=(*range(4, 8), 31),
    atomic=range(64, 0x70),
)
_LDS_KINDS = _by_opcode(
    0,
    lds_4=(13, 14, 15, 30, 31, *range(54, 61)),
    lds_8=(77, 78, 79, 118, 119, 120),
    lds_16=(222, 223, 254, 255),
    lds_atomic=(*range(13), *range(16, 22), *range(32, 54), *range(64, 77), *range(96, 116)),
)


class InstructionWeights(NamedTuple):
    """How much of each kind a kernel's own code has, where an instruction in a loop weighs more.

    `vector` includes all kinds of vector arithmetic, and `buffer` and `scratch` are also loads or stores.
    """

    by_kind: Mapping[str, float]

    def of(self, *kinds: str) -> float:
        return sum(self.by_kind.get(kind, 0) for kind in kinds)

    def widest(self, access: str) -> int:
        """The bytes for each lane of its widest `load`, `store` or `lds` instruction, or 0 without one."""
        return max((size for size in (4, 8, 12, 16) if self.of(f"{access}_{size}")), default=0)


def instruction_weights(path: Path, symbol: str) -> InstructionWeights | None:
    """Of the kernel that has this descriptor. None if it cannot be read."""
    extent = _extents(path).get(symbol.removesuffix(".kd"))
    return None if extent is None else weigh(_words(path, extent))


def may_use_wmma(path: Path, symbol: str) -> bool:
    """For a Radeon's kernel. Every word is taken for an instruction, which errs only towards True."""

    def has(extent: slice, mask: int, bits: int) -> bool:
        return any(word & mask == bits for word in _words(path, extent))

    extents = _extents(path)
    if (own := extents.get(symbol.removesuffix(".kd"))) is None:
        return True
    reached = extents.values() if has(own, *_RADEON_CALL) else [own]
    return any(has(extent, *_RADEON_MATRIX) for extent in reached)


def _words(path: Path, extent: slice) -> Sequence[int]:
    with path.open("rb") as file:
        file.seek(extent.start)
        code = file.read(extent.stop - extent.start)
    return struct.unpack_from(f"<{len(code) // 4}I", code)


@lru_cache(maxsize=16)
def _extents(path: Path) -> Mapping[str, slice]:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return function_extents(content)
    except (OSError, ValueError, IndexError, struct.error):
        return {}


def weigh(words: Sequence[int]) -> InstructionWeights:
    found, loop_ends = [], {}
    for at, kinds in _instructions(words):
        if "branch" in kinds and words[at] & 0x8000:
            loop_ends[max(at + 1 + (words[at] & 0xFFFF) - 0x10000, 0)] = at
        found.append((at, kinds))
    steps = [0] * (len(words) + 1)
    for start, end in loop_ends.items():
        steps[start] += 1
        steps[end + 1] -= 1
    depths = list(accumulate(steps))
    weights: Counter[str] = Counter()
    for at, kinds in found:
        for kind in filter(None, kinds):
            weights[kind] += _TURNS_OF_A_LOOP ** min(depths[at], _DEEPEST_LOOP)
    return InstructionWeights(dict(weights))


def _instructions(words: Sequence[int]) -> Iterator[tuple[int, tuple[str | None, ...]]]:
    at = 0
    while at < len(words):
        word = words[at]
        decode = _short_vector if word >> 31 == 0 else _scalar if word >> 30 == 0b10 else _two_words
        has_second_word, kinds = decode(word)
        yield at, kinds
        at += 1 + has_second_word


def _short_vector(word: int) -> tuple[bool, tuple[str | None, ...]]:
    opcode = word >> 25
    kind = _VECTOR_KINDS.get(_VOP1 + (word >> 9 & 0xFF) if opcode == 0x3F else _VOP2 + opcode)
    return word & 0x1FF in _EXTENDED_SOURCES or opcode in _WITH_CONSTANT, ("vector", kind)


def _scalar(word: int) -> tuple[bool, tuple[str | None, ...]]:
    encoding, first, second = word >> 23, word & 0xFF, word >> 8 & 0xFF
    if encoding == 0x17F:  # SOPP
        return False, ("branch",) if word >> 16 & 0x7F in _BRANCHES else ()
    if encoding == 0x17D:  # SOP1
        return first == _LITERAL, ("call",) if second == _CALL else ()
    if word >> 28 == 0b1011 and encoding != 0x17E:  # SOPK
        return encoding & 0x1F == _SET_REGISTER_TO_CONSTANT, ()
    return _LITERAL in (first, second), ()


def _two_words(word: int) -> tuple[bool, tuple[str | None, ...]]:
    encoding, memory_kind = word >> 26, _MEMORY_KINDS.get(word >> 18 & 0x7F)
    if encoding == _VOP3:
        return True, ("vector", _VECTOR_KINDS.get(word >> 16 & 0x3FF))
    if encoding == _LDS:
        return True, (_LDS_KINDS.get(word >> 17 & 0xFF),)
    if encoding == _FLAT:
        return True, (memory_kind, "scratch" if word >> 14 & 3 == _SCRATCH_SEGMENT else None)
    return True, (memory_kind, "buffer") if encoding == _BUFFER and memory_kind else ()
