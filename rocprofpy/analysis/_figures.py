"""A kernel's plain figures, such as its bandwidth, which need no counter's name to be understood."""

from typing import get_args

from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._report import Figures, InstructionMix, Spread, SpreadKind

_FLOP_KINDS = (
    "vector_f16",
    "vector_f32",
    "vector_f64",
    "matrix_f8",
    "matrix_f16",
    "matrix_f32",
    "matrix_f64",
)
_INSTRUCTION_KINDS = ("vector_alu", "matrix", "scalar_alu", "vector_memory", "scalar_memory", "lds", "branch")


def figures_of(kernel: DispatchGroup, has_real_times: bool) -> Figures:
    return Figures(
        instructions_per_wave=kernel.ratio("instructions", "waves"),
        l1_lookups_per_access=lookups_per_access(kernel),
        l2_reads=kernel.quantity("l2_reads"),
        l2_writes=kernel.quantity("l2_writes"),
        l2_hit_percent=_l2_hit_percent(kernel),
        read_bytes=kernel.quantity("read_bytes"),
        written_bytes=kernel.quantity("written_bytes"),
        memory_bytes=_memory_bytes(kernel),
        memory_gb_per_s=_divided(_memory_bytes(kernel), kernel.mean(DURATION)) if has_real_times else None,
        lds_conflict_percent=conflict_percent(kernel),
        flops_per_byte=flops_per_byte(kernel),
        gflops=gflops(kernel) if has_real_times else None,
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
    return Spread(counter, means, max(means) * len(means) / sum(means)) if sum(means) else None


def flops_by_kind(kernel: DispatchGroup) -> dict[str, float]:
    return {kind: count for kind in _FLOP_KINDS if (count := kernel.quantity(kind)) is not None}


def flops_per_byte(kernel: DispatchGroup) -> float | None:
    return _divided(_flops(kernel), _memory_bytes(kernel))


def gflops(kernel: DispatchGroup) -> float | None:
    return _divided(_flops(kernel), kernel.mean(DURATION))


def lookups_per_access(kernel: DispatchGroup) -> float | None:
    return kernel.ratio("l1_lookups", "vector_memory")


def conflict_percent(kernel: DispatchGroup) -> float | None:
    share = kernel.ratio("lds_conflict_cycles", "lds_cycles")
    return None if share is None else 100 * share


def _memory_bytes(kernel: DispatchGroup) -> float | None:
    read, written = kernel.quantity("read_bytes"), kernel.quantity("written_bytes")
    return None if read is None or written is None else read + written


def _l2_hit_percent(kernel: DispatchGroup) -> float | None:
    hits, misses = kernel.quantity("l2_hits"), kernel.quantity("l2_misses")
    return None if hits is None or misses is None else _divided(100 * hits, hits + misses)


def _flops(kernel: DispatchGroup) -> float | None:
    return sum(counted.values()) if (counted := flops_by_kind(kernel)) else None


def _divided(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None
