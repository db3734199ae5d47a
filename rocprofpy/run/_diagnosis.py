"""Explains results that are empty, or that look wrong."""

from collections.abc import Iterator, Sequence

import polars as pl

from rocprofpy.results._profile import Profile
from rocprofpy.run._schedule import Schedule, ScheduledPass
from rocprofpy.run.inputs._job import Filters

_RADEON_FIX = (
    "Radeon GPUs from gfx11 on count only in a stable power state: run `sudo amd-smi set -l stable_std`."
)
_GENERAL_CAUSE = (
    "Either the kernels never cause these events, or another profiler on the same GPU reprogrammed them."
)


def why_empty(profile: Profile, schedule: Schedule, exit_status: int) -> str | None:
    """None if there are dispatches, or only other things were asked for."""
    wants_kernels = profile.kernel_trace or profile.counter_names
    if profile.dispatch_count or (profile.processes and not wants_kernels):
        return None
    ended = f"It ended with status {exit_status}, perhaps before it got that far. " if exit_status else ""
    if profile.processes and (schedule.tracing.start_paused or schedule.tracing.periods):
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


def counter_warnings(profile: Profile, passes: Sequence[ScheduledPass]) -> Iterator[str]:
    if not profile.counter_names or not profile.dispatch_count:
        return
    peaks = pl.concat(batch.counts.totals.select(pl.all().abs().max()) for batch in profile.batches()).max()
    peak = peaks.row(0, named=True)
    for scheduled in passes:
        if (
            scheduled.filters != Filters()
            and scheduled.names
            and all(peak[name] is None for name in scheduled.names)
        ):
            names, filters = ", ".join(scheduled.names), _describe(scheduled.filters)
            yield f"The filters ({filters}) matched no dispatch, so there are no values for {names}."
    zeros = [name for name, value in peak.items() if value == 0]
    if zeros and profile.device == "hardware":
        architectures = {agent.architecture or "" for agent in profile.agents}
        is_radeon = any(architecture.startswith(("gfx11", "gfx12")) for architecture in architectures)
        yield f"Zero in every dispatch: {', '.join(zeros)}. {_RADEON_FIX if is_radeon else _GENERAL_CAUSE}"


def _describe(filters: Filters) -> str:
    parts = {
        "kernels matching": filters.include_regex,
        "not matching": filters.exclude_regex,
        "kernels named": " or ".join(filters.kernel_substrings),
        "iterations": " ".join(f"{span.first}-{span.last or ''}" for span in filters.iterations),
        "dispatches": " ".join(f"{span.first - 1}:{span.last or ''}" for span in filters.dispatches),
        "GPUs": " ".join(map(str, filters.gpus)),
    }
    return ", ".join(f"{label} {value}" for label, value in parts.items() if value)
