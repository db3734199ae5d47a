"""A kernel's arithmetic operations. Counters take a packed instruction for one, so its code is asked."""

from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._quantities import FLOAT_TYPES, FLOPS_OF_OPERATION, MATRIX_KINDS
from rocprofpy.analysis._report import PackedOperations

LANES = 64
_PACKABLE = [f"{operation}_{kind}" for operation in ("add", "mul", "fma") for kind in ("f16", "f32")]


def flops(kernel: DispatchGroup) -> float | None:
    return sum(counted.values()) if (counted := flops_by_kind(kernel)) else None


def flops_by_kind(kernel: DispatchGroup) -> dict[str, float]:
    """For one dispatch, as if every lane were active."""
    counts = {f"vector_{kind}": _vector_flops(kernel, kind) for kind in FLOAT_TYPES}
    matrix = {kind: kernel.quantity(kind) for kind in MATRIX_KINDS}
    if any(matrix.values()) or set(counts.values()) != {
        None
    }:  # that it has no matrix work says nothing alone
        counts |= matrix
    return {kind: count for kind, count in counts.items() if count is not None}


def packed_operations(kernel: DispatchGroup) -> PackedOperations | None:
    if kernel.quantity("lane_flops_f16") or kernel.quantity("lane_flops_f32"):
        return "counted"
    shares = [_packed_share(kernel, name) for name in _PACKABLE if kernel.quantity(name)]
    if not shares:
        return None
    return "uncounted" if None in shares else "counted" if set(shares) <= {0, 1} else "estimated"


def has_packed_floats(kernel: DispatchGroup) -> bool:
    return any(kernel.quantity(name) and _packed_share(kernel, name) for name in _PACKABLE if "f32" in name)


def _vector_flops(kernel: DispatchGroup, kind: str) -> float | None:
    if (each_lane := kernel.quantity(f"lane_flops_{kind}")) is not None:
        return LANES * each_lane
    total = 0.0
    for operation, weight in FLOPS_OF_OPERATION.items():
        if (count := kernel.quantity(name := f"{operation}_{kind}")) is None:
            return None
        total += count and weight * count * (1 + (_packed_share(kernel, name) or 0))
    return LANES * total


def _packed_share(kernel: DispatchGroup, name: str) -> float | None:
    if (code := kernel.code.instructions) is None:
        return None
    packed = code.of(f"packed_{name}")
    return packed and packed / (packed + code.of(name))
