"""A run reduced to what is compared: each metric's mean and spread, by kernel name and launch shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rocprofpy.analysis._columns import DURATION, Column
from rocprofpy.analysis._groups import DEMAND, occupancy_of
from rocprofpy.analysis._metric_properties import MetricProperties, metric_properties
from rocprofpy.analysis._summary import RESOURCES, SHAPE, Summary, summarize
from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.metrics._sources import check_metric_names
from rocprofpy.results._profile import Profile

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
        "mean": pl.Float64(),  # of a ratio with a weight, the ratio of the sums
        "deviation": pl.Float64(),
        "weight": pl.Float64(),  # the mean of what a ratio divides by, if that is known
    }
)
_UNITS = {CALLS: "dispatches", "waves_per_simd": "waves"} | {
    name: "bytes" if name.endswith("bytes") else "registers" for name in RESOURCES
}
_LAUNCH_PROPERTIES = {
    name: MetricProperties(unit, adds_up=False, repeats=True) for name, unit in _UNITS.items()
}
OF_EVERY_RUN = (DURATION, *_LAUNCH_PROPERTIES)


@dataclass(frozen=True)
class KernelMeans:
    device: DeviceKind
    architectures: Sequence[str]
    properties: Mapping[str, MetricProperties]
    values: pl.DataFrame  # a row for each value that is known
    flaws: Sequence[str] = ()  # why its totals cannot be held to another's; each follows "The run"

    @property
    def kernel_names(self) -> list[str]:
        return self.values["kernel_name"].unique(maintain_order=True).to_list()

    def of_kernels(self, names: Sequence[str]) -> "KernelMeans":
        return replace(self, values=self.values.filter(pl.col("kernel_name").is_in(names)))

    def of_metrics(self, names: Sequence[str]) -> "KernelMeans":
        wanted = {CALLS, *map(str.lower, names)}
        kept = {name: own for name, own in self.properties.items() if name.lower() in wanted}
        return replace(self, properties=kept, values=self.values.filter(pl.col("metric").is_in(list(kept))))


def kernel_means(profile: Profile) -> KernelMeans:
    """The means of a profile. Kernels go by name, since their code changes from one commit to the next."""
    check_metric_names(profile.counter_names)
    properties = _LAUNCH_PROPERTIES | metric_properties(profile)
    if profile.device == "virtual":  # whose times are the simulator's
        del properties[DURATION]
    if not profile.dispatch_count:
        return KernelMeans(profile.device, [], properties, VALUES.to_frame(), _flaws(profile))
    summary = summarize(profile, LAUNCH, "deviations")
    summary = summary.rows(np.argsort(-summary.times_ns, kind="stable"))
    groups = _with_occupancy(summary)
    launched = [
        groups.select(
            *LAUNCH, CALLS, metric=pl.lit(name), counted=CALLS, mean=name, deviation=None, weight=None
        )
        for name in _LAUNCH_PROPERTIES
    ]
    values = pl.concat(table.cast(VALUES) for table in (*launched, _measured(summary)))
    known = values.filter(pl.col("mean").is_not_null(), pl.col("metric").is_in(list(properties)))
    architectures = sorted({agent.architecture for agent in summary.agents if agent.architecture})
    return KernelMeans(profile.device, architectures, properties, known, _flaws(profile))


def _flaws(profile: Profile) -> list[str]:
    """Totals are compared where counts of launches differ, so launches lost or repeated would hide a rise."""
    flaws = []
    if profile.partial:
        flaws.append(" ".join(["is partial, and lacks some work.", *(profile.losses or ["Run it again."])]))
    if profile.run_count > 1:
        flaws.append(f"adds up {profile.run_count} separate runs. Name only one.")
    return flaws


def _measured(summary: Summary) -> pl.DataFrame:
    position = {column: at for at, column in enumerate(summary.columns)}
    means, counted = summary.means, summary.counted.copy()
    weights = np.full_like(means, np.nan)
    for (kind, name, _), below in position.items():
        if kind == "weight":
            ratio, above = position[Column("metric", name)], position[Column("weighted", name)]
            rows = np.flatnonzero((counted[:, below] >= counted[:, ratio]) & (summary.sums[:, below] != 0))
            means[rows, ratio] = means[rows, above] / means[rows, below]
            weights[rows, ratio], counted[rows, ratio] = means[rows, below], counted[rows, below]
    rows, columns = np.nonzero(counted * [column.kind == "metric" for column in summary.columns])
    return summary.groups.select(*LAUNCH, CALLS)[rows].with_columns(
        metric=pl.Series([column.name for column in summary.columns], dtype=pl.Categorical).gather(columns),
        counted=counted[rows, columns],
        mean=means[rows, columns],
        deviation=pl.Series(summary.deviations[rows, columns], nan_to_null=True),
        weight=pl.Series(weights[rows, columns], nan_to_null=True),
    )


def _with_occupancy(summary: Summary) -> pl.DataFrame:
    kinds = summary.groups.select("agent", *DEMAND).unique()
    found = (
        occupancy_of(row, None if row["agent"] is None else summary.agents[row["agent"]])
        for row in kinds.iter_rows(named=True)
    )
    waves = pl.Series("waves_per_simd", [own and own.waves_per_simd for own in found], pl.Float64)
    return summary.groups.join(
        kinds.with_columns(waves), kinds.columns, "left", nulls_equal=True, maintain_order="left"
    )
