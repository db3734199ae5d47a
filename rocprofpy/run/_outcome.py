"""How a run ended. The process that writes the results reads this, and need not load the planner for it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rocprofpy.run._options import OutputOptions

if TYPE_CHECKING:
    from rocprofpy.run._plan import Plan


class PlannedGaps(NamedTuple):
    """What a plan leaves out on purpose, which may explain empty results."""

    collects_at_times: bool
    uncounted: Mapping[str, str]  # the reason, by architecture
    filtered: Sequence[tuple[Sequence[str], str]]  # a pass's counters, and its filters in words
    range_regex: str | None = None
    was_attached: bool = False


class Outcome(NamedTuple):
    output: OutputOptions
    gaps: PlannedGaps
    capture: Path
    prefix: Path
    exit_status: int
    warnings_given: Sequence[str]
    failed: bool  # something that was asked for could not be collected
    has_launch_stacks: bool = False


def planned_gaps(plan: "Plan") -> PlannedGaps:
    tracing = plan.request.tracing
    filtered = [(own.names, own.filters.describe()) for own in plan.passes if any(own.filters) and own.names]
    return PlannedGaps(
        bool(tracing.start_paused or tracing.periods), plan.uncounted, filtered, tracing.range_regex
    )
