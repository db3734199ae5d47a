"""Holds a run to a baseline and a budget."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy._loading import Location, load
from rocprofpy.analysis._baselines import is_baseline, read_baseline
from rocprofpy.analysis._budgets import Budget, Rule, parse_budget, read_budget
from rocprofpy.analysis._check_result import PROGRAM, CheckResult, Problem
from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._comparison import (
    ROUNDING,
    Change,
    Comparison,
    basis_text,
    change_text,
    compare,
    incomparable,
    shape_text,
)
from rocprofpy.analysis._earlier_baselines import with_derived_costs
from rocprofpy.analysis._host_calls import HOST_FIGURES, option_for
from rocprofpy.analysis._kernel_means import CALLS, OF_EVERY_RUN, KernelMeans, kernel_means
from rocprofpy.analysis._named_figures import figure_name, with_figures
from rocprofpy.analysis._origins import origin_of
from rocprofpy.analysis._regressions import Regressions
from rocprofpy.analysis._wording import number
from rocprofpy.metrics._sources import Definitions
from rocprofpy.results._derived import with_metrics
from rocprofpy.results._profile import Profile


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
    return _completed(profile, budget)[0]


def _completed(
    profile: Profile, budget: Budget, also: Sequence[str] = ()
) -> tuple[KernelMeans, dict[str, str | RocprofpyError]]:
    """The profile's means, with the metrics and figures that the budget and `also` name.

    With them comes, for each name that was not stored as typed, its spelling or why it cannot be had.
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
    run = kernel_means(profile, with_findings=True)
    figures = {name: figure_name(name) for name, own in found.items() if isinstance(own, RocprofpyError)}
    wanted = {figure for name, figure in figures.items() if name not in also} - {
        *run.properties,
        *run.program,
    }
    if wanted and profile.dispatch_count:
        run = with_figures(run, profile, wanted)
    for name, figure in figures.items():
        if figure in run.properties or figure in run.program:
            found[name] = figure
        elif figure in HOST_FIGURES:
            found[name] = RocprofpyError(
                f"the run has no count of {figure}. Collect it with {option_for(figure)}."
            )
        elif name.islower():
            found[name] = RocprofpyError(
                f"`report --json` has no value of {name} for this run. {found[name]}"
            )
    return run, found


class _Check:
    def __init__(self, profile: Profile, baseline: KernelMeans | None, budget: Budget) -> None:
        costs = [name for name, own in baseline.properties.items() if own.is_cost] if baseline else []
        self._run, self._spellings = _completed(profile, budget, costs)
        self._baseline, self._budget = baseline and with_derived_costs(baseline, self._run.agent), budget
        self._problems: dict[Problem, None] = {}
        self._checks: Counter[str] = Counter()
        self._allowed: set[tuple[str | None, str]] = (
            set()
        )  # the kernels and metrics whose rise a rule decides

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
        for policy in {"new_kernels", "vanished_kernels"}.intersection(self._budget.fails):
            self._apply_policy(policy, comparison)
        notes = []
        if baseline and comparison and "other_increases" in self._budget.fails:
            regressions = Regressions(
                baseline, run, comparison, self._allowed, self._budget.allows_new_kernels
            )
            self._problems |= dict.fromkeys(regressions.problems(self._checks))
            self._checks.update(regressions.compared)
            notes += regressions.notes
        if not self._problems and not self._has_checked_the_program():
            self._unchecked(
                "Nothing of the program's own was checked. Give a baseline, or a budget with a rule."
            )
        if baseline and not all(own.architectures and own.device != "unknown" for own in (baseline, run)):
            notes.append("The files do not both name their GPU, which is taken to be the same.")
        return CheckResult(list(self._problems), self._checks, comparison, notes, run)

    def _has_checked_the_program(self) -> bool:
        """The runtime's kernels are in every run, whatever became of the program's."""
        return any(origin_of(name) != "runtime" for name in self._checks) or any(
            rule.kernel for rule in self._budget.rules
        )

    def _apply(self, rule: Rule, comparison: Comparison | None) -> None:
        kernels = set(filter(rule.matches, self._run.kernel_names))
        if not kernels:
            self._unchecked(
                f"Rule {rule.number}: no kernel matches {rule.kernel!r}, as text or as a regular expression."
            )
            return
        for metric in self._metrics_of(rule):
            if metric in self._run.program:
                self._apply_to_program(rule, metric, comparison)
                continue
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
            names = [*self._run.properties, *(() if "*" in name else self._run.program)]
            metrics += (found := list(filter(pattern.fullmatch, names)))
            if not found:
                reason = (
                    "times on the virtual GPU say nothing of speed"
                    if name == DURATION
                    else f"no metric matches {name}"
                )
                self._unchecked(f"Rule {rule.number}: {reason}.")
        return list(dict.fromkeys(metrics))

    def _apply_to_program(self, rule: Rule, metric: str, comparison: Comparison | None) -> None:
        if rule.kernel is not None:
            self._unchecked(f"Rule {rule.number}: {metric} is of the whole program. Leave `kernel` out.")
            return
        if rule.least is not None or rule.most is not None:
            self._hold_to_limits(rule, None, metric, self._run.program[metric], "")
        if (rule.increase or rule.decrease) and self._has_baseline_of(metric, rule):
            assert comparison
            before, after = comparison.program_figures[metric]
            self._hold_to_allowances(
                rule, None, Change(metric, before, after, "changed", True, False), "in all"
            )

    def _hold_to_limits(self, rule: Rule, kernel: str | None, metric: str, value: float, where: str) -> None:
        self._checks[kernel or PROGRAM] += 1
        for limit, sign, side in ((rule.most, 1, "above the max"), (rule.least, -1, "below the min")):
            if limit is not None and sign * (value - limit) > ROUNDING * abs(limit):
                self._breach(
                    kernel,
                    f"{metric} is {number(value)}{where}, {side} of {limit:,.10g} in rule {rule.number}.",
                )

    def _has_baseline_of(self, metric: str, rule: Rule) -> bool:
        if self._baseline is None:
            self._unchecked(f"Rule {rule.number} limits a change, and so needs a baseline.")
        elif metric not in (*self._baseline.properties, *self._baseline.program):
            self._unchecked(
                f"Rule {rule.number}: the baseline lacks {metric}. Save it again, with this budget."
            )
        else:
            return True
        return False

    def _apply_limits(self, rule: Rule, metric: str, kernels: set[str]) -> None:
        values = self._run.values.filter(pl.col("kernel_name").is_in(list(kernels)), metric=metric)
        if metric == CALLS:
            values = values.group_by("kernel_name", maintain_order=True).agg(
                pl.sum("mean"), grid_size=None, workgroup_size=None
            )
        for kernel, grid, workgroup, mean in values.select(
            "kernel_name", "grid_size", "workgroup_size", "mean"
        ).iter_rows():
            self._hold_to_limits(
                rule, kernel, metric, mean, f" {shape_text(grid, workgroup)}" if grid else ""
            )
        # A rule for all kernels is not about those that the run was told to leave uncounted, nor about those
        # that a figure does not apply to, as conflicts do not to a kernel without LDS.
        if rule.kernel is None and len(values) and metric not in OF_EVERY_RUN:
            if metric not in self._run.counter_names:
                return
            kernels = set(self._run.values.filter(~pl.col("metric").is_in(OF_EVERY_RUN))["kernel_name"])
        for kernel in sorted(kernels - set(values["kernel_name"])):
            self._unchecked(f"The run has no value of {metric}, which rule {rule.number} limits.", kernel)

    def _apply_allowances(
        self, rule: Rule, metric: str, kernels: set[str], comparison: Comparison | None
    ) -> None:
        if not self._has_baseline_of(metric, rule):
            return
        assert comparison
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
            self._hold_to_allowances(rule, match.name, own, basis_text(match))

    def _hold_to_allowances(self, rule: Rule, kernel: str | None, own: Change, basis: str) -> None:
        self._allowed |= {(kernel, own.metric)} if rule.increase else set()
        if own.before is None or own.after is None:
            side = "run" if own.after is None else "baseline"
            self._unchecked(f"The {side} has no value of {own.metric} {basis}.", kernel)
            return
        self._checks[kernel or PROGRAM] += 1
        rounding = ROUNDING * abs(own.before)
        for allowance, sign, verb in ((rule.increase, 1, "rose"), (rule.decrease, -1, "fell")):
            if allowance and sign * (own.after - own.before) > allowance.of(own.before) + rounding:
                self._breach(
                    kernel,
                    f"{own.metric} {verb} {change_text(own)} {basis}. Rule {rule.number} allows {allowance}.",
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

    def _breach(self, kernel: str | None, message: str) -> None:
        self._problems[Problem("breach", kernel, message)] = None

    def _unchecked(self, message: str, kernel: str | None = None) -> None:
        self._problems[Problem("unchecked", kernel, message)] = None
