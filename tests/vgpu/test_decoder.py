"""Every opcode of every encoding, with seeded operands. VirtualGpu.profile checks real code objects."""

import random
import re

import pytest
from support.disassembly import as_decoded, as_llvm_sees_it, disassemble, llvm

TRIES_PER_OPCODE = 24
NOP = 0xBF800000
LITERAL, SDWA, DPP = 255, 249, 250

# docs/virtual-gpu.md lists these as not simulated.
LEFT_OUT = re.compile(
    r"buffer_(load|store)_format|buffer_store_lds|v_smfmac|ds_gws_sema|ds_\w+_addtid|ds_(wrxchg2|wrap|condxchg)"
    r"|s_(buffer_)?atomic|s_buffer_store|s_scratch|s_atc|s_dcache_discard|s_cbranch_(cdbg|._fork|join)"
    r"|s_endpgm_|s_rfe|s_sendmsghalt|s_set(halt|kill|vskip)|ds_ordered_count"
    r"|v_(clrexcp|cvt_pkaccum|exp_legacy|log_legacy|mqsad_u32|screen_partition)"
)


class Operands(random.Random):
    """Each method gives the two words of an encoding, without its opcode. Unused fields must be zero."""

    def register(self):
        return self.randrange(24) * 4

    def source(self):
        return self.choice([256 + self.register(), 256 + self.register(), self.register(), 129])

    def some(self, *fields):
        return sum(field for field in fields if self.random() < 0.5)

    def registers_at(self, *positions):
        return self.some(*(self.register() << position for position in positions))

    def sop2(self):
        return self.registers_at(0, 16) | self.choice([self.register(), LITERAL]) << 8, 7

    def sopk(self):
        return self.registers_at(16) | 1, 7

    def sop1(self):
        return self.registers_at(0, 16), 0

    def sopc(self):
        return self.registers_at(0, 8), 0

    def sopp(self):
        return 0, 0

    def smem(self):
        return self.registers_at(6) | self.some(self.register() // 2, 1 << 17), self.registers_at(0)

    def vop(self, *positions):
        first = self.choice([self.source(), self.source(), LITERAL, SDWA, DPP])
        whole_words = 0x06060600 if 9 in positions else 0x060600
        return self.registers_at(*positions) | first, self.register() | (
            whole_words if first == SDWA else 0xFF015100
        )

    def vop2(self):
        return self.vop(9, 17)

    def vop1(self):
        return self.vop(17)

    def vopc(self):
        return self.vop(9)

    def vop3(self):
        sources = sum(self.source() << 9 * position for position in range(self.randint(1, 3)))
        return self.register(), sources | self.some(3 << 27)

    def ds(self):
        return self.some(1 << 25, self.some(1 << 16)), self.registers_at(0, 8, 16, 24)

    def flat(self):
        base = self.choice([0, 0x7F, self.register()])
        flags = self.some(1 << 16, self.some(1 << 13))
        return self.randrange(3) << 14 | flags, self.registers_at(0, 8, 24) | base << 16 | self.some(1 << 23)

    def mubuf(self):
        return self.some(1 << 12, 1 << 13, 1 << 14, self.some(1 << 16)), self.registers_at(0, 8, 24)


# The fixed bits, where the opcode goes, and how many there are.
ENCODINGS = {
    Operands.sop2: (0x80000000, 23, 96),
    Operands.sopk: (0xB0000000, 23, 29),
    Operands.sop1: (0xBE800000, 8, 64),
    Operands.sopc: (0xBF000000, 16, 32),
    Operands.sopp: (0xBF800000, 16, 32),
    Operands.smem: (0xC0000000, 18, 256),
    Operands.vop2: (0x00000000, 25, 62),
    Operands.vop1: (0x7E000000, 9, 128),
    Operands.vopc: (0x7C000000, 17, 256),
    Operands.vop3: (0xD0000000, 16, 1024),
    Operands.ds: (0xD8000000, 17, 256),
    Operands.flat: (0xDC000000, 18, 128),
    Operands.mubuf: (0xE0000000, 18, 128),
}


def candidates():
    operands = Operands(1)
    for encode, (fixed, position, opcodes) in ENCODINGS.items():
        for opcode in range(opcodes):
            for _ in range(TRIES_PER_OPCODE):
                first, second = encode(operands)
                yield fixed | opcode << position | first, second


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942"])
def test_every_opcode_decodes_as_llvm_says_or_is_known_to_be_left_out(arch, tmp_path):
    # The no-ops bring the disassembler back in step after words that are no instruction.
    source = "".join(
        f".long {first}, {second}, {NOP}, {NOP}\n" for first, second in dict.fromkeys(candidates())
    )
    path = tmp_path / "candidates.o"
    llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-filetype=obj", "-o", path, input=source)
    valid, known = set(), set()
    for offset, words, name, operands in disassemble(path, arch):
        if offset % 16 == 0 and "invalid" not in operands.lower():
            expected = as_llvm_sees_it(words, name, operands)
            valid.add(expected[1])
            decoded = as_decoded(words, arch)
            assert decoded[1] == expected[1]
            if decoded[0]:
                assert decoded == expected, f"{name} {operands}"
                known.add(expected[1])
    assert len(known) > 900
    assert sorted(name for name in valid - known if not LEFT_OUT.match(name)) == []
