"""Explains results that are empty, or that look wrong."""

from collections.abc import Iterator

import polars as pl

from rocprofpy.results._plausibility import doubts
from rocprofpy.results._profile import Profile
from rocprofpy.run._outcome import PlannedGaps


def why_empty(profile: Profile, gaps: PlannedGaps, exit_status: int) -> str | None:
    """Why there are no dispatches, or None if there are some, or only other things were asked for."""
    wants_kernels = profile.kernel_trace or profile.counter_names
    if profile.dispatch_count or (profile.processes and not wants_kernels):
        return None
    ended = f"It ended with status {exit_status}, perhaps before it got that far. " if exit_status else ""
    if gaps.was_attached:
        return "No kernel was launched while rocprofpy was collecting. Attach while the program has work."
    if profile.processes and gaps.range_regex is not None:
        return (
            f"No kernel was launched inside a range that matches {gaps.range_regex!r}. {ended}Run with "
            "--marker-trace in place of --range, and `rocprofpy report --group-by range` lists the ranges."
        )
    if profile.processes and gaps.collects_at_times:
        return (
            f"No kernel was seen while collecting. {ended}--selected-regions needs the program to call "
            "roctxProfilerResume, and a collection period has to fall within its run."
        )
    if profile.processes:
        return (
            f"No kernel was seen: the program used the GPU runtime but launched nothing. {ended}"
            "Check that it finds the GPU and was built for its architecture."
        )
    if exit_status:
        return f"Nothing was profiled: the program ended with status {exit_status} before the shim loaded."
    return (
        "Nothing was profiled, because the shim never loaded. Either the program never starts HSA or "
        "HIP, or it does so where our environment does not reach: on another host, in a container, or under "
        "sudo or env -i. Put rocprofpy directly in front of the GPU program."
    )


def why_no_virtual_gpu(profile: Profile, exit_status: int) -> str | None:
    """The part that LD_PRELOAD may have had in a failure, or in a run that saw nothing."""
    if profile.device != "virtual" or (profile.processes and not exit_status):
        return None
    from rocprofpy.run._lost_preload import virtual_gpu_lost

    return virtual_gpu_lost(profile.command, even_unproven=bool(exit_status and not profile.processes))


def counter_warnings(profile: Profile, gaps: PlannedGaps) -> Iterator[str]:
    if not profile.counter_names or not profile.dispatch_count:
        return
    # A filter may well have matched a dispatch on a GPU that cannot count.
    yield from list(_uncounted(profile, gaps)) or _unmatched_filters(profile, gaps)
    yield from doubts(profile)


def _unmatched_filters(profile: Profile, gaps: PlannedGaps) -> Iterator[str]:
    if not gaps.filtered:
        return
    values = pl.concat(batch.counts.totals.count() for batch in profile.batches()).sum().row(0, named=True)
    for names, filters in gaps.filtered:
        if not any(values[name] for name in names):
            listed = ", ".join(names)
            yield f"The filters ({filters}) matched no dispatch, so there are no values for {listed}."


def _uncounted(profile: Profile, gaps: PlannedGaps) -> Iterator[str]:
    """Why a GPU has no counters, if it ran a kernel: most programs never use a desktop's own."""
    for architecture, reason in gaps.uncounted.items():
        agents = [agent.agent_id for agent in profile.agents if agent.architecture == architecture]
        if any(batch.dispatches["agent_id"].is_in(agents).any() for batch in profile.batches()):
            yield reason
