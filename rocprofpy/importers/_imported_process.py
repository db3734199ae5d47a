"""What an importer gives: the contents of one process's files, from one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._evaluation import Values, total
from rocprofpy.results._arguments import Argument
from rocprofpy.results._instruction_counts import Sampling
from rocprofpy.results._profile import Agent

Rows = NDArray[np.integer]


GUID = "guid"  # a column that tells the processes of one file apart, where their pids may not


@dataclass(eq=False)
class ImportedProcess:
    """One process in one pass. Its tables have those columns of the profile's schemas that the files give."""

    path: Path
    prefix: Path = Path()  # what the names of its files start with
    workload: Path | None = None  # rocprof-compute's folder
    pass_name: tuple[int, str] | None = None  # by which passes sort, where the path tells it
    dispatches: pl.DataFrame = field(default_factory=pl.DataFrame)
    values: dict[str, Values] = field(default_factory=dict)  # by counter, in the order of the dispatches
    events: dict[str, pl.DataFrame] = field(default_factory=dict)
    arguments: dict[int | None, tuple[Argument, ...]] = field(default_factory=dict)  # by correlation id
    samples: pl.DataFrame | None = None  # of PC sampling
    sampling: Sampling | None = None
    kernel_statistics: pl.DataFrame | None = None  # in place of dispatches
    agents: list[Agent] = field(default_factory=list)
    agents_by_guid: dict[str, list[Agent]] = field(default_factory=dict)
    knows_axes: bool = True  # or only the products of the grid and the workgroup
    typical_gpu: Agent | None = None  # for files that describe their GPUs without numbering them
    l2_channels: int | None = None
    definitions: dict[str, Definition] = field(default_factory=dict)
    fidelity: dict[str, str] = field(default_factory=dict)
    symbols: dict[str, str] = field(default_factory=dict)  # by kernel name
    pid: int = 0
    rank: int | None = None
    job_size: int | None = None
    command: list[str] = field(default_factory=list)
    host: dict[str, str] = field(default_factory=dict)
    device: DeviceKind | None = None  # only our own files say
    partial: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def is_whole_run(self) -> bool:
        """Whether its files hold all of a run, or of a rank. rocprofv3 writes a set for each process."""
        return bool(self.workload or self.device) or self.kernel_statistics is not None

    @property
    def tables(self) -> list[pl.DataFrame]:
        return [self.dispatches, *self.events.values(), *([] if self.samples is None else [self.samples])]

    @property
    def gpus(self) -> frozenset[int]:
        return frozenset(self.dispatches.get_column("agent_id", default=pl.Series()).drop_nulls().unique())

    def span_ns(self) -> tuple[int, int] | None:
        """The start of its first record and the end of its last."""
        tables = (
            own
            for own in (self.dispatches, *self.events.values())
            if {"start_ns", "end_ns"} <= {*own.columns}
        )
        spans = [own.select(pl.min("start_ns"), pl.max("end_ns")).row(0) for own in tables]
        known = [span for span in spans if None not in span]
        return (min(start for start, _ in known), max(end for _, end in known)) if known else None

    def totals(self, name: str) -> NDArray[np.float64]:
        values = self.values[name]
        return total(values) if values.totals is None else values.totals

    def without_values(self, rows: Rows) -> "ImportedProcess":
        kept = np.setdiff1d(np.arange(len(self.dispatches)), rows)
        values = {
            name: _placed(_take(own, kept), kept, len(self.dispatches)) for name, own in self.values.items()
        }
        return replace(self, values=values)

    def rows(self, chosen: Rows) -> "ImportedProcess":
        values = {name: _take(own, chosen) for name, own in self.values.items()}
        return replace(self, dispatches=self.dispatches[chosen], values=values)


def _take(values: Values, rows: Rows) -> Values:
    return Values(
        values.dimensions, values.data[rows], None if values.totals is None else values.totals[rows]
    )


def by_process(process: ImportedProcess) -> Iterator[ImportedProcess]:
    """One file may hold several processes. Rows that name none go to the first."""
    tables = process.tables
    column = GUID if any(GUID in table.columns for table in tables) else "process_id"
    owners = _distinct(tables, column)

    def rows_of(table: pl.DataFrame, owner: object) -> Rows:
        if column not in table.columns:
            return np.arange(len(table) if owner == owners[0] else 0)
        return (table[column].fill_null(owners[0]) == owner).arg_true().to_numpy()

    for owner in owners or [None]:
        own = process
        if len(owners) > 1:
            events = {kind: table[rows_of(table, owner)] for kind, table in process.events.items()}
            own = replace(process.rows(rows_of(process.dispatches, owner)), events=events)
            if process.samples is not None:
                own.samples = process.samples[rows_of(process.samples, owner)]
        tables = own.tables
        # Without a pid, the first thread's id is the best guess, and keeps the processes apart.
        pids = _distinct(tables, "process_id") or (_distinct(tables, "thread_id") if owners[1:] else [])
        agents = process.agents_by_guid.get(str(owner), process.agents)
        yield replace(own, pid=pids[0] if pids else process.pid, agents=agents)


def _distinct(tables: Sequence[pl.DataFrame], column: str) -> list[Any]:
    columns = (table[column] for table in tables if column in table.columns)
    return sorted({value for own in columns for value in own.drop_nulls().unique()})


def join(first: ImportedProcess, second: ImportedProcess, rows: Rows) -> ImportedProcess:
    """The dispatches of both. `rows` has the second's places. Where both know something, the first stands."""
    before, second_ids = len(first.dispatches), second.dispatches.get_column("dispatch_id", default=None)
    if not np.array_equal(rows, np.arange(before)):
        dispatches = pl.concat(
            [first.dispatches, second.dispatches.filter(rows >= before)], how="diagonal_relaxed"
        )
        first = replace(_spread(first, np.arange(before), len(dispatches)), dispatches=dispatches)
        second = _spread(second, rows, len(dispatches))
    known = {column.name for column in first.dispatches[:before] if column.count()}
    dispatches = first.dispatches.with_columns(
        column for column in second.dispatches if column.name not in known
    )
    both = {
        name: _either(own, second.values[name]) for name, own in first.values.items() if name in second.values
    }
    if first.samples is None and second.samples is not None and second_ids is not None:
        ids = pl.col("dispatch_id").replace(second_ids, dispatches["dispatch_id"][rows])
        first = replace(first, samples=second.samples.with_columns(ids), sampling=second.sampling)
    return replace(
        first,
        dispatches=dispatches,
        values=first.values | second.values | both,
        events=second.events | first.events,
        arguments=first.arguments if first.events else second.arguments,
        agents=first.agents or second.agents,
        definitions=second.definitions | first.definitions,
        fidelity=second.fidelity | first.fidelity,
        symbols=second.symbols | first.symbols,
        partial=first.partial or second.partial,
        warnings=first.warnings + second.warnings,
    )


def _either(first: Values, second: Values) -> Values:
    """The second's values where the first has none, if they are of one form."""
    if first.data.shape != second.data.shape or first.totals is not None or second.totals is not None:
        return first
    return Values(first.dimensions, np.where(np.isnan(first.data), second.data, first.data))


def _spread(process: ImportedProcess, rows: Rows, length: int) -> ImportedProcess:
    """The process with its dispatches at these rows of a longer table, whose other rows are unknown."""
    values = {name: _placed(own, rows, length) for name, own in process.values.items()}
    sources = pl.repeat(None, length, dtype=pl.UInt32, eager=True).scatter(rows, np.arange(len(rows)))
    return replace(process, dispatches=process.dispatches.select(pl.all().gather(sources)), values=values)


def _placed(values: Values, rows: Rows, length: int) -> Values:
    def place(data: NDArray[np.float64]) -> NDArray[np.float64]:
        longer = np.full((length, *data.shape[1:]), np.nan)
        longer[rows] = data
        return longer

    return Values(
        values.dimensions, place(values.data), None if values.totals is None else place(values.totals)
    )
