"""Whether a change made the program and each kernel better or worse: by time, and by the floor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import polars as pl

from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._kernel_means import CALLS, LAUNCH, STEADY_DURATION, UNIT_FLOOR, KernelMeans
from rocprofpy.analysis._launches import is_collective
from rocprofpy.analysis._students_t import tail_probability

Direction = Literal["worse", "better", "same", "unclear"]

LEAST_FLOOR_CHANGE = 0.05  # below which a new compiler or another address explains it
LEAST_CHANGE = 0.02  # runs differ by more than their dispatches do
SIGNIFICANCE = 0.01
LEAST_TIME_SHARE = 0.01  # of a measured time, below which nobody would feel a change

# What differs between two runs of one program, and so shows in neither's spread: clocks and neighbours, and
# for short kernels the state of the caches. AMD's two runs of one copy on an MI300X take 15 and 23 us.
_RUN_NOISE = 0.15
_LAUNCH_NOISE_NS, _LEAST_LAUNCH_NOISE_NS = 20_000, 2_000  # of one launch, and of the mean of many
_LONE_DEVIATION, _LONE_FREEDOM = 0.25, 10  # taken for a launch without repeats
# On hardware these units' counts follow the order in which waves happen to run.
_NOISY_UNITS = ("lds", "l2", "memory")
_LEAST_NOISY_FLOOR_CHANGE = 0.25


class CostChange(NamedTuple):
    """A total over all launches."""

    before_ns: float
    after_ns: float
    direction: Direction

    @property
    def rise_ns(self) -> float:
        return self.after_ns - self.before_ns

    @property
    def percent(self) -> float | None:
        return 100 * self.rise_ns / self.before_ns if self.before_ns else None


@dataclass(frozen=True)
class Outcome:
    """Of a kernel, or of the program. The side on which a kernel does not run costs 0."""

    calls_before: int
    calls_after: int
    time: CostChange | None  # None without real times
    floor: CostChange | None  # None without counts
    is_time_judged: bool  # there are repeats on both sides, or it is within the noise between runs anyway
    is_clearly_slower: bool  # beyond the noise between runs too
    omits_outliers: bool  # a launch that took over twice as long as the others is taken for one of them
    unit_before: str | None = None  # that sets the floor
    unit_after: str | None = None
    workgroups_before: int | None = None  # of the shape that costs most
    workgroups_after: int | None = None

    @property
    def basis(self) -> Literal["time", "floor"] | None:
        """What the answer goes by: the time, unless that is unknown, or unclear where the floor is not."""
        if self.time and (self.time.direction != "unclear" or not self.floor):
            return "time"
        if self.floor and (self.floor.direction != "same" or not self.time):
            return "floor"
        return "time" if self.time else None

    @property
    def cost(self) -> CostChange | None:
        return self.time if self.basis == "time" else self.floor

    @property
    def direction(self) -> Direction:
        return self.cost.direction if self.cost else "unclear"


class Outcomes(NamedTuple):
    program: Outcome
    kernels: Mapping[str, Outcome]  # of those in either run
    units: Sequence[str]  # that both runs counted, and so that the floors are of


def outcomes(before: KernelMeans, after: KernelMeans) -> Outcomes:
    floors = [name for name in after.properties if name.startswith(UNIT_FLOOR) and name in before.properties]
    sides = [_kernel_costs(side, floors) for side in (before, after)]
    both = sides[1].join(
        sides[0], "kernel_name", "full", suffix="_before", coalesce=True, maintain_order="left_right"
    )
    both = both.with_columns(pl.selectors.numeric().fill_null(0))
    judge = _Judge(
        has_times=all(DURATION in side.properties for side in (before, after)),
        has_floors=bool(floors),
        is_exact=before.device == after.device == "virtual",
        tests=len(both) + 1,
    )
    # A collective's counts are of its waiting, and a floor that only one run has is no change.
    has_floor = (pl.col("uncounted") == pl.col("uncounted_before")) & ~pl.col("is_collective")
    has_floor &= ~pl.col("kernel_name").is_in(_counted_differently(before, after))
    both = both.with_columns(
        is_collective=pl.Series(map(is_collective, both["kernel_name"]), dtype=pl.Boolean)
    )
    both = both.with_columns(pl.selectors.matches("floor") * has_floor)
    program = both.select(pl.selectors.numeric().sum()).row(0, named=True)
    program |= dict.fromkeys(("workgroups", "workgroups_before"))
    return Outcomes(
        judge.outcome(program),
        {row["kernel_name"]: judge.outcome(row) for row in both.iter_rows(named=True)},
        [name.removeprefix(UNIT_FLOOR) for name in floors],
    )


def _counted_differently(before: KernelMeans, after: KernelMeans) -> list[str]:
    """Kernels whose floors rest on other counters in each run, or on other shares of unlike launches.

    Both come about where launches take groups in turn.
    """
    shared = set(before.counter_names).intersection(after.counter_names)
    is_count = pl.col("metric").is_in([name for name in shared if after.properties[name].adds_up])

    def in_every_shape(run: KernelMeans) -> pl.DataFrame:
        counts = run.values.filter(is_count).group_by("kernel_name", "metric").len()
        in_all = counts.filter(pl.col("len") == pl.max("len").over("kernel_name"))
        return in_all.select(pl.col("kernel_name", "metric").cast(pl.String))

    sides = in_every_shape(before), in_every_shape(after)
    in_one = pl.concat(sides).unique(keep="none")["kernel_name"]
    unlike = (
        pl.concat(run.values.filter(is_count) for run in (before, after))
        .group_by(*LAUNCH, "metric")
        .agg(shares=(pl.col("counted") / pl.col(CALLS)).n_unique(), deviation=pl.max("deviation"))
        .filter(pl.col("shares") > 1, pl.col("deviation") > 0)
    )
    return sorted({*in_one, *unlike["kernel_name"]}.intersection(*(side["kernel_name"] for side in sides)))


def _kernel_costs(run: KernelMeans, floors: Sequence[str]) -> pl.DataFrame:
    """Each kernel's totals over its shapes."""
    metric, calls, floor = pl.col("metric"), pl.col(CALLS), pl.col("floor")
    floors_of = run.values.filter(metric.is_in(floors)).sort("mean")
    is_noisy = metric.is_in([UNIT_FLOOR + unit for unit in _NOISY_UNITS])
    # Of each table the last row of a shape is kept: the largest floor, and the steady time if there is one.
    tables = (
        floors_of.select(*LAUNCH, floor="mean", unit=metric.cast(pl.String).str.strip_prefix(UNIT_FLOOR)),
        floors_of.filter(~is_noisy).select(*LAUNCH, repeated_floor="mean"),
        pl.concat(run.values.filter(metric=name) for name in (DURATION, STEADY_DURATION)).select(
            *LAUNCH, "deviation", time="mean", timed="counted", outliers=metric == STEADY_DURATION
        ),
    )
    shapes = run.values.filter(metric=CALLS).select(*LAUNCH, CALLS)
    for table in tables:
        shapes = shapes.join(
            table.unique(LAUNCH, keep="last"), LAUNCH, "left", nulls_equal=True, maintain_order="left"
        )
    deviation = pl.col("deviation").fill_null(_LONE_DEVIATION * pl.col("time"))
    variance = (calls * deviation) ** 2 / pl.col("timed")
    freedom = pl.when(pl.col("timed") > 1).then(pl.col("timed") - 1).otherwise(_LONE_FREEDOM)
    return shapes.group_by(pl.col("kernel_name").cast(pl.String), maintain_order=True).agg(
        (pl.col("time", "floor", "repeated_floor") * calls).sum(),
        pl.sum(CALLS, "timed", "outliers"),
        variance=variance.sum(),
        uncertainty=(variance**2 / freedom).sum(),  # of the variance, for Welch's degrees of freedom
        uncounted=(calls * floor.is_null()).sum(),
        unit=pl.col("unit").sort_by(calls * floor).last(),
        workgroups=(pl.col("grid_size") // pl.col("workgroup_size")).first(),
    )


class _Judge(NamedTuple):
    has_times: bool
    has_floors: bool
    is_exact: bool
    tests: int  # made at once, of which none may fail by chance

    def outcome(self, costs: Mapping[str, Any]) -> Outcome:
        calls = costs["calls_before"], costs["calls"]
        is_tested = self.has_times and min(costs["timed_before"], costs["timed"]) > 1
        noise_ns = calls[1] * max(_LAUNCH_NOISE_NS / max(min(calls), 1) ** 0.5, _LEAST_LAUNCH_NOISE_NS)
        excess = costs["time"] - (1 + _RUN_NOISE) * costs["time_before"] - noise_ns
        return Outcome(
            *calls,
            time=(time := self._time(costs, is_tested)),
            floor=self._floor(costs),
            is_time_judged=is_tested or (time is not None and excess <= 0),
            is_clearly_slower=is_tested and excess > 0 and _chance(excess, costs) < SIGNIFICANCE / self.tests,
            omits_outliers=bool(costs["outliers_before"] or costs["outliers"]),
            unit_before=costs.get("unit_before"),
            unit_after=costs.get("unit"),
            workgroups_before=costs["workgroups_before"] or None,
            workgroups_after=costs["workgroups"] or None,
        )

    def _time(self, costs: Mapping[str, Any], is_tested: bool) -> CostChange | None:
        before, after = costs["time_before"], costs["time"]
        is_lost = any(costs[f"calls{side}"] and not costs[f"time{side}"] for side in ("", "_before"))
        if not self.has_times or is_lost:
            return None
        if abs(after - before) <= LEAST_CHANGE * before:
            return CostChange(before, after, "same")
        if before and after and not (is_tested and _chance(after - before, costs) < SIGNIFICANCE):
            return CostChange(before, after, "unclear")
        return CostChange(before, after, "worse" if after > before else "better")

    def _floor(self, costs: Mapping[str, Any]) -> CostChange | None:
        before, after = costs["floor_before"], costs["floor"]
        if not (self.has_floors and (before or after)):
            return None
        low, high = sorted((before, after))
        if self.is_exact:
            differs = high > (1 + LEAST_FLOOR_CHANGE) * low
        else:
            repeated = costs["repeated_floor" if after > before else "repeated_floor_before"]
            time = min(costs["time_before"], costs["time"])
            share_of_time = (high - low) / time if time else 1
            differs = (repeated > (1 + LEAST_FLOOR_CHANGE) * low and share_of_time > LEAST_TIME_SHARE) or (
                high > (1 + _LEAST_NOISY_FLOOR_CHANGE) * low and share_of_time > LEAST_FLOOR_CHANGE
            )
        return CostChange(before, after, "same" if not differs else "worse" if after > before else "better")


def _chance(difference: float, costs: Mapping[str, Any]) -> float:
    """That noise alone makes the times differ by so much, by Welch's test."""
    variance = costs["variance"] + costs["variance_before"]
    uncertainty = costs["uncertainty"] + costs["uncertainty_before"]
    return tail_probability(difference / variance**0.5, variance**2 / uncertainty) if uncertainty else 0
