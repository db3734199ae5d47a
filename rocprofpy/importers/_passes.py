"""Tells the passes of a run from its ranks, and joins the passes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers._imported_process import Part, join
from rocprofpy.results._schemas import GRID_SIZE, WORKGROUP_SIZE

_PASS_FOLDER = re.compile(r"(?:pmc|pass)_(\d{1,9})")


def join_passes(parts: Sequence[Part]) -> list[Part]:
    """Files with the same counters are of different processes. Those with others are of other passes."""
    passes: dict[object, list[Part]] = {}
    idle = [part for part in parts if part.dispatches.is_empty()]
    busy = [part for part in parts if not part.dispatches.is_empty()]
    # Times come from the first, and those of a pass without counters are the truest.
    for part in sorted(busy, key=lambda part: (bool(part.values), _pass_number(part) or 0)):
        passes.setdefault(_pass_number(part) or frozenset(part.values), []).append(part)
    if len(passes) < 2:
        return list(parts)
    processes: dict[object, Part] = {}
    for own in passes.values():
        seen: Counter[object] = Counter()
        for part in sorted(own, key=lambda part: (part.pid, part.path)):
            gpus = frozenset(part.dispatches.get_column("agent_id", default=pl.Series()).unique())
            place = gpus if any(len(others) > 1 for others in passes.values()) else None
            seen[place] += 1
            first = processes.get((place, seen[place]))
            processes[place, seen[place]] = part if first is None else _join(first, part)
    return [*processes.values(), *idle]


def _pass_number(part: Part) -> int | None:
    """The folder may have one for the host under it."""
    found = (_PASS_FOLDER.fullmatch(folder.name) for folder in part.path.absolute().parents[:2])
    return next((int(match[1]) for match in found if match), None)


def _join(first: Part, second: Part) -> Part:
    joined, shared = join(first, second, _keys(first.dispatches, second.dispatches))
    if not shared and not (_pass_number(first) and _pass_number(second)):
        raise RocprofpyError(
            f"{first.path} and {second.path} have neither their counters nor their kernels in common, "
            "so they are not one run's. Name one of them."
        )
    if shared == len(first.dispatches) == len(second.dispatches):
        return joined
    row = pl.int_range(pl.len(), dtype=pl.UInt64) + 1
    later_id = row - len(first.dispatches) + pl.col("dispatch_id").head(len(first.dispatches)).max()
    own_id = pl.when(row > len(first.dispatches)).then(later_id).otherwise("dispatch_id")
    warning = (
        f"{second.path} has {len(second.dispatches):,} dispatches, of which {shared:,} match the "
        f"{len(first.dispatches):,} of earlier passes. The others lack some counters."
    )
    return replace(
        joined,
        dispatches=joined.dispatches.with_columns(dispatch_id=own_id),
        warnings=[*joined.warnings, warning],
    )


def _keys(first: pl.DataFrame, second: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Kernel and shape, and the id if the passes agree on those, or else the order among its like."""
    ours, theirs = (
        table.select("kernel_name", "dispatch_id", grid=GRID_SIZE, workgroup=WORKGROUP_SIZE)
        for table in (first, second)
    )
    if ours.equals(theirs) or len(ours.join(theirs, ours.columns, "semi", nulls_equal=True)) == min(
        len(ours), len(theirs)
    ):
        return ours, theirs
    occurrence = pl.int_range(pl.len(), dtype=pl.UInt32).over("kernel_name", "grid", "workgroup")
    return ours.with_columns(dispatch_id=occurrence), theirs.with_columns(dispatch_id=occurrence)
