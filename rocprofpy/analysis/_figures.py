"""A kernel's plain figures, such as its bandwidth, which need no counter's name to be understood."""

from typing import get_args

from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._flops import LANES, flops
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._report import Figures, InstructionMix, Roof, Spread, SpreadKind

SECTOR_BYTES = 64  # of an L1 lookup, and of a write to L2
_LDS_BYTES_PER_CYCLE = 128
_INSTRUCTION_KINDS = ("vector_alu", "matrix", "scalar_alu", "vector_memory", "scalar_memory", "lds", "branch")


def figures_of(kernel: DispatchGroup, has_real_times: bool, roof: Roof | None) -> Figures:
    l1_lookups = kernel.quantity("l1_lookups")
    return Figures(
        instructions_per_wave=kernel.ratio("instructions", "waves"),
        active_lanes_percent=active_lanes_percent(kernel),
        achieved_waves_per_simd=kernel.ratio("wave_cycles", "busy_unit_cycles"),
        executing_percent=_percent(kernel.ratio("executing_cycles", "wave_cycles")),
        waiting_percent=_percent(kernel.ratio("waiting_cycles", "wave_cycles")),
        issue_wait_percent=_percent(kernel.ratio("issue_wait_cycles", "wave_cycles")),
        l1_lookups_per_access=lookups_per_access(kernel),
        l2_reads=kernel.quantity("l2_reads"),
        l2_writes=kernel.quantity("l2_writes"),
        l2_hit_percent=_l2_hit_percent(kernel),
        lds_traffic_bytes=_lds_traffic_bytes(kernel),
        l1_bytes=None if l1_lookups is None else SECTOR_BYTES * l1_lookups,
        l2_bytes=_l2_bytes(kernel),
        read_bytes=kernel.quantity("read_bytes"),
        written_bytes=kernel.quantity("written_bytes"),
        memory_bytes=memory_bytes(kernel),
        memory_gb_per_s=_divided(memory_bytes(kernel), kernel.mean(DURATION)) if has_real_times else None,
        lds_conflict_percent=_percent(kernel.ratio("lds_conflict_cycles", "lds_cycles")),
        lds_unaligned_percent=_percent(kernel.ratio("lds_unaligned_cycles", "lds_cycles")),
        flops=flops(kernel),
        flops_per_byte=flops_per_byte(kernel),
        gflops=gflops(kernel) if has_real_times else None,
        roof_percent=roof.reached_percent if roof else None,
    )


def instruction_mix(kernel: DispatchGroup) -> InstructionMix | None:
    """The instructions of the kinds that were counted, and that the kernel has."""
    mix = {kind: count for kind in _INSTRUCTION_KINDS if (count := kernel.quantity(kind)) is not None}
    if "matrix" in mix and "vector_alu" in mix:  # the hardware counts them as both
        mix["vector_alu"] = max(mix["vector_alu"] - mix["matrix"], 0)
    if mix and (everything := kernel.quantity("instructions")):
        mix["other"] = max(everything - sum(mix.values()), 0)
    waves = kernel.quantity("waves")
    by_kind = {kind: count / (waves or 1) for kind, count in mix.items() if count}
    return InstructionMix(sum(mix.values()), bool(waves), by_kind) if by_kind else None


def spreads_of(kernel: DispatchGroup) -> dict[SpreadKind, Spread]:
    return {kind: spread for kind in get_args(SpreadKind) if (spread := spread_over(kernel, kind))}


def spread_over(kernel: DispatchGroup, kind: SpreadKind) -> Spread | None:
    counter, means = kernel.per_instance(kind) or ("", [])
    if kind == "channels" and not any(means[kernel.rates.l2_channels or len(means) :]):
        means = means[: kernel.rates.l2_channels]  # a Radeon has counters for more than it has
    return Spread(counter, means, max(means) * len(means) / sum(means)) if sum(means) else None


def lookups_per_access(kernel: DispatchGroup) -> float | None:
    return kernel.ratio("l1_lookups", "vector_memory")


def flops_per_byte(kernel: DispatchGroup) -> float | None:
    return _divided(flops(kernel), memory_bytes(kernel))


def gflops(kernel: DispatchGroup) -> float | None:
    return _divided(flops(kernel), kernel.mean(DURATION))


def active_lanes_percent(kernel: DispatchGroup) -> float | None:
    lanes = kernel.ratio("lane_cycles", "vector_alu_cycles")
    return kernel.quantity("active_lanes_percent") if lanes is None else 100 * lanes / LANES


def l1_fill_bytes(kernel: DispatchGroup) -> float | None:
    """What L1 read from L2."""
    reads, gpu = kernel.quantity("l2_reads"), kernel.architecture
    return reads * gpu.l1_fill_bytes if reads is not None and gpu else None


def _l2_bytes(kernel: DispatchGroup) -> float | None:
    read, writes = l1_fill_bytes(kernel), kernel.quantity("l2_writes")
    if read is None or writes is None:
        return None
    return read + SECTOR_BYTES * (writes + (kernel.quantity("l2_atomics") or 0))


def _lds_traffic_bytes(kernel: DispatchGroup) -> float | None:
    cycles, conflicts = kernel.quantity("lds_cycles"), kernel.quantity("lds_conflict_cycles")
    if cycles is None or conflicts is None:
        return None
    return _LDS_BYTES_PER_CYCLE * max(cycles - conflicts - (kernel.quantity("lds_unaligned_cycles") or 0), 0)


def memory_bytes(kernel: DispatchGroup) -> float | None:
    read, written = kernel.quantity("read_bytes"), kernel.quantity("written_bytes")
    return None if read is None or written is None else read + written


def _l2_hit_percent(kernel: DispatchGroup) -> float | None:
    hits, misses = kernel.quantity("l2_hits"), kernel.quantity("l2_misses")
    return None if hits is None or misses is None else _divided(100 * hits, hits + misses)


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _divided(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None
