"""The verdicts and findings of the terminal report."""

from collections.abc import Mapping, Sequence

from rocprofpy.analysis._report import Finding, Report
from rocprofpy.views import _formatting, _lines, _verdicts
from rocprofpy.views.terminal._hot_lines import blamed_lines
from rocprofpy.views.terminal._layout import GAP, bold, paragraph

_NAME_WIDTH = 32
_VERDICTS_EXPLAINED = 2
_LEAST_EXPLAINED_PERCENT = 10
_FINDINGS_SHOWN = 3
_ROWS_LISTED = 4


def verdict_lines(report: Report, width: int, in_full: bool) -> list[str]:
    """The verdicts of the kernels that matter most. A finding's advice is more exact than a verdict's."""
    lines = []
    names = _formatting.row_names(report, _NAME_WIDTH)
    for place, row in enumerate(report.groups if in_full else report.groups[:_VERDICTS_EXPLAINED], 1):
        matters = in_full or place == 1 or (row.cost_percent or 0) >= _LEAST_EXPLAINED_PERCENT
        if matters and row.kernel and row.verdict.limit and row.kernel.origin != "runtime":
            advice = row.verdict.advice if row.kernel.origin == "user" and not row.kernel.findings else ""
            if advice or row.verdict.evidence:  # the table has the rest
                text = f"#{place} {names[place - 1]} {_verdicts.explanation(row.verdict)} {advice}"
                lines += paragraph(text, width, hanging=GAP)
    return lines


def finding_lines(report: Report, width: int, in_full: bool) -> list[str]:
    """The first findings with their evidence and advice, and the titles of the others."""
    major = [finding for finding in report.findings if not finding.is_minor]
    shown = report.findings if in_full else major[:_FINDINGS_SHOWN]
    names = _formatting.row_names(report, _NAME_WIDTH) if shown else []
    lines, files = [], _lines.files_in(report)
    for finding in shown:
        where = f" in #{finding.row} {names[finding.row - 1]}" if finding.row else ""
        heading = ": ".join(filter(None, (finding.title + where, _verdicts.gain(finding, report))))
        lines += [bold(line, "yellow") for line in paragraph(heading, width, hanging=GAP)]
        lines += paragraph(
            f"{finding.evidence[0].upper()}{finding.evidence[1:]}. {finding.advice}", width, GAP
        )
        lines += blamed_lines(finding, files, width)
    if not in_full:
        lines += _titles("Also", major[_FINDINGS_SHOWN:], files, width)
        lines += _titles(
            "With little to gain", [own for own in report.findings if own.is_minor], files, width
        )
    return lines


def _titles(opening: str, findings: Sequence[Finding], files: Mapping[str, str], width: int) -> list[str]:
    rows: dict[str, list[str]] = {finding.title: [] for finding in findings}
    for finding in findings:
        at = "".join(
            f" at {_lines.place(own.file, own.line, files)}" for own in finding.lines[:1] if own.file
        )
        rows[finding.title] += [f"#{finding.row}{at}"] if finding.row else []
    titles = [
        f"{title} ({', '.join(own[:_ROWS_LISTED])}{', ...' * (len(own) > _ROWS_LISTED)})" if own else title
        for title, own in rows.items()
    ]
    return paragraph(f"{opening}: {'; '.join(titles)}.", width, hanging=GAP) if titles else []
