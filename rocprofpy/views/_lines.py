"""Lines of source as text, in any view."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from rocprofpy.analysis._report import Finding, FindingLine, Report


def file_labels(files: Iterable[str | None]) -> dict[str, str]:
    """For each file, the shortest end of its path that no other has."""
    parts = {file: PurePosixPath(file).parts for file in files if file}

    def label(own: Sequence[str]) -> str:
        others = [other for other in parts.values() if other != own]
        lengths = (
            size for size in range(1, len(own)) if all(other[-size:] != own[-size:] for other in others)
        )
        return str(PurePosixPath(*own[-next(lengths, len(own)) :]))

    return {file: label(own) for file, own in parts.items()}


def files_in(report: Report) -> dict[str, str]:
    hot = (own.file for row in report.groups if row.kernel for own in row.kernel.hot_lines)
    return file_labels({*hot, *(own.file for finding in report.findings for own in finding.lines)})


def place(file: str | None, line: int | None, labels: Mapping[str, str]) -> str:
    return f"{labels.get(file, file)}:{line}" if file else "(no line)"


def offset(value: int | None) -> str:
    return "" if value is None else f"+{value:#x}"


def share(percent: float) -> str:
    """Whole percents, which never round a part up to all or down to nothing."""
    is_all = percent > 100 - 1e-9
    return "<1%" if 0 < percent < 0.5 else f"{100 if is_all else min(round(percent), 99)}%"


def blame(finding: Finding, line: FindingLine, labels: Mapping[str, str]) -> str:
    """Such as "tile.hip:41 has 94% of the conflict cycles"."""
    where = (
        place(line.file, line.line, labels) if line.file else f"The instruction {offset(line.offset)}".strip()
    )
    if line.percent is not None:
        return f"{where} has {share(line.percent)} of the {finding.lines_have}"
    if finding.lines_have:
        return f"{where} has {'some' if len(finding.lines) > 1 else 'all'} of the {finding.lines_have}"
    return f"The kernel is at {where}"
