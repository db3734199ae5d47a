"""Two runs side by side, with change told from noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from rocprofpy.analysis._kernel_means import (
    CALLS,
    FLOOR_METRIC,
    LAUNCH,
    STEADY_DURATION,
    UNIT_FLOOR,
    KernelMeans,
    is_of_cost,
)
from rocprofpy.analysis._line_costs import WorseLine, worse_lines
from rocprofpy.analysis._metric_properties import MetricProperties
from rocprofpy.analysis._origins import is_set_up
from rocprofpy.analysis._outcome import LEAST_CHANGE, SIGNIFICANCE, Outcome, Outcomes, outcomes
from rocprofpy.analysis._pairing import paired_kernels
from rocprofpy.analysis._students_t import tail_probability
from rocprofpy.analysis._wording import change, counted, duration, number

Verdict = Literal["changed", "unclear", "noise", "missing", "same"]

VERDICTS: tuple[Verdict, ...] = ("changed", "unclear", "noise", "missing", "same")
ROUNDING = 1e-11  # by which two equal means may differ, relatively
_MOST_SAMPLING_ERRORS = 3  # by which the mean of some launches may differ from that of all
_IS_ESTIMATE = pl.col("counted") < pl.col(CALLS)


class Change(NamedTuple):
    metric: str
    before: float | None
    after: float | None
    verdict: Verdict
    was_counted: bool  # before, though perhaps for too few dispatches to give a total
    is_estimate: bool  # on either side, only some of the dispatches were counted

    @property
    def percent(self) -> float | None:
        if not self.before or self.after is None:
            return None
        return 100 * (self.after - self.before) / abs(self.before)

    @property
    def is_of_cost(self) -> bool:
        return is_of_cost(self.metric)


class Match(NamedTuple):
    """A kernel in both runs. On totals, it stands for all its shapes; else the values are means of one."""

    name: str
    on_totals: bool
    grid_size: int | None
    workgroup_size: int | None
    changes: Sequence[Change]


@dataclass(frozen=True)
class Comparison:
    matches: Sequence[Match]
    new: Sequence[str]
    vanished: Sequence[str]
    renamed: Mapping[str, str]  # the earlier name of each kernel that goes by its new one
    properties: Mapping[str, MetricProperties]
    outcomes: Outcomes
    program_figures: Mapping[str, tuple[float, float]]  # before and after, of those that both runs have
    worse_lines: Mapping[str, Sequence[WorseLine]]  # by kernel


def incomparable(before: KernelMeans, after: KernelMeans) -> str | None:
    """Why two runs cannot be held to each other, if their files show that."""
    if {before.device, after.device} == {"virtual", "hardware"}:
        earlier, later = (
            "the virtual GPU" if own.device == "virtual" else "hardware" for own in (before, after)
        )
    elif before.architectures and after.architectures and before.architectures != after.architectures:
        earlier, later = (", ".join(own.architectures) for own in (before, after))
    else:
        return None
    return f"The baseline is from {earlier} and the run from {later}."


def compare(before: KernelMeans, after: KernelMeans, *, counts_must_match: bool) -> Comparison:
    """The comparison of two runs.

    A kernel whose shapes differ is compared on totals, and also by the shapes that both runs have.
    With `counts_must_match`, one whose shapes or counts differ is compared on totals alone.
    """
    properties = {**before.properties, **after.properties}
    before, after = (
        side.of_kernels([name for name in side.kernel_names if not is_set_up(name)])
        for side in (before, after)
    )
    renamed = paired_kernels(before, after)
    displaced = {name: f"{name} [before]" for name in set(renamed) - set(renamed.values())}
    before = before.with_names(displaced | {earlier: later for later, earlier in renamed.items()})
    old, new = before.kernel_names, after.kernel_names
    shared = set(old) & set(new)
    is_compared = pl.col("kernel_name").is_in(list(shared)) & (pl.col("metric") != STEADY_DURATION)
    sides = [side.values.filter(is_compared) for side in (before, after)]
    key = [*LAUNCH, CALLS] if counts_must_match else list(LAUNCH)
    launches = pl.concat(side.filter(metric=CALLS).select(key) for side in sides)
    unlike = pl.col("kernel_name").is_in(launches.filter(launches.is_unique())["kernel_name"].implode())
    alike = launches.filter(launches.is_duplicated()).select(LAUNCH)
    alike = alike.filter(~unlike) if counts_must_match else alike

    adding = [name for name, own in properties.items() if own.adds_up]
    unweighted = pl.concat(side.filter(pl.col("weight").is_null())["metric"].unique() for side in sides)
    earlier, later = (
        pl.concat(
            [
                _totals(side.filter(unlike), adding, unweighted.to_list()),
                _means(side.join(alike, LAUNCH, "semi", nulls_equal=True, maintain_order="left")),
            ],
            how="diagonal_relaxed",
        )
        for side in sides
    )
    both = later.join(
        earlier,
        [*LAUNCH, "on_totals", "metric"],
        "full",
        suffix="_before",
        coalesce=True,
        nulls_equal=True,
        maintain_order="left_right",
    )
    # The virtual GPU counts the same way every time.
    is_virtual = before.device == after.device == "virtual"
    exact = [name for name, own in properties.items() if own.repeats or is_virtual]
    rows = both.select(
        "kernel_name",
        "on_totals",
        *LAUNCH[1:],
        "metric",
        "value_before",
        "value",
        _verdicts(both, exact),
        pl.col("freedom_before").is_not_null(),
        pl.any_horizontal("is_estimate", "is_estimate_before").fill_null(False),
    )
    matches: dict[tuple[str, bool, int | None, int | None], list[Change]] = {}
    for row in rows.iter_rows():
        matches.setdefault(row[:4], []).append(Change(*row[4:]))
    place = {name: at for at, name in enumerate(new)}
    results = outcomes(before, after)
    return Comparison(
        matches=sorted(
            (Match(*identity, changes) for identity, changes in matches.items()),
            key=lambda match: place[match.name],
        ),
        new=[name for name in new if name not in shared],
        vanished=[name for name in old if name not in shared],
        renamed=renamed,
        properties=properties,
        outcomes=results,
        program_figures={
            name: (before.program[name], value)
            for name, value in after.program.items()
            if name in before.program
        },
        worse_lines=_worse_lines(
            before, after, {name: results.kernels[name] for name in new if name in shared}
        ),
    )


def _worse_lines(
    before: KernelMeans, after: KernelMeans, kernels: Mapping[str, Outcome]
) -> dict[str, list[WorseLine]]:
    if not (before.lines and after.lines):
        return {}
    found = {
        name: worse_lines(before.lines, after.lines, name, own.unit_after)
        for name, own in kernels.items()
        if own.direction != "better"
    }
    return {name: lines for name, lines in found.items() if lines}


def _means(values: pl.DataFrame) -> pl.DataFrame:
    variance = pl.col("deviation") ** 2 / pl.col("counted")
    return values.select(
        *LAUNCH,
        "metric",
        on_totals=False,
        value="mean",
        variance=variance,
        freedom=pl.col("counted") - 1,
        is_estimate=_IS_ESTIMATE,
        spread="deviation",
    )


def _totals(values: pl.DataFrame, adding: Sequence[str], unweighted: Sequence[str]) -> pl.DataFrame:
    """Each kernel's totals over its shapes, which are unknown if some shape was never counted.

    What does not add up is averaged: by its weights if both runs have them, for the ratio of the sums.
    """
    metric, calls = pl.col("metric"), pl.col(CALLS)
    all_calls = pl.when(metric == CALLS).then(calls).sum().over("kernel_name")
    covered = calls.sum().over("kernel_name", "metric")
    share = calls * pl.when(metric.is_in(unweighted)).then(1).otherwise("weight")
    weight = (
        pl.when(metric == CALLS)
        .then(1)
        .when(~metric.is_in(adding))
        .then(share / share.sum().over("kernel_name", "metric"))
        .when(covered == all_calls)
        .then(calls)
    )
    terms = values.with_columns(
        value=weight * pl.col("mean"), variance=(weight * pl.col("deviation")) ** 2 / pl.col("counted")
    )
    sums = [
        pl.when(~pl.col(name).has_nulls()).then(pl.sum(name)).alias(name) for name in ("value", "variance")
    ]
    totals = terms.group_by("kernel_name", "metric", maintain_order=True).agg(
        *sums, freedom=(pl.col("counted") - 1).sum(), is_estimate=_IS_ESTIMATE.any()
    )
    return totals.with_columns(on_totals=True)


def _verdicts(both: pl.DataFrame, exact: Sequence[str]) -> pl.Expr:
    before = pl.col("value_before")
    difference = (pl.col("value") - before).abs()
    is_exact = pl.col("metric").is_in(exact)
    is_large = difference > LEAST_CHANGE * before.abs()
    floors = [name for name in both["metric"].unique() if name.startswith((FLOOR_METRIC, UNIT_FLOOR))]
    is_floor = pl.col("metric").is_in(floors)
    is_certain = is_exact & ~_is_within_sampling_error(difference)
    verdicts: dict[Verdict, pl.Expr] = {
        "missing": difference.is_null(),
        "same": difference <= ROUNDING * before.abs(),
        "changed": is_certain | _is_beyond_noise(both, is_large & ~is_exact),
        "noise": is_exact | (is_floor & ~is_large),  # floors have no spread of their own
        "unclear": (pl.col("variance") + pl.col("variance_before")).is_null(),
    }
    return pl.coalesce(
        *(pl.when(holds).then(pl.lit(name)) for name, holds in verdicts.items()), pl.lit("noise")
    ).alias("verdict")


def _is_within_sampling_error(difference: pl.Expr) -> pl.Expr:
    """Whether a difference may only be that one run counted fewer of a kernel's unlike launches."""
    error = (1 / (pl.col("freedom") + 1) - 1 / (pl.col("freedom_before") + 1)).abs().sqrt()
    limit = _MOST_SAMPLING_ERRORS * error * pl.max_horizontal("spread", "spread_before")
    return (pl.any_horizontal("is_estimate", "is_estimate_before") & (difference <= limit)).fill_null(False)


def _is_beyond_noise(both: pl.DataFrame, is_tested: pl.Expr) -> pl.Series:
    """The outcome of Welch's test, for the tested rows that have repeats on both sides."""
    variance = pl.col("variance") + pl.col("variance_before")
    shares = [pl.col(f"variance{side}") ** 2 / pl.col(f"freedom{side}") for side in ("", "_before")]
    t = pl.when(is_tested).then((pl.col("value") - pl.col("value_before")) / variance.sqrt())
    freedom = (variance**2 / (shares[0] + shares[1])).fill_nan(1).fill_null(1)
    tests = both.select(t=t.fill_nan(None), freedom=freedom).with_row_index().drop_nulls()
    passed = [row for row, *test in tests.iter_rows() if tail_probability(*test) < SIGNIFICANCE]
    return pl.repeat(False, len(both), eager=True).scatter(passed, True)


def shape_text(grid_size: int | None, workgroup_size: int | None) -> str:
    return "per dispatch" + (
        f" of {grid_size:,} in groups of {workgroup_size}" if grid_size and workgroup_size else ""
    )


def basis_text(match: Match) -> str:
    return (
        "over all launches, whose shape or count changed"
        if match.on_totals
        else shape_text(match.grid_size, match.workgroup_size)
    )


def change_text(own: Change) -> str:
    text = f"from {number(own.before)} to {number(own.after)} ({change(own.percent)})"
    return f"{text}, as estimated from some launches," if own.is_estimate else text


def cost_text(outcome: Outcome, basis: str, *, per_launch: bool = True) -> str:
    """Such as "time 100.0 us to 140.0 us a launch (+40.0%)". Unequal counts of launches give totals."""
    cost = outcome.time if basis == "time" else outcome.floor
    assert cost
    launches = outcome.calls_after if per_launch and outcome.calls_before == outcome.calls_after else 1
    text = f"{basis} {duration(cost.before_ns / launches)} to {duration(cost.after_ns / launches)}"
    text += " a launch" if launches > 1 else ""
    text += f" ({change(cost.percent)})" if abs(cost.rise_ns) > ROUNDING * cost.before_ns else ""
    if outcome.calls_before != outcome.calls_after:
        text += f", in {counted(outcome.calls_after, 'launch')} for {outcome.calls_before:,}"
    if basis == "time" and outcome.omits_outliers:
        text += ", without outliers"
    return text
