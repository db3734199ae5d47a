"""The most that a GPU can compute and move, and where kernels stand under that."""

from collections.abc import Callable, Sequence

from rocprofpy.analysis._figures import flops_per_byte, gflops
from rocprofpy.analysis._flops import flops_by_kind, has_packed_floats
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._rates import rates_of
from rocprofpy.analysis._report import Peaks, Roof, RoofCause, Roofline, RooflinePoint
from rocprofpy.gpus._architectures import find_architecture
from rocprofpy.results._profile import Agent

# The columns of rocprof-compute's roofline.csv.
_MEASURED = (
    {f"vector_f{bits}": f"fp{bits}flops" for bits in (16, 32, 64)}
    | {f"matrix_{kind}": f"mfma{kind}flops" for kind in ("f6f4", "f8", "f16", "bf16", "f32", "f64")}
    | {"matrix_i8": "mfmai8ops"}
)


def peaks_of(agent: Agent | None) -> Peaks | None:
    """The peaks that were measured on the GPU itself, where the run has them, or else the published ones."""
    if agent is None:
        return None
    rates, gpu = rates_of(agent), find_architecture(agent.architecture)
    published = None
    if gpu and gpu.flops_per_clock and rates.compute_units and rates.cycles_per_ns:
        units, clock, source = rates.compute_units, rates.cycles_per_ns, gpu.flops_per_clock.source
        published = Peaks(
            rates.memory_bytes_per_ns,
            {kind: flops * units * clock for kind, flops in rates.flops_per_clock.items()},
            f"theoretical for {units} compute units at {1000 * clock:,.0f} MHz, from {source}",
        )
    measured = agent.measured_peaks
    if "hbmbw" not in measured:
        return published
    found = {kind: measured[column] for kind, column in _MEASURED.items() if measured.get(column)}
    source = "measured by rocprof-compute, in this run's roofline.csv, and a kernel can pass them"
    others = {kind: rate for kind, rate in published.gflops.items() if kind not in found} if published else {}
    return Peaks(
        measured["hbmbw"], found | others, source + ". Types that it lacks have AMD's" * bool(others)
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
    return Roof(most, cause, _main_kind(kernel), reached and 100 * reached / most)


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


def lacking_for_roofline(kernel: DispatchGroup, lacking: Callable[[str], list[str]]) -> list[str]:
    needed = ["read_bytes", "written_bytes", *(() if flops_by_kind(kernel) else ("fma_f32",))]
    return [name for own in needed if kernel.quantity(own) is None for name in lacking(own)]


def _point(row: int, kernel: DispatchGroup, has_real_times: bool) -> RooflinePoint | None:
    intensity, roof = flops_per_byte(kernel), roof_over(kernel, has_real_times)
    rate = gflops(kernel) if has_real_times else roof.gflops if roof else None
    if not (intensity and rate) or min(intensity, rate) < 0:
        return None
    return RooflinePoint(row, _main_kind(kernel), intensity, rate)


def _main_kind(kernel: DispatchGroup) -> str:
    operations = flops_by_kind(kernel)
    kind = max(operations, key=operations.__getitem__)
    # Where AMD's peak for FP32 is that of plain instructions, packed ones have a higher one.
    is_packed = kind == "vector_f32" and "packed_f32" in kernel.rates.flops_per_clock
    return "packed_f32" if is_packed and has_packed_floats(kernel) else kind
