"""Each metric's mean and spread over groups of dispatches, gathered a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.analysis._metric_properties import DURATION
from rocprofpy.analysis._quantities import Quantities
from rocprofpy.results._profile import Agent, Process, Profile
from rocprofpy.results._schemas import DURATION_NS, GRID_SIZE, RANGE_SEPARATOR, WORKGROUP_SIZE

Array = NDArray[np.float64]

SHAPE = ("grid_size", "workgroup_size")
RESOURCES = ("vgpr_count", "agpr_count", "sgpr_count", "lds_bytes", "scratch_bytes")
_AXES = tuple(f"{size}_{axis}" for size in ("grid", "workgroup") for axis in "xyz")
_PLACE = ("agent", "gpu", "rank")


@dataclass(frozen=True)
class Summary:
    """`groups` has the keys, `calls`, the largest resources, and the first launch's axes and `agent`.

    The arrays have a row for each group and a column for each name.
    """

    groups: pl.DataFrame
    names: Sequence[str]
    counted: Array
    sums: Array
    squares: Array  # of the deviations from the mean
    agents: Sequence[Agent] = ()
    processes: Sequence[Process] = ()

    @property
    def used_agents(self) -> list[Agent]:
        return [self.agents[at] for at in self.groups["agent"].drop_nulls().unique().sort()]

    @property
    def means(self) -> Array:
        return np.divide(self.sums, self.counted, out=np.full_like(self.sums, np.nan), where=self.counted > 0)

    @property
    def deviations(self) -> Array:
        """A sample's, which one dispatch does not have."""
        variance = np.divide(
            self.squares, self.counted - 1, out=np.full_like(self.sums, np.nan), where=self.counted > 1
        )
        deviations = np.sqrt(variance)
        return np.where(deviations < 1e-12 * np.abs(self.means), 0, deviations)

    def column(self, array: Array, name: str) -> Array:
        return array[:, self.names.index(name)]

    def rows(self, chosen: NDArray[np.integer]) -> "Summary":
        return replace(
            self,
            groups=self.groups[chosen],
            counted=self.counted[chosen],
            sums=self.sums[chosen],
            squares=self.squares[chosen],
        )

    def by(self, keys: Sequence[str]) -> "Summary":
        groups, order, starts = _grouped(self.groups, keys)
        if not len(groups):
            return replace(self, groups=groups)
        counted, sums = (np.add.reduceat(array[order], starts) for array in (self.counted, self.sums))
        merged = replace(self, groups=groups, counted=counted, sums=sums)
        shifts = self.means[order] - np.repeat(merged.means, np.diff(starts, append=len(order)), axis=0)
        squares = self.squares[order] + np.nan_to_num(self.counted[order] * shifts**2)
        return replace(merged, squares=np.add.reduceat(squares, starts))

    def with_outer_ranges(self) -> "Summary":
        """Each group once for every range around it, so that a range includes those inside it."""
        paths = self.groups["range_path"].cast(pl.String).to_list()
        levels: list[list[str]] = [path.split(RANGE_SEPARATOR) if path else [] for path in paths]
        outer = [
            (row, RANGE_SEPARATOR.join(own[:depth]) or None)
            for row, own in enumerate(levels)
            for depth in range(1, len(own) + 1) or [0]
        ]
        repeated = self.rows(np.array([row for row, _ in outer], np.intp))
        column = pl.Series("range_path", [path for _, path in outer], pl.String)
        return replace(repeated, groups=repeated.groups.with_columns(column))


def summarize(
    profile: Profile, *, ranges: bool = False, quantities: bool = False, spreads: bool = False
) -> Summary:
    """By kernel, shape, GPU and rank, and if asked by range. Names are DURATION, counters, quantities."""
    keys = ["kernel_name", *SHAPE, *["range_path"] * ranges]
    agents: list[Agent] = []
    pieces: list[Summary] = []
    for process in profile.processes:
        known = Quantities(process, spreads) if quantities else None
        places = _places(process, len(agents))
        agents += process.agents
        for piece in _pieces(process, profile.counter_names, keys, known):
            groups = piece.groups.join(places, "agent_id", "left", maintain_order="left").drop("agent_id")
            pieces.append(replace(piece, groups=groups))
            if len(pieces) > 64 and sum(len(own.groups) for own in pieces) > 2 * len(pieces[0].groups):
                pieces = [_stacked(pieces).by([*keys, *_PLACE])]
    if not pieces:
        raise ValueError("a profile without dispatches has no summary")
    return replace(_stacked(pieces).by([*keys, *_PLACE]), agents=agents, processes=profile.processes)


def _places(process: Process, first: int) -> pl.DataFrame:
    rank = f"pid {process.pid}" if process.rank is None else f"rank {process.rank}"
    rows = [
        (agent.agent_id, number, agent.gpu_index, rank) for number, agent in enumerate(process.agents, first)
    ]
    schema = {"agent_id": pl.UInt32, "agent": pl.UInt32, "gpu": pl.UInt32, "rank": pl.String}
    return pl.DataFrame(rows, schema, orient="row").unique("agent_id")


def _pieces(
    process: Process, names: Sequence[str], keys: Sequence[str], quantities: Quantities | None
) -> Iterator[Summary]:
    for batch in process.batches():
        if batch.dispatches.is_empty():
            continue
        table = batch.dispatches.with_columns(
            grid_size=GRID_SIZE, workgroup_size=WORKGROUP_SIZE, calls=pl.lit(1, pl.Int64)
        )
        columns = {DURATION: table.select(DURATION_NS.cast(pl.Float64)).to_series().to_numpy()}
        if names:
            columns |= zip(names, batch.counts.totals.to_numpy().T, strict=True)
            columns |= quantities.columns(batch) if quantities else {}
        yield _of_dispatches(table, [*keys, "agent_id"], columns)


def _of_dispatches(table: pl.DataFrame, keys: Sequence[str], columns: Mapping[str, Array]) -> Summary:
    groups, order, starts = _grouped(table, keys)
    sizes = np.diff(starts, append=len(order))
    values = np.stack(list(columns.values())).take(order, axis=1)
    is_unknown = np.isnan(values)
    values[is_unknown] = 0
    counted = sizes - np.add.reduceat(is_unknown, starts, axis=1, dtype=np.float64)
    sums = np.add.reduceat(values, starts, axis=1)
    values -= np.repeat(sums / np.maximum(counted, 1), sizes, axis=1)
    values[is_unknown] = 0
    squares = np.add.reduceat(np.square(values, out=values), starts, axis=1)
    return Summary(groups, list(columns), counted.T, sums.T, squares.T)


def _grouped(
    table: pl.DataFrame, keys: Sequence[str]
) -> tuple[pl.DataFrame, NDArray[np.intp], NDArray[np.intp]]:
    """The groups, the rows in the order of their groups, and where in that order each group starts."""
    firsts = [name for name in (*_AXES, "agent") if name in table.columns and name not in keys]
    groups = (
        table.with_row_index()
        .group_by(keys, maintain_order=True)
        .agg("index", pl.sum("calls"), pl.max(*RESOURCES), pl.first(*firsts))
    )
    sizes = groups["index"].list.len().to_numpy().astype(np.intp)
    return (
        groups.drop("index"),
        groups["index"].explode().to_numpy().astype(np.intp),
        np.cumsum(sizes) - sizes,
    )


def _stacked(pieces: Sequence[Summary]) -> Summary:
    position = {
        name: at for at, name in enumerate(dict.fromkeys(name for piece in pieces for name in piece.names))
    }
    groups = pl.concat(piece.groups.select(pieces[-1].groups.columns) for piece in pieces)
    arrays = np.zeros((3, len(groups), len(position)))
    start = 0
    for piece in pieces:
        columns, end = [position[name] for name in piece.names], start + len(piece.groups)
        arrays[:, start:end, columns] = piece.counted, piece.sums, piece.squares
        start = end
    return Summary(groups, list(position), *arrays[:3])
