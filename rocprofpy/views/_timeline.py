"""The timeline as text, in any view."""

from collections.abc import Sequence

from rocprofpy.analysis._report import Gap, GpuTimeline, Report
from rocprofpy.analysis._wording import counted, duration, size
from rocprofpy.views._labels import fit, short_names

SERIALIZED = "Counters were read between the kernels, so part of each gap is the profiler's."
_WIDEST_NAME = 40


def gpu_label(gpu: GpuTimeline, report: Report) -> str:
    """A GPU's name, with its rank or host where there are several GPUs."""
    label = "The GPU" if gpu.gpu is None else f"GPU {gpu.gpu}"
    if len(report.timeline) == 1:
        return label
    if gpu.ranks:
        more = f" and {len(gpu.ranks) - 1:,} more" if gpu.ranks[1:] else ""
        return f"{label} of rank {gpu.ranks[0]}{more}"
    is_alone = all(other.host == gpu.host for other in report.timeline)
    return label if is_alone or not gpu.host else f"{label} of {fit(gpu.host, _WIDEST_NAME)}"


def busy(gpu: GpuTimeline) -> str:
    return f"{gpu.busy_percent:.1f}% of {duration(gpu.span_ns)}"


def call(gap: Gap) -> str:
    if gap.call is None or gap.call_ns is None:
        return ""
    return f"{fit(gap.call, _WIDEST_NAME)} ({gap.call_ns / gap.duration_ns:.0%})"


def kernel(name: str | None) -> str:
    return short_names([name], _WIDEST_NAME, [])[0] if name else ""


def gap_text(gap: Gap) -> str:
    places = [call(gap), f"range {fit(gap.range, _WIDEST_NAME)}" if gap.range else ""]
    if any(places):
        return f"{duration(gap.duration_ns)} in {', '.join(filter(None, places))}"
    return f"{duration(gap.duration_ns)} before {kernel(gap.next_kernel) or 'a kernel'}"


def longest_gaps(report: Report, most: int) -> Sequence[tuple[GpuTimeline, Gap]]:
    gaps = [(gpu, gap) for gpu in report.timeline for gap in gpu.gaps]
    return sorted(gaps, key=lambda pair: -pair[1].duration_ns)[:most]


def host_work(report: Report) -> str:
    """The counts of copies, allocations and waits, by HIP's calls where those were traced."""
    work, parts = report.host_work, []
    if copies := work.get("copy_calls") or work.get("copies"):
        moved = f" ({size(work['copied_bytes'])} by the copy engines)" if work.get("copied_bytes") else ""
        parts.append(f"{copies:,} {'copy' if copies == 1 else 'copies'}{moved}")
    if allocations := work.get("allocation_calls", work.get("allocations")):
        parts.append(counted(allocations, "allocation"))
    if waits := work.get("waits"):
        parts.append(counted(waits, "wait"))
    return f"The host made {', '.join(parts)}." if parts else ""
