"""The report that `report` prints, and that ends a run."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocprofpy.analysis._report import Report
from rocprofpy.analysis._wording import number
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _formatting
from rocprofpy.views._labels import fit, fitted
from rocprofpy.views.terminal._layout import GAP, bold, paragraph, show, table, terminal_width
from rocprofpy.views.terminal._timeline import timeline_findings, timeline_lines

_MOST_COUNTERS = 40
_MOST_METRIC_LINES = 30
_CASES_SHOWN = 3
_WIDEST_LABEL = 32
_WIDEST_UNIT = 17
_NAME_WIDTH_IN_FINDINGS = 50

# Each of a kernel's Figures that is shown: its label, its unit, and how it is written.
_FIGURES: dict[str, tuple[str, str, Callable[[float | None], str]]] = {
    "instructions_per_wave": ("Instructions", "per wave", number),
    "l1_lookups_per_access": ("L1 lookups", "per access", number),
    "l2_hit_percent": ("L2 hit rate", "%", number),
    "read_bytes": ("Read from memory", "", _formatting.size),
    "written_bytes": ("Written to memory", "", _formatting.size),
    "memory_gb_per_s": ("Memory bandwidth", "GB/s", number),
    "lds_conflict_percent": ("LDS cycles in conflict", "%", number),
    "flops_per_byte": ("Arithmetic intensity", "FLOP/byte", number),
    "gflops": ("Floating-point rate", "GFLOP/s", number),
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
    """The report as text. Unless `in_full`, only the first rows have their metrics, where those are many."""
    is_of_kernels = report.groups[0].kernel is not None
    lists_counters = only_counters or len(report.counter_names) <= _MOST_COUNTERS
    metrics = list(_figures(report)) if is_of_kernels and not only_counters else []
    metrics += _counters(report, summed=not is_of_kernels) if lists_counters else []
    heading = "Mean per dispatch" if is_of_kernels else "Total"
    places = [f"#{place}" for place in range(1, len(report.groups) + 1)]
    blocks = list(_metric_blocks(metrics, heading, places, width))
    kept = len(blocks) if in_full else max(_MOST_METRIC_LINES // (len(metrics) + 2), 1)

    is_cut = report.group_count > len(report.groups) or kept < len(blocks)
    sections = [
        list(map(bold, paragraph(_formatting.title(report), width))),
        timeline_lines(report, width),
        _ranking(report, width),
        *blocks[:kept],
        *_device_totals(report, width),
        *_findings(report, width),
        *timeline_findings(report, width),
        [line for note in _notes(report, is_cut, lists_counters) for line in paragraph(note, width)],
    ]
    return [line for section in sections if section for line in ("", *section)][1:]


def _notes(report: Report, is_cut: bool, lists_counters: bool) -> Iterator[str]:
    if any(row.kernel and row.kernel.shape_count > 1 for row in report.groups):
        yield "* The costliest of several shapes. --group-by shape shows each."
    yield from _formatting.row_notes(report)
    if is_cut:
        yield f"`rocprofpy report --top 0` shows all {report.group_count:,} in full."
    if not lists_counters:
        yield f"There are {len(report.counter_names):,} counters. Choose some with `rocprofpy report --pmc`."
    if report.device == "virtual":
        order = " Rows are in the order of their floor." if len(report.groups) > 1 else ""
        yield f"Times are the simulator's, and say nothing of a real GPU's.{order}"
    if report.partial:
        yield "These results are partial."


def _ranking(report: Report, width: int) -> list[str]:
    digits = len(str(len(report.groups)))
    titles = ({"gpu": "GPU", "shape": "Kernel"}.get(own, own.title()) for own in report.groupings)
    title = ", ".join(dict.fromkeys(titles))
    rows = [[f"{'#':>{digits}} {title}", "Calls", "Time", "Share", "Mean", "Grid", "Workgroup", "Occupancy"]]
    labels = _labels(report, width - digits - 1)
    for place, (row, label) in enumerate(zip(report.groups, labels, strict=True), 1):
        times = [
            _formatting.duration(row.time_ns),
            _formatting.percent(row.time_percent),
            _formatting.duration(row.means["duration_ns"]),
        ]
        launch = ["", "", ""]
        if kernel := row.kernel:
            launch = [
                _formatting.grid(kernel),
                _formatting.axes(kernel.workgroup),
                _formatting.occupancy(kernel),
            ]
        rows.append([f"{place:>{digits}} {label}", f"{row.calls:,}", *times, *launch])
    needed = sum(max(map(len, column)) + len(GAP) for column in zip(*rows, strict=True) if any(column[1:]))
    if needed > width + len(GAP):
        for cells in rows:  # the names need the room, and the mean follows from the others
            cells[4] = ""
    return table(rows, "<>>>>>><", width)


def _labels(report: Report, width: int) -> list[str]:
    places = []
    for keys in (row.keys for row in report.groups):
        parts = [str(keys["rank"])] if "rank" in keys else []
        parts += [f"GPU {'?' if keys['gpu'] is None else keys['gpu']}"] if "gpu" in keys else []
        parts += [str(keys["range_path"] or "(outside any range)")] if "range_path" in keys else []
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


def _counters(report: Report, *, summed: bool) -> Iterator[_MetricLine]:
    plain_means = _formatting.plain_means(report)
    for name in report.counter_names:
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


def _findings(report: Report, width: int) -> Iterator[list[str]]:
    names = _formatting.row_names(report, _NAME_WIDTH_IN_FINDINGS) if report.advice else []
    minor = []
    for title, cases in _formatting.findings_by_title(report).items():
        shown = [(place, finding) for place, finding in cases if not finding.is_minor][:_CASES_SHOWN]
        others = ", ".join(f"#{place}" for place, finding in cases if (place, finding) not in shown)
        if not shown:
            minor.append(f"{title} ({others})")
            continue
        sentences = [f"#{place} {names[place - 1]}: {finding.evidence}." for place, finding in shown]
        sentences += [f"Also {others}."] if others else []
        lines = [line for sentence in sentences for line in paragraph(sentence, width, GAP, GAP)]
        yield [bold(title, "yellow"), *lines, *paragraph(report.advice[title], width, GAP)]
    if minor:
        yield paragraph(f"In kernels that take little of the time: {'; '.join(minor)}.", width, hanging=GAP)
