"""A run reduced to what is compared: each metric's mean and spread, by kernel name and launch shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rocprofpy.analysis._columns import DURATION, FLOOR, TIME, Column
from rocprofpy.analysis._findings import findings_of
from rocprofpy.analysis._floor import with_floors
from rocprofpy.analysis._groups import allowed_waves, ranked_groups
from rocprofpy.analysis._host_calls import host_work
from rocprofpy.analysis._line_costs import LineCosts, line_costs
from rocprofpy.analysis._metric_properties import MetricProperties, metric_properties
from rocprofpy.analysis._origins import origin_of
from rocprofpy.analysis._report import Finding
from rocprofpy.analysis._summary import KERNEL, RESOURCES, SHAPE, Array, Summary, summarize
from rocprofpy.analysis._verdict import verdict_of
from rocprofpy.analysis._waste import JudgedKernel
from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.metrics._sources import check_metric_names
from rocprofpy.results._instruction_counts import SAMPLES
from rocprofpy.results._plausibility import power_state_flaw
from rocprofpy.results._profile import Agent, Profile

CALLS = "calls"
FLOOR_METRIC = FLOOR.name
UNIT_FLOOR = "floor_by_unit."  # and the unit's name
STEADY_DURATION = "steady_duration_ns"  # without an outlier, where there is one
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
OF_EVERY_RUN = (DURATION, STEADY_DURATION, *_LAUNCH_PROPERTIES)
_COST_PROPERTIES = MetricProperties("ns", adds_up=True, repeats=False)
_LEAST_OUTLIER = 2  # times the mean of the other launches

# By kernel and by id, each serious finding, and None for any other.
Findings = Mapping[str, Mapping[str, Finding | None]]


def is_of_cost(metric: str) -> bool:
    """Whether a metric is a time or a floor, and so an effect of the counts."""
    return metric in (DURATION, STEADY_DURATION, FLOOR_METRIC) or metric.startswith(UNIT_FLOOR)


@dataclass(frozen=True)
class KernelMeans:
    device: DeviceKind
    architectures: Sequence[str]
    properties: Mapping[str, MetricProperties]
    values: pl.DataFrame  # a row for each value that is known
    flaws: Sequence[str] = ()  # why its totals cannot be held to another's; each follows "The run"
    program: Mapping[str, float] = field(default_factory=dict)  # figures of the whole program
    findings: Findings | None = None  # None if they were not looked for
    agent: Agent | None = None  # a GPU that ran it, which a baseline file does not describe
    omits_kernels: bool = False
    is_derived: bool = False  # its floors and findings come from its means, and not from its run
    lines: LineCosts | None = None

    @property
    def counter_names(self) -> list[str]:
        return [name for name in self.properties if not name.islower()]

    @property
    def floor_units(self) -> list[str]:
        return [name.removeprefix(UNIT_FLOOR) for name in self.properties if name.startswith(UNIT_FLOOR)]

    def with_names(self, names: Mapping[str, str]) -> "KernelMeans":
        renamed = pl.col("kernel_name").cast(pl.String).replace(names).cast(pl.Categorical)
        lines = self.lines and self.lines.renamed(names)
        return replace(self, values=self.values.with_columns(renamed), lines=lines) if names else self

    @property
    def kernel_names(self) -> list[str]:
        return self.values["kernel_name"].unique(maintain_order=True).to_list()

    def of_kernels(self, names: Sequence[str]) -> "KernelMeans":
        return replace(self, values=self.values.filter(pl.col("kernel_name").is_in(names)))

    def of_metrics(self, names: Sequence[str]) -> "KernelMeans":
        wanted = {CALLS, *map(str.lower, names)}
        kept = {name: own for name, own in self.properties.items() if name.lower() in wanted}
        values = self.values.filter(pl.col("metric").is_in(list(kept)))
        return replace(
            self, properties=kept, values=values, lines=self.lines and self.lines.of_counters(kept)
        )


def kernel_means(profile: Profile, *, with_findings: bool = False) -> KernelMeans:
    """The means of a profile. Kernels go by name, since their code changes from one commit to the next."""
    check_metric_names(profile.counter_names)
    has_real_times = profile.device != "virtual"
    properties = _LAUNCH_PROPERTIES | metric_properties(profile)
    if not has_real_times:
        del properties[DURATION]
    if not profile.dispatch_count:
        return KernelMeans(profile.device, [], properties, VALUES.to_frame(), _flaws(profile))
    by_code = summarize(profile, KERNEL, "deviations")
    summary, floors_by_code = by_code.by(LAUNCH), with_floors(by_code)
    floors = floors_by_code.by(LAUNCH)
    order = np.argsort(-(summary.times_ns if has_real_times else floors.sums_of(FLOOR)), kind="stable")
    summary, floors = summary.rows(order), floors.rows(order)

    groups = summary.groups.with_columns(allowed_waves(summary))
    launched = [_as_values(groups, name, groups[name]) for name in _LAUNCH_PROPERTIES]
    costs = [
        _as_values(groups, FLOOR_METRIC if column == FLOOR else UNIT_FLOOR + column.name, means)
        for column, means in zip(floors.columns, floors.means.T, strict=True)
        if column == FLOOR or column.kind == "floor"
    ]
    costs += [_steady_durations(summary)] if has_real_times else []
    properties |= {table["metric"][0]: _COST_PROPERTIES for table in costs if len(table)}
    values = pl.concat([*launched, _measured(summary).cast(VALUES), *costs])
    return KernelMeans(
        device=profile.device,
        architectures=sorted({agent.architecture for agent in summary.agents if agent.architecture}),
        properties=properties,
        values=values.filter(pl.col("metric").is_in(list(properties))),
        flaws=_flaws(profile),
        program=host_work(profile),
        findings=_findings(floors_by_code, has_real_times) if with_findings else None,
        agent=next(iter(summary.agents), None),
        omits_kernels=profile.omits_kernels,
        lines=line_costs(profile, _launches_with(values, profile))
        if profile.instruction_counter_names
        else None,
    )


def _launches_with(values: pl.DataFrame, profile: Profile) -> dict[str, dict[str, int]]:
    """By kernel, how many launches have each counter. All of them can have samples."""
    counts = values.filter(pl.col("metric").is_in([CALLS, *profile.counter_names]))
    launches: dict[str, dict[str, int]] = {}
    for name, metric, counted in counts.group_by("kernel_name", "metric").agg(pl.sum("counted")).iter_rows():
        launches.setdefault(name, {})[SAMPLES if metric == CALLS else metric] = counted
    return launches


def _as_values(groups: pl.DataFrame, metric: str, means: pl.Series | Array) -> pl.DataFrame:
    mean = pl.Series(means).cast(pl.Float64).fill_nan(None)
    rows = groups.select(
        *LAUNCH, CALLS, metric=pl.lit(metric), counted=CALLS, mean=mean, deviation=None, weight=None
    )
    return rows.drop_nulls("mean").cast(VALUES)


def _steady_durations(summary: Summary) -> pl.DataFrame:
    """The times without the longest, where that stands out. A slow first launch would drown any change."""
    assert summary.squares is not None
    at = summary.columns.index(TIME)
    others, longest = summary.counted[:, at] - 1, summary.groups["longest_ns"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        means = (summary.times_ns - longest) / others
        squares = summary.squares[:, at] - (longest - means) ** 2 * others / (others + 1)
        deviations = np.sqrt(np.maximum(squares, 0) / (others - 1))
    rows = np.flatnonzero((others > 1) & (longest > _LEAST_OUTLIER * means))
    values = _as_values(summary.groups[rows], STEADY_DURATION, means[rows])
    return values.with_columns(deviation=deviations[rows])


def _findings(summary: Summary, has_real_times: bool) -> Findings:
    found: dict[str, dict[str, Finding | None]] = {}
    for group in ranked_groups(summary, KERNEL, None, by_time=has_real_times)[0]:
        if origin_of(group.name) != "user":
            continue
        judged = JudgedKernel(group, verdict_of(group, has_real_times, lambda name: [name]), has_real_times)
        for finding in findings_of(judged, "user", 1, 100):
            own = found.setdefault(group.name, {})
            own[finding.id] = own.get(finding.id) or (finding if finding.is_serious else None)
    return found


def _flaws(profile: Profile) -> list[str]:
    """Totals are compared where counts of launches differ, so launches lost or repeated would hide a rise."""
    flaws = []
    if profile.partial:
        flaws.append(" ".join(["is partial, and lacks some work.", *(profile.losses or ["Run it again."])]))
    if profile.run_count > 1:
        flaws.append(f"adds up {profile.run_count} separate runs. Name only one.")
    if flaw := power_state_flaw(profile):
        flaws.append(flaw)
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
