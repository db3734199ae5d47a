"""Pairs a kernel with one of another name: with other template arguments, parameters or lambda numbers."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean

import polars as pl

from rocprofpy.analysis._kernel_means import CALLS, KernelMeans
from rocprofpy.binaries._short_names import short_forms

_MOST_CANDIDATES = 100  # of one template on either side; a library can have thousands
_LAMBDA_NUMBER = re.compile(r"(?<='lambda)\d*(?=')|(?<=#)\d+(?=\})|(?<=\$_)\d+")

Traits = Mapping[str, float]


def paired_kernels(before: KernelMeans, after: KernelMeans) -> dict[str, str]:
    """The earlier name of each kernel that now has another. That name may have passed to a third."""
    shifted: dict[str, str] = {}
    old, new = _lambda_families(before), _lambda_families(after)
    for family in old.keys() & new.keys():
        earlier, later = old[family], new[family]
        is_ambiguous = earlier != later and not set(earlier).isdisjoint(later)
        if is_ambiguous and max(len(earlier), len(later)) <= _MOST_CANDIDATES:
            shifted |= _renumbered(_traits(before, earlier), _traits(after, later))
    taken = set(shifted.values())
    others = renamed_kernels(
        [name for name in before.kernel_names if name not in taken],
        [name for name in after.kernel_names if name not in shifted],
    )
    return {name: earlier for name, earlier in sorted((shifted | others).items()) if name != earlier}


def _lambda_families(means: KernelMeans) -> dict[str, list[str]]:
    """The names that differ only in their lambdas' numbers, in the order of the source."""
    families: dict[str, list[str]] = {}
    numbered = (
        ([int(own or -1) for own in _LAMBDA_NUMBER.findall(name)], name) for name in means.kernel_names
    )
    for numbers, name in sorted(numbered):
        if numbers:
            families.setdefault(_LAMBDA_NUMBER.sub("", name), []).append(name)
    return families


def _traits(means: KernelMeans, names: Sequence[str]) -> Mapping[str, Traits]:
    traits: dict[str, dict[str, float]] = {name: {} for name in names}
    rows = means.of_kernels(names).values.group_by("kernel_name", "metric").agg(pl.mean("mean", "grid_size"))
    for name, metric, mean, grid_size in rows.iter_rows():
        traits[name][metric] = mean or 0
        if metric == CALLS and grid_size:
            traits[name]["grid_size"] = grid_size
    return traits


def _distance(one: Traits, other: Traits) -> float:
    return sum(
        abs(one[key] - other[key]) / (abs(one[key]) + abs(other[key]) or 1)
        for key in one.keys() & other.keys()
    )


def _renumbered(old: Mapping[str, Traits], new: Mapping[str, Traits]) -> dict[str, str]:
    """A lambda that is added or removed renumbers those after it, which keep their order.

    Empty unless the pairs that are most alike in that order are more alike than those of one name.
    """
    earlier, later = list(old), list(new)

    @cache
    def best(first_old: int, first_new: int) -> tuple[float, tuple[tuple[str, str], ...]]:
        old_left, new_left = len(earlier) - first_old, len(later) - first_new
        if not (old_left and new_left):
            return 0, ()
        was, now = earlier[first_old], later[first_new]
        distance, pairs = best(first_old + 1, first_new + 1)
        ways = [(distance + _distance(old[was], new[now]), ((now, was), *pairs))]
        if old_left != new_left:  # the longer side may leave one out
            ways.append(best(first_old + (old_left > new_left), first_new + (new_left > old_left)))
        return min(ways, key=lambda way: way[0])

    distance, pairs = best(0, 0)
    by_name = fmean(_distance(old[name], new[name]) for name in old.keys() & new.keys())
    return dict(pairs) if distance / len(pairs) < by_name else {}


def renamed_kernels(before: Sequence[str], after: Sequence[str]) -> dict[str, str]:
    """The earlier name for each paired new one. Both lists have the costliest first."""
    old, new = _templates(before, set(after)), _templates(after, set(before))
    pairs: dict[str, str] = {}
    for template in old.keys() & new.keys():
        earlier, later = (
            [
                (name, set(enumerate(re.findall(r"[\w.-]+", name))))
                for name in side[template][:_MOST_CANDIDATES]
            ]
            for side in (old, new)
        )
        # The fewest other arguments first, and among equals the nearest in cost.
        candidates = sorted(
            (len(old_words ^ new_words), abs(old_place - new_place), new_name, old_name)
            for old_place, (old_name, old_words) in enumerate(earlier)
            for new_place, (new_name, new_words) in enumerate(later)
        )
        taken = set()
        for *_, new_name, old_name in candidates:
            if new_name not in pairs and old_name not in taken:
                pairs[new_name] = old_name
                taken.add(old_name)
    return dict(sorted(pairs.items()))


def _templates(names: Sequence[str], others: set[str]) -> dict[str, list[str]]:
    """The names that the other run lacks, by the bare name of their function."""
    templates: dict[str, list[str]] = {}
    for name in names:
        if name not in others:
            templates.setdefault(next(short_forms(name)).partition("<")[0], []).append(name)
    return templates
