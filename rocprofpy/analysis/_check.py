"""Holds a run to a baseline and a budget."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy._loading import Location, load
from rocprofpy.analysis._baselines import is_baseline, read_baseline
from rocprofpy.analysis._budgets import Allowance, Budget, Rule, parse_budget, read_budget
from rocprofpy.analysis._check_result import CheckResult, Problem
from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._comparison import (
    ROUNDING,
    Change,
    Comparison,
    Match,
    basis_text,
    compare,
    incomparable,
    shape_text,
)
from rocprofpy.analysis._kernel_means import CALLS, OF_EVERY_RUN, KernelMeans, kernel_means
from rocprofpy.analysis._wording import change, number
from rocprofpy.metrics._sources import Definitions
from rocprofpy.results._derived import with_metrics
from rocprofpy.results._profile import Profile

_NO_RISE = Allowance(0, is_percent=False)


def check(
    profile: Profile,
    baseline: Profile | KernelMeans | Location | None = None,
    budget: Budget | Mapping[str, object] | Location | None = None,
) -> CheckResult:
    """Checks a run. The baseline is a run or a saved file, and what cannot be read raises RocprofpyError."""
    if isinstance(budget, str | PathLike):
        budget = read_budget(Path(budget))
    limits = parse_budget(budget) if isinstance(budget, Mapping) else budget or Budget()
    if isinstance(baseline, str | PathLike):
        baseline = read_baseline(Path(baseline)) if is_baseline(Path(baseline)) else load(baseline)
    if isinstance(baseline, Profile):
        baseline = means_for(baseline, limits)
    return _Check(profile, baseline, limits).result()


def means_for(profile: Profile, budget: Budget) -> KernelMeans:
    """A run's means, with as many of the budget's metrics as can be computed."""
    return kernel_means(_completed(profile, budget)[0])


def _completed(
    profile: Profile, budget: Budget, also: Iterable[str] = ()
) -> tuple[Profile, dict[str, str | RocprofpyError]]:
    """The profile with the metrics that the budget and `also` name.

    With it comes, for each name that was not stored as typed, its spelling or why it cannot be had.
    """
    definitions = Definitions(inline=tuple(budget.formulas))
    typed = dict.fromkeys(
        [*(name for rule in budget.rules for name in rule.metrics if "*" not in name), *also]
    )
    stored = {*OF_EVERY_RUN, *profile.counter_names} - {text.partition("=")[0] for text in budget.formulas}
    found: dict[str, str | RocprofpyError] = {}
    for name in (name for name in typed if name not in stored):
        try:
            found[name] = (
                name.lower()
                if name.lower() in OF_EVERY_RUN
                else with_metrics(profile, [name], definitions).counter_names[0]
            )
        except RocprofpyError as error:
            found[name] = error
    if added := [name for name in found.values() if isinstance(name, str) and name not in stored]:
        profile = with_metrics(profile, [*profile.counter_names, *added], definitions)
    return profile, found


class _Check:
    def __init__(self, profile: Profile, baseline: KernelMeans | None, budget: Budget) -> None:
        costs = [name for name, own in baseline.properties.items() if own.is_cost] if baseline else []
        profile, self._spellings = _completed(profile, budget, costs)
        self._run, self._baseline, self._budget = kernel_means(profile), baseline, budget
        self._problems: dict[Problem, None] = {}
        self._checks: Counter[str] = Counter()
        self._allowed: set[tuple[str, str]] = set()  # the kernels and metrics whose rise a rule decides

    def result(self) -> CheckResult:
        run, baseline = self._run, self._baseline
        for side, flaws in ("run", run.flaws), ("baseline", baseline.flaws if baseline else ()):
            for flaw in flaws:
                self._unchecked(f"The {side} {flaw}")
        if run.values.is_empty():
            self._unchecked("The run has no kernels.")
        elif baseline and (reason := incomparable(baseline, run)):
            self._unchecked(f"{reason} Keep a baseline for each kind of GPU.")
        if self._problems:
            return CheckResult(list(self._problems), {})

        comparison = compare(baseline, run, counts_must_match=True) if baseline else None
        for rule in self._budget.rules:
            self._apply(rule, comparison)
        if comparison and "other_increases" in self._budget.fails:
            self._forbid_other_increases(comparison)
        for policy in {"new_kernels", "vanished_kernels"}.intersection(self._budget.fails):
            self._apply_policy(policy, comparison)
        if not self._checks and not self._problems:
            self._unchecked(self._why_nothing(comparison))
        notes = []
        if baseline and not all(own.architectures and own.device != "unknown" for own in (baseline, run)):
            notes.append("The files do not both name their GPU, which is taken to be the same.")
        return CheckResult(list(self._problems), self._checks, comparison, notes, run)

    def _why_nothing(self, comparison: Comparison | None) -> str:
        if comparison is None:
            return "Nothing was checked. Give a baseline, or a budget with a rule."
        if not comparison.matches:
            return "Nothing was checked: the run and the baseline have no kernel in common."
        return (
            "Nothing was checked: the baseline has no counter that repeats exactly. "
            "Collect some with --preset instructions, or give a budget."
        )

    def _apply(self, rule: Rule, comparison: Comparison | None) -> None:
        kernels = set(filter(rule.matches, self._run.kernel_names))
        if not kernels:
            self._unchecked(
                f"Rule {rule.number}: no kernel matches {rule.kernel!r}, as text or as a regular expression."
            )
            return
        for metric in self._metrics_of(rule):
            if rule.least is not None or rule.most is not None:
                self._apply_limits(rule, metric, kernels)
            if rule.increase or rule.decrease:
                self._apply_allowances(rule, metric, kernels, comparison)

    def _metrics_of(self, rule: Rule) -> list[str]:
        metrics = []
        for typed in rule.metrics:
            name = self._spellings.get(typed, typed)
            if isinstance(name, RocprofpyError):
                self._unchecked(f"Rule {rule.number}: {name}")
                continue
            pattern = re.compile(
                ".*".join(map(re.escape, re.split(r"\*+", name))), re.IGNORECASE if "*" in name else 0
            )
            metrics += (found := list(filter(pattern.fullmatch, self._run.properties)))
            if not found:
                reason = (
                    "times on the virtual GPU say nothing of speed"
                    if name == DURATION
                    else f"no metric matches {name}"
                )
                self._unchecked(f"Rule {rule.number}: {reason}.")
        return list(dict.fromkeys(metrics))

    def _apply_limits(self, rule: Rule, metric: str, kernels: set[str]) -> None:
        values = self._run.values.filter(pl.col("kernel_name").is_in(list(kernels)), metric=metric)
        if metric == CALLS:
            values = values.group_by("kernel_name", maintain_order=True).agg(
                pl.sum("mean"), grid_size=None, workgroup_size=None
            )
        for kernel, grid, workgroup, mean in values.select(
            "kernel_name", "grid_size", "workgroup_size", "mean"
        ).iter_rows():
            self._checks[kernel] += 1
            for limit, sign, side in ((rule.most, 1, "above the max"), (rule.least, -1, "below the min")):
                if limit is not None and sign * (mean - limit) > ROUNDING * abs(limit):
                    where = f" {shape_text(grid, workgroup)}" if grid else ""
                    self._breach(
                        kernel,
                        f"{metric} is {number(mean)}{where}, {side} of {limit:,.10g} in rule {rule.number}.",
                    )
        # A rule for all kernels is not about those that the run was told to leave uncounted.
        if rule.kernel is None and len(values) and metric not in OF_EVERY_RUN:
            kernels = set(self._run.values.filter(~pl.col("metric").is_in(OF_EVERY_RUN))["kernel_name"])
        for kernel in sorted(kernels - set(values["kernel_name"])):
            self._unchecked(f"The run has no value of {metric}, which rule {rule.number} limits.", kernel)

    def _apply_allowances(
        self, rule: Rule, metric: str, kernels: set[str], comparison: Comparison | None
    ) -> None:
        if comparison is None or self._baseline is None:
            self._unchecked(f"Rule {rule.number} limits a change, and so needs a baseline.")
            return
        if metric not in self._baseline.properties:
            self._unchecked(
                f"Rule {rule.number}: the baseline lacks {metric}. Save it again, with this budget."
            )
            return
        cases = [
            (match, own)
            for match in comparison.matches
            if match.name in kernels
            for own in match.changes
            if own.metric == metric
        ]
        if not cases:
            self._unchecked(
                f"Rule {rule.number}: none of its kernels has {metric} in both the run and the baseline."
            )
        for match, own in cases:
            self._hold(match, own, rule.increase, rule.decrease, f"Rule {rule.number} allows {{}}.")
            self._allowed |= {(match.name, metric)} if rule.increase else set()

    def _forbid_other_increases(self, comparison: Comparison) -> None:
        assert self._baseline
        costs = {name: own for name, own in self._baseline.properties.items() if own.is_cost}
        if lacking := [name for name in costs if name not in self._run.properties]:
            more = f" and {len(lacking) - 5} more" if len(lacking) > 5 else ""
            self._unchecked(
                f"The run lacks the baseline's {', '.join(lacking[:5])}{more}. Collect the same counters."
            )
        has_totals = any(own.adds_up for own in costs.values())
        for match in comparison.matches:
            for own in match.changes:
                if (
                    own.metric not in costs
                    or own.metric in lacking
                    or (match.name, own.metric) in self._allowed
                ):
                    continue
                # Fewer waves may each do more.
                if own.was_counted and (costs[own.metric].adds_up or not (match.on_totals and has_totals)):
                    self._hold(match, own, _NO_RISE, None, "It repeats exactly, and may not rise.")

    def _hold(
        self, match: Match, own: Change, increase: Allowance | None, decrease: Allowance | None, reason: str
    ) -> None:
        if own.before is None or own.after is None:
            side = "run" if own.after is None else "baseline"
            self._unchecked(f"The {side} has no value of {own.metric} {basis_text(match)}.", match.name)
            return
        self._checks[match.name] += 1
        for allowance, sign, verb in ((increase, 1, "rose"), (decrease, -1, "fell")):
            if allowance and sign * (own.after - own.before) > allowance.of(own.before) + ROUNDING * abs(
                own.before
            ):
                figures = f"from {number(own.before)} to {number(own.after)} ({change(own.percent)})"
                if own.is_estimate:
                    figures += ", as estimated from some launches,"
                self._breach(
                    match.name,
                    f"{own.metric} {verb} {figures} {basis_text(match)}. {reason.format(allowance)}",
                )

    def _apply_policy(self, policy: str, comparison: Comparison | None) -> None:
        if comparison is None:
            self._unchecked(f"The budget's {policy} needs a baseline.")
            return
        self._checks.update(dict.fromkeys((match.name for match in comparison.matches), 1))
        for name in comparison.new if policy == "new_kernels" else comparison.vanished:
            self._checks[name] += 1
            self._breach(
                name, f'It {"is new" if policy == "new_kernels" else "has vanished"}, and {policy} is "fail".'
            )

    def _breach(self, kernel: str, message: str) -> None:
        self._problems[Problem("breach", kernel, message)] = None

    def _unchecked(self, message: str, kernel: str | None = None) -> None:
        self._problems[Problem("unchecked", kernel, message)] = None
