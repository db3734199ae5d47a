"""A kernel's plain figures, such as its bandwidth, which need no counter's name to be understood."""

from collections.abc import Callable
from typing import NamedTuple

from rocprofpy.analysis._groups import Group
from rocprofpy.analysis._metric_properties import DURATION

FLOP_KINDS = {
    "vector_f16": "FP16",
    "vector_f32": "FP32",
    "vector_f64": "FP64",
    "matrix_f8": "Matrix FP8",
    "matrix_f16": "Matrix FP16",
    "matrix_f32": "Matrix FP32",
    "matrix_f64": "Matrix FP64",
}
INSTRUCTION_KINDS = {
    "vector_alu": "Vector ALU",
    "matrix": "Matrix",
    "scalar_alu": "Scalar ALU",
    "vector_memory": "Vector memory",
    "scalar_memory": "Scalar memory",
    "lds": "LDS",
    "branch": "Branch",
    "other": "Other",
}


class Figure(NamedTuple):
    label: str
    unit: str
    of: Callable[[Group], float | None]
    is_speed: bool = False  # and so means nothing on the virtual GPU


def instruction_mix(group: Group) -> dict[str, float]:
    """Per dispatch, of the kinds that were counted."""
    mix = {kind: count for kind in INSTRUCTION_KINDS if (count := group.quantity(kind)) is not None}
    if "matrix" in mix and "vector_alu" in mix:  # the hardware counts them as both
        mix["vector_alu"] = max(mix["vector_alu"] - mix["matrix"], 0)
    if mix and (everything := group.quantity("instructions")):
        mix["other"] = max(everything - sum(mix.values()), 0)
    return mix


def flops(group: Group) -> dict[str, float]:
    return {kind: count for kind in FLOP_KINDS if (count := group.quantity(kind)) is not None}


def memory_bytes(group: Group) -> float | None:
    read, written = group.quantity("read_bytes"), group.quantity("written_bytes")
    return None if read is None or written is None else read + written


def intensity(group: Group) -> float | None:
    return _divided(_all_flops(group), memory_bytes(group))


def gigaflops(group: Group) -> float | None:
    return _divided(_all_flops(group), group.means.get(DURATION))


def bandwidth(group: Group) -> float | None:
    return _divided(memory_bytes(group), group.means.get(DURATION))


def l2_hit_rate(group: Group) -> float | None:
    hits, misses = group.quantity("l2_hits"), group.quantity("l2_misses")
    return None if hits is None or misses is None else _divided(100 * hits, hits + misses)


def lookups_per_access(group: Group) -> float | None:
    return group.ratio("l1_lookups", "vector_memory")


def conflict_share(group: Group) -> float | None:
    share = group.ratio("lds_conflict_cycles", "lds_cycles")
    return None if share is None else 100 * share


def _all_flops(group: Group) -> float | None:
    return sum(counted.values()) if (counted := flops(group)) else None


def _divided(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None


FIGURES = (
    Figure("Instructions", "per wave", lambda group: group.ratio("instructions", "waves")),
    Figure("L1 lookups", "per access", lookups_per_access),
    Figure("L2 hit rate", "%", l2_hit_rate),
    Figure("Read from memory", "bytes", lambda group: group.quantity("read_bytes")),
    Figure("Written to memory", "bytes", lambda group: group.quantity("written_bytes")),
    Figure("Memory bandwidth", "GB/s", bandwidth, is_speed=True),
    Figure("LDS cycles in conflict", "%", conflict_share),
    Figure("Arithmetic intensity", "FLOP/byte", intensity),
    Figure("Floating-point rate", "GFLOP/s", gigaflops, is_speed=True),
)
