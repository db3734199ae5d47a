"""What an importer gives: the contents of one process's files, from one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._profile import Agent

Rows = NDArray[np.integer]


@dataclass
class Part:
    """Tables have those columns of the profile's schemas that the files give."""

    path: Path
    dispatches: pl.DataFrame = field(default_factory=pl.DataFrame)
    values: dict[str, Values] = field(default_factory=dict)  # by counter, in the order of the dispatches
    events: dict[str, pl.DataFrame] = field(default_factory=dict)
    agents: list[Agent] = field(default_factory=list)
    typical_gpu: Agent | None = None  # for files that describe their GPUs without numbering them
    l2_channels: int | None = None
    definitions: dict[str, Definition] = field(default_factory=dict)
    fidelity: dict[str, str] = field(default_factory=dict)
    symbols: dict[str, str] = field(default_factory=dict)  # by kernel name
    pid: int = 0
    rank: int | None = None
    command: list[str] = field(default_factory=list)
    host: dict[str, str] = field(default_factory=dict)
    device: DeviceKind = "hardware"
    partial: bool = False
    warnings: list[str] = field(default_factory=list)

    def rows(self, chosen: Rows) -> "Part":
        values = {name: _take(own, chosen) for name, own in self.values.items()}
        return replace(self, dispatches=self.dispatches[chosen], values=values)


def _take(values: Values, rows: Rows) -> Values:
    return Values(
        values.dimensions, values.data[rows], None if values.totals is None else values.totals[rows]
    )


def by_process(part: Part) -> Iterator[Part]:
    """One file may hold several processes. Rows that name none go to the first."""
    tables = [table for table in (part.dispatches, *part.events.values()) if "process_id" in table.columns]
    pids = sorted({pid for table in tables for pid in table["process_id"].drop_nulls().unique()})
    if len(pids) < 2:
        yield replace(part, pid=pids[0] if pids else part.pid)
        return

    def rows_of(table: pl.DataFrame, pid: int) -> Rows:
        if "process_id" not in table.columns:
            return np.arange(len(table) if pid == pids[0] else 0)
        return (table["process_id"].fill_null(pids[0]) == pid).arg_true().to_numpy()

    for pid in pids:
        events = {kind: table[rows_of(table, pid)] for kind, table in part.events.items()}
        yield replace(part.rows(rows_of(part.dispatches, pid)), pid=pid, events=events)


def join(first: Part, second: Part, keys: tuple[pl.DataFrame, pl.DataFrame]) -> tuple[Part, int]:
    """The dispatches of both, and how many are in both. Where both know something, the first stands."""
    ours, theirs = keys
    if not ours.equals(theirs):
        numbered = ours.with_row_index("row").unique(ours.columns, keep="first")
        found = theirs.join(numbered, theirs.columns, "left", nulls_equal=True, maintain_order="left")["row"]
        is_new = found.is_null().to_numpy()
        rows = np.where(is_new, len(ours) + np.cumsum(is_new) - 1, found.fill_null(0).to_numpy())
        dispatches = pl.concat([first.dispatches, second.dispatches.filter(is_new)], how="diagonal_relaxed")
        first = replace(_spread(first, np.arange(len(ours)), len(dispatches)), dispatches=dispatches)
        second = _spread(second, rows, len(dispatches))
    known = {column.name for column in first.dispatches[: len(ours)] if column.count()}
    dispatches = first.dispatches.with_columns(
        column for column in second.dispatches if column.name not in known
    )
    joined = replace(
        first,
        dispatches=dispatches,
        values=first.values | second.values | first.values,
        events=second.events | first.events,
        agents=first.agents or second.agents,
        definitions=second.definitions | first.definitions,
        fidelity=second.fidelity | first.fidelity,
        symbols=second.symbols | first.symbols,
        partial=first.partial or second.partial,
        warnings=first.warnings + second.warnings,
    )
    return joined, len(ours) + len(theirs) - len(dispatches)


def _spread(part: Part, rows: Rows, length: int) -> Part:
    """Over a longer table, whose other rows are unknown."""

    def place(data: NDArray[np.float64]) -> NDArray[np.float64]:
        longer = np.full((length, *data.shape[1:]), np.nan)
        longer[rows] = data
        return longer

    values = {
        name: Values(own.dimensions, place(own.data), None if own.totals is None else place(own.totals))
        for name, own in part.values.items()
    }
    sources = pl.repeat(None, length, dtype=pl.UInt32, eager=True).scatter(rows, np.arange(len(rows)))
    return replace(part, dispatches=part.dispatches.select(pl.all().gather(sources)), values=values)
