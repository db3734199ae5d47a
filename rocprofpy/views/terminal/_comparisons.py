"""What `diff` and `check` print."""

from collections.abc import Iterator

from rocprofpy.analysis._check_result import CheckResult
from rocprofpy.analysis._comparison import Comparison, basis_text
from rocprofpy.views._changes import HEADINGS, Shown, differences, not_gated, tally, unmatched
from rocprofpy.views._labels import fit, short_name, short_names
from rocprofpy.views.terminal._layout import GAP, bold, paragraph, table

_COLOURS = {"pass": "green", "breach": "red", "unchecked": "yellow"}
_TITLES = {"breach": "Breaches", "unchecked": "Could not be checked"}
_MOST_PROBLEMS = 100


def diff_lines(comparison: Comparison, width: int, *, everything: bool) -> Iterator[str]:
    yield from map(bold, paragraph(tally(comparison), width))
    yield from _sections(differences(comparison, everything=everything), width)
    yield from _unmatched(comparison, width)


def check_lines(result: CheckResult, width: int) -> Iterator[str]:
    """The verdict comes last, where a CI log is read."""
    if result.comparison:
        if (shown := not_gated(result.comparison)).sections:
            yield bold("Other differences from the baseline")
            yield from (*_sections(shown, width), "")
        if listed := list(_unmatched(result.comparison, width)):
            yield from (*listed[1:], "")
    for status, title in _TITLES.items():
        problems = [problem for problem in result.problems if problem.status == status]
        by_kernel: dict[str | None, list[str]] = {}
        for problem in problems[:_MOST_PROBLEMS]:
            by_kernel.setdefault(problem.kernel, []).append(problem.message)
        yield from [bold(title, _COLOURS[status])] * bool(problems)
        for kernel, messages in by_kernel.items():
            yield from [GAP + short_name(kernel, width - len(GAP))] if kernel else []
            for message in messages:
                yield from paragraph(message, width, GAP * (2 if kernel else 1), GAP)
        yield from [f"{GAP}and {len(problems) - _MOST_PROBLEMS:,} more"] * (len(problems) > _MOST_PROBLEMS)
        yield from [""] * bool(problems)
    for note in result.notes:
        yield from paragraph(note, width)
    yield from (bold(line, _COLOURS[result.verdict]) for line in paragraph(result.headline, width))


def _sections(shown: Shown, width: int) -> Iterator[str]:
    names = short_names([section.match.name for section in shown.sections], width)
    for name, (match, rows, left_out) in zip(names, shown.sections, strict=True):
        yield from ("", bold(name), *paragraph(basis_text(match), width, GAP))
        cells = [[fit(row[0], width - len(GAP)), *row[1:]] for row in (HEADINGS, *rows)]
        yield from (GAP + line for line in table(cells, "<>>><", width - len(GAP)))
        yield from [f"{GAP}and {left_out:,} more"] * bool(left_out)
    yield from [""] * bool(shown.notes)
    for note in shown.notes:
        yield from paragraph(note, width)


def _unmatched(comparison: Comparison, width: int) -> Iterator[str]:
    for title, names in unmatched(comparison):
        yield from ("", bold(title), *(GAP + name for name in short_names(names, width - len(GAP))))
