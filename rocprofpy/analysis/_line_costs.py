"""Each line's counts for one launch, and which lines have got worse from one run to another."""

import hashlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import count
from pathlib import PurePosixPath
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, structs

from rocprofpy.analysis._kernel_lines import added, lines_by_group
from rocprofpy.analysis._unit_counters import measures
from rocprofpy.analysis._wording import change, number
from rocprofpy.results._instruction_counts import SAMPLES, STALL_PREFIX
from rocprofpy.results._profile import Profile

_NO_COSTS = "SQ_THREAD_CYCLES", "SQ_WAVES", "TCC_HIT", STALL_PREFIX  # more of these is not worse
_RADEON_HITS = "GL2C_HIT"  # a cost only where L2 is the limit
_LEAST_RISE = 0.01  # of the kernel's count
_LEAST_SAMPLED_RISE = 0.05
_DEVIATIONS = 4  # by which samples must have risen, as they vary like a Poisson count
_LEAST_SHARE = 0.1  # of the rises of all its lines
_MOST_LINES = 5


class LineCost(Struct, frozen=True, omit_defaults=True):
    file: str
    line: int
    counts: dict[str, Annotated[float, Meta(ge=-1e308, le=1e308)]]
    digest: str | None = None  # of its text, by which it is found again after lines have moved
    text: str | None = None


class KernelCosts(Struct, frozen=True):
    launches: Annotated[int, Meta(ge=1, lt=1 << 62)]
    lines: list[LineCost] | None  # None if it has no line tables


class LineCosts(Struct, frozen=True):
    counters: list[str]
    sampling: str | None  # samples compare only if they were taken alike
    kernels: dict[str, KernelCosts]  # without those that have no counts

    def renamed(self, names: Mapping[str, str]) -> "LineCosts":
        return structs.replace(
            self, kernels={names.get(name, name): own for name, own in self.kernels.items()}
        )

    def of_counters(self, names: Collection[str]) -> "LineCosts":
        return structs.replace(self, counters=[name for name in self.counters if name in names])

    def to_keep(self) -> "LineCosts":
        """For a baseline, which holds no source and no folder of this machine."""

        def bare(own: LineCost) -> LineCost:
            return structs.replace(own, file=PurePosixPath(own.file).name, text=None)

        kernels = {
            name: KernelCosts(own.launches, own.lines and list(map(bare, own.lines)))
            for name, own in sorted(self.kernels.items())
        }
        return structs.replace(self, kernels=kernels)


class WorseLine(NamedTuple):
    file: str
    line: int
    text: str | None
    counter: str
    before: float | None  # for one launch; None for a line that is new
    after: float

    def sentence(self, file_label: str) -> str:
        where, after = f"{file_label}:{self.line}", number(self.after)
        if self.before is None:
            return f"{where} is new, with {after} {self.counter} a launch"
        percent = f" ({change(100 * (self.after - self.before) / self.before)})" if self.before else ""
        return f"{where} has {self.counter} up from {number(self.before)} to {after} a launch{percent}"


def line_costs(profile: Profile, launches: Mapping[str, Mapping[str, int]]) -> LineCosts | None:
    """`launches` has by kernel how many have each counter, and under SAMPLES how many there are."""
    counters = sorted(name for name in profile.instruction_counter_names if not name.startswith(_NO_COSTS))
    if not counters:
        return None
    kernels = {}
    for (name,), own in lines_by_group(profile, ["kernel_name"]).items():
        counted = launches[str(name)]
        # Counters that only stand behind a metric were counted as often as any.
        usual = max(
            (number for counter, number in counted.items() if counter != SAMPLES), default=counted[SAMPLES]
        )
        lines = []
        for (file, line), instructions in own.by_line.items():
            totals, text = added(instructions), instructions[0].source_text
            counts = {
                key: float(f"{totals[key] / counted.get(key, usual):.12g}")
                for key in counters
                if key in totals
            }
            lines += [LineCost(file, line, counts, _digest(text), text)] if file and line else []
        kernels[str(name)] = KernelCosts(counted[SAMPLES], lines or None)
    ways = sorted({" ".join(map(str, own.sampling)) for own in profile.processes if own.sampling})
    return LineCosts(counters, ", ".join(ways) or None, kernels)


def _digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256("".join(text.split()).encode()).hexdigest()[:8]


def worse_lines(before: LineCosts, after: LineCosts, kernel: str, unit: str | None) -> list[WorseLine]:
    """Each under the counter that shows it best, which is that of `unit` if that has risen."""
    if kernel not in after.kernels:
        return []
    new = after.kernels[kernel]
    old = before.kernels.get(kernel, KernelCosts(new.launches, []))
    if old.lines is None or new.lines is None:
        return []
    pairs = _paired(old.lines, new.lines)
    risen = []
    for counter in set(before.counters) & set(after.counters):
        earlier, later = (sum(own.counts.get(counter, 0) for own in side) for side in (old.lines, new.lines))
        is_comparable = counter != SAMPLES or before.sampling == after.sampling
        is_a_cost = unit == "l2" or not counter.startswith(_RADEON_HITS)
        if is_comparable and is_a_cost and _has_risen(counter, earlier, later, old, new):
            prominence = (later - earlier) / later * math.log2(2 + later - earlier)
            risen.append((not measures(counter, unit), -prominence, counter))
    found: dict[tuple[str, int], WorseLine] = {}
    for *_, counter in sorted(risen):
        changes = [
            WorseLine(
                own.file,
                own.line,
                own.text,
                counter,
                was.counts.get(counter, 0) if was else None,
                own.counts.get(counter, 0),
            )
            for was, own in pairs
        ]
        least = _LEAST_SHARE * sum(max(_rise(own), 0) for own in changes)
        for own in sorted(changes, key=lambda own: -_rise(own)):
            is_large = _rise(own) >= least or not found
            if is_large and _has_risen(counter, own.before or 0, own.after, old, new):
                found.setdefault((own.file, own.line), own)
        if found:
            break  # lesser counters would only add the lines whose addresses are worked out another way
    return list(found.values())[:_MOST_LINES]


def _rise(line: WorseLine) -> float:
    return line.after - (line.before or 0)


def _has_risen(counter: str, earlier: float, later: float, old: KernelCosts, new: KernelCosts) -> bool:
    if min(earlier, later) < 0:
        return False
    if counter != SAMPLES:
        return later > (1 + _LEAST_RISE) * earlier
    deviation = math.sqrt(earlier / old.launches + later / new.launches)
    return later - earlier > max(_DEVIATIONS * deviation, _LEAST_SAMPLED_RISE * earlier)


def _paired(old: Sequence[LineCost], new: Sequence[LineCost]) -> list[tuple[LineCost | None, LineCost]]:
    """Each new line with the old one that has its text, or else that stood in its place."""
    has_texts = all(own.digest for own in (*old, *new))
    keys = [
        [own.digest if has_texts else (PurePosixPath(own.file).name, own.line) for own in side]
        for side in (old, new)
    ]
    partners: dict[int, int] = {}
    blocks = SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes()
    for kind, first, last, start, _ in blocks:
        partners |= zip(count(start), range(first, last)) if kind == "equal" else {}
    for index, key in enumerate(keys[1]):
        if index not in partners:
            moved = (own for own in _unpaired(range(len(old)), partners) if keys[0][own] == key)
            partners |= zip([index], moved, strict=False)
    for _, first, last, start, end in blocks if has_texts else ():
        edited = [own for own in range(start, end) if own not in partners]
        partners |= zip(edited, list(_unpaired(range(first, last), partners)), strict=False)
    return [(old[partners[index]] if index in partners else None, own) for index, own in enumerate(new)]


def _unpaired(indexes: range, partners: Mapping[int, int]) -> Iterator[int]:
    taken = set(partners.values())
    return (own for own in indexes if own not in taken)
