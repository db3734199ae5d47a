"""Each column's sum over the dispatches of each kernel and shape, gathered a batch at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.analysis._columns import TIME, Column
from rocprofpy.analysis._metric_properties import divisors
from rocprofpy.analysis._quantities import DerivedColumns
from rocprofpy.analysis._report import SpreadKind
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Agent, Process, Profile
from rocprofpy.results._ranges import ranges_in, stack_of
from rocprofpy.results._schemas import DURATION_NS, GRID_SIZE, WORKGROUP_SIZE
from rocprofpy.results._stacks import own_stack

Array = NDArray[np.float64]
# What is gathered besides the metrics: the quantities, and with them the deviations or these spreads.
Detail = Literal["deviations", "quantities", "channels", "engines"]

KERNEL = ("kernel_name", "kernel_code")
SHAPE = ("grid_size", "workgroup_size")
RESOURCES = ("vgpr_count", "agpr_count", "sgpr_count", "lds_bytes", "scratch_bytes")
_LARGEST = (*RESOURCES, "group_segment_bytes", "longest_ns")
_FIRST = (*(f"{size}_{axis}" for size in ("grid", "workgroup") for axis in "xyz"), "wave_size", "agent")
_SPREADS: Mapping[Detail, Sequence[SpreadKind]] = {
    "quantities": [],
    "deviations": ["channels"],
    "channels": ["channels"],
    "engines": ["channels", "engines"],
}
_MOST_UNMERGED_VALUES = 1 << 20


@dataclass(frozen=True)
class Summary:
    """Sums by group. The arrays have a row for each row of `groups`, and a column for each of `columns`.

    `groups` has the keys, `calls`, the largest resources, and the first launch's axes, wave size and `agent`,
    which is a place in `agents`.
    """

    groups: pl.DataFrame
    columns: Sequence[Column]
    counted: Array
    sums: Array
    squares: Array | None  # of the deviations from the mean
    agents: Sequence[Agent] = ()  # those that ran a kernel
    processes: Sequence[Process] = ()

    @property
    def times_ns(self) -> Array:
        return self.sums_of(TIME)

    def sums_of(self, column: Column) -> Array:
        """A column's sum over each group, to which a dispatch without a value adds nothing."""
        return (
            self.sums[:, self.columns.index(column)] if column in self.columns else np.zeros(len(self.sums))
        )

    @property
    def means(self) -> Array:
        return np.divide(self.sums, self.counted, out=np.full_like(self.sums, np.nan), where=self.counted > 0)

    @property
    def deviations(self) -> Array:
        """The standard deviations of a sample, which a single dispatch does not have."""
        assert self.squares is not None
        variance = np.divide(
            self.squares, self.counted - 1, out=np.full_like(self.sums, np.nan), where=self.counted > 1
        )
        deviations = np.sqrt(variance)
        return np.where(deviations < 1e-12 * np.abs(self.means), 0, deviations)

    def rows(self, chosen: NDArray[np.integer]) -> "Summary":
        return replace(
            self,
            groups=self.groups[chosen],
            counted=self.counted[chosen],
            sums=self.sums[chosen],
            squares=None if self.squares is None else self.squares[chosen],
        )

    def by(self, keys: Sequence[str]) -> "Summary":
        """The summary with the groups merged that agree in these keys."""
        groups, order, starts = _grouped(self.groups, keys)
        counted, sums = (np.add.reduceat(array[order], starts) for array in (self.counted, self.sums))
        merged = replace(self, groups=groups, counted=counted, sums=sums)
        if self.squares is None:
            return merged
        shifts = self.means[order] - np.repeat(merged.means, np.diff(starts, append=len(order)), axis=0)
        squares = self.squares[order] + np.nan_to_num(self.counted[order] * shifts**2)
        return replace(merged, squares=np.add.reduceat(squares, starts))

    def with_outer_ranges(self) -> "Summary":
        """The summary with each group once for every range around it, which so includes those inside."""
        stacks = self.groups["range_stack"].cast(pl.String)
        outer = {
            stack: [stack_of(names[:depth]) for depth in range(1, len(names) + 1)]
            for stack in stacks.drop_nulls().unique()
            if (names := ranges_in(stack))
        }
        pairs = [(row, own) for row, stack in enumerate(stacks) for own in outer.get(stack, [None])]
        repeated = self.rows(np.array([row for row, _ in pairs], np.intp))
        column = pl.Series("range_stack", [stack for _, stack in pairs], pl.String)
        return replace(repeated, groups=repeated.groups.with_columns(column))


def summarize(profile: Profile, keys: Sequence[str], detail: Detail) -> Summary:
    """The summary of a profile that has dispatches, by these keys and by kernel name and shape.

    A key is a column of the dispatches, `gpu`, `rank` or `stack`.
    """
    keys = list(dict.fromkeys([*keys, "kernel_name", *SHAPE]))
    ratios = divisors(profile)
    agents: list[Agent] = []
    pieces: list[Summary] = []
    unmerged = 0
    for process, rank in zip(profile.processes, _distinct_rank_labels(profile.processes), strict=True):
        if process.kernel_statistics is not None and process.dispatch_count:
            table = _with_keys(process.kernel_statistics, rank, {}, {})
            pieces.append(_of_statistics(table, keys, detail == "deviations"))
        derived = DerivedColumns(process, ratios, detail in _SPREADS, _SPREADS.get(detail, ()))
        for table, columns in _dispatches(process, rank, profile.counter_names, derived, agents):
            table = _with_own_stacks(table) if "stack" in keys else table
            pieces.append(_of_dispatches(table, keys, columns, detail == "deviations"))
            # A group's keys and resources weigh about as much as eight values.
            unmerged += len(pieces[-1].groups) * (len(columns) + 8)
            if unmerged > _MOST_UNMERGED_VALUES + 2 * pieces[0].sums.size:
                pieces, unmerged = [_stacked(pieces).by(keys)], 0
    return replace(_stacked(pieces).by(keys), agents=agents, processes=profile.processes)


def keyed_dispatches(profile: Profile, keys: Sequence[str]) -> Iterator[tuple[Process, pl.DataFrame]]:
    """Each process that has dispatches, with the id and these keys of each."""
    for process, rank in zip(profile.processes, _distinct_rank_labels(profile.processes), strict=True):
        by_id = {agent.agent_id: agent for agent in reversed(process.agents)}
        tables = (
            _with_keys(own.dispatches, rank, dict.fromkeys(by_id, 0), by_id) for own in process.batches()
        )
        keyed = [
            (_with_own_stacks(own) if "stack" in keys else own).select("dispatch_id", *keys) for own in tables
        ]
        if keyed:
            yield process, pl.concat(keyed)


def rank_label(process: Process) -> str:
    return f"pid {process.pid}" if process.rank is None else f"rank {process.rank}"


def _distinct_rank_labels(processes: Sequence[Process]) -> list[str]:
    """Each process's label. Those with no rank and one pid, as in containers, are named by their keys."""
    uses = Counter(process.pid for process in processes if process.rank is None)
    return [
        f"pid {own.key}" if own.rank is None and uses[own.pid] > 1 else rank_label(own) for own in processes
    ]


def _dispatches(
    process: Process, rank: str, names: Sequence[str], derived: DerivedColumns, agents: list[Agent]
) -> Iterator[tuple[pl.DataFrame, dict[Column, Array]]]:
    """Each batch with its keys, and its values. The agents that they use are added to `agents`."""
    by_id = {agent.agent_id: agent for agent in reversed(process.agents)}
    places: dict[int, int] = {}
    for batch in process.batches():
        if batch.dispatches.is_empty():
            continue
        for agent_id in batch.dispatches["agent_id"].unique().sort():
            if agent_id in by_id and agent_id not in places:
                places[agent_id] = len(agents)
                agents.append(by_id[agent_id])
        table = _with_keys(batch.dispatches, rank, places, by_id).with_columns(calls=pl.lit(1, pl.Int64))
        columns = {TIME: table.select(DURATION_NS.cast(pl.Float64)).to_series().to_numpy()}
        if names:
            totals = batch.counts.totals.to_numpy().T
            columns |= {Column("metric", name): values for name, values in zip(names, totals, strict=True)}
            columns |= derived.of(batch)
        yield table, columns


def _with_keys(
    table: pl.DataFrame, rank: str, places: Mapping[int, int], by_id: Mapping[int, Agent]
) -> pl.DataFrame:
    return table.with_columns(
        grid_size=GRID_SIZE,
        longest_ns=DURATION_NS,
        workgroup_size=WORKGROUP_SIZE,
        # `lds_bytes` is rounded to a granule that not every GPU has, so it only stands in.
        group_segment_bytes=pl.coalesce("group_segment_bytes", "lds_bytes"),
        agent=_by_agent(places),
        gpu=_by_agent({agent_id: by_id[agent_id].gpu_index for agent_id in places}),
        rank=pl.lit(rank, pl.Categorical),
    )


def _with_own_stacks(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(stack=map_distinct(table["launch_stack"], own_stack, pl.Categorical()))


def _by_agent(values: Mapping[int, int | None]) -> pl.Expr:
    cases = (pl.when(agent_id=agent_id).then(value) for agent_id, value in values.items())
    return pl.coalesce(*cases, pl.lit(None)).cast(pl.UInt32)


def _of_dispatches(
    table: pl.DataFrame, keys: Sequence[str], columns: Mapping[Column, Array], with_squares: bool
) -> Summary:
    groups, order, starts = _grouped(table, keys)
    sizes = np.diff(starts, append=len(order))
    values = np.stack(list(columns.values())).take(order, axis=1)
    is_unknown = np.isnan(values)
    values[is_unknown] = 0
    counted = sizes - np.add.reduceat(is_unknown, starts, axis=1, dtype=np.float64)
    sums = np.add.reduceat(values, starts, axis=1)
    if not with_squares:
        return Summary(groups, list(columns), counted.T, sums.T, None)
    values -= np.repeat(sums / np.maximum(counted, 1), sizes, axis=1)
    values[is_unknown] = 0
    squares = np.add.reduceat(np.square(values, out=values), starts, axis=1)
    return Summary(groups, list(columns), counted.T, sums.T, squares.T)


def _of_statistics(table: pl.DataFrame, keys: Sequence[str], with_squares: bool) -> Summary:
    """The summary that another tool made. Its rows are not yet merged by the keys."""
    calls, sums, deviations = (
        table[name].cast(pl.Float64).to_numpy()[:, None] for name in ("calls", "total_ns", "deviation_ns")
    )
    groups = table.select(*dict.fromkeys([*keys, "calls", *_LARGEST, *_FIRST]))
    return Summary(groups, [TIME], calls, sums, deviations**2 * (calls - 1) if with_squares else None)


def _grouped(
    table: pl.DataFrame, keys: Sequence[str]
) -> tuple[pl.DataFrame, NDArray[np.intp], NDArray[np.intp]]:
    """The groups, the rows in the order of their groups, and where in that order each group starts."""
    groups = (
        table.with_row_index()
        .group_by(list(dict.fromkeys(keys)), maintain_order=True)
        .agg("index", pl.sum("calls"), pl.max(*_LARGEST), pl.first(*_FIRST))
    )
    sizes = groups["index"].list.len().to_numpy().astype(np.intp)
    return (
        groups.drop("index"),
        groups["index"].explode(empty_as_null=False).to_numpy().astype(np.intp),
        np.cumsum(sizes) - sizes,
    )


def _stacked(pieces: Sequence[Summary]) -> Summary:
    columns = list(dict.fromkeys(column for piece in pieces for column in piece.columns))
    position = {column: at for at, column in enumerate(columns)}
    groups = pl.concat(piece.groups for piece in pieces)
    counted, sums = np.zeros((2, len(groups), len(columns)))
    squares = None if pieces[0].squares is None else np.zeros_like(sums)
    start = 0
    for piece in pieces:
        cells = slice(start, start := start + len(piece.groups)), [position[own] for own in piece.columns]
        counted[cells], sums[cells] = piece.counted, piece.sums
        if squares is not None:
            squares[cells] = piece.squares
    return Summary(groups, columns, counted, sums, squares)
