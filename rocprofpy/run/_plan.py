"""The passes that a request takes on each architecture of a machine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._format import StoredArchitecture
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._grouping import CounterGroup, group_counters, resolve_names
from rocprofpy.metrics._sources import check_metric_names
from rocprofpy.run._by_line import check_by_line
from rocprofpy.run._fidelity import UNAVAILABLE, name_fidelity
from rocprofpy.run._filters import Filters
from rocprofpy.run._presets import preset_counters
from rocprofpy.run._request import Request
from rocprofpy.run._sampling import check_architectures
from rocprofpy.run._work_counter import choose_work_counter, with_counter
from rocprofpy.run.inputs._job import Job

_Result = TypeVar("_Result")


class PlannedPass(NamedTuple):
    """One run of the program."""

    groups: Mapping[str, Sequence[CounterGroup]] = {}  # by architecture; several take turns
    filters: Filters = Filters()
    launches_per_group: int = 1
    replays: bool = False  # each launch then runs once for every group, where that is safe

    @property
    def names(self) -> list[str]:
        return _distinct(name for groups in self.groups.values() for group in groups for name in group.names)


class Plan(NamedTuple):
    """A request, and the passes that carry it out."""

    request: Request
    passes: Sequence[PlannedPass]
    names: Sequence[str]
    named: Sequence[str]  # those that were asked for by name, and not by a preset
    architectures: dict[str, StoredArchitecture]  # those that count, as the capture stores them
    uncounted: Mapping[str, str]  # the others, each with a sentence that says why
    split: Sequence[str]  # names whose inputs come from several passes
    warnings: Sequence[str]


class _ArchitecturePlan(NamedTuple):
    groups: list[list[CounterGroup]]  # for each job
    names: list[str]
    named: list[str]
    split: list[str]
    stored: StoredArchitecture
    warnings: list[str]


def make_plan(request: Request, architectures: Sequence[str], *, virtual: bool) -> Plan:
    jobs = [job for job in request.jobs if job.counts]
    catalogues, undefined = _for_each(architectures if jobs else (), request.definitions.load)
    planned, lacking = _for_each(catalogues, lambda name: _plan_for(catalogues[name], jobs, virtual, request))

    # A job that only traces goes first, since times come from the first pass and it runs unserialized.
    traces_first = len(jobs) < len(request.jobs) and not (request.single_pass and jobs)
    passes = [PlannedPass()] if traces_first or request.sampling else []
    for index, job in enumerate(jobs):
        passes += _passes_of(job, {architecture: own.groups[index] for architecture, own in planned.items()})
    if request.replay:
        passes = list(_in_one_run(passes))
    split = _distinct(name for own in planned.values() for name in own.split)
    if request.sampling:
        check_architectures(request.sampling, architectures)
    if request.by_line:
        check_by_line((own.groups for own in passes), virtual)
    _check(request, passes, split)
    warnings = [warning for own in planned.values() for warning in own.warnings]
    if split and not request.replay:
        warnings.append(
            f"The inputs of {', '.join(split)} do not fit one pass, so they come from separate runs."
        )
    return Plan(
        request=request,
        passes=passes,
        names=_distinct(name for own in planned.values() for name in own.names),
        named=_distinct(name for own in planned.values() for name in own.named),
        architectures={architecture: own.stored for architecture, own in planned.items()},
        uncounted={
            architecture: f"Kernels on {architecture} are traced without counters. {error}"
            for architecture, error in (undefined | lacking).items()
        },
        split=split,
        warnings=_distinct([*request.warnings, *warnings]),
    )


def _for_each(
    architectures: Iterable[str], step: Callable[[str], _Result]
) -> tuple[dict[str, _Result], dict[str, RocprofpyError]]:
    """The step's results and errors. A desktop's own GPU must not keep the other from counting."""
    results, errors = {}, {}
    for architecture in dict.fromkeys(architectures):
        try:
            results[architecture] = step(architecture)
        except RocprofpyError as error:
            errors[architecture] = error
    if errors and not results:
        raise next(iter(errors.values()))
    return results, errors


def _preset_group(job: Job, catalogue: Catalogue, virtual: bool) -> list[tuple[str, ...]]:
    return [preset_counters(job.presets, catalogue, virtual)] if job.presets else []


def _plan_for(
    catalogue: Catalogue, jobs: Sequence[Job], virtual: bool, request: Request
) -> _ArchitecturePlan:
    resolved = [
        _resolve(catalogue, (*job.groups, *_preset_group(job, catalogue, virtual)), job.group_origins)
        for job in jobs
    ]
    names = _distinct(name for groups in resolved for group in groups for name in group)
    typed = (groups[: len(job.groups)] for job, groups in zip(jobs, resolved, strict=True))
    by_name = _distinct(name for groups in typed for group in groups for name in group)
    check_metric_names(names)
    fidelity = {name: name_fidelity(catalogue, name) for name in names} if virtual else {}
    warnings = list(catalogue.warnings)
    if missing := [name for name in names if fidelity.get(name) == UNAVAILABLE]:
        problem = f"The virtual GPU cannot give {', '.join(missing)}"
        if len(missing) == len(names):
            raise RocprofpyError(f"{problem}. `rocprofpy list-counters` marks the counters that it can.")
        warnings.append(f"{problem}; left empty.")
    groupings = [
        group_counters(
            catalogue,
            [[name for name in group if name not in missing] for group in groups],
            single_pass=request.single_pass and not (job.rotate_every or request.replay),
        )
        for job, groups in zip(jobs, resolved, strict=True)
    ]
    groups = [[group for group in grouping.groups if group.slots] for grouping in groupings]
    separate = [group for job, own in zip(jobs, groups, strict=True) if not job.rotate_every for group in own]
    needed = names
    if not request.replay and (work_counter := choose_work_counter(catalogue, separate)):
        groups = [[with_counter(catalogue, group, work_counter) for group in own] for own in groups]
        needed = [*names, work_counter]
    return _ArchitecturePlan(
        groups=groups,
        names=names,
        named=by_name,
        split=[name for grouping in groupings for name in grouping.split],
        stored=StoredArchitecture(definitions=catalogue.to_json(needed), fidelity=fidelity),
        warnings=warnings + [warning for grouping in groupings for warning in grouping.warnings],
    )


def _resolve(
    catalogue: Catalogue, groups: Sequence[Sequence[str]], origins: Sequence[str]
) -> list[tuple[str, ...]]:
    resolved = []
    for index, group in enumerate(groups):
        try:
            resolved.append(resolve_names(catalogue, group))
        except RocprofpyError as error:
            raise RocprofpyError(f"{origins[index]}: {error}" if origins else str(error)) from None
    return resolved


def _passes_of(job: Job, groups: Mapping[str, Sequence[CounterGroup]]) -> list[PlannedPass]:
    count = max(map(len, groups.values()))
    if job.rotate_every and count:
        return [PlannedPass(groups, job.filters, job.rotate_every)]
    return [
        PlannedPass({architecture: own[at : at + 1] for architecture, own in groups.items()}, job.filters)
        for at in range(count)
    ]


def _in_one_run(passes: Sequence[PlannedPass]) -> Sequence[PlannedPass]:
    """One run with the groups of all these passes, whose filters are the same."""
    counting = [planned for planned in passes if planned.groups]
    if not counting:
        return passes
    groups = {
        architecture: [group for planned in counting for group in planned.groups[architecture]]
        for architecture in counting[0].groups
    }
    return [PlannedPass(groups, counting[0].filters, replays=len(counting) > 1)]


def _check(request: Request, passes: Sequence[PlannedPass], split: Sequence[str]) -> None:
    count = len(passes)
    if not passes:
        raise RocprofpyError("Only properties of the GPU were asked for. Add a counter, or use list-agents.")
    if count > 1 and request.single_pass:
        raise RocprofpyError(f"The input has {count} jobs, and each is a pass. Leave out --single-pass.")
    if count > 1 and request.poll_interval_ns is not None:
        raise RocprofpyError(
            f"Device-wide counters are read together, but these need {count} passes. Choose fewer, "
            f"such as {' '.join(passes[0].names) or 'hardware counters alone'}."
        )
    if count > 1 and request.tracing.periods:
        raise RocprofpyError(
            f"These counters need {count} passes, and a collection period would catch other kernels in "
            "each. Add --replay-mode kernel or --rotate, or choose kernels with --kernel-iteration-range."
        )
    if split and any(job.rotate_every for job in request.jobs):
        raise RocprofpyError(f"{split[0]} needs several passes of one dispatch, so it cannot be rotated.")


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
