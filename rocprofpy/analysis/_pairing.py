"""Pairs a kernel that has vanished with a new one that has other template arguments or parameters."""

import re
from collections.abc import Sequence

from rocprofpy.binaries._short_names import short_forms

_MOST_CANDIDATES = 100  # of one template on either side; a library can have thousands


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
