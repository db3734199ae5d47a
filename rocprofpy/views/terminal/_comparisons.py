"""What `diff` and `check` print."""

from collections.abc import Iterator, Mapping, Sequence

from rocprofpy.analysis._check_result import CheckResult, Problem
from rocprofpy.analysis._comparison import Comparison, basis_text
from rocprofpy.views import _answers
from rocprofpy.views._changes import (
    HEADINGS,
    Shown,
    beside_a_check,
    differences,
    names_in,
    tally,
    unmatched,
    worsenings,
)
from rocprofpy.views._labels import fit
from rocprofpy.views.terminal._hot_lines import with_text
from rocprofpy.views.terminal._layout import GAP, bold, paragraph, table

_COLOURS = {"pass": "green", "breach": "red", "unchecked": "yellow"}
_TITLES = {"breach": "Breaches", "unchecked": "Could not be checked"}
_MOST_PROBLEMS = 100
_MOST_PAIRS = 20


def diff_lines(comparison: Comparison, width: int, *, everything: bool) -> Iterator[str]:
    yield from _answer(comparison, width)
    if worse := list(_worse_lines(comparison, width)):
        yield from ("", *worse)
    yield from ("", *paragraph(tally(comparison), width))
    yield from _sections(differences(comparison, everything=everything), comparison, width)
    yield from _unmatched(comparison, width)


def check_lines(result: CheckResult, width: int) -> Iterator[str]:
    """A check as text. The verdict comes last, where a CI log is read."""
    if result.comparison:
        if result.comparison.outcomes.program.basis:
            yield from (*_answer(result.comparison, width), "")
        if (shown := beside_a_check(result.comparison)).sections:
            yield bold("Differences from the baseline")
            yield from (*_sections(shown, result.comparison, width), "")
        if listed := list(_unmatched(result.comparison, width)):
            yield from (*listed[1:], "")
        if worse := list(_worse_lines(result.comparison, width)):
            yield from (*worse, "")
    names = names_in(result.comparison, result.kernels_with_problems, width - len(GAP))
    for status, title in _TITLES.items():
        if problems := [problem for problem in result.problems if problem.status == status]:
            yield from (bold(title, _COLOURS[status]), *_problems(problems, names, width), "")
    for note in result.notes:
        yield from paragraph(note, width)
    yield from (bold(line, _COLOURS[result.verdict]) for line in paragraph(result.headline, width))


def _answer(comparison: Comparison, width: int) -> Iterator[str]:
    colour = {"worse": "red", "better": "green"}.get(comparison.outcomes.program.direction)
    yield from (bold(line, colour) for line in paragraph(_answers.of_program(comparison), width))
    yield from paragraph(_answers.of_host(comparison), width)
    answers = dict(_answers.of_kernels(comparison))
    names = names_in(comparison, [*answers, *comparison.renamed, *comparison.renamed.values()], width // 2)
    for name, answer in answers.items():
        yield from paragraph(f"{names[name]}: {answer}", width, GAP, GAP)
    for new, old in list(comparison.renamed.items())[:_MOST_PAIRS]:
        yield from paragraph(f"{names[new]} is paired with {names[old]}.", width, GAP, GAP)


def _worse_lines(comparison: Comparison, width: int) -> Iterator[str]:
    names = names_in(comparison, list(comparison.worse_lines)[:_MOST_PAIRS], width - len(GAP))
    if names:
        yield bold("Lines that got worse")
    for kernel, name in names.items():
        yield GAP + name
        for sentence, text in worsenings(comparison.worse_lines[kernel]):
            yield from with_text(sentence, text, width, GAP * 2)
    if more := len(comparison.worse_lines) - len(names):
        yield f"{GAP}and those of {more:,} more"


def _problems(problems: Sequence[Problem], names: Mapping[str, str], width: int) -> Iterator[str]:
    by_kernel: dict[str | None, list[str]] = {}
    for problem in problems[:_MOST_PROBLEMS]:
        by_kernel.setdefault(problem.kernel, []).append(problem.message)
    for kernel, messages in by_kernel.items():
        if kernel:
            yield GAP + names[kernel]
        for message in messages:
            yield from paragraph(message, width, GAP * (2 if kernel else 1), GAP)
    if len(problems) > _MOST_PROBLEMS:
        yield f"{GAP}and {len(problems) - _MOST_PROBLEMS:,} more"


def _sections(shown: Shown, comparison: Comparison, width: int) -> Iterator[str]:
    names = names_in(comparison, [section.match.name for section in shown.sections], width)
    for match, rows, left_out in shown.sections:
        yield from ("", bold(names[match.name]), *paragraph(basis_text(match), width, GAP))
        cells = [[fit(row[0], width - len(GAP)), *row[1:]] for row in (HEADINGS, *rows)]
        yield from (GAP + line for line in table(cells, "<>>><", width - len(GAP)))
        if left_out:
            yield f"{GAP}and {left_out:,} more"
    if shown.notes:
        yield ""
    for note in shown.notes:
        yield from paragraph(note, width)


def _unmatched(comparison: Comparison, width: int) -> Iterator[str]:
    for title, names in unmatched(comparison):
        yield from (
            "",
            bold(title),
            *(GAP + name for name in names_in(comparison, names, width - len(GAP)).values()),
        )
