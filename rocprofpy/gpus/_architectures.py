"""The table of GPU architectures. Other code asks a row for a property, and names no chip."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from rocprofpy.gpus._blocks import (
    CHIPLET_BLOCKS,
    GFX9_BLOCKS,
    GFX10_BLOCKS,
    GFX11_BLOCKS,
    GFX12_BLOCKS,
    Block,
)
from rocprofpy.gpus._pc_sampling import (
    CDNA2_SAMPLING,
    CDNA3_SAMPLING,
    CDNA4_SAMPLING,
    RDNA4_SAMPLING,
    PcSampling,
)


class FlopsPerClock(NamedTuple):
    """The published peaks of one compute unit, by the kind of operation."""

    source: str
    by_kind: Mapping[str, int]


class Architecture(NamedTuple):
    """One LLVM target. The defaults are those of gfx9."""

    name: str = ""
    generic_target: str | None = None  # whose code also runs on it

    # Waves and what they share. Vector registers are counted for each lane, at `wave_size`.
    wave_size: int = 64  # unless a kernel asks for the other; a GPU of 32 runs both
    waves_per_simd: int = 10
    simds_per_cu: int = 4
    vgprs_per_simd: int = 256
    vgpr_granule: int = 4
    agprs: Literal["none", "separate", "unified"] = "none"  # unified ones share the file of the VGPRs
    sgprs_per_simd: int | None = 800  # None where every wave gets a full set
    sgpr_granule: int = 16
    lds_bytes: int = 64 << 10  # as with barriers, of a compute unit, or on RDNA of a workgroup processor
    lds_granule: int = 512
    barriers: int = 16
    end_program_word: int = 0xBF810000  # s_endpgm
    has_decoder: bool = True  # binaries/_instructions.py reads its encodings

    # Rates.
    instructions_per_cycle: int = 1  # of a compute unit's vector ALUs, and of its scalar ones
    l2_channels: int | None = None  # of the whole chip, where that is not the number of its counters
    uncounted_units: tuple[str, ...] = ()  # no counter gives their work, by the names that verdicts have
    flops_per_clock: FlopsPerClock | None = None
    l1_fill_bytes: int = 64  # of a read request from L1 to L2

    # Counters.
    counter_set: str | None = None  # its column in the built-in definitions, if they cover it
    blocks: Mapping[str, Block] = GFX9_BLOCKS
    most_xccs: int = 1  # compute dies, each with a set of blocks
    has_high_resolution_accumulator: bool = True  # without it, SQ_ACCUM_PREV serves both resolutions
    has_own_packet_builder: bool = False  # with gfx90a's registers, for machines without aqlprofile
    pc_sampling: PcSampling | None = None

    # Quirks.
    needs_stable_power_state: bool = False  # in any other, most counters read zero
    old_rocprof_halves_vgprs: bool = False  # in its `vgpr` column, which takes granules of 8 for 4
    old_rocprofv3_halves_vgprs: bool = False  # and reports no AGPRs, until 2026

    @property
    def family(self) -> str:
        return family_of(self.name)

    @property
    def cus_per_workgroup(self) -> int:
        """A workgroup's waves spread over four SIMDs, which on RDNA are two compute units."""
        return 4 // self.simds_per_cu

    @property
    def gfx_target_version(self) -> int:
        """The kernel driver's number for it, such as 90010 for gfx90a."""
        return int(self.name[3:-2]) * 10000 + int(self.name[-2], 16) * 100 + int(self.name[-1], 16)


_GCN = Architecture(generic_target="gfx9-generic")
_CDNA2 = Architecture(
    pc_sampling=CDNA2_SAMPLING,
    waves_per_simd=8,
    vgprs_per_simd=512,
    vgpr_granule=8,
    agprs="unified",
    flops_per_clock=FlopsPerClock(
        'AMD\'s ROCm documentation, "AMD Instinct MI250 microarchitecture"',
        {"vector_f16": 256, "vector_f32": 128, "packed_f32": 256, "vector_f64": 128}
        | {"matrix_i8": 1024, "matrix_f16": 1024, "matrix_bf16": 1024, "matrix_f32": 256, "matrix_f64": 256},
    ),
)
_CDNA3 = _CDNA2._replace(
    pc_sampling=CDNA3_SAMPLING,
    generic_target="gfx9-4-generic",
    counter_set="gfx942",
    blocks=CHIPLET_BLOCKS,
    most_xccs=8,
    l1_fill_bytes=128,
    flops_per_clock=FlopsPerClock(
        'AMD\'s ROCm documentation, "AMD Instinct MI300 series microarchitecture"',
        {"vector_f16": 256, "vector_f32": 256, "vector_f64": 128, "matrix_i8": 4096, "matrix_f8": 4096}
        | {"matrix_f16": 2048, "matrix_bf16": 2048, "matrix_f32": 256, "matrix_f64": 256},
    ),
)
_CDNA4 = _CDNA3._replace(
    pc_sampling=CDNA4_SAMPLING,
    lds_bytes=160 << 10,
    lds_granule=1280,
    counter_set="gfx950",
    has_own_packet_builder=True,
    old_rocprofv3_halves_vgprs=True,
    flops_per_clock=FlopsPerClock(
        "AMD's published peaks for the Instinct MI350 series",
        {"vector_f16": 256, "vector_f32": 256, "vector_f64": 128}
        | {"matrix_f6f4": 16384, "matrix_i8": 8192, "matrix_f8": 8192}
        | {"matrix_f16": 4096, "matrix_bf16": 4096, "matrix_f32": 256, "matrix_f64": 128},
    ),
)
_RDNA2 = Architecture(
    generic_target="gfx10-3-generic",
    wave_size=32,
    waves_per_simd=16,
    simds_per_cu=2,
    vgprs_per_simd=1024,
    vgpr_granule=16,
    sgprs_per_simd=None,
    lds_bytes=128 << 10,
    barriers=32,
    has_decoder=False,
    instructions_per_cycle=2,
    l2_channels=16,
    uncounted_units=("matrix", "l1"),
    blocks=GFX10_BLOCKS,
    has_high_resolution_accumulator=False,
)
_RDNA1 = _RDNA2._replace(generic_target="gfx10-1-generic", waves_per_simd=20, vgpr_granule=8)
_RDNA3 = _RDNA2._replace(
    generic_target="gfx11-generic",
    end_program_word=0xBFB00000,
    blocks=GFX11_BLOCKS,
    needs_stable_power_state=True,
)
_LARGE_RDNA3 = _RDNA3._replace(vgprs_per_simd=1536, vgpr_granule=24)
_RDNA3_5 = _RDNA3._replace(counter_set="gfx1150", l2_channels=8)
_RDNA4 = _LARGE_RDNA3._replace(
    pc_sampling=RDNA4_SAMPLING, generic_target="gfx12-generic", counter_set="gfx12", blocks=GFX12_BLOCKS
)

# The oldest first.
_ROWS = {
    "gfx803": Architecture(has_decoder=False),
    "gfx900": _GCN._replace(counter_set="gfx900"),
    "gfx902": _GCN,
    "gfx904": _GCN,
    "gfx906": _GCN._replace(counter_set="gfx906"),
    "gfx909": _GCN,
    "gfx90c": _GCN,
    "gfx908": Architecture(agprs="separate", counter_set="gfx908"),
    "gfx90a": _CDNA2._replace(
        counter_set="gfx90a", has_own_packet_builder=True, old_rocprof_halves_vgprs=True
    ),
    "gfx940": _CDNA3._replace(generic_target=None),
    "gfx941": _CDNA3._replace(generic_target=None),
    "gfx942": _CDNA3._replace(has_own_packet_builder=True),
    "gfx950": _CDNA4,
    "gfx1010": _RDNA1._replace(counter_set="gfx10"),
    "gfx1011": _RDNA1,
    "gfx1012": _RDNA1,
    "gfx1013": _RDNA1,
    "gfx1030": _RDNA2._replace(counter_set="gfx10"),
    "gfx1031": _RDNA2._replace(counter_set="gfx10", l2_channels=12),
    "gfx1032": _RDNA2._replace(counter_set="gfx10", l2_channels=8),
    "gfx1033": _RDNA2,
    "gfx1034": _RDNA2,
    "gfx1035": _RDNA2,
    "gfx1036": _RDNA2,
    "gfx1100": _LARGE_RDNA3._replace(counter_set="gfx11", l2_channels=24),
    "gfx1101": _LARGE_RDNA3._replace(counter_set="gfx11"),
    "gfx1102": _RDNA3._replace(counter_set="gfx11", l2_channels=8),
    "gfx1103": _RDNA3._replace(counter_set="gfx11", l2_channels=8),
    "gfx1150": _RDNA3_5,
    "gfx1151": _RDNA3_5._replace(vgprs_per_simd=1536, vgpr_granule=24),
    "gfx1152": _RDNA3_5,
    "gfx1153": _RDNA3_5,
    "gfx1200": _RDNA4,
    "gfx1201": _RDNA4._replace(l2_channels=32),
}
ARCHITECTURES = {name: row._replace(name=name) for name, row in _ROWS.items()}


def bare_name(target: str) -> str:
    """A target without its features: gfx90a for `GFX90A:xnack-`."""
    return target.partition(":")[0].strip().lower()


def target_in(text: str) -> str | None:
    """The target, with its features, at the end of a triple such as `amdgcn-amd-amdhsa--gfx90a:xnack-`."""
    found = re.search(r"gfx\d\S*", text.lower())
    return found[0] if found else None


def name_of_version(gfx_target_version: int) -> str:
    """The architecture that the kernel driver's number stands for, whether or not it has a row."""
    major, rest = divmod(gfx_target_version, 10000)
    minor, stepping = divmod(rest, 100)
    return f"gfx{major}{minor}{stepping:x}"


def family_of(target: str) -> str:
    """A name without its minor version and stepping: gfx9 for gfx90a, and gfx11 for gfx1101."""
    name = bare_name(target).partition("-")[0]
    return name if len(name) <= len("gfx12") else name[:-2]


def find_architecture(target: str | None) -> Architecture | None:
    """The row of exactly this target, for a figure that must not be guessed."""
    return ARCHITECTURES.get(bare_name(target or ""))


def architectures_running(target: str | None) -> list[Architecture]:
    """The row of a target, or the rows of all the GPUs that a generic target covers."""
    name = bare_name(target or "")
    return [row for row in ARCHITECTURES.values() if name in (row.name, row.generic_target)]


def nearest_architecture(target: str) -> Architecture:
    """The row of a target, for work that must go on with a GPU that has none.

    That one is taken to be like the newest of its series, or else of its family, or else of all.
    """
    name, rows = bare_name(target), list(ARCHITECTURES.values())
    alike = (
        architectures_running(name)
        or [row for row in rows if row.name[:-1] == name[:-1]]
        or [row for row in rows if row.family == family_of(name)]
    )
    return (alike or rows)[-1]
