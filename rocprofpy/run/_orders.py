"""Turns a scheduled pass and its filters into the controller's orders."""

import re
from collections.abc import Callable, Sequence

from rocprofpy._errors import RocprofpyError
from rocprofpy.binaries._names import demangle
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._messages import MAX_INTERVALS
from rocprofpy.hsa.shim._orders import Intervals, Orders
from rocprofpy.hsa.shim._programs import Counter
from rocprofpy.metrics._planning import Pass
from rocprofpy.run._schedule import Schedule, ScheduledPass
from rocprofpy.run.inputs._job import Filters, Interval


def groups_by_agent(scheduled: ScheduledPass, gpus: Sequence[Node]) -> dict[int, Sequence[Pass]]:
    wanted = scheduled.filters.gpus
    if wanted and not any(gpu.gpu_index in wanted for gpu in gpus):
        raise RocprofpyError(
            f"The GPU filter ({', '.join(map(str, wanted))}) matches nothing: this machine has "
            f"{len(gpus)}, numbered from 0. `rocprofpy list-agents` shows them."
        )
    chosen = [gpu for gpu in gpus if not wanted or gpu.gpu_index in wanted]
    return {gpu.agent_id: scheduled.groups.get(gpu.architecture, ()) for gpu in chosen}


def make_orders(schedule: Schedule, scheduled: ScheduledPass, gpus: Sequence[Node]) -> Orders:
    return Orders(
        groups={
            agent_id: [[Counter(slot.block, slot.event) for slot in group.slots] for group in groups]
            for agent_id, groups in groups_by_agent(scheduled, gpus).items()
        },
        launches_per_group=min(scheduled.launches_per_group, 2**32 - 1),
        serialize=schedule.serialize,
        selects_kernel=_kernel_selector(scheduled.filters),
        iterations=_intervals(scheduled.filters.iterations),
        dispatches=_intervals(scheduled.filters.dispatches),
        poll_interval_ns=schedule.poll_interval_ns,
    )


def _kernel_selector(filters: Filters) -> Callable[[str], bool] | None:
    if not (filters.include_regex or filters.exclude_regex or filters.kernel_substrings):
        return None
    include, exclude = _compile(filters.include_regex), _compile(filters.exclude_regex)

    def selects(symbol: str) -> bool:
        name = demangle(symbol)
        # rocprof's users also paste mangled names, and names from its output, which end in .kd.
        spellings = (f"{name} [clone .kd]", symbol)
        parts = filters.kernel_substrings
        return (
            (not parts or any(part in spelling for part in parts for spelling in spellings))
            and (not include or bool(include.search(name)))
            and not (exclude and exclude.search(name))
        )

    return selects


def _compile(pattern: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern) if pattern else None
    except (re.error, RecursionError, OverflowError) as error:
        raise RocprofpyError(
            f"The kernel filter {pattern!r} is not a regular expression: {error}. For any text write .*, "
            "and put a backslash before a literal parenthesis or star."
        ) from None


def _intervals(intervals: Sequence[Interval]) -> Intervals:
    joined: list[tuple[int, int | None]] = []
    for interval in sorted(intervals, key=lambda interval: interval.first):
        first, last = joined[-1] if joined else (0, -1)
        if last is not None and interval.first > last + 1:
            joined.append((interval.first, interval.last))
        else:
            joined[-1] = first, None if last is None or interval.last is None else max(last, interval.last)
    if len(joined) > MAX_INTERVALS:
        raise RocprofpyError(
            f"A filter may have {MAX_INTERVALS} separate ranges, not {len(joined)}. Join some."
        )
    return joined
