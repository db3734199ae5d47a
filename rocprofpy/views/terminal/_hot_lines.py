"""Each kernel's hottest lines, in the terminal report."""

from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len, set_cell_size

from rocprofpy.analysis._report import Finding, HotInstruction, HotLine, KernelDetails, Report
from rocprofpy.analysis._wording import number
from rocprofpy.binaries._short_names import ELISION
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _formatting, _lines
from rocprofpy.views._labels import fit
from rocprofpy.views.terminal._layout import GAP, bold, paragraph, table

_NAME_WIDTH = 32
_WIDEST_PLACE = 32
_LINES_OF_FEW, _LINES_OF_MANY, _LINES_IN_FULL = 5, 3, 10
_FEW_KERNELS = 3
_LEAST_TEXT_WIDTH = 30


def hot_line_blocks(report: Report, row_count: int, width: int, in_full: bool) -> Iterator[list[str]]:
    kernels = {
        place: row.kernel
        for place, row in enumerate(report.groups[:row_count], 1)
        if row.kernel and row.kernel.line_counter and (in_full or row.kernel.origin != "runtime")
    }
    if not kernels:
        return
    most = _LINES_IN_FULL if in_full else _LINES_OF_FEW if len(kernels) <= _FEW_KERNELS else _LINES_OF_MANY
    names, labels = _formatting.row_names(report, _NAME_WIDTH), _lines.files_in(report)
    for place, kernel in kernels.items():
        has_lines = any(own.file for own in kernel.hot_lines)
        title = f"Hottest {'lines' if has_lines else 'instructions'} of #{place} {names[place - 1]}"
        rows = [
            own for own in (kernel.hot_lines if has_lines else kernel.hot_instructions)[:most] if own.percent
        ]
        others = [
            name
            for name in report.named_counters
            if name != kernel.line_counter and name in kernel.line_totals
        ]
        yield [*map(bold, paragraph(title, width)), *_table(kernel, rows, others, labels, width - len(GAP))]


def _table(
    kernel: KernelDetails,
    rows: Sequence[HotLine | HotInstruction],
    other_counters: Sequence[str],
    labels: Mapping[str, str],
    width: int,
) -> Iterator[str]:
    def counts(name: str) -> list[str]:
        return [fit(printable(name), _WIDEST_PLACE), *(number(own.counts.get(name, 0)) for own in rows)]

    def room() -> int:
        return width - sum(max(map(cell_len, column)) + len(GAP) for column in columns)

    headings = ("Line", "Source") if isinstance(rows[0], HotLine) else ("Offset", "Instruction")
    places, texts = zip(headings, *(_described(own, labels) for own in rows), strict=True)
    columns = [
        [fit(printable(own), _WIDEST_PLACE) for own in places],
        ["Share", *(_formatting.percent(own.percent) for own in rows)],
        counts(kernel.line_counter or ""),
    ]
    stalls = ["Waits for", *(own.stall or "" for own in rows)]
    for column in (*([stalls] if any(stalls[1:]) else []), *map(counts, other_counters)):
        if room() - max(map(cell_len, column)) - len(GAP) >= _LEAST_TEXT_WIDTH or column is stalls:
            columns.append(column)
    columns.append([_cut(printable(own), max(room(), _LEAST_TEXT_WIDTH // 3)) for own in texts])
    columns = columns if any(places[1:]) else columns[1:]
    alignments = "<" * any(places[1:]) + ">" * (len(columns) - 1 - any(places[1:])) + "<"
    return (GAP + line for line in table(list(zip(*columns, strict=True)), alignments))


def _described(row: HotLine | HotInstruction, labels: Mapping[str, str]) -> tuple[str, str]:
    """Its place and its text. A line without text shows its hottest instruction."""
    if isinstance(row, HotInstruction):
        return _lines.offset(row.offset), row.text or ""
    stand_in = f"[{row.instruction}]" if row.instruction else ""
    return _lines.place(row.file, row.line, labels), stand_in if row.text is None else row.text.strip()


def _cut(text: str, width: int) -> str:
    """Source without its end, where comments are."""
    return text if cell_len(text) <= width else set_cell_size(text, width - len(ELISION)) + ELISION


def blamed_lines(finding: Finding, labels: Mapping[str, str], width: int) -> Iterator[str]:
    for line in finding.lines:
        yield from with_text(_lines.blame(finding, line, labels), line.text, width, GAP)


def with_text(sentence: str, text: str | None, width: int, indent: str) -> list[str]:
    """A sentence about a line, and the line's text, which is cut and never wrapped."""
    text = printable((text or "").strip())
    lines = paragraph(sentence + (":" if text else "."), width, indent, GAP)
    if text and cell_len(f"{lines[-1]} {text}") <= width:
        return [*lines[:-1], f"{lines[-1]} {text}"]
    return [*lines, indent + GAP + _cut(text, width - len(indent + GAP))] if text else lines
