"""The rows of a report: kernels or other groups of dispatches, the costliest first."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rocprofpy.analysis._metric_properties import DURATION
from rocprofpy.analysis._quantities import PREFIX
from rocprofpy.analysis._summary import SHAPE, Summary
from rocprofpy.gpus._occupancy import Demand, Occupancy, occupancy
from rocprofpy.results._profile import Agent, Process

GROUPINGS = {
    "kernel": ("kernel_name",),
    "shape": ("kernel_name", *SHAPE),
    "range": ("range_path",),
    "gpu": ("gpu",),
    "rank": ("rank",),
}
RUNTIME_KERNELS = "__amd_rocclr_"


@dataclass(frozen=True)
class Group:
    keys: Mapping[str, Any]
    calls: int
    total_ns: float | None
    share: float | None  # of all kernel time, in percent
    means: Mapping[str, float]  # per dispatch, of what is known
    totals: Mapping[str, float]  # with each dispatch that was not counted taken for the mean of its like
    launch: Mapping[str, Any]  # the sizes and resources of the launches that cost most
    shape_count: int
    agent: Agent | None
    processes: Sequence[Process]

    @property
    def name(self) -> str:
        return str(self.keys["kernel_name"])

    def quantity(self, name: str) -> float | None:
        return self.means.get(PREFIX + name)

    def ratio(self, above: str, below: str) -> float | None:
        numerator, denominator = self.quantity(above), self.quantity(below)
        return numerator / denominator if numerator is not None and denominator else None

    def spread(self, kind: str) -> tuple[str, list[float]] | None:
        """A counter's name, and its mean on each L2 channel or shader engine."""
        found = [
            (name.split()[2], mean)
            for name, mean in self.means.items()
            if name.startswith(f"{PREFIX}{kind} ")
        ]
        return (found[0][0], [mean for counter, mean in found if counter == found[0][0]]) if found else None

    @property
    def workgroups(self) -> int | None:
        sizes = [(self.launch[f"grid_{axis}"], self.launch[f"workgroup_{axis}"]) for axis in "xyz"]
        return math.prod(-(-grid // size) for grid, size in sizes) if all(map(all, sizes)) else None

    @property
    def compute_units(self) -> int | None:
        return compute_units(self.agent)

    @cached_property
    def occupancy(self) -> Occupancy | None:
        return occupancy_of(self.launch, self.agent)


def grouping_keys(groupings: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(key for grouping in groupings for key in GROUPINGS[grouping]))


def compute_units(agent: Agent | None) -> int | None:
    given = agent.properties if agent else {}
    return (
        given["simd_count"] // given["simd_per_cu"]
        if given.get("simd_count") and given.get("simd_per_cu")
        else None
    )


def occupancy_of(launch: Mapping[str, Any], agent: Agent | None) -> Occupancy | None:
    needed = ("vgpr_count", "agpr_count", "sgpr_count", "lds_bytes", "workgroup_size")
    return occupancy(agent.architecture if agent else None, Demand(*(launch[name] for name in needed)))


def ranked_groups(
    summary: Summary, keys: Sequence[str], most: int | None, *, by_time: bool = True
) -> tuple[list[Group], int]:
    """The first so many, and how many there are. Without times, the order is that of the work launched."""
    whole_ns = summary.column(summary.sums, DURATION).sum() if by_time else 0
    if "range_path" in keys and "kernel_name" not in keys:
        summary = summary.with_outer_ranges()
    launches = summary.by(list(dict.fromkeys([*keys, "kernel_name", *SHAPE])))
    work = launches.groups.select(
        pl.col("grid_size").fill_null(1).cast(pl.Float64) * pl.col("calls")
    ).to_series()
    costs = (
        launches.groups.select(*keys, work=work, time=launches.column(launches.sums, DURATION) * by_time)
        .with_row_index()
        .sort("time", "work", descending=True, maintain_order=True)
        .group_by(keys, maintain_order=True)
        .agg("index", pl.sum("time", "work"))
        .sort("time", "work", descending=True, maintain_order=True)
    )
    shown = costs if most is None else costs.head(most)
    return [_group(launches.rows(np.array(rows)), keys, whole_ns) for rows in shown["index"].to_list()], len(
        costs
    )


def _group(launches: Summary, keys: Sequence[str], whole_ns: float) -> Group:
    calls, means = launches.groups["calls"].to_numpy(), launches.means
    weights = (launches.counted > 0) * calls[:, None]
    sums, covered = np.nansum(means * weights, axis=0).tolist(), weights.sum(axis=0).tolist()
    known = [
        (name, own, count) for name, own, count in zip(launches.names, sums, covered, strict=True) if count
    ]
    launch = launches.groups.row(0, named=True)
    total_ns = (
        float(launches.column(launches.sums, DURATION).sum())
        if launches.column(launches.counted, DURATION).any()
        else None
    )
    return Group(
        keys={key: launch[key] for key in keys},
        calls=int(calls.sum()),
        total_ns=total_ns,
        share=100 * total_ns / whole_ns if total_ns is not None and whole_ns else None,
        means={name: own / count for name, own, count in known},
        totals={name: own for name, own, _ in known},
        launch=launch,
        shape_count=len(calls),
        agent=None if launch["agent"] is None else launches.agents[launch["agent"]],
        processes=launches.processes,
    )
