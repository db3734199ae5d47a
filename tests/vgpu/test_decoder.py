"""Every opcode of every encoding, with seeded operands. VirtualGpu.profile checks real code objects."""

import random
import re

import pytest
from support.disassembly import as_decoded, as_llvm_sees_it, disassemble, is_radeon, llvm

TRIES_PER_OPCODE = 24
NOP = 0xBF800000
NULL, DPP8, SDWA, DPP, LITERAL = 124, 233, 249, 250, 255

# docs/virtual-gpu.md lists these as not simulated.
LEFT_OUT = re.compile(
    # Textures, formats, ray tracing and graphics
    r"image_|tbuffer_|buffer_\w+_format|ds_bvh|v_interp|l?ds_(param|direct)_load|exp(ort)?$|ds_\w+_gs_reg"
    # Sparse matrices
    r"|v_smfmac|v_swmmac"
    # Scalar atomics, GDS and named barriers
    r"|s_(buffer_)?atomic|ds_gws_sema|\w+_ordered_(count|add)|s_barrier_(init|join|leave|signal_isfirst)|s_get_barrier"
    # For debuggers and trap handlers
    r"|s_cbranch_cdbg|s_endpgm_|s_rfe|s_sendmsghalt|s_set(halt|kill|vskip)|s_atc"
    # Rare
    r"|buffer_store_lds|\w+_addtid|\w+_(load|store)_block|global_load_tr|ds_(wrxchg2|storexchg_2|wrap|condxchg)"
    r"|s_buffer_store|s_scratch|s_dcache_discard|s_cbranch_(._fork|join)|s_subvector|s_alloc_vgpr|s_movrelsd"
    r"|v_(clrexcp|cvt_pkaccum|exp_legacy|log_legacy|mqsad_u32|screen_partition|mullit|swaprel|mfma_ld_scale)"
)

# LLVM 19 has these, and later versions dropped them.
WITHDRAWN = re.compile(r"buffer_load_lds|s_wakeup_barrier|s_singleuse")


class Operands(random.Random):
    """Each method gives the words of an encoding, without its opcode. Unused fields must be zero."""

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

    def image(self):
        return self.choice([1, 3, 15]) << 8, 0


class RadeonOperands(Operands):
    def sop1(self):
        return self.choice([self.registers_at(0, 16), NULL << 16 | NULL + 1, 0xC1]), 0

    def smem(self):
        return self.registers_at(6) | self.some(self.register() // 2), self.scalar_or_null() << 25 | 8

    def scalar_or_null(self):
        return self.choice([NULL, self.register()])

    def vop(self, *positions):
        first = self.choice([self.source(), self.source(), LITERAL, DPP8, DPP])
        return self.registers_at(*positions) | first, self.register() | 0xFF016100

    def vop3(self):
        first, sources = super().vop3()
        if self.random() < 0.3:
            sources = sources & ~0x1FF | self.choice([LITERAL, DPP8, DPP])
        return self.choice([first, first, first | NULL << 8, 126]), sources, self.register() | 0xFF016100

    def dual(self):
        second_opcode, literal = self.randrange(19), self.choice([LITERAL, self.source()])
        return (
            second_opcode << 17 | self.registers_at(9) | literal,
            self.registers_at(9, 17, 24) | self.source(),
            7,
        )

    def ds(self):
        return self.some(self.some(1 << 17)), self.registers_at(0, 8, 16, 24)

    def flat(self):
        flags = self.randrange(3) << 16 | self.some(1 << 14)
        return flags, self.registers_at(0, 8, 24) | self.scalar_or_null() << 16 | self.some(
            self.some(1 << 23)
        )

    def mubuf(self):
        operands = (
            self.registers_at(0, 8) | self.some(1 << 22, 1 << 23, 3 << 16) | self.scalar_or_null() << 24
        )
        return self.some(1 << 14), self.choice([operands, operands, 0])

    def long_flat(self):
        operands = self.registers_at(0, 23) | self.some(1 << 20, self.some(1 << 17))
        return self.randrange(3) << 24 | self.scalar_or_null(), operands, self.registers_at(0)

    def long_mubuf(self):
        operands = self.registers_at(0, 9) | self.some(1 << 20, 1 << 30, 1 << 31) | 1 << 23
        return self.scalar_or_null(), operands, self.registers_at(0)

    def long_image(self):
        return self.choice([1, 3, 15]) << 22, 0, 0


# Each encoding's operands, its fixed bits, where the opcode goes, and how many there are.
SHORT = [
    ("sop2", 0x80000000, 23, 96),
    ("sopk", 0xB0000000, 23, 29),
    ("sop1", 0xBE800000, 8, 128),
    ("sopc", 0xBF000000, 16, 128),
    ("sopp", 0xBF800000, 16, 128),
    ("vop2", 0x00000000, 25, 62),
    ("vop1", 0x7E000000, 9, 128),
    ("vopc", 0x7C000000, 17, 256),
]
BUFFERS = [("mubuf", 0xE0000000, 18, 128), ("mubuf", 0xE8000000, 15, 16)]
RADEON = [
    *SHORT,
    ("vop3", 0xD4000000, 16, 1024),
    ("vop3", 0xCC000000, 16, 128),
    *[("dual", 0xC8000000, 22, 16)] * 4,
    ("ds", 0xD8000000, 18, 256),
    ("vop3", 0xCD000000, 16, 8),
    ("sopp", 0xCE000000, 20, 4),
    ("sopp", 0xF8000000, 0, 1),
]
ENCODINGS = {
    "gfx9": [
        *SHORT,
        *BUFFERS,
        ("smem", 0xC0000000, 18, 256),
        ("vop3", 0xD0000000, 16, 1024),
        ("ds", 0xD8000000, 17, 256),
        ("flat", 0xDC000000, 18, 128),
        ("image", 0xF0000000, 18, 128),
    ],
    "gfx11": [
        *RADEON,
        *BUFFERS,
        ("smem", 0xF4000000, 18, 64),
        ("flat", 0xDC000000, 18, 128),
        ("image", 0xF0000000, 18, 256),
    ],
    "gfx12": [
        *RADEON,
        ("smem", 0xF4000000, 13, 64),
        ("long_flat", 0xEC000000, 14, 128),
        ("long_mubuf", 0xC4000000, 14, 160),
        ("long_image", 0xD0000000, 14, 256),
        ("long_image", 0xE4000000, 14, 128),
    ],
}


def candidates(arch):
    operands = (RadeonOperands if is_radeon(arch) else Operands)(1)
    for kind, fixed, position, opcodes in ENCODINGS[arch[:-2]]:
        for opcode in range(opcodes):
            yield fixed | opcode << position, 0, 0
            for _ in range(TRIES_PER_OPCODE):
                first, second, third = (*getattr(operands, kind)(), NOP)[:3]
                yield fixed | opcode << position | first, second, third


@pytest.mark.parametrize(
    ("arch", "lanes"),
    [
        ("gfx90a", 64),
        ("gfx942", 64),
        pytest.param("gfx950", 64, marks=pytest.mark.rocm7),
        ("gfx1100", 32),
        ("gfx1201", 32),
        ("gfx1100", 64),
        ("gfx1201", 64),
    ],
)
@pytest.mark.slow
def test_every_opcode_decodes_as_llvm_says_or_is_known_to_be_left_out(arch, lanes, tmp_path):
    # The no-ops bring the disassembler back in step after words that are no instruction.
    source = "".join(
        f".long {first}, {second}, {third}, {NOP}, {NOP}\n"
        for first, second, third in dict.fromkeys(candidates(arch))
    )
    path = tmp_path / "candidates.o"
    llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-filetype=obj", "-o", path, input=source)
    valid, simulated, wrong = set(), set(), {}
    for offset, words, name, operands in disassemble(path, arch, f"--mattr=+wavefrontsize{lanes}"):
        if offset % 20 == 0 and "invalid" not in operands.lower() and not WITHDRAWN.match(name):
            expected = as_llvm_sees_it(words, name, operands, arch, lanes)
            decoded = as_decoded(words, arch, lanes)
            valid.add(expected[1])
            if decoded[0]:
                simulated.add(expected[1])
            # What is not simulated still has its name.
            if decoded not in (expected, (0, expected[1], set())):
                wrong[name] = f"{name} {operands} was decoded as {decoded}"
    assert not wrong, "\n".join(wrong.values())
    assert len(simulated) > 850
    assert sorted(name for name in valid - simulated if not LEFT_OUT.match(name)) == []
