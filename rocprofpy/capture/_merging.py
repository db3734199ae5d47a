"""Matches processes and dispatches across the passes of a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import polars as pl

from rocprofpy.capture._process_files import NOWHERE, Positions, ProcessFiles

_SHAPE = ("grid_x", "grid_y", "grid_z", "workgroup_x", "workgroup_y", "workgroup_z", "group_segment_size")
_KEY = ("symbol", "agent_id", *_SHAPE)
_ROWS_AT_A_TIME = 1 << 17


@dataclass(frozen=True)
class Merged:
    """One process through all passes. Rows are the first pass's dispatches, then each later one's extras."""

    passes: Sequence[ProcessFiles | None]
    positions: Sequence[Positions]  # for each pass, each row's position there, or NOWHERE
    first_seen: Sequence[tuple[int, range]]  # each pass that adds rows, and those rows

    @property
    def first(self) -> ProcessFiles:
        return next(filter(None, self.passes))

    @property
    def row_count(self) -> int:
        return len(self.positions[0])


def merge_passes(passes: Sequence[Sequence[ProcessFiles]]) -> list[Merged]:
    identified = [dict(_identify(processes)) for processes in passes]
    identities = dict.fromkeys(identity for processes in identified for identity in processes)
    return [_merge([processes.get(identity) for processes in identified]) for identity in identities]


def _identify(processes: Sequence[ProcessFiles]) -> Iterator[tuple[tuple[str, int], ProcessFiles]]:
    """By program and order of birth. Arguments often hold ports and temporary names, which change."""
    seen: Counter[str] = Counter()
    for process in sorted(
        processes, key=lambda files: (files.description["start_ticks"], files.description["pid"])
    ):
        program = PurePath(process.description["command"][0]).name
        seen[program] += 1
        yield (program, seen[program]), process


def _merge(passes: Sequence[ProcessFiles | None]) -> Merged:
    if len(passes) == 1 and passes[0]:
        return Merged(passes, [passes[0].positions], [(0, range(len(passes[0].positions)))])
    known: pl.DataFrame | None = None
    rows_by_pass: dict[int, tuple[pl.Series, Positions]] = {}
    first_seen = []
    for number, files in enumerate(passes):
        if files is None:
            continue
        keys = _keys(files)
        known = keys.clear() if known is None else known
        extras = keys.join(known, keys.columns, "anti", nulls_equal=True, maintain_order="left")
        first_seen.append((number, range(len(known), len(known) + len(extras))))
        known = pl.concat([known, extras])
        rows = keys.join(known.with_row_index(), keys.columns, nulls_equal=True, maintain_order="left")[
            "index"
        ]
        rows_by_pass[number] = rows, files.positions
    positions = [np.full(first_seen[-1][1].stop, NOWHERE, np.int32) for _ in passes]
    for number, (rows, found) in rows_by_pass.items():
        positions[number][rows.to_numpy()] = found
    return Merged(passes, positions, first_seen)


def _keys(files: ProcessFiles) -> pl.DataFrame:
    """Kernel, GPU and shape, and how many dispatches like it came before."""
    symbols = files.kernels.select("kernel_id", pl.col("symbol").cast(pl.Categorical))
    pieces = np.array_split(files.positions, len(files.positions) // _ROWS_AT_A_TIME + 1)
    keys = pl.concat(
        files.dispatches(piece).join(symbols, "kernel_id", "left", maintain_order="left").select(_KEY)
        for piece in pieces
    )
    return keys.with_columns(occurrence=pl.int_range(pl.len(), dtype=pl.UInt32).over(_KEY))
