"""Joins what each process recorded in the passes of a run."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath

import numpy as np
import polars as pl

from rocprofpy.capture._process_files import NOWHERE, Positions, ProcessFiles
from rocprofpy.metrics._counter_table import repeats
from rocprofpy.results._dispatch_matching import DispatchMatcher, work_differs
from rocprofpy.results._process_matching import Partners, match_processes

_SHAPE = ("grid_x", "grid_y", "grid_z", "workgroup_x", "workgroup_y", "workgroup_z", "group_segment_size")
_ROWS_AT_A_TIME = 1 << 17


@dataclass(frozen=True)
class MergedProcess:
    """One process through all passes. Rows are the first pass's dispatches, then each later one's extras."""

    passes: Sequence[ProcessFiles | None]
    positions: Sequence[Positions]  # for each pass, each row's position there, or NOWHERE
    first_seen: Sequence[tuple[int, range]]  # each pass that adds rows, and those rows
    has_doubles: bool

    @property
    def first(self) -> ProcessFiles:
        return next(filter(None, self.passes))

    @property
    def row_count(self) -> int:
        return len(self.positions[0])


def merge_passes(passes: Sequence[Sequence[ProcessFiles]]) -> list[MergedProcess]:
    """The run's processes, oldest first. Of those that launched nothing, the first pass's are kept."""
    busy = [[files for files in processes if len(files.positions)] for processes in passes]
    matched = match_processes(
        busy,
        identity=lambda files: (files.rank, PurePath(files.description["command"][0]).name),
        work=_work_of([files for processes in busy for files in processes]),
        # Arguments often hold ports and temporary names, which change, so none of these has to agree.
        hints=[
            lambda files: tuple(files.description["command"]),
            lambda files: files.description.get("directory"),
            lambda files: tuple(files.description.get("parent_command", ())),
            lambda files: frozenset(_launches(files)["agent_id"].unique()),
            lambda files: hash(_launches(files).hash_rows().to_numpy().tobytes()),
            lambda files: frozenset(_launches(files)["symbol"].unique()),
        ],
    )
    idle = [
        Partners({0: files}) for processes in passes[:1] for files in processes if not len(files.positions)
    ]
    merged = [_merge(partners, len(passes)) for partners in (*matched, *idle)]
    return sorted(
        merged, key=lambda own: (own.first.description["start_ticks"], own.first.description["pid"])
    )


def other_work(merged: MergedProcess) -> Iterator[tuple[int, str, Positions]]:
    """Each pass, counter and dispatches there, where an exact count is not what an earlier pass counted."""
    held = Counter(key for files in filter(None, merged.passes) for key in files.counter_keys)
    for key in (key for key, passes in held.items() if passes > 1 and repeats(key)):
        earliest = np.full(merged.row_count, np.nan)
        for number, (files, positions) in enumerate(zip(merged.passes, merged.positions, strict=True)):
            if files and key in files.counter_keys:
                counts = files.totals(key, positions)
                if (differs := work_differs(earliest, counts)).any():
                    yield number, key, positions[differs]
                earliest = np.where(np.isnan(earliest), counts, earliest)


def _work_of(everyone: Sequence[ProcessFiles]) -> Callable[[ProcessFiles], Hashable]:
    held = [files.counter_keys for files in everyone if files.groups]
    shared = sorted(filter(repeats, frozenset.intersection(*held))) if held else []

    @cache
    def work(files: ProcessFiles) -> Hashable:
        if not (shared and files.groups):
            return None
        counts = {key: files.totals(key, files.positions) for key in shared}
        return hash(_launches(files).with_columns(**counts).hash_rows().to_numpy().tobytes())

    return work


def _merge(partners: Partners[ProcessFiles], pass_count: int) -> MergedProcess:
    passes = [partners.by_pass.get(number) for number in range(pass_count)]
    if pass_count == 1:
        everything = partners.by_pass[0].positions
        return MergedProcess(passes, [everything], [(0, range(len(everything)))], partners.has_doubles)
    matcher, rows, first_seen = DispatchMatcher(), {}, []
    for number, files in sorted(partners.by_pass.items()):
        before = matcher.row_count
        rows[number] = matcher.place(_launches(files)).astype(np.int32)
        first_seen.append((number, range(before, matcher.row_count)))
    positions = [np.full(matcher.row_count, NOWHERE, np.int32) for _ in passes]
    for number, files in partners.by_pass.items():
        positions[number][rows[number]] = files.positions
    return MergedProcess(passes, positions, first_seen, partners.has_doubles)


def _launches(files: ProcessFiles) -> pl.DataFrame:
    """Each dispatch's kernel, GPU and shape. Code that is unknown is the partner only of its like."""
    kernel = pl.col("symbol", "kernel_code")
    kernels = files.kernels.select("kernel_id", kernel.cast(pl.Categorical))
    pieces = np.array_split(files.positions, len(files.positions) // _ROWS_AT_A_TIME + 1)
    return pl.concat(
        files.dispatches(piece)
        .join(kernels, "kernel_id", "left", maintain_order="left")
        .select(kernel.fill_null(""), "agent_id", *_SHAPE)
        for piece in pieces
    )
