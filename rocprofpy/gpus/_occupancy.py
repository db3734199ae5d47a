"""How many waves of a kernel fit on a SIMD at once, and what stops more from fitting."""

from typing import Literal, NamedTuple

Limiter = Literal["VGPRs", "SGPRs", "LDS", "workgroup size"]

_SIMDS = 4  # that share LDS and barriers: a compute unit's, or on RDNA a workgroup processor's


class Occupancy(NamedTuple):
    waves_per_simd: float  # a fraction where whole workgroups do not spread evenly over the SIMDs
    most_waves_per_simd: int
    limiter: Limiter | None  # None when every slot is filled


class _Resources(NamedTuple):
    """Vector registers are counted for each lane, at the usual wave size."""

    waves: int
    vgprs: int
    vgpr_block: int
    unified_agprs: bool = False
    sgprs: int | None = 800  # RDNA gives every wave a full set
    lds_bytes: int = 64 << 10
    lds_block: int = 512
    barriers: int = 16
    wave_size: int = 64


_CDNA = _Resources(waves=8, vgprs=512, vgpr_block=8, unified_agprs=True)
_RDNA = _Resources(16, 1024, 16, sgprs=None, lds_bytes=128 << 10, barriers=32, wave_size=32)
_FAMILIES = {
    "803 900 902 904 906 908 909 90c": _Resources(waves=10, vgprs=256, vgpr_block=4),
    "90a 940 941 942": _CDNA,
    "950": _CDNA._replace(lds_bytes=160 << 10, lds_block=1280),
    "1010 1011 1012 1013": _RDNA._replace(waves=20, vgpr_block=8),
    "1030 1031 1032 1033 1034 1035 1036 1102 1103 1150 1152": _RDNA,
    "1100 1101 1151 1200 1201": _RDNA._replace(vgprs=1536, vgpr_block=24),
}
_RESOURCES = {f"gfx{name}": resources for names, resources in _FAMILIES.items() for name in names.split()}


def occupancy(
    architecture: str | None,
    *,
    vgpr_count: int | None,
    agpr_count: int | None,
    sgpr_count: int | None,
    lds_bytes: int | None,
    workgroup_size: int | None,
    wave_size: int | None = None,
) -> Occupancy | None:
    """The most that the kernel's resources allow. None if the GPU, or a figure that it needs, is unknown."""
    gpu = _RESOURCES.get((architecture or "").partition(":")[0])
    if gpu is None or vgpr_count is None or sgpr_count is None or lds_bytes is None or not workgroup_size:
        return None
    if gpu.unified_agprs and agpr_count is None:
        return None
    wave_size = wave_size or gpu.wave_size
    waves = -(-workgroup_size // wave_size)
    slots = gpu.waves * _SIMDS // waves
    workgroups: dict[Limiter, int] = {
        # A workgroup of one wave needs no barrier.
        "workgroup size": min(slots, gpu.barriers) if waves > 1 else slots,
        "VGPRs": _waves_by_vgprs(gpu, vgpr_count, agpr_count or 0, wave_size) * _SIMDS // waves,
    }
    if gpu.sgprs and sgpr_count:
        workgroups["SGPRs"] = gpu.sgprs // sgpr_count * _SIMDS // waves
    if lds_bytes:
        workgroups["LDS"] = gpu.lds_bytes // _round_up(lds_bytes, gpu.lds_block)
    limiter = min(workgroups, key=workgroups.__getitem__)
    resident = workgroups[limiter] * waves / _SIMDS
    return Occupancy(resident, gpu.waves, limiter if resident < gpu.waves else None)


def _waves_by_vgprs(gpu: _Resources, vgprs: int, agprs: int, wave_size: int) -> int:
    needed = _round_up(vgprs, 4) + agprs if gpu.unified_agprs else max(vgprs, agprs)
    widening = max(wave_size // gpu.wave_size, 1)
    return gpu.vgprs // _round_up(max(needed, 1) * widening, gpu.vgpr_block)


def _round_up(value: int, block: int) -> int:
    return -(-value // block) * block
