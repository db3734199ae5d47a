"""Which of a comparison's changes are shown, and in what order, in any format."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._comparison import VERDICTS, Change, Comparison, Match
from rocprofpy.analysis._line_costs import WorseLine
from rocprofpy.analysis._outcome import Outcome
from rocprofpy.analysis._unit_counters import measures
from rocprofpy.analysis._wording import change, counted, number
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _answers
from rocprofpy.views._formatting import ESTIMATE_MARK, marked
from rocprofpy.views._labels import short_names
from rocprofpy.views._lines import file_labels

HEADINGS = ("Metric", "Before", "After", "Change", "Verdict")
_ESTIMATED = f"{ESTIMATE_MARK} Estimated, as one run or both counted only some of the launches."
_UNCLEAR = "An unclear change has no repeats, so it cannot be told from noise."
_MOST_KERNELS = 20
_MOST_ROWS = 15


class Section(NamedTuple):
    match: Match
    rows: list[list[str]]
    left_out: int


class Shown(NamedTuple):
    sections: list[Section]
    left_out: int

    @property
    def notes(self) -> list[str]:
        rows = [row for section in self.sections for row in section.rows]
        notes = []
        if any(row[-1] == "unclear" for row in rows):
            notes.append(_UNCLEAR)
        if any(cell.startswith(ESTIMATE_MARK) for row in rows for cell in row[1:]):
            notes.append(_ESTIMATED)
        if self.left_out:
            notes.append(
                f"`rocprofpy diff --all` shows {counted(self.left_out, 'more kernel')}, and every metric."
            )
        elif any(section.left_out for section in self.sections):
            notes.append("`rocprofpy diff --all` shows every metric.")
        return notes


def differences(
    comparison: Comparison, *, everything: bool, wanted: Callable[[Change], bool] = lambda own: True
) -> Shown:
    """The changes to show: everything, or what differs, with what explains a kernel's cost first."""
    if everything:
        return Shown([Section(match, list(map(_row, match.changes)), 0) for match in comparison.matches], 0)
    outcomes = comparison.outcomes.kernels
    differing = [
        (match, sorted(own, key=partial(_prominence, outcomes[match.name])))
        for match in comparison.matches
        if (own := [one for one in match.changes if _is_shown(one) and wanted(one)])
    ]
    differing.sort(
        key=lambda pair: (
            _answers.weight(outcomes[pair[0].name]),
            min(VERDICTS.index(own.verdict) for own in pair[1]),
        )
    )
    sections = [
        Section(match, list(map(_row, own[:_MOST_ROWS])), len(own[_MOST_ROWS:]))
        for match, own in differing[:_MOST_KERNELS]
    ]
    return Shown(sections, len(differing) - len(sections))


def beside_a_check(comparison: Comparison) -> Shown:
    """What a check shows besides its breaches."""
    return differences(comparison, everything=False, wanted=lambda own: own.verdict != "missing")


def tally(comparison: Comparison) -> str:
    found = Counter(own.verdict for match in comparison.matches for own in match.changes)
    words = {"noise": "within noise", "missing": "in one run only", "same": "the same"}
    values = ", ".join(
        f"{found[verdict]:,} {words.get(verdict, verdict)}" for verdict in VERDICTS if found[verdict]
    )
    shared = counted(len({match.name for match in comparison.matches}), "kernel")
    kernels = f"{shared} in both runs, {len(comparison.new):,} new and {len(comparison.vanished):,} vanished."
    return f"{kernels} Values: {values}." if values else kernels


def unmatched(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    for title, names in ("New kernels", comparison.new), ("Vanished kernels", comparison.vanished):
        if names:
            yield title, list(names)


def worsenings(lines: Sequence[WorseLine]) -> list[tuple[str, str]]:
    """What is said of each of a kernel's lines that got worse, and its text."""
    labels = file_labels(own.file for own in lines)
    return [(own.sentence(labels[own.file]), (own.text or "").strip()) for own in lines]


def names_in(comparison: Comparison | None, shown: Sequence[str], width: int) -> dict[str, str]:
    """A short name for each shown kernel, which differs from those of all the comparison's."""
    everything = [*comparison.outcomes.kernels, *comparison.renamed.values()] if comparison else []
    return dict(zip(shown, short_names(shown, width, sorted(set(everything) - set(shown))), strict=True))


def _is_shown(own: Change) -> bool:
    """The floors are in the answer, on the units that both runs counted."""
    return own.verdict != "same" and (own.metric == DURATION or not own.is_of_cost)


def _prominence(outcome: Outcome, own: Change) -> tuple[int, int, float]:
    """The time, then the counters of the unit that sets the floor, then those that moved as the cost did.

    A change is relative to the larger of the two values, so that small counts which start from 0 do not lead.
    """
    before, after = abs(own.before or 0), abs(own.after or 0)
    difference = (own.after or 0) - (own.before or 0)
    sign = {"worse": 1, "better": -1}.get(outcome.direction, 0)
    unit = outcome.unit_after if sign > 0 else outcome.unit_before
    is_along = own.verdict != "missing" and sign * difference > 0
    is_cause = is_along and measures(own.metric, unit)
    size = abs(difference) / (max(before, after) or 1) * math.log2(2 + abs(difference))
    if own.metric == DURATION or (is_cause and own.verdict != "noise"):
        return -1, own.metric != DURATION, -size
    return VERDICTS.index(own.verdict), not is_along, -size


def _row(own: Change) -> list[str]:
    shown = "" if own.verdict in ("same", "missing") else change(own.percent)
    figures = [marked(number(value), own.is_estimate) for value in (own.before, own.after)]
    return [printable(own.metric), *figures, shown, own.verdict]
