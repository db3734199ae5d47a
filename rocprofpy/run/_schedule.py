"""From jobs to passes, for each architecture that the machine has."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._format import Architecture
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._planning import Pass, Plan, plan_passes, resolve_group
from rocprofpy.metrics._sources import Definitions
from rocprofpy.run._fidelity import UNAVAILABLE, name_fidelity
from rocprofpy.run._tracing import Tracing
from rocprofpy.run.inputs._job import Filters, Job


@dataclass(frozen=True)
class ScheduledPass:
    """One run of the program."""

    groups: Mapping[str, Sequence[Pass]] = field(default_factory=dict)  # by architecture; several rotate
    filters: Filters = field(default_factory=Filters)
    launches_per_group: int = 1

    @property
    def names(self) -> list[str]:
        return _distinct(name for groups in self.groups.values() for group in groups for name in group.names)


@dataclass(frozen=True)
class Schedule:
    passes: Sequence[ScheduledPass]
    names: Sequence[str]
    tracing: Tracing
    serialize: bool
    architectures: dict[str, Architecture]
    split: Sequence[str]
    warnings: Sequence[str]
    poll_interval_ns: int | None = None  # of device-wide counters; zero polls only when asked


@dataclass(frozen=True)
class _ArchitecturePlans:
    plans: list[Plan]  # one for each job
    names: list[str]
    stored: Architecture
    warnings: list[str]


def make_schedule(
    jobs: Sequence[Job],
    architectures: Sequence[str],
    definitions: Definitions,
    *,
    virtual: bool,
    single_pass: bool,
    tracing: Tracing,
    serialize: bool,
    poll_interval_ns: int | None = None,
) -> Schedule:
    counting = [job for job in jobs if job.groups]
    planned, warnings = _plan_each(
        architectures if counting else (),
        lambda architecture: _plan(counting, definitions.load(architecture), virtual, single_pass),
    )
    # A job that only traces goes first, since times come from the first pass and it runs unserialized.
    passes = [ScheduledPass()] if len(counting) < len(jobs) and not (single_pass and counting) else []
    for index, job in enumerate(counting):
        passes += _passes_of(job, {architecture: own.plans[index] for architecture, own in planned.items()})
    if single_pass and len(passes) > 1:
        raise RocprofpyError(
            f"The input has {len(passes)} jobs, and each is a pass. Leave out --single-pass."
        )
    if poll_interval_ns is not None and len(passes) > 1:
        raise RocprofpyError(
            f"Device-wide counters are read together, but these need {len(passes)} passes. Choose fewer, "
            f"such as {' '.join(passes[0].names) or 'hardware counters alone'}."
        )
    if tracing.periods and len(passes) > 1:
        raise RocprofpyError(
            f"These counters need {len(passes)} passes, and a collection period would catch other kernels in "
            "each. Add --rotate, or choose kernels with --kernel-iteration-range."
        )
    if not passes:
        raise RocprofpyError("Only properties of the GPU were asked for. Add a counter, or use list-agents.")
    split = _distinct(name for own in planned.values() for plan in own.plans for name in plan.split)
    if split and any(job.rotate_every for job in counting):
        raise RocprofpyError(f"{split[0]} needs several passes of one dispatch, so it cannot be rotated.")
    if split:
        warnings.append(
            f"The inputs of {', '.join(split)} do not fit one pass, so they come from separate runs."
        )
    return Schedule(
        passes=passes,
        names=_distinct(name for own in planned.values() for name in own.names),
        tracing=tracing,
        serialize=serialize,
        architectures={architecture: own.stored for architecture, own in planned.items()},
        split=split,
        warnings=_distinct([*(warning for own in planned.values() for warning in own.warnings), *warnings]),
        poll_interval_ns=poll_interval_ns,
    )


def _plan_each(
    architectures: Iterable[str], plan: Callable[[str], _ArchitecturePlans]
) -> tuple[dict[str, _ArchitecturePlans], list[str]]:
    """A desktop's integrated GPU lacks most counters, which must not keep the other GPU from counting."""
    planned, errors = {}, {}
    for architecture in dict.fromkeys(architectures):
        try:
            planned[architecture] = plan(architecture)
        except RocprofpyError as error:
            errors[architecture] = error
    if errors and not planned:
        raise next(iter(errors.values()))
    return planned, [
        f"Kernels on {name} are traced without counters. {error}" for name, error in errors.items()
    ]


def _plan(jobs: Sequence[Job], catalogue: Catalogue, virtual: bool, single_pass: bool) -> _ArchitecturePlans:
    resolved = [_resolve(job, catalogue) for job in jobs]
    names = _distinct(name for groups in resolved for group in groups for name in group)
    fidelity = {name: name_fidelity(catalogue, name) for name in names} if virtual else {}
    missing = [name for name in names if fidelity.get(name) == UNAVAILABLE]
    warnings = list(catalogue.warnings)
    if missing:
        problem = f"The virtual GPU cannot give {', '.join(missing)}"
        if len(missing) == len(names):
            raise RocprofpyError(f"{problem}. `rocprofpy list-counters` marks the counters that it can.")
        warnings.append(f"{problem}; left empty.")
    plans = [
        plan_passes(
            catalogue,
            [[name for name in group if fidelity.get(name) != UNAVAILABLE] for group in groups],
            single_pass=single_pass and not job.rotate_every,
        )
        for job, groups in zip(jobs, resolved, strict=True)
    ]
    warnings += [warning for plan in plans for warning in plan.warnings]
    return _ArchitecturePlans(
        plans, names, Architecture(definitions=catalogue.to_json(names), fidelity=fidelity), warnings
    )


def _resolve(job: Job, catalogue: Catalogue) -> list[tuple[str, ...]]:
    groups = []
    for index, group in enumerate(job.groups):
        try:
            groups.append(resolve_group(catalogue, group))
        except RocprofpyError as error:
            origin = job.group_origins[index] if index < len(job.group_origins) else None
            raise RocprofpyError(f"{origin}: {error}" if origin else str(error)) from None
    return groups


def _passes_of(job: Job, plans: Mapping[str, Plan]) -> list[ScheduledPass]:
    groups = {
        architecture: [group for group in plan.passes if group.slots] for architecture, plan in plans.items()
    }
    count = max(map(len, groups.values()))
    if job.rotate_every and count:
        return [ScheduledPass(groups, job.filters, job.rotate_every)]
    return [
        ScheduledPass(
            {architecture: own[index : index + 1] for architecture, own in groups.items()}, job.filters
        )
        for index in range(count)
    ]


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
