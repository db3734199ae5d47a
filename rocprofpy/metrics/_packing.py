"""Packing bundles of counters into the fewest passes.

A bundle is a set of slots that must share a pass, held as a bit mask. Bundles overlap, and a slot is paid for
once in each pass that holds it, so this is harder than bin packing. A greedy packing comes first. Where it
misses the lower bound, an exhaustive search settles small cases and annealing improves large ones. Their
budgets are in steps and the random numbers are seeded, so every machine plans alike.
"""

import math
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError

MAX_PASSES = 1000
MAX_BUNDLES = 10_000

_SEARCH_STEPS = 8_000
_ANNEALING_STEPS = 10_000
_TEMPERATURE = 0.2
_MOST_BUNDLES_SEARCHED = 300


class Capacity(NamedTuple):
    """One block: which bits are its slots, and how many of them a pass holds."""

    mask: int
    slots: int
    # Pairs of accumulators of one level counter. Together they need that counter twice.
    rivals: tuple[int, ...] = ()

    def used(self, bundle: int) -> int:
        count = (bundle & self.mask).bit_count()
        return count + sum(bundle & pair == pair for pair in self.rivals) if self.rivals else count


def fits(bundle: int, capacities: Iterable[Capacity]) -> bool:
    return all(capacity.used(bundle) <= capacity.slots for capacity in capacities)


def pack(bundles: Iterable[int], capacities: Sequence[Capacity]) -> list[int]:
    """Passes such that each bundle, which must itself fit one, lies whole in at least one."""
    distinct = list(dict.fromkeys(bundles))
    if len(distinct) > MAX_BUNDLES:
        raise RocprofpyError(f"One line asks for more than {MAX_BUNDLES:,} different metrics. Split it.")
    everything = _union(distinct)
    least = max(-(-(everything & c.mask).bit_count() // c.slots) for c in capacities)
    check_pass_count(least)
    # Lone slots go last: they fill any gap, so only the others need thought.
    lone = [bundle for bundle in distinct if bundle.bit_count() == 1]
    tied = [bundle for bundle in distinct if bundle.bit_count() > 1]
    tied.sort(key=lambda bundle: -sum(c.used(bundle) / c.slots for c in capacities))

    best = _place_greedily(tied + lone, [0] * least, capacities)
    if len(tied) <= _MOST_BUNDLES_SEARCHED:
        tied = [bundle for bundle in tied if sum(bundle & other == bundle for other in tied) == 1]
        search = _Search(tied, everything, capacities)
        while len(best) > least:
            found = search.run(len(best) - 1)
            if found is None and search.gave_up:
                found = _anneal(tied, best, everything, capacities)
            if found is None:
                break
            best = _place_greedily(lone, found, capacities)
    return best


def check_pass_count(count: int) -> None:
    if count > MAX_PASSES:
        raise RocprofpyError(f"These counters need more than {MAX_PASSES} passes. Ask for fewer at a time.")


def _union(bundles: Iterable[int]) -> int:
    union = 0
    for bundle in bundles:
        union |= bundle
    return union


def _candidates(bundle: int, passes: Sequence[int], capacities: Sequence[Capacity]) -> list[int]:
    """The passes with room for a bundle, those that already hold most of it first."""
    touched = [capacity for capacity in capacities if capacity.mask & bundle]
    roomy = [index for index, held in enumerate(passes) if fits(held | bundle, touched)]
    return sorted(roomy, key=lambda index: (bundle & ~passes[index]).bit_count())


def _place_greedily(bundles: Iterable[int], passes: list[int], capacities: Sequence[Capacity]) -> list[int]:
    for bundle in bundles:
        if candidates := _candidates(bundle, passes, capacities):
            passes[candidates[0]] |= bundle
        else:
            passes.append(bundle)
            check_pass_count(len(passes))
    return [held for held in passes if held]


class _Search:
    """Depth-first placing of the tied bundles in a given number of passes, leaving room for the rest."""

    def __init__(self, bundles: Sequence[int], everything: int, capacities: Sequence[Capacity]) -> None:
        self._bundles = bundles
        self._everything = everything
        self._capacities = capacities
        self._steps_left = _SEARCH_STEPS

    @property
    def gave_up(self) -> bool:
        return self._steps_left <= 0

    def run(self, count: int) -> list[int] | None:
        passes = [0] * count
        return passes if self._place(0, passes) else None

    def _place(self, position: int, passes: list[int]) -> bool:
        if position == len(self._bundles):
            return True
        self._steps_left -= len(passes)
        bundle = self._bundles[position]
        if any(bundle & held == bundle for held in passes):
            return self._place(position + 1, passes)
        tried = set()
        for index in _candidates(bundle, passes, self._capacities):
            held = passes[index]
            if held in tried or self._steps_left <= 0:
                continue
            tried.add(held)
            passes[index] = held | bundle
            if self._leaves_room(bundle, passes) and self._place(position + 1, passes):
                return True
            passes[index] = held
        return False

    def _leaves_room(self, bundle: int, passes: Sequence[int]) -> bool:
        self._steps_left -= len(passes)
        unplaced = self._everything & ~_union(passes)
        return all(
            sum(map(c.used, passes)) + (unplaced & c.mask).bit_count() <= c.slots * len(passes)
            for c in self._capacities
            if c.mask & bundle
        )


def _anneal(
    bundles: Sequence[int], start: Sequence[int], everything: int, capacities: Sequence[Capacity]
) -> list[int] | None:
    """Squeeze the bundles into one pass fewer than `start` by moving them about until nothing overflows."""
    count = len(start) - 1
    members: list[list[int]] = [[] for _ in range(count)]
    homes = [next(i for i, held in enumerate(start) if bundle & held == bundle) % count for bundle in bundles]
    for bundle, home in zip(bundles, homes, strict=True):
        members[home].append(bundle)
    passes = [_union(held) for held in members]
    touched = [[c for c in capacities if c.mask & bundle] for bundle in bundles]
    lone = everything & ~_union(bundles)
    # Slots over, in all the passes together, once the lone ones are added; negative while there is room.
    excess = {c: sum(map(c.used, passes)) + c.used(lone) - c.slots * count for c in capacities}
    overflow = sum(
        max(0, excess[c]) + sum(max(0, c.used(held) - c.slots) for held in passes) for c in capacities
    )
    chance = random.Random(0).random

    for _ in range(_ANNEALING_STEPS):
        if not overflow:
            return passes
        index = int(chance() * len(bundles))
        bundle, source, target = bundles[index], homes[index], int(chance() * count)
        if source == target:
            continue
        left, joined = _union(other for other in members[source] if other != bundle), passes[target] | bundle
        change = 0
        new_excess = {}
        for c in touched[index]:
            before, after = (c.used(passes[source]), c.used(passes[target])), (c.used(left), c.used(joined))
            new_excess[c] = excess[c] + sum(after) - sum(before)
            change += max(0, new_excess[c]) + max(0, after[0] - c.slots) + max(0, after[1] - c.slots)
            change -= max(0, excess[c]) + max(0, before[0] - c.slots) + max(0, before[1] - c.slots)
        if change <= 0 or chance() < math.exp(-change / _TEMPERATURE):
            members[source].remove(bundle)
            members[target].append(bundle)
            passes[source], passes[target], homes[index] = left, joined, target
            excess |= new_excess
            overflow += change
    return None
