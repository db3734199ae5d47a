"""The most that a GPU can compute and move, and where kernels stand under that."""

from collections.abc import Sequence

from rocprofpy.analysis._figures import flops_by_kind, flops_per_byte, gflops
from rocprofpy.analysis._groups import DispatchGroup, compute_units
from rocprofpy.analysis._report import Peaks, Roof, RoofCause, Roofline, RooflinePoint
from rocprofpy.gpus._architectures import find_architecture
from rocprofpy.gpus._products import memory_gb_per_s
from rocprofpy.results._profile import Agent

# The columns of rocprof-compute's roofline.csv.
_MEASURED = {
    "vector_f16": "fp16flops",
    "vector_f32": "fp32flops",
    "vector_f64": "fp64flops",
    "matrix_f8": "mfmaf8flops",
    "matrix_f16": "mfmaf16flops",
    "matrix_f32": "mfmaf32flops",
    "matrix_f64": "mfmaf64flops",
}


def peaks_of(agent: Agent | None) -> Peaks | None:
    """The peaks that were measured on the GPU itself, if the run has them, or else the published ones."""
    if agent is None:
        return None
    measured = agent.measured_peaks
    if "hbmbw" in measured:
        rates = {kind: measured[column] for kind, column in _MEASURED.items() if column in measured}
        return Peaks(measured["hbmbw"], rates, "measured by rocprof-compute, in this run's roofline.csv")
    gpu = find_architecture(agent.architecture)
    units, megahertz = compute_units(agent), agent.properties.get("max_engine_clk_fcompute")
    if not (gpu and gpu.flops_per_clock and units and megahertz):
        return None
    return Peaks(
        memory_gb_per_s(gpu.name, units, agent.properties.get("device_id"), agent.product_name),
        {kind: flops * units * megahertz / 1000 for kind, flops in gpu.flops_per_clock.by_kind.items()},
        f"theoretical for {units} compute units at {megahertz:,} MHz, from {gpu.flops_per_clock.source}",
    )


def roof_over(kernel: DispatchGroup, has_real_times: bool) -> Roof | None:
    intensity = flops_per_byte(kernel)
    peaks = peaks_of(kernel.agent) if intensity else None
    if not (intensity and peaks and peaks.memory_gb_per_s):
        return None
    by_memory, by_compute = intensity * peaks.memory_gb_per_s, peaks.gflops.get(_main_kind(kernel))
    # Below the lowest of the other roofs, memory is the limit even for a kind whose own is unknown.
    if by_compute is None and by_memory >= min(peaks.gflops.values(), default=0):
        return None
    most = min(by_memory, by_compute or by_memory)
    cause: RoofCause = "compute" if most == by_compute else "memory"
    reached = gflops(kernel) if has_real_times else None
    return Roof(most, cause, reached and 100 * reached / most)


def roofline_of(kernels: Sequence[DispatchGroup], has_real_times: bool) -> Roofline | None:
    """The roofline of the kind of GPU that ran the costliest kernel with an intensity."""
    counting = [(row, own) for row, own in enumerate(kernels, 1) if flops_per_byte(own) is not None]
    if not counting:
        return None
    agent = counting[0][1].agent
    points = (
        _point(row, kernel, has_real_times)
        for row, kernel in counting
        if not (agent and kernel.agent) or kernel.agent.product_name == agent.product_name
    )
    return Roofline(peaks_of(agent), list(filter(None, points)))


def _point(row: int, kernel: DispatchGroup, has_real_times: bool) -> RooflinePoint | None:
    intensity, roof = flops_per_byte(kernel), roof_over(kernel, has_real_times)
    rate = gflops(kernel) if has_real_times else roof.gflops if roof else None
    if not (intensity and rate) or min(intensity, rate) < 0:
        return None
    return RooflinePoint(row, _main_kind(kernel), intensity, rate)


def _main_kind(kernel: DispatchGroup) -> str:
    operations = flops_by_kind(kernel)
    return max(operations, key=operations.__getitem__)
