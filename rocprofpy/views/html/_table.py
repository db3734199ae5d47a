"""The columns of the table of kernels, which page.js sorts."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from rocprofpy.analysis._report import KernelDetails, Report, Row
from rocprofpy.analysis._wording import number
from rocprofpy.views import _formatting, _verdicts

_MOST_COUNTER_COLUMNS = 6


class Cell(NamedTuple):
    heading: str
    text: str
    value: float | None  # to sort by
    kind: Literal["number", "chart", "words"] = "number"  # a chart shows the mix of instructions


def kernel_table(report: Report) -> list[tuple[Cell, ...]]:
    """The columns that follow the number and the name, without those that are empty."""
    plain_means = _formatting.plain_means(report)
    rows = [_cells(report, row, row.kernel, plain_means) for row in report.groups if row.kernel]
    return [cells for cells in zip(*rows, strict=True) if any(cell.value is not None for cell in cells)]


def _cells(report: Report, row: Row, kernel: KernelDetails, plain_means: set[str]) -> Iterator[Cell]:
    allowed, mix, figures = kernel.occupancy, kernel.instruction_mix, kernel.figures
    verdict = row.verdict
    yield Cell(
        "Limit", _verdicts.limit(verdict), (verdict.share_percent or 0) if verdict.limit else None, "words"
    )
    yield Cell("Next", _verdicts.next_limit(verdict), verdict.next_share_percent, "words")
    yield Cell("Calls", number(row.calls), row.calls)
    if report.has_real_times:
        yield Cell("Time", _formatting.duration(row.time_ns), row.time_ns)
    else:
        yield Cell("Floor", _formatting.duration(row.floor_ns), row.floor_ns)
    yield Cell("Share", _formatting.percent(row.cost_percent), row.cost_percent)
    if not report.groups[0].verdict.limit:  # whose columns take this room
        yield Cell("Grid", _formatting.grid(kernel), kernel.work_items)
        yield Cell("Group", _formatting.axes(kernel.workgroup), kernel.workgroup_items)
    yield Cell("Occupancy", _formatting.occupancy(kernel), allowed.waves_per_simd if allowed else None)
    yield Cell("Instructions", "", mix.total if mix else None, "chart")
    if report.has_real_times:
        memory = Cell("GB/s", number(figures.memory_gb_per_s), figures.memory_gb_per_s)
    else:
        memory = Cell("Traffic", _formatting.size(figures.memory_bytes), figures.memory_bytes)
    yield memory._replace(text=_formatting.marked(memory.text, _formatting.has_estimates(report, row)))
    for name in report.named_counters if len(report.named_counters) <= _MOST_COUNTER_COLUMNS else ():
        yield Cell(
            f"{name} (mean)" if name in plain_means else name, _formatting.metric(row, name), row.means[name]
        )
