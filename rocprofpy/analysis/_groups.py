"""Groups of dispatches, such as kernels or ranges, with their sums, the costliest first."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words
from rocprofpy.analysis._columns import FLOOR, TIME, Column
from rocprofpy.analysis._kernel_code import KernelCode
from rocprofpy.analysis._rates import Rates, rates_of
from rocprofpy.analysis._summary import KERNEL, SHAPE, Summary
from rocprofpy.gpus._architectures import Architecture, find_architecture
from rocprofpy.gpus._occupancy import Demand, Occupancy, occupancy
from rocprofpy.results._profile import Agent, Process

GROUPINGS = {
    "kernel": KERNEL,
    "shape": (*KERNEL, *SHAPE),
    "range": ("range_stack",),
    "stack": ("stack",),
    "gpu": ("gpu",),
    "rank": ("rank",),
}
# The columns of a launch that make its Demand.
DEMAND = ("vgpr_count", "agpr_count", "sgpr_count", "group_segment_bytes", "workgroup_size", "wave_size")
_MOST_KERNELS_READ = 100  # for one group


class ColumnSum(NamedTuple):
    """A column over a group, with each dispatch that lacks a value taken for the mean of its like."""

    total: float
    covered: float  # the dispatches that the total stands for: all of each kernel and shape with a value
    counted: float  # those that have a value themselves


@dataclass(frozen=True)
class DispatchGroup:
    keys: Mapping[str, Any]
    calls: int
    time_ns: float | None
    cost: tuple[float, float]  # its time if that is real or else its floor, and the work-items launched
    sums: Mapping[Column, ColumnSum]  # of the columns that it has any value in
    launch: Mapping[str, Any]  # the sizes and resources of the launches that cost most
    shape_count: int
    asks_for_no_lds: bool
    kernels: Sequence[Mapping[str, Any]] | None  # None if there are too many to read
    agent: Agent | None
    processes: Sequence[Process]

    @property
    def name(self) -> str:
        return str(self.keys["kernel_name"])

    def mean(self, metric: str) -> float | None:
        """A metric for one dispatch. A ratio is that of the sums, if those are known."""
        if self.has_sums(metric):
            weight = self.sums[Column("weight", metric)].total
            return self.sums[Column("weighted", metric)].total / weight if weight else None
        return self.mean_of(Column("metric", metric))

    def total(self, metric: str) -> float | None:
        found = self.sums.get(Column("metric", metric))
        return found.total if found else None

    def has_sums(self, metric: str) -> bool:
        """Whether the divisor of a ratio is known wherever the ratio is."""
        weight, ratio = self.sums.get(Column("weight", metric)), self.sums.get(Column("metric", metric))
        return bool(weight and ratio and weight.counted >= ratio.counted)

    def calls_with(self, metric: str) -> int:
        """The dispatches that a known metric comes from, which for a ratio include those of 0 over 0."""
        return int(self.sums[Column("weight" if self.has_sums(metric) else "metric", metric)].counted)

    def quantity(self, name: str) -> float | None:
        return self.mean_of(Column("quantity", name))

    def ratio(self, above: str, below: str) -> float | None:
        numerator, denominator = self.quantity(above), self.quantity(below)
        return numerator / denominator if numerator is not None and denominator else None

    def per_instance(self, kind: str) -> tuple[str, list[float]] | None:
        """A counter's name, and its mean on each L2 channel or shader engine."""
        found = [(column.name, own) for column, own in self.sums.items() if column.kind == kind]
        if not found:
            return None
        return found[0][0], [own.total / own.covered for name, own in found if name == found[0][0]]

    @property
    def workgroups(self) -> int | None:
        sizes = [(self.launch[f"grid_{axis}"], self.launch[f"workgroup_{axis}"]) for axis in "xyz"]
        return math.prod(-(-grid // size) for grid, size in sizes) if all(map(all, sizes)) else None

    @cached_property
    def occupancy(self) -> Occupancy | None:
        return occupancy_of(self.launch, self.agent)

    @property
    def architecture(self) -> Architecture | None:
        return find_architecture(self.agent.architecture if self.agent else None)

    @cached_property
    def rates(self) -> Rates:
        return rates_of(self.agent)

    @cached_property
    def code(self) -> KernelCode:
        processes = self.processes if "kernel_name" in self.keys else ()
        return KernelCode(
            processes, self.architecture, self.launch["kernel_name"], self.launch["kernel_code"]
        )

    def lacks(self, unit: Literal["matrix", "lds"]) -> bool:
        """Whether its launches or their code show, with no counter, that none uses this unit."""
        if unit == "lds":
            return self.asks_for_no_lds
        if "kernel_name" in self.keys:
            return self.code.lacks(unit)
        return self.kernels is not None and all(
            KernelCode(self.processes, self.architecture, *own.values()).lacks(unit) for own in self.kernels
        )

    @property
    def floor_ns(self) -> float | None:
        return self.mean_of(FLOOR)

    def by_unit(self, kind: Literal["floor", "busy"]) -> dict[str, float]:
        """Each counted unit's time, for one dispatch."""
        return {key.name: own.total / own.covered for key, own in self.sums.items() if key.kind == kind}

    def mean_of(self, column: Column) -> float | None:
        found = self.sums.get(column)
        return found.total / found.covered if found else None


def parse_groupings(option: str, given: str | Iterable[str]) -> list[str]:
    words = [word.lower() for word in split_words(given)]
    for word in words:
        if word not in GROUPINGS:
            raise RocprofpyError(f"{option} takes {', '.join(GROUPINGS)}, not {word!r}.")
    return words or ["kernel"]


def grouping_keys(groupings: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(key for grouping in groupings for key in GROUPINGS[grouping]))


def occupancy_of(launch: Mapping[str, Any], agent: Agent | None) -> Occupancy | None:
    return occupancy(agent.architecture if agent else None, Demand(*(launch[name] for name in DEMAND)))


def allowed_waves(summary: Summary) -> pl.Series:
    """Each row's waves per SIMD, worked out once for each distinct demand."""
    kinds = summary.groups.select("agent", *DEMAND).unique()
    found = (
        occupancy_of(row, None if row["agent"] is None else summary.agents[row["agent"]])
        for row in kinds.iter_rows(named=True)
    )
    waves = pl.Series("waves_per_simd", [own and own.waves_per_simd for own in found], pl.Float64)
    return summary.groups.join(
        kinds.with_columns(waves), kinds.columns, "left", nulls_equal=True, maintain_order="left"
    )[waves.name]


def ranked_groups(
    summary: Summary, keys: Sequence[str], most: int | None, *, by_time: bool
) -> tuple[list[DispatchGroup], int]:
    """The costliest groups, and how many there are. Without times, the cost is the floor."""
    launches = summary
    if "range_stack" in keys and "kernel_name" not in keys:
        launches = summary.with_outer_ranges().by([*keys, *KERNEL, *SHAPE])
    work = pl.col("grid_size").fill_null(1).cast(pl.Float64) * pl.col("calls")
    costs = (
        launches.groups.select(*keys, "calls", work=work, time=launches.sums_of(TIME if by_time else FLOOR))
        .with_row_index()
        .sort("time", "work", descending=True, maintain_order=True)
        .group_by(keys, maintain_order=True)
        .agg("index", pl.sum("calls", "time", "work"))
        .sort("time", "work", descending=True, maintain_order=True)
    )
    return _groups(launches, keys, costs if most is None else costs.head(most)), len(costs)


def _groups(launches: Summary, keys: Sequence[str], costs: pl.DataFrame) -> list[DispatchGroup]:
    """A group for each row of `costs`, whose `index` lists its launches, the costliest first."""
    sizes = costs["index"].list.len().to_numpy().astype(np.intp)
    starts = np.cumsum(sizes) - sizes
    members = launches.rows(costs["index"].explode(empty_as_null=False).to_numpy())
    covered = (members.counted > 0) * members.groups["calls"].to_numpy()[:, None]
    addends = np.nan_to_num(members.means) * covered, covered, members.counted
    sums = np.stack([np.add.reduceat(addend, starts) for addend in addends], axis=-1)
    times = np.add.reduceat(members.times_ns, starts).tolist()
    groups = []
    costliest = members.groups[starts].iter_rows(named=True)
    totals = costs.select("calls", "time", "work").iter_rows()
    for at, (launch, (calls, *cost), (asks_for_no_lds, kernels)) in enumerate(
        zip(costliest, totals, _lds_and_kernels(members.groups, keys), strict=True)
    ):
        known = {
            column: ColumnSum(*own)
            for column, own in zip(members.columns, sums[at].tolist(), strict=True)
            if own[1]
        }
        groups.append(
            DispatchGroup(
                keys={key: launch[key] for key in keys},
                calls=calls,
                time_ns=times[at] if TIME in known else None,
                cost=(cost[0], cost[1]),
                sums=known,
                launch=launch,
                shape_count=int(sizes[at]),
                asks_for_no_lds=asks_for_no_lds,
                kernels=kernels if len(kernels) <= _MOST_KERNELS_READ else None,
                agent=None if launch["agent"] is None else launches.agents[launch["agent"]],
                processes=launches.processes,
            )
        )
    return groups


def _lds_and_kernels(members: pl.DataFrame, keys: Sequence[str]) -> list[tuple[Any, ...]]:
    """Copied out for each group, since a slice would keep every rank's whole table in memory."""
    return (
        members.with_columns(kernels=pl.struct(KERNEL))
        .group_by(keys, maintain_order=True)
        .agg(
            pl.col("group_segment_bytes").eq_missing(0).all(),
            pl.col("kernels").unique().head(_MOST_KERNELS_READ + 1),
        )
        .drop(keys)
        .rows()
    )
