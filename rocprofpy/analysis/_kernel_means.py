"""A run reduced to what is compared: each metric's mean and spread, by kernel and launch shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rocprofpy.analysis._groups import occupancy_of
from rocprofpy.analysis._metric_properties import DURATION, Traits, traits_of
from rocprofpy.analysis._summary import RESOURCES, SHAPE, summarize
from rocprofpy.metrics._sources import check_metric_names
from rocprofpy.results._profile import Agent, Profile

CALLS = "calls"
LAUNCH = ("kernel_name", *SHAPE)
VALUES = pl.Schema(
    {
        "kernel_name": pl.Categorical(),
        "grid_size": pl.UInt64(),
        "workgroup_size": pl.UInt32(),
        CALLS: pl.Int64(),
        "metric": pl.Categorical(),
        "counted": pl.Int64(),  # how many of the calls have a value
        "mean": pl.Float64(),
        "deviation": pl.Float64(),
    }
)
_UNITS = {CALLS: "dispatches", "waves_per_simd": "waves"} | {
    name: "bytes" if name.endswith("bytes") else "registers" for name in RESOURCES
}
_LAUNCH_TRAITS = {name: Traits(unit, adds_up=False, is_exact=True) for name, unit in _UNITS.items()}
OF_EVERY_RUN = (DURATION, *_LAUNCH_TRAITS)


@dataclass(frozen=True)
class Snapshot:
    device: str
    architectures: Sequence[str]
    partial: bool
    traits: Mapping[str, Traits]
    values: pl.DataFrame  # a row for each value that is known

    @property
    def kernel_names(self) -> list[str]:
        return self.values["kernel_name"].unique(maintain_order=True).to_list()

    def of_kernels(self, names: Sequence[str]) -> "Snapshot":
        return replace(self, values=self.values.filter(pl.col("kernel_name").is_in(names)))

    def only(self, names: Sequence[str]) -> "Snapshot":
        wanted = {CALLS, *map(str.lower, names)}
        traits = {name: own for name, own in self.traits.items() if name.lower() in wanted}
        return replace(self, traits=traits, values=self.values.filter(pl.col("metric").is_in(list(traits))))


def take_snapshot(profile: Profile) -> Snapshot:
    check_metric_names(profile.counter_names)
    traits = _LAUNCH_TRAITS | traits_of(profile)
    if profile.device == "virtual":  # whose times are the simulator's
        del traits[DURATION]
    if not profile.dispatch_count:
        return Snapshot(profile.device, [], profile.partial, traits, VALUES.to_frame())
    everywhere = summarize(profile)
    summary = everywhere.by(LAUNCH)
    summary = summary.rows(np.argsort(-summary.column(summary.sums, DURATION), kind="stable"))
    groups = _with_occupancy(summary.groups, summary.agents)
    rows, columns = np.nonzero(summary.counted)
    measured = groups.select(*LAUNCH, CALLS)[rows].with_columns(
        metric=pl.Series(summary.names, dtype=pl.Categorical).gather(columns),
        counted=summary.counted[rows, columns],
        mean=summary.means[rows, columns],
        deviation=pl.Series(summary.deviations[rows, columns], nan_to_null=True),
    )
    launched = [
        groups.select(*LAUNCH, CALLS, metric=pl.lit(name), counted=CALLS, mean=name, deviation=None)
        for name in _LAUNCH_TRAITS
    ]
    values = pl.concat(table.cast(VALUES) for table in (*launched, measured))
    architectures = sorted({agent.architecture for agent in everywhere.used_agents if agent.architecture})
    known = values.filter(pl.col("mean").is_not_null(), pl.col("metric").is_in(list(traits)))
    return Snapshot(profile.device, architectures, profile.partial, traits, known)


def _with_occupancy(groups: pl.DataFrame, agents: Sequence[Agent]) -> pl.DataFrame:
    kinds = groups.select("agent", "workgroup_size", *RESOURCES).unique()
    found = (
        occupancy_of(row, None if row["agent"] is None else agents[row["agent"]])
        for row in kinds.iter_rows(named=True)
    )
    waves = pl.Series("waves_per_simd", [own and own.waves_per_simd for own in found], pl.Float64)
    return groups.join(
        kinds.with_columns(waves), kinds.columns, "left", nulls_equal=True, maintain_order="left"
    )
