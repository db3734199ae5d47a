"""Configurations of one function, ranked by what a call costs with each."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, structs

from rocprofpy.analysis._report import AllowedWaves, Finding, Report, Verdict


class Trial(Struct, frozen=True):
    """One configuration. Figures are for one call. The verdict and occupancy are its costliest kernel's."""

    parameters: Mapping[str, Any]
    time_ns: float | None = None  # of its kernels: the median of the repeats
    floor_ns: float | None = None
    relative: float | None = None  # its cost over the best one's
    kernel_name: str | None = None
    verdict: Verdict | None = None
    occupancy: AllowedWaves | None = None
    findings: Sequence[Finding] = ()
    counters: Mapping[str, float | None] = {}
    error: str | None = None  # why it did not run


class Ranking(Struct, frozen=True):
    trials: Sequence[Trial]  # the best first, and those that failed last
    has_real_times: bool  # without them, trials are ranked by their floor

    def cost_ns(self, trial: Trial) -> float | None:
        return trial.time_ns if self.has_real_times else trial.floor_ns


def judge(
    parameters: Mapping[str, Any], time_ns: float, by_kernel: Report, whole: Report, counters: Sequence[str]
) -> Trial:
    """A trial, from two reports on one call: by kernel, and with all of its kernels in one row."""
    costliest, everything = by_kernel.groups[0], whole.groups[0]
    return Trial(
        parameters=parameters,
        time_ns=time_ns,
        floor_ns=by_kernel.floor_ns,
        kernel_name=str(costliest.keys["kernel_name"]),
        verdict=costliest.verdict,
        occupancy=costliest.kernel.occupancy if costliest.kernel else None,
        findings=[finding for finding in by_kernel.findings if finding.row and not finding.is_minor],
        counters={name: everything.totals.get(name, everything.means[name]) for name in counters},
    )


def rank(trials: Sequence[Trial], has_real_times: bool) -> Ranking:
    cost_ns = Ranking((), has_real_times).cost_ns
    ordered = sorted(trials, key=lambda own: (own.error is not None, not cost_ns(own), cost_ns(own) or 0))
    best = cost_ns(ordered[0])
    relative = (cost / best if (cost := cost_ns(own)) and best else None for own in ordered)
    return Ranking(
        [structs.replace(own, relative=ratio) for own, ratio in zip(ordered, relative, strict=True)],
        has_real_times,
    )
