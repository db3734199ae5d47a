"""Tells the passes of a run from its ranks, and joins the passes."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers._imported_process import ImportedProcess, Rows, join
from rocprofpy.importers._kernel_identity import REGISTERS, VARIANT, with_variants
from rocprofpy.metrics._counter_table import repeats
from rocprofpy.results._dispatch_matching import DispatchMatcher, work_differs
from rocprofpy.results._process_matching import doubles_warning, match_processes
from rocprofpy.results._schemas import GRID_SIZE, WORKGROUP_SIZE

PASS_FOLDER = re.compile(r"(?:pmc|pass)_(\d{1,9})")
_AXES = tuple(f"{size}_{axis}" for size in ("grid", "workgroup") for axis in "xyz")


def by_pass(processes: Sequence[ImportedProcess]) -> list[list[ImportedProcess]]:
    """Files with the same counters are of different processes. Those with others are of other passes."""
    passes: dict[object, list[ImportedProcess]] = {}
    # Times come from the first, and those of a pass without counters are the truest.
    for process in sorted(
        processes, key=lambda process: (bool(process.values), process.pass_name or (0, ""))
    ):
        passes.setdefault(process.pass_name or frozenset(process.values), []).append(process)
    return list(passes.values())


def join_passes(processes: Sequence[ImportedProcess], warnings: list[str]) -> list[ImportedProcess]:
    idle = [process for process in processes if process.dispatches.is_empty()]
    passes = by_pass([process for process in processes if not process.dispatches.is_empty()])
    matched = match_processes(
        passes,
        identity=lambda process: process.rank,
        work=_work_of([process for own in passes for process in own]),
        hints=[
            lambda process: process.host.get("hostname"),
            _place_of_files,
            lambda process: tuple(process.command),
            lambda process: process.gpus,
            lambda process: _digest(_shapes(process)),
            lambda process: frozenset(process.dispatches["kernel_name"].unique()),
        ],
    )
    if doubles := [own.pid for found in matched if found.has_doubles for own in found.by_pass.values()]:
        warnings.append(doubles_warning(doubles))
    joined = []
    for found in matched:
        own = [process for _, process in sorted(found.by_pass.items())]
        if own[0].pass_name and len(own) < len(passes) and not found.has_doubles:
            warnings.append(
                f"The process of {own[0].path} is in only {len(own)} of the {len(passes)} passes, "
                "and lacks the counters of the others."
            )
        joined.append(_join(with_variants(own)))
    return [*joined, *with_variants(idle)]


def _place_of_files(process: ImportedProcess) -> tuple[str, ...]:
    """The path of a process's files, less its pass and its pid. It may name a host or a GPU."""
    folders = (name for name in process.prefix.parent.parts if not PASS_FOLDER.fullmatch(name))
    return *folders, re.sub(
        rf"(?<!\d){process.pid}(?!\d)", "", process.prefix.name
    ) if process.pid else process.prefix.name


def _work_of(everyone: Sequence[ImportedProcess]) -> Callable[[ImportedProcess], Hashable]:
    held = [set(process.values) for process in everyone if process.values]
    shared = sorted(filter(_is_exact, set.intersection(*held))) if held else []

    @cache
    def work(process: ImportedProcess) -> Hashable:
        if not (shared and process.values):
            return None
        return _digest(_shapes(process).with_columns(**{name: process.totals(name) for name in shared}))

    return work


def _is_exact(name: str) -> bool:
    return repeats(name.removesuffix("_sum"))


def _digest(table: pl.DataFrame) -> int:
    return hash(table.hash_rows().to_numpy().tobytes())


def _shapes(process: ImportedProcess) -> pl.DataFrame:
    return process.dispatches.select("kernel_name", grid=GRID_SIZE, workgroup=WORKGROUP_SIZE)


def _launches(process: ImportedProcess, *, by_gpu: bool) -> pl.DataFrame:
    """All that the files know of what each dispatch ran."""
    table = process.dispatches
    names = [
        "dispatch_id",
        VARIANT,
        *REGISTERS,
        *(_AXES if process.knows_axes else ()),
        *(["agent_id"] if by_gpu else ()),
    ]
    launches = _shapes(process).hstack(table.select(name for name in names if name in table.columns))
    # A kernel trace and a file of counters need not mean the same by a kernel's LDS.
    lds = "counted_lds" if process.values else "traced_lds"
    return launches.with_columns(table["lds_bytes"].alias(lds)) if "lds_bytes" in table.columns else launches


def _join(passes: Sequence[ImportedProcess]) -> ImportedProcess:
    joined, *later = passes
    if not later:
        return joined
    by_gpu = any(len(process.gpus) > 1 for process in passes)  # or else each pass may have had another
    matcher = DispatchMatcher()
    matcher.place(_launches(joined, by_gpu=by_gpu))
    for process in later:
        joined = _with_pass(joined, process, matcher.place(_launches(process, by_gpu=by_gpu)))
    return joined


def _with_pass(first: ImportedProcess, second: ImportedProcess, rows: Rows) -> ImportedProcess:
    before, shared = len(first.dispatches), int(np.count_nonzero(rows < len(first.dispatches)))
    if not shared and not (first.pass_name and second.pass_name):
        raise RocprofpyError(
            f"{first.path} and {second.path} have neither their counters nor their kernels in common, "
            "so they are not one run's. Name one of them."
        )
    joined = join(first, _without_other_work(first, second, rows), rows)
    if shared == before == len(rows):
        return joined
    row = pl.int_range(pl.len(), dtype=pl.UInt64) + 1
    later_id = row - before + pl.col("dispatch_id").head(before).max()
    own_id = pl.when(row > before).then(later_id).otherwise("dispatch_id")
    warning = (
        f"{second.path} has {len(rows):,} dispatches, of which {shared:,} match the "
        f"{before:,} of earlier passes. The others lack some counters."
    )
    return replace(
        joined,
        dispatches=joined.dispatches.with_columns(dispatch_id=own_id),
        warnings=[*joined.warnings, warning],
    )


def _without_other_work(first: ImportedProcess, second: ImportedProcess, rows: Rows) -> ImportedProcess:
    """The later pass, less its counters for the dispatches that an exact count shows did other work."""
    matched = np.flatnonzero(rows < len(first.dispatches))
    for name in [name for name in second.values if name in first.values and _is_exact(name)]:
        differing = matched[work_differs(first.totals(name)[rows[matched]], second.totals(name)[matched])]
        if len(differing):
            warning = (
                f"In {second.path}, {len(differing):,} of the dispatches did other work than "
                f"in earlier passes, by {name}. That pass's counters are empty there."
            )
            second = replace(second.without_values(differing), warnings=[*second.warnings, warning])
    return second
