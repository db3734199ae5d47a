"""Comparisons and checks as Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Iterator, Sequence

from rocprofpy.analysis._check_result import CheckResult
from rocprofpy.analysis._comparison import Comparison, basis_text
from rocprofpy.textfiles._printable import printable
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

_NAME_WIDTH = 120
_MOST_ITEMS = 200  # GitHub refuses a summary of over 1 MiB


def diff_markdown(comparison: Comparison, *, everything: bool) -> str:
    shown = differences(comparison, everything=everything)
    return _page(
        *_answer(comparison, "### "),
        *_worse_lines(comparison),
        "",
        tally(comparison),
        *_sections(shown, comparison),
        *_unmatched(comparison),
    )


def check_markdown(result: CheckResult) -> str:
    lines = ["### rocprofpy check", "", f"**{result.headline}**"]
    if result.problems:
        lines += ["", "| Result | Kernel | Detail |", "|---|---|---|"]
    names = _names(result.comparison, result.kernels_with_problems[:_MOST_ITEMS])
    for status, kernel, message in result.problems[:_MOST_ITEMS]:
        lines.append(_row([status, names[kernel] if kernel else "", _text(message)]))
    lines += _more(len(result.problems) - _MOST_ITEMS)
    lines += [line for note in result.notes for line in ("", _text(note))]
    if result.comparison:
        lines += ["", *_answer(result.comparison)] if result.comparison.outcomes.program.basis else []
        lines += [*_worse_lines(result.comparison), *_unmatched(result.comparison)]
        if (shown := beside_a_check(result.comparison)).sections:
            lines += ["", "<details><summary>Differences from the baseline</summary>"]
            lines += [*_sections(shown, result.comparison), "", "</details>"]
    return _page(*lines)


def _answer(comparison: Comparison, mark: str = "") -> Iterator[str]:
    yield mark + _text(_answers.of_program(comparison))
    if between := _answers.of_host(comparison):
        yield from ("", _text(between))
    answers, pairs = dict(_answers.of_kernels(comparison)), list(comparison.renamed.items())[:_MOST_ITEMS]
    names = _names(comparison, [*answers, *(name for pair in pairs for name in pair)])
    items = [f"- {names[name]}: {_text(answer)}" for name, answer in answers.items()]
    items += [f"- {names[new]} is paired with {names[old]}." for new, old in pairs]
    yield from ("", *items) if items else ()


def _worse_lines(comparison: Comparison) -> Iterator[str]:
    names = _names(comparison, list(comparison.worse_lines)[:_MOST_ITEMS])
    yield from ("", "**Lines that got worse**", "") if names else ()
    for kernel, name in names.items():
        for sentence, text in worsenings(comparison.worse_lines[kernel]):
            yield f"- {name}: {_text(sentence)}" + (f": {_code(printable(text))}" if text else ".")


def _sections(shown: Shown, comparison: Comparison) -> Iterator[str]:
    names = _names(comparison, [section.match.name for section in shown.sections])
    for match, rows, left_out in shown.sections:
        yield from (
            "",
            f"Kernel {names[match.name]}, {basis_text(match)}",
            "",
            _row(list(HEADINGS)),
            "|---|--:|--:|--:|---|",
        )
        yield from (_row([_code(row[0]), *map(_text, row[1:])]) for row in rows)
        yield from _more(left_out)
    yield from (line for note in shown.notes for line in ("", note.replace("~", r"\~")))


def _unmatched(comparison: Comparison) -> Iterator[str]:
    for title, names in unmatched(comparison):
        yield from (
            "",
            f"**{title}**",
            "",
            *(f"- {name}" for name in _names(comparison, names[:_MOST_ITEMS]).values()),
        )
        yield from _more(len(names) - _MOST_ITEMS)


def _more(count: int) -> list[str]:
    return ["", f"And {count:,} more."] if count > 0 else []


def _page(*lines: str) -> str:
    return "\n".join(lines) + "\n"


def _row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _names(comparison: Comparison | None, kernels: Sequence[str]) -> dict[str, str]:
    """Each kernel's name as code, which is whole unless it is long."""
    short = names_in(comparison, kernels, _NAME_WIDTH)
    return {name: _code(printable(name) if len(name) <= _NAME_WIDTH else short[name]) for name in kernels}


def _code(text: str) -> str:
    """Text as a code span, in which nothing is markup, a link or a mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>&~$@!]|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))
