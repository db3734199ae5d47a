"""The most that a GPU can compute and move."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from rocprofpy.analysis._groups import Group, compute_units
from rocprofpy.analysis._overview import flops, intensity
from rocprofpy.gpus._architectures import find_architecture
from rocprofpy.gpus._products import memory_gb_per_s
from rocprofpy.results._profile import Agent

_MEASURED = {
    "vector_f16": "fp16flops",
    "vector_f32": "fp32flops",
    "vector_f64": "fp64flops",
    "matrix_f8": "mfmaf8flops",
    "matrix_f16": "mfmaf16flops",
    "matrix_f32": "mfmaf32flops",
    "matrix_f64": "mfmaf64flops",
}


class Roofs(NamedTuple):
    bandwidth: float | None  # GB/s
    rates: Mapping[str, float]  # GFLOP/s, by the kind of operation
    source: str


def roofs_of(agent: Agent) -> Roofs | None:
    """Those measured on the GPU itself, if the run has them."""
    measured = agent.measured_peaks
    if "hbmbw" in measured:
        rates = {kind: measured[column] for kind, column in _MEASURED.items() if column in measured}
        return Roofs(measured["hbmbw"], rates, "measured by rocprof-compute, in this run's roofline.csv")
    gpu = find_architecture(agent.architecture)
    units, megahertz = compute_units(agent), agent.properties.get("max_engine_clk_fcompute")
    if not (gpu and gpu.flops_per_clock and units and megahertz):
        return None
    return Roofs(
        memory_gb_per_s(gpu.name, units, agent.properties.get("device_id"), agent.product_name),
        {kind: flops * units * megahertz / 1000 for kind, flops in gpu.flops_per_clock.by_kind.items()},
        f"theoretical for {units} compute units at {megahertz:,} MHz, from {gpu.flops_per_clock.source}",
    )


class Roof(NamedTuple):
    rate: float  # GFLOP/s
    cause: Literal["memory", "compute"]


def roof_over(kernel: Group) -> Roof | None:
    """For the kind of operation that it does most."""
    roofs, per_byte = roofs_of(kernel.agent) if kernel.agent else None, intensity(kernel)
    if not (roofs and roofs.bandwidth and per_byte):
        return None
    by_memory, peak = per_byte * roofs.bandwidth, roofs.rates.get(main_kind(kernel))
    if peak is None:  # but below the lowest of the other roofs, memory is the limit whatever it is
        return Roof(by_memory, "memory") if by_memory < min(roofs.rates.values(), default=0) else None
    return Roof(by_memory, "memory") if by_memory < peak else Roof(peak, "compute")


def main_kind(kernel: Group) -> str:
    operations = flops(kernel)
    return max(operations, key=operations.__getitem__)
