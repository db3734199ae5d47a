"""The report that `report` prints, and that ends a run."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocprofpy.analysis._report import Report, Row
from rocprofpy.analysis._wording import counted, number
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _formatting, _verdicts
from rocprofpy.views._labels import fit, fitted
from rocprofpy.views.terminal._findings import finding_lines, verdict_lines
from rocprofpy.views.terminal._hot_lines import hot_line_blocks
from rocprofpy.views.terminal._layout import GAP, bold, paragraph, show, table, terminal_width
from rocprofpy.views.terminal._stacks import stack_lines
from rocprofpy.views.terminal._timeline import timeline_lines

_MOST_COUNTERS = 40
_MOST_METRIC_LINES = 30
_SCREEN_LINES = 24
_MOST_RANKING_LINES = 13
_LEAST_NAME_WIDTH = 18
_WIDEST_LABEL = 32
_WIDEST_UNIT = 17

# Each of a kernel's Figures that is shown: its label, its unit, and how it is written.
_FIGURES: dict[str, tuple[str, str, Callable[[float | None], str]]] = {
    "instructions_per_wave": ("Instructions", "per wave", number),
    "active_lanes_percent": ("Active lanes", "%", number),
    "achieved_waves_per_simd": ("Achieved occupancy", "waves/SIMD", number),
    "executing_percent": ("Waves executing", "%", number),
    "waiting_percent": ("Waves waiting for data", "%", number),
    "issue_wait_percent": ("Waves waiting to issue", "%", number),
    "l1_lookups_per_access": ("L1 lookups", "per access", number),
    "l2_hit_percent": ("L2 hit rate", "%", number),
    "lds_traffic_bytes": ("Through LDS", "", _formatting.size),
    "l1_bytes": ("Through L1", "", _formatting.size),
    "l2_bytes": ("Through L2", "", _formatting.size),
    "read_bytes": ("Read from memory", "", _formatting.size),
    "written_bytes": ("Written to memory", "", _formatting.size),
    "memory_gb_per_s": ("Memory bandwidth", "GB/s", number),
    "lds_conflict_percent": ("LDS cycles in conflict", "%", number),
    "lds_unaligned_percent": ("LDS cycles unaligned", "%", number),
    "flops_per_byte": ("Arithmetic intensity", "FLOP/byte", number),
    "gflops": ("Floating-point rate", "GFLOP/s", number),
    "roof_percent": ("Share of its roof", "%", number),
}


class _MetricLine(NamedTuple):
    label: str
    cells: list[str]  # one for each of the report's rows
    unit: str


def show_report(
    report: Report, *, in_full: bool = False, only_counters: bool = False, err: bool = False
) -> None:
    show(report_lines(report, terminal_width(err=err), in_full=in_full, only_counters=only_counters), err=err)


def report_lines(
    report: Report, width: int, *, in_full: bool = False, only_counters: bool = False
) -> list[str]:
    """The report as text.

    Unless `in_full`, it has only the named counters, and figures where they fit a screen.
    """
    is_of_kernels = report.groups[0].kernel is not None
    lists_all = only_counters or (in_full and len(report.counter_names) <= _MOST_COUNTERS)
    names = report.counter_names if lists_all else report.named_counters
    counters = list(_counters(report, names, summed=not is_of_kernels))
    figures = list(_figures(report)) if is_of_kernels and not only_counters else []
    row_count = len(report.groups)
    while len(ranking := _ranking(report, row_count, width)) > _MOST_RANKING_LINES and not in_full:
        row_count -= 1  # long names take two lines each
    has_several_shapes = any(row.kernel and row.kernel.shape_count > 1 for row in report.groups)

    def lines_with(metrics: Sequence[_MetricLine]) -> list[str]:
        places = [f"#{place}" for place in range(1, row_count + 1)]
        metrics = [line._replace(cells=line.cells[:row_count]) for line in metrics]
        blocks = list(
            _metric_blocks(metrics, "Mean per dispatch" if is_of_kernels else "Total", places, width)
        )
        kept = len(blocks) if in_full else max(_MOST_METRIC_LINES // (len(metrics) + 2), 1)
        is_cut = kept < len(blocks) or len(metrics) < len(figures) + len(counters)
        notes = [] if only_counters else list(_verdicts.notes(report))
        if has_several_shapes and "Grid" in ranking[0]:
            notes.append("* The costliest of several shapes. --group-by shape shows each.")
        notes += _notes(report, metrics, row_count, is_cut, len(report.counter_names) - len(names))
        sections = [
            [*map(bold, paragraph(_formatting.title(report), width)), *timeline_lines(report, width)],
            ranking,
            stack_lines(report.groups[:row_count], ranking, width, in_full),
            verdict_lines(report, width, in_full),
            finding_lines(report, width, in_full),
            *hot_line_blocks(report, row_count, width, in_full),
            *blocks[:kept],
            *_device_totals(report, width),
            [line for note in notes for line in paragraph(note, width)],
        ]
        return [line for section in sections if section for line in ("", *section)][1:]

    lines = lines_with([*figures, *counters])
    return lines if in_full or len(lines) <= _SCREEN_LINES or not figures else lines_with(counters)


def _notes(
    report: Report, metrics: Sequence[_MetricLine], row_count: int, is_cut: bool, unlisted: int
) -> Iterator[str]:
    yield from report.line_notes
    yield from _formatting.row_notes(report, with_plain_means=any("(mean)" in own.label for own in metrics))
    if any(line.unit == "FLOP/byte" for line in metrics) and (packing := _verdicts.packing_note(report)):
        yield packing
    if report.device == "virtual":
        floor = " Rows are ranked by their floor: the least time that a call's counts allow." * bool(
            report.floor_ns
        )
        yield f"Times are the simulator's, and say nothing of a real GPU's.{floor}"
    is_short = report.group_count > row_count
    offers = {
        f"`--top 0` shows all {report.group_count:,} in full" if is_short else "`--top 0` shows more": (
            is_cut or is_short
        ),
        f"`--counters` shows {counted(len(report.counter_names), 'counter')}": unlisted,
    }
    if more := [offer for offer, applies in offers.items() if applies]:
        yield f"With `report`, {' and '.join(more)}."
    if report.partial:
        yield "These results are partial."


def _ranking(report: Report, row_count: int, width: int) -> list[str]:
    digits = len(str(len(report.groups)))
    titles = ({"gpu": "GPU", "shape": "Kernel"}.get(own, own.title()) for own in report.groupings)
    labels = [f"{'#':>{digits}} {', '.join(dict.fromkeys(titles))}"]
    labels += [f"{at:>{digits}} {own}" for at, own in enumerate(_labels(report, width - digits - 1), 1)]
    labels = labels[: row_count + 1]
    cells = [_cells(row, report.device != "virtual") for row in report.groups[:row_count]]
    columns = {heading: [heading, *(own[heading] for own in cells)] for heading in cells[0]}
    columns = {heading: column for heading, column in columns.items() if any(column[1:])}

    def is_too_wide(label_width: int) -> bool:
        return label_width + sum(max(map(len, column)) + len(GAP) for column in columns.values()) > width

    longest = max(map(len, labels))
    if is_too_wide(longest):  # the names need the room, and the mean follows from the others
        columns.pop("Mean", None)
    for headings in (("Workgroup", "Grid"), ("Occupancy",)) if "Limit" in columns else ():
        if is_too_wide(min(longest, _LEAST_NAME_WIDTH)):
            columns = {heading: column for heading, column in columns.items() if heading not in headings}
    alignments = "".join("<" if heading in ("Limit", "Next", "Occupancy") else ">" for heading in columns)
    return table(list(zip(labels, *columns.values(), strict=True)), f"<{alignments}", width)


def _cells(row: Row, has_times: bool) -> dict[str, str]:
    kernel = row.kernel
    return {
        "Limit": _verdicts.limit(row.verdict),
        "Next": _verdicts.next_limit(row.verdict),
        "Calls": f"{row.calls:,}",
        "Time": _formatting.duration(row.time_ns) if has_times else "",
        "Floor": "" if has_times else _formatting.duration(row.floor_ns),
        "Share": _formatting.percent(row.cost_percent),
        "Mean": _formatting.duration(row.means["duration_ns"]) if has_times else "",
        "Grid": _formatting.grid(kernel) if kernel else "",
        "Workgroup": _formatting.axes(kernel.workgroup) if kernel else "",
        "Occupancy": _formatting.occupancy(kernel) if kernel else "",
    }


def _labels(report: Report, width: int) -> list[str]:
    places = []
    for keys in (row.keys for row in report.groups):
        parts = [str(keys["rank"])] if "rank" in keys else []
        parts += [f"GPU {'?' if keys['gpu'] is None else keys['gpu']}"] if "gpu" in keys else []
        parts += [str(keys["range_path"] or "(outside any range)")] if "range_path" in keys else []
        parts += [str(keys["launched_from"] or "(no frame of the program's)")] if "stack" in keys else []
        places.append(", ".join(parts))
    if report.groups[0].kernel is None:
        return fitted(places, width)
    places = [place and f"{place}: " for place in fitted(places, width // 2)]
    names = _formatting.row_names(report, max(width - max(map(len, places)), width // 3))
    return [place + name for place, name in zip(places, names, strict=True)]


def _figures(report: Report) -> Iterator[_MetricLine]:
    kernels = [(row.kernel, _formatting.has_estimates(report, row)) for row in report.groups if row.kernel]
    for name, (label, unit, text_of) in _FIGURES.items():
        cells = [
            _formatting.marked(text_of(getattr(kernel.figures, name)), is_estimate)
            for kernel, is_estimate in kernels
        ]
        if any(cells):
            yield _MetricLine(label, cells, unit)


def _counters(report: Report, names: Sequence[str], *, summed: bool) -> Iterator[_MetricLine]:
    plain_means = _formatting.plain_means(report)
    for name in names:
        label = f"{name} (mean)" if name in plain_means else name
        cells = [_formatting.metric(row, name, summed=summed) for row in report.groups]
        yield _MetricLine(label, cells, fit(printable(report.units[name]), _WIDEST_UNIT))


def _device_totals(report: Report, width: int) -> Iterator[list[str]]:
    gpus = report.device_totals
    names = gpus[0].totals if gpus else ()
    lines = [_MetricLine(name, [number(gpu.totals[name]) for gpu in gpus], "") for name in names]
    return _metric_blocks(lines, "Device-wide", [f"Agent {gpu.agent_id}" for gpu in gpus], width)


def _metric_blocks(
    metrics: Sequence[_MetricLine], heading: str, titles: list[str], width: int
) -> Iterator[list[str]]:
    """Tables of metrics, each with as many of the titled columns side by side as fit."""
    if not metrics:
        return
    lines = [_MetricLine(heading, titles, "Unit"), *metrics]
    labels = fitted([line.label for line in lines], width)
    room = (
        width - min(max(map(len, labels)), _WIDEST_LABEL) - len(GAP) - max(len(line.unit) for line in lines)
    )
    widths = [
        len(GAP) + max(map(len, column)) for column in zip(*(line.cells for line in lines), strict=True)
    ]
    start = 0
    while start < len(widths):
        end = start + 1
        while end < len(widths) and sum(widths[start : end + 1]) <= room:
            end += 1
        block = [
            [label, *line.cells[start:end], line.unit] for label, line in zip(labels, lines, strict=True)
        ]
        yield table(block, "<" + ">" * (end - start) + "<", width)
        start = end
