"""Turns a planned pass and its filters into what the controller is told."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rocprofpy._errors import RocprofpyError
from rocprofpy.binaries._kernel_filter import KernelFilter
from rocprofpy.binaries._names import demangle
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._messages import MAX_INTERVALS
from rocprofpy.hsa.shim._packet_builder import BlockEvent
from rocprofpy.hsa.shim._pass_config import Intervals, PassConfig
from rocprofpy.metrics._grouping import CounterGroup
from rocprofpy.run._filters import Filters, Interval
from rocprofpy.run._machine import Machine
from rocprofpy.run._plan import Plan, PlannedPass
from rocprofpy.run._sampling import choose_sampling

# A name from a table. Its label is not known while collecting, so it stands for every configuration.
_TRITON_LABEL = re.compile(r"^\^?(\w+)<\w+=[^|]*$")


def groups_by_agent(planned: PlannedPass, gpus: Sequence[Node]) -> dict[int, Sequence[CounterGroup]]:
    wanted = planned.filters.gpus
    if wanted and not any(gpu.gpu_index in wanted for gpu in gpus):
        raise RocprofpyError(
            f"The GPU filter ({', '.join(map(str, wanted))}) matches nothing: this machine has "
            f"{len(gpus)}, numbered from 0. `rocprofpy list-agents` shows them."
        )
    chosen = [gpu for gpu in gpus if not wanted or gpu.gpu_index in wanted]
    return {gpu.agent_id: planned.groups.get(gpu.architecture, ()) for gpu in chosen}


def make_pass_config(plan: Plan, planned: PlannedPass, machine: Machine) -> PassConfig:
    replay = plan.request.replay if planned.replays else None
    sampling = None if planned.groups else plan.request.sampling
    return PassConfig(
        groups={
            agent_id: [[BlockEvent(slot.block, slot.event) for slot in group.slots] for group in groups]
            for agent_id, groups in groups_by_agent(planned, machine.gpus).items()
        },
        launches_per_group=min(planned.launches_per_group, 2**32 - 1),
        replay_budget=replay.budget_for(len(machine.gpus)) if replay else 0,
        serialize=plan.request.serialize,
        launch_stacks=plan.request.launch_stacks and planned is plan.passes[0],
        sampling=choose_sampling(sampling, machine.gpus, machine.environment) if sampling else None,
        by_line=plan.request.by_line and bool(planned.groups),
        gpus_are_shared=machine.gpus_are_shared,
        selects_kernel=_kernel_selector(planned.filters, plan.request.output.mangled_kernels),
        iterations=_intervals(planned.filters.iterations),
        dispatches=_intervals(planned.filters.dispatches),
        poll_interval_ns=plan.request.poll_interval_ns,
    )


def counting_gpus(plan: Plan, gpus: Sequence[Node]) -> list[Node]:
    """The GPUs on which some pass counts."""
    assigned = (groups_by_agent(planned, gpus) for planned in plan.passes)
    counting = {agent_id for groups in assigned for agent_id in groups if groups[agent_id]}
    return [gpu for gpu in gpus if gpu.agent_id in counting]


@dataclass(frozen=True)
class _KernelSelector:
    kernels: KernelFilter = field(compare=False)
    made_from: object

    def __call__(self, symbol: str) -> bool:
        return self.kernels.selects(demangle(symbol), symbol)


def _kernel_selector(filters: Filters, mangled: bool) -> Callable[[str], bool] | None:
    include = filters.include_regex and _TRITON_LABEL.sub(r"^\1$", filters.include_regex)
    patterns = include, filters.exclude_regex, filters.kernel_substrings
    kernels = KernelFilter(*patterns, mangled=mangled)
    return _KernelSelector(kernels, (patterns, mangled)) if kernels else None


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
