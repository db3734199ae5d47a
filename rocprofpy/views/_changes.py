"""Which of a comparison's changes are shown, and in what order, in any format."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocprofpy.analysis._comparison import VERDICTS, Change, Comparison, Match
from rocprofpy.analysis._wording import change, counted, number
from rocprofpy.textfiles._printable import printable
from rocprofpy.views._formatting import ESTIMATE_MARK, marked
from rocprofpy.views._labels import short_names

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
    """The changes to show: everything, or what differs, the surest and then the largest first."""
    if everything:
        return Shown([Section(match, list(map(_row, match.changes)), 0) for match in comparison.matches], 0)
    differing = [
        (match, sorted(own, key=_prominence))
        for match in comparison.matches
        if (own := [one for one in match.changes if one.verdict != "same" and wanted(one)])
    ]
    differing.sort(key=lambda pair: VERDICTS.index(pair[1][0].verdict))
    sections = [
        Section(match, list(map(_row, own[:_MOST_ROWS])), len(own[_MOST_ROWS:]))
        for match, own in differing[:_MOST_KERNELS]
    ]
    return Shown(sections, len(differing) - len(sections))


def not_gated(comparison: Comparison) -> Shown:
    """What a check shows besides its breaches: gains, and the metrics that no exact count stands behind."""

    def wanted(own: Change) -> bool:
        has_risen = (own.after or 0) > (own.before or 0)
        return own.verdict != "missing" and not (comparison.properties[own.metric].is_cost and has_risen)

    return differences(comparison, everything=False, wanted=wanted)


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


def names_in(comparison: Comparison | None, shown: Sequence[str], width: int) -> dict[str, str]:
    """A short name for each shown kernel, which differs from those of all the comparison's."""
    everything = (
        [*(own.name for own in comparison.matches), *comparison.new, *comparison.vanished]
        if comparison
        else []
    )
    return dict(zip(shown, short_names(shown, width, sorted(set(everything) - set(shown))), strict=True))


def _prominence(own: Change) -> tuple[int, float]:
    """A relative change, by the larger of the two, so that small counts which start from 0 do not lead."""
    before, after = abs(own.before or 0), abs(own.after or 0)
    difference = abs((own.after or 0) - (own.before or 0))
    return VERDICTS.index(own.verdict), -difference / (max(before, after) or 1) * math.log2(2 + difference)


def _row(own: Change) -> list[str]:
    shown = "" if own.verdict in ("same", "missing") else change(own.percent)
    figures = [marked(number(value), own.is_estimate) for value in (own.before, own.after)]
    return [printable(own.metric), *figures, shown, own.verdict]
