"""What a check holds a run to with only a baseline. docs/ci.md gives the reasons."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from rocprofpy.analysis._check_result import Problem
from rocprofpy.analysis._columns import DURATION
from rocprofpy.analysis._comparison import Change, Comparison, Match, basis_text, change_text, cost_text
from rocprofpy.analysis._host_calls import option_for
from rocprofpy.analysis._kernel_means import FLOOR_METRIC, KernelMeans
from rocprofpy.analysis._launches import is_collective
from rocprofpy.analysis._origins import origin_of
from rocprofpy.analysis._outcome import LEAST_FLOOR_CHANGE, LEAST_TIME_SHARE, Outcome
from rocprofpy.analysis._report import Finding
from rocprofpy.analysis._stalls import LAUNCH_NS, LINK_BYTES_PER_NS
from rocprofpy.analysis._wording import change, counted, number

# Round figures for the least that each costs. They only decide whether a saving pays for more of them.
_HOST_CALL_NS = 10_000
_PRICES_NS = {
    "copies": _HOST_CALL_NS,
    "copied_bytes": 1 / LINK_BYTES_PER_NS,
    "allocations": _HOST_CALL_NS,
    "copy_calls": _HOST_CALL_NS,
    "allocation_calls": _HOST_CALL_NS,
    "waits": _HOST_CALL_NS,
}
_LEAST_GAIN_FOR_A_LOSS = 4  # times over, where other kernels only got cheaper
_UNITS_OF_A_WHOLE_FLOOR = {"valu", "lds", "l1", "memory"}
_FINDINGS_WITHOUT_COUNTERS = ("occupancy", "scratch")
_NAMES_SHOWN = 5


class Regressions:
    """`allowed` has the kernels and metrics whose rise a rule decides, with None for the whole program."""

    def __init__(
        self,
        baseline: KernelMeans,
        run: KernelMeans,
        comparison: Comparison,
        allowed: Collection[tuple[str | None, str]],
        allows_new_kernels: bool,
    ) -> None:
        self._baseline, self._run, self._comparison, self._allowed = baseline, run, comparison, allowed
        self._outcomes = {
            name: own
            for name, own in comparison.outcomes.kernels.items()
            if not is_collective(name) and (own.calls_before or not allows_new_kernels)
        }
        self._matches: dict[str, list[Match]] = {}
        for match in comparison.matches:
            if match.name in self._outcomes and origin_of(match.name) != "runtime":
                self._matches.setdefault(match.name, []).append(match)
        self.compared: list[str] = []  # the kernels whose cost was held to the baseline's
        self.notes: list[str] = []

    def problems(self, under_rules: Collection[str]) -> list[Problem]:
        """`under_rules` are the kernels that a budget has already held to something."""
        problems = list(self._lacks())
        breaches = [Problem("breach", name, text) for name in self._matches for text in self._of_kernel(name)]
        breaches = breaches or [Problem("breach", None, text) for text in self._of_program()]
        problems += [*breaches, *(Problem("breach", None, text) for text in self._of_host())]
        if not problems and (reason := self._why_none_compared([*self.compared, *under_rules])):
            problems.append(Problem("unchecked", None, reason))
        return problems

    def _lacks(self) -> Iterator[Problem]:
        """Counts that the baseline has and the run does not, behind which a rise could hide."""
        needed = [name for name, own in self._baseline.properties.items() if own.is_cost]
        lacking = [name for name in needed if name not in self._run.properties]
        units = [unit for unit in self._baseline.floor_units if unit not in self._run.floor_units]
        if lacking or units:
            what = _listed(lacking) if lacking else f"counters for the floor of {_listed(units)}"
            yield Problem(
                "unchecked", None, f"The run lacks the baseline's {what}. Collect the same counters."
            )
        traces = {
            option_for(name)
            for name in _PRICES_NS
            if name in self._baseline.program.keys() - self._run.program.keys()
        }
        if traces and not self._run.omits_kernels:
            options = " ".join(sorted(traces))
            yield Problem("unchecked", None, f"The baseline has counts that the run lacks. Add {options}.")
        for name in self._matches:
            for match, own in self._changes(name):
                is_needed = own.metric in needed and own.metric not in lacking
                if is_needed and own.was_counted and None in (own.before, own.after):
                    side = "run" if own.after is None else "baseline"
                    yield Problem(
                        "unchecked", name, f"The {side} has no value of {own.metric} {basis_text(match)}."
                    )

    def _of_kernel(self, name: str) -> Iterator[str]:
        outcome = self._outcomes[name]
        if outcome.floor or outcome.is_time_judged or any(self._counts(name)):
            self.compared.append(name)
        if (
            outcome.time
            and outcome.time.direction == "better"
            and outcome.time.rise_ns < -_least_gain(outcome)
        ):
            return  # a measurement outweighs what counts suggest
        if outcome.is_clearly_slower and (name, DURATION) not in self._allowed and self._is_felt(outcome):
            yield from self._unless_traded(name, "time", f"It is slower: {cost_text(outcome, 'time')}.")
        if not self._has_changed(name):
            return
        if _is_costlier(outcome) and not self._is_allowed(name):
            yield from self._unless_traded(name, "floor", f"Its cost rose: {cost_text(outcome, 'floor')}.")
        elif not (outcome.floor and outcome.floor.direction == "better"):
            yield from self._risen_counts(name, outcome)
        yield from self._new_findings(name, outcome)

    def _unless_traded(self, name: str, basis: str, message: str) -> Iterator[str]:
        """A kernel may take over work from launches that are gone, or prepare a far greater gain."""
        gone_ns, net_ns = self._savings[basis]
        rise_ns = _rise_ns(self._outcomes[name], basis)
        losses_ns = sum(rise for own in self._matches if (rise := self._rises[basis][own]) > 0)
        if net_ns >= 0 and max(gone_ns, (net_ns + losses_ns) / _LEAST_GAIN_FOR_A_LOSS) >= rise_ns:
            self.notes.append(f"{name}: {message} The rest of the program saves more.")
        else:
            yield message

    @cached_property
    def _rises(self) -> Mapping[str, Mapping[str, float]]:
        return {
            basis: {name: _rise_ns(own, basis) for name, own in self._outcomes.items()}
            for basis in ("time", "floor")
        }

    @cached_property
    def _savings(self) -> Mapping[str, tuple[float, float]]:
        """By time and by floor: what is saved in launches and host work that are gone, and in all."""
        host_ns = -sum(self._host_rises_ns.values())
        fewer = [name for name, own in self._outcomes.items() if own.calls_after < own.calls_before]
        return {
            basis: (host_ns - sum(min(rises[name], 0) for name in fewer), host_ns - sum(rises.values()))
            for basis, rises in self._rises.items()
        }

    def _is_felt(self, outcome: Outcome) -> bool:
        whole = self._comparison.outcomes.program.time
        return bool(whole and outcome.time and outcome.time.rise_ns > LEAST_TIME_SHARE * whole.before_ns)

    def _changes(self, name: str) -> Iterator[tuple[Match, Change]]:
        return ((match, own) for match in self._matches[name] for own in match.changes)

    def _counts(self, name: str) -> Iterator[tuple[Match, Change]]:
        """The kernel's counts that repeat exactly, and that both runs have."""
        properties = self._comparison.properties
        has_totals = any(own.is_cost and own.adds_up for own in properties.values())
        for match, own in self._changes(name):
            # Fewer waves may each do more.
            is_total = properties[own.metric].adds_up or not (match.on_totals and has_totals)
            if properties[own.metric].is_cost and is_total and own.verdict != "missing":
                yield match, own

    def _has_changed(self, name: str) -> bool:
        """Whether any launch or count differs. If none does, no later formula can find a difference."""
        return any(
            match.on_totals or own.verdict not in ("same", "missing")
            for match, own in self._changes(name)
            if not own.is_of_cost
        )

    def _is_allowed(self, name: str) -> bool:
        """Whether rules decide on the floor, or on every count that can have raised it."""
        properties = self._comparison.properties
        risen = {
            own.metric
            for _, own in self._changes(name)
            if properties[own.metric].adds_up
            and own.verdict == "changed"
            and not own.is_of_cost
            and _has_risen(own)
        }
        return (name, FLOOR_METRIC) in self._allowed or bool(
            risen and all((name, own) in self._allowed for own in risen)
        )

    def _risen_counts(self, name: str, outcome: Outcome) -> Iterator[str]:
        """Where the floor does not see all the work, no count may rise unless another falls."""
        is_whole = outcome.floor and _UNITS_OF_A_WHOLE_FLOOR.issubset(self._comparison.outcomes.units)
        is_strict = self._baseline.is_derived or self._baseline.findings is None
        if (is_whole and not is_strict) or (name, FLOOR_METRIC) in self._allowed:
            return
        counts = list(self._counts(name))
        if any(
            (own.percent or 0) < -100 * LEAST_FLOOR_CHANGE and not _is_explained(own) for _, own in counts
        ):
            return
        for match, own in counts:
            if (
                _has_risen(own, 0 if is_strict else LEAST_FLOOR_CHANGE)
                and (name, own.metric) not in self._allowed
            ):
                yield f"{own.metric} rose {change_text(own)} {basis_text(match)}, and no other count fell."

    def _new_findings(self, name: str, outcome: Outcome) -> Iterator[str]:
        before, after = self._baseline.findings, self._run.findings
        if before is None or after is None:
            return
        # What the baseline's counters could not have shown is not known to be new.
        has_same_counters = set(self._run.counter_names) <= set(self._baseline.counter_names)
        sees_all = has_same_counters and not self._baseline.is_derived
        known = before.get(self._comparison.renamed.get(name, name), {})
        for finding in filter(None, after.get(name, {}).values()):
            is_new = finding.id not in known and (sees_all or finding.id in _FINDINGS_WITHOUT_COUNTERS)
            if is_new and self._is_a_loss(name, outcome, finding):
                yield f"It has a new finding, {finding.id}: {finding.evidence}."

    def _is_a_loss(self, name: str, outcome: Outcome, finding: Finding) -> bool:
        """Not where the floor fell, or where nothing rose: mending one fault can bring another to light."""
        floor = outcome.floor
        if finding.id == "atomics" and self._run.device == "virtual":  # no count shows turns at one address
            return not floor or floor.after_ns * (finding.speedup or 1) > floor.before_ns
        if floor and floor.direction == "better":
            return False
        for match, own in self._changes(name):
            properties = self._comparison.properties[own.metric]
            is_exact = properties.repeats or self._run.device == "virtual"
            has_risen = is_exact and (properties.adds_up or own.metric == "scratch_bytes") and _has_risen(own)
            has_fallen = own.metric == "waves_per_simd" and (own.percent or 0) < 0
            if match.on_totals or (own.verdict == "changed" and (has_risen or has_fallen)):
                return True
        return False

    def _of_program(self) -> Iterator[str]:
        """What no kernel of both runs shows: new kernels, and small losses in many."""
        whole = self._comparison.outcomes.program
        new = [name for name in self._comparison.new if name in self._outcomes]
        cause = f" {counted(len(new), 'kernel')} {'is' if len(new) == 1 else 'are'} new." if new else ""
        decided = {metric for _, metric in self._allowed}
        is_whole_gated = len(self._outcomes) == len(self._comparison.outcomes.kernels)
        if whole.is_clearly_slower and is_whole_gated and decided.isdisjoint((DURATION, "total_time_ns")):
            yield f"The program is slower: {cost_text(whole, 'time', per_launch=False)}.{cause}"
        elif new and whole.floor and whole.direction != "better" and "total_floor_ns" not in decided:
            new_ns = sum(self._rises["floor"][name] for name in new if origin_of(name) != "runtime")
            rise_ns = min(new_ns, -self._savings["floor"][1])
            if whole.floor.direction == "worse" and rise_ns > LEAST_FLOOR_CHANGE * whole.floor.before_ns:
                yield f"The program's cost rose: {cost_text(whole, 'floor', per_launch=False)}.{cause}"

    @cached_property
    def _host_counts(self) -> Mapping[str, tuple[float, float]]:
        counts = {name: pair for name, pair in self._comparison.program_figures.items() if name in _PRICES_NS}
        if "copies" in counts:  # HIP copies with a kernel or an engine, as it sees fit
            by_kernels = [own for name, own in self._outcomes.items() if name.startswith("__amd_rocclr_copy")]
            before, after = counts["copies"]
            counts["copies"] = (
                before + sum(own.calls_before for own in by_kernels),
                after + sum(own.calls_after for own in by_kernels),
            )
        # HIP's calls and what they set off would count twice, and the calls are the program's own.
        doubled = ("copies", "allocations") if "waits" in counts else ()
        return {name: pair for name, pair in counts.items() if name not in doubled}

    @cached_property
    def _host_rises_ns(self) -> Mapping[str, float]:
        return {
            name: _PRICES_NS[name] * (after - before) for name, (before, after) in self._host_counts.items()
        }

    def _of_host(self) -> Iterator[str]:
        decided = {metric for kernel, metric in self._allowed if kernel is None}
        decided |= {"copy_calls"} if "copies" in decided else set()
        decided |= {"allocation_calls"} if "allocations" in decided else set()
        whole = self._comparison.outcomes.program
        saved_ns = -whole.cost.rise_ns if whole.cost and whole.direction == "better" else 0
        if sum(rise for name, rise in self._host_rises_ns.items() if name not in decided) <= saved_ns:
            return
        for name, (before, after) in self._host_counts.items():
            slack = LEAST_FLOOR_CHANGE * before if name == "copied_bytes" else 0
            if after > before + slack and name not in decided:
                percent = change(100 * (after - before) / before if before else None)
                yield f"The program's {name} rose from {number(before)} to {number(after)} ({percent})."

    def _why_none_compared(self, compared: Collection[str]) -> str | None:
        origins = {origin_of(name) for name in self._comparison.outcomes.kernels}
        wanted = "user" if "user" in origins else "library"  # a program may consist of a library's kernels
        if any(origin_of(name) == wanted for name in self._outcomes.keys() & compared):
            return None
        if not any(origin_of(name) == wanted for name in self._matches):
            return "None of the program's own kernels was compared: the runs have no such kernel in common."
        return (
            "None of the program's own kernels was compared: they have no counter that repeats on real "
            "GPUs, and no times from hardware that repeat or agree. Collect counters with --preset verdict."
        )


def _rise_ns(outcome: Outcome, basis: str) -> float:
    """With what launches cost, but for a second pass that lowers the cost, as a reduction's does."""
    cost = outcome.time if basis == "time" else outcome.floor
    if cost is None:
        return 0
    launches = outcome.calls_after - outcome.calls_before
    if cost.direction == "better" and launches > 0:
        launches = max(launches - outcome.calls_before, 0)
    return cost.rise_ns + LAUNCH_NS * launches


def _is_costlier(outcome: Outcome) -> bool:
    if outcome.floor is None:
        return False
    before_ns, rise_ns = outcome.floor.before_ns, _rise_ns(outcome, "floor")
    if outcome.floor.direction == "worse" and outcome.calls_after <= outcome.calls_before:
        return rise_ns > 0
    whole_ns = before_ns + LAUNCH_NS * outcome.calls_before
    return outcome.calls_after > outcome.calls_before and rise_ns > LEAST_FLOOR_CHANGE * whole_ns


def _least_gain(outcome: Outcome) -> float:
    return LEAST_FLOOR_CHANGE * outcome.time.before_ns if outcome.time else 0


def _is_explained(own: Change) -> bool:
    """Whether there is no difference, or none but what counting only some launches brings."""
    return own.verdict == "same" or (own.verdict == "noise" and own.is_estimate)


def _has_risen(own: Change, share: float = LEAST_FLOOR_CHANGE) -> bool:
    return not _is_explained(own) and (own.after or 0) > (1 + share) * (own.before or 0)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
