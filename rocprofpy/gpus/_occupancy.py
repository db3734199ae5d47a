"""How many waves of a kernel fit on a SIMD at once, and what stops more from fitting."""

from typing import Literal, NamedTuple

from rocprofpy.gpus._architectures import Architecture, architectures_running

Limiter = Literal["workgroup size", "LDS", "VGPRs", "SGPRs"]

SIMDS = 4  # that share LDS and barriers: a compute unit's, or on RDNA a workgroup processor's
_AGPR_ALIGNMENT = 4  # in a unified file, where they follow the VGPRs


class Occupancy(NamedTuple):
    waves_per_simd: float  # a fraction where whole workgroups do not spread evenly over the SIMDs
    most_waves_per_simd: int
    limiters: tuple[Limiter, ...]  # each one alone allows no more; none when every slot is filled


class Demand(NamedTuple):
    """What a launch asks for, as compiled or as allocated: both round up to the same. None is unknown."""

    vgpr_count: int | None
    agpr_count: int | None
    sgpr_count: int | None
    lds_bytes: int | None
    workgroup_size: int | None
    wave_size: int | None = None


def occupancy(target: str | None, demand: Demand) -> Occupancy | None:
    """The most that a launch's resources allow.

    It is None if the GPU or a needed figure is unknown, or if the GPUs of a generic target differ in it.
    """
    answers = {_occupancy_on(gpu, demand) for gpu in architectures_running(target)}
    return answers.pop() if len(answers) == 1 else None


def _occupancy_on(gpu: Architecture, demand: Demand) -> Occupancy | None:
    vgprs, agprs, sgprs, lds_bytes, workgroup_size, wave_size = demand
    if vgprs is None or sgprs is None or lds_bytes is None or not workgroup_size:
        return None
    if gpu.agprs == "unified" and agprs is None:
        return None
    wave_size = wave_size or gpu.wave_size
    waves = -(-workgroup_size // wave_size)
    slots = gpu.waves_per_simd * SIMDS // waves
    # A workgroup of one wave needs no barrier.
    workgroups: dict[Limiter, int] = {"workgroup size": min(slots, gpu.barriers) if waves > 1 else slots}
    if lds_bytes:
        workgroups["LDS"] = gpu.lds_bytes // _round_up(lds_bytes, gpu.lds_granule)
    by_registers: dict[Limiter, int] = {"VGPRs": _waves_by_vgprs(gpu, vgprs, agprs or 0, wave_size)}
    if gpu.sgprs_per_simd and sgprs:
        by_registers["SGPRs"] = gpu.sgprs_per_simd // _round_up(sgprs, gpu.sgpr_granule)
    for name, allowed in by_registers.items():
        if allowed < gpu.waves_per_simd:
            workgroups[name] = allowed * SIMDS // waves
    fewest = min(workgroups.values())
    resident = fewest * waves / SIMDS
    limiters = tuple(name for name, count in workgroups.items() if count == fewest)
    return Occupancy(resident, gpu.waves_per_simd, limiters if resident < gpu.waves_per_simd else ())


def _waves_by_vgprs(gpu: Architecture, vgprs: int, agprs: int, wave_size: int) -> int:
    needed = _round_up(vgprs, _AGPR_ALIGNMENT) + agprs if gpu.agprs == "unified" else max(vgprs, agprs)
    widening = max(wave_size // gpu.wave_size, 1)
    return gpu.vgprs_per_simd // _round_up(max(needed, 1) * widening, gpu.vgpr_granule)


def _round_up(value: int, granule: int) -> int:
    return -(-value // granule) * granule
