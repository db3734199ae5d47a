"""A report's figures and notes as text, in any view. What is unknown is empty."""

from collections.abc import Iterator, Sequence

from rocprofpy.analysis._report import Gpu, KernelDetails, Report, Row
from rocprofpy.analysis._wording import counted, number
from rocprofpy.analysis._wording import duration as duration
from rocprofpy.analysis._wording import size as size
from rocprofpy.views._labels import kernel_labels

ESTIMATE_MARK = "~"
_ESTIMATES_NAMED = 3


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}%"


def marked(text: str, is_estimate: bool) -> str:
    return ESTIMATE_MARK + text if text and is_estimate else text


def metric(row: Row, name: str, *, summed: bool = False) -> str:
    """A row's mean of a metric, or its total if that is asked for and the metric has one."""
    value = row.totals[name] if summed and name in row.totals else row.means[name]
    return marked(number(value), name in row.estimated_from)


def has_estimates(report: Report, row: Row) -> bool:
    """Whether some of a row's counters are estimates, and so the figures made from them may be."""
    return any(name in row.estimated_from for name in report.counter_names)


def axes(extents: Sequence[int | None]) -> str:
    """A grid or a workgroup, such as 16x16."""
    shown = list(extents)
    while len(shown) > 1 and shown[-1] == 1:
        shown.pop()
    return "" if None in shown else "x".join(map(str, shown))


def grid(kernel: KernelDetails) -> str:
    return axes(kernel.grid) + ("*" if kernel.shape_count > 1 else "")


def occupancy(kernel: KernelDetails) -> str:
    allowed = kernel.occupancy
    if allowed is None:
        return ""
    limiters = "+".join(limiter.removeprefix("workgroup ") for limiter in allowed.limiters)
    return f"{allowed.waves_per_simd:g}/{allowed.most_waves_per_simd} {limiters}".rstrip()


def title(report: Report) -> str:
    gpus = ", ".join(dict.fromkeys(map(_gpu, report.gpus))) or "an unknown GPU"
    return (
        f"{counted(report.dispatch_count, 'dispatch')} of {counted(report.kernel_count, 'kernel')} on {gpus}"
    )


def row_names(report: Report, width: int) -> list[str]:
    """The label of each row's kernel."""
    kernels = [(str(row.keys["kernel_name"]), row.kernel.code_mark) for row in report.groups if row.kernel]
    return kernel_labels(kernels, width, report.other_kernel_names)


def row_notes(report: Report, *, with_plain_means: bool = True) -> Iterator[str]:
    """What the marks in the rows mean."""
    if any(row.kernel and row.kernel.code_mark for row in report.groups):
        yield "Kernels of one name and different code end in # and digits of the code's hash."
    estimates = []
    for place, row in enumerate(report.groups, 1):
        if counts := [
            row.estimated_from[name] for name in report.counter_names if name in row.estimated_from
        ]:
            span = f"{min(counts):,}" if min(counts) == max(counts) else f"{min(counts):,} to {max(counts):,}"
            estimates.append(f"#{place} from {span} of {counted(row.calls, 'launch')}")
    if estimates:
        more = ", and so on" if len(estimates) > _ESTIMATES_NAMED else ""
        yield f"{ESTIMATE_MARK} Estimated: {', '.join(estimates[:_ESTIMATES_NAMED])}{more}."
    if with_plain_means and plain_means(report):
        yield "(mean) A plain mean over dispatches, since the results lack a single count that it divides by."


def plain_means(report: Report) -> set[str]:
    return {name for row in report.groups for name in row.plain_means}


def _gpu(gpu: Gpu) -> str:
    units = f"{gpu.compute_units} CUs" if gpu.compute_units else None
    details = ", ".join(filter(None, (gpu.architecture, units)))
    return f"{gpu.product_name} ({details})" if gpu.product_name and details else details or "an unknown GPU"
