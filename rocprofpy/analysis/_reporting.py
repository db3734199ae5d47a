"""Builds the Report of a profile."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from msgspec import structs

from rocprofpy.analysis._code_marks import KernelIdentity, code_marks
from rocprofpy.analysis._columns import FLOOR
from rocprofpy.analysis._figures import figures_of, instruction_mix, spreads_of
from rocprofpy.analysis._findings import findings_of, ranked
from rocprofpy.analysis._floor import with_floors
from rocprofpy.analysis._flops import packed_operations
from rocprofpy.analysis._groups import DispatchGroup, grouping_keys, ranked_groups
from rocprofpy.analysis._host_calls import host_work
from rocprofpy.analysis._line_details import LineDetails
from rocprofpy.analysis._metric_properties import MetricProperties, metric_properties
from rocprofpy.analysis._origins import origin_of
from rocprofpy.analysis._quantities import lacking_counters
from rocprofpy.analysis._rates import compute_units
from rocprofpy.analysis._report import AllowedWaves, DeviceTotals, Gpu, KernelDetails, Report, Row
from rocprofpy.analysis._roofline import lacking_for_roofline, roof_over, roofline_of
from rocprofpy.analysis._summary import KERNEL, RESOURCES, Detail, rank_label, summarize
from rocprofpy.analysis._timeline import TimelineBuilder
from rocprofpy.analysis._verdict import verdict_of
from rocprofpy.analysis._waste import JudgedKernel
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._range_names import RANGE_SEPARATOR
from rocprofpy.results._ranges import ranges_in
from rocprofpy.results._stacks import frames_in, launch_site, require_stacks

_ROWS_SHOWN = 10
_MOST_HAND_PICKED = 12


def brief_report(profile: Profile, groupings: Sequence[str] = ("kernel",), top: int | None = None) -> Report:
    """The report for a terminal, with `top` rows, or all for 0."""
    return build_report(profile, groupings, _ROWS_SHOWN if top is None else top or None, with_engines=False)


def build_report(
    profile: Profile,
    groupings: Sequence[str] = ("kernel",),
    most_rows: int | None = None,
    *,
    with_engines: bool = True,
    with_source: bool = False,
) -> Report:
    """The report on a profile. The spread over shader engines is slow to get, and no finding needs it."""
    keys = grouping_keys(groupings)
    if "stack" in keys:
        require_stacks(profile)
    detail: Detail = "quantities" if "kernel_name" not in keys else "engines" if with_engines else "channels"
    by_time = profile.device != "virtual"
    groups: list[DispatchGroup] = []
    kernels: set[KernelIdentity] = set()
    gpus: dict[Gpu, None] = {}
    group_count, time_ns, floor_ns = 0, 0.0, 0.0
    timeline = TimelineBuilder(profile)
    for part in _parts(timeline.watched(), keys):
        summary = with_floors(summarize(part, [*keys, *KERNEL], detail))
        timeline.add_floors(summary)
        costliest, count = ranked_groups(summary, keys, most_rows, by_time=by_time)
        groups += costliest
        group_count += count
        time_ns += float(summary.times_ns.sum())
        floor_ns += float(summary.sums_of(FLOOR).sum())
        kernels.update(summary.groups.select(KERNEL).unique().iter_rows())
        for agent in summary.agents:
            gpus[Gpu(agent.product_name, agent.architecture, compute_units(agent))] = None
    groups = sorted(groups, key=lambda group: group.cost, reverse=True)[:most_rows]

    has_real_times = by_time and time_ns > 0
    properties, marks = metric_properties(profile), code_marks(kernels)
    lacking = cache(partial(lacking_counters, next((own for own in profile.processes if own.counters), None)))
    cost_ns = time_ns if has_real_times else floor_ns
    rows = [_row(group, properties, cost_ns, by_time, lacking) for group in groups]
    named_counters = _named_counters(profile)
    lines = LineDetails(profile, named_counters, with_source)
    if "kernel_name" in keys:
        rows = [
            structs.replace(
                row, kernel=_kernel_details(JudgedKernel(group, row.verdict, by_time), marks, row, place)
            )
            for place, (row, group) in enumerate(zip(rows, groups, strict=True), 1)
        ]
        rows = lines.add_to(rows, groups, keys)
    findings = [finding for row in rows if row.kernel for finding in row.kernel.findings]
    roofline = roofline_of(groups, has_real_times) if "kernel_name" in keys else None
    shown_names = {group.keys.get("kernel_name") for group in groups}
    return Report(
        device=profile.device,
        partial=profile.partial,
        warnings=list(profile.warnings),
        command=list(profile.command),
        gpus=list(gpus),
        dispatch_count=profile.dispatch_count,
        kernel_count=len(kernels),
        time_ns=time_ns or None,
        floor_ns=floor_ns or None,
        has_real_times=has_real_times,
        counter_names=list(profile.counter_names),
        named_counters=named_counters,
        units={name: own.unit for name, own in properties.items()},
        groupings=list(groupings),
        group_count=group_count,
        groups=rows,
        other_kernel_names=sorted({name for name, _ in kernels} - shown_names)
        if "kernel_name" in keys
        else [],
        findings=ranked([*timeline.findings(), *findings]),
        roofline=roofline,
        lacking_for_roofline=[] if roofline or not groups else lacking_for_roofline(groups[0], lacking),
        device_totals=_device_totals(profile),
        timeline=timeline.gpus,
        host_work=host_work(profile),
        line_notes=lines.notes,
    )


def _named_counters(profile: Profile) -> list[str]:
    """Where the results do not say which were asked for by name, a few counters are taken to have been."""
    names = list(profile.counter_names)
    if profile.named_counters is None:
        return names if len(names) <= _MOST_HAND_PICKED else []
    return [name for name in names if name in profile.named_counters]


def _parts(profile: Profile, keys: Sequence[str]) -> list[Profile]:
    """The profile, or a part for each rank where no row spans two, so that only one is in memory at once."""
    processes: dict[str | None, list[Process]] = {}
    for process in profile.processes:
        if process.dispatch_count:
            processes.setdefault(rank_label(process) if "rank" in keys else None, []).append(process)
    return [replace(profile, processes=own) for own in processes.values()]


def _row(
    group: DispatchGroup,
    properties: Mapping[str, MetricProperties],
    all_cost_ns: float,
    by_time: bool,
    lacking: Callable[[str], list[str]],
) -> Row:
    has_cost = (group.time_ns if by_time else group.floor_ns) is not None and all_cost_ns
    cost_percent = 100 * group.cost[0] / all_cost_ns if has_cost else None
    means = {name: group.mean(name) for name in properties}
    known = [name for name, mean in means.items() if mean is not None]
    return Row(
        keys={name: own for pair in group.keys.items() for name, own in _shown_keys(*pair).items()},
        calls=group.calls,
        time_ns=group.time_ns,
        time_percent=cost_percent if by_time else None,
        floor_ns=group.floor_ns,
        floor_by_unit=group.by_unit("floor"),
        cost_percent=cost_percent,
        verdict=verdict_of(group, by_time, lacking),
        means=means,
        totals={name: group.total(name) for name, own in properties.items() if own.adds_up},
        estimated_from={name: count for name in known if (count := group.calls_with(name)) < group.calls},
        plain_means=[
            name
            for name in known
            if group.calls > 1 and not (properties[name].adds_up or group.has_sums(name))
        ],
        kernel=None,
    )


def _shown_keys(key: str, value: Any) -> dict[str, Any]:
    if key == "range_stack":
        return {"range_path": RANGE_SEPARATOR.join(ranges_in(value)) or None}
    if key == "stack":
        frames = frames_in(value)
        return {"stack": [frame.text for frame in frames], "launched_from": launch_site(frames) or None}
    return {key: value}


def _kernel_details(
    judged: JudgedKernel, marks: Mapping[KernelIdentity, str], row: Row, place: int
) -> KernelDetails:
    group, has_real_times = judged.group, judged.has_real_times
    origin = origin_of(group.name)
    launch, allowed = group.launch, group.occupancy
    roof = roof_over(group, has_real_times)
    return KernelDetails(
        code_mark=marks.get((group.name, launch["kernel_code"])),
        origin=origin,
        shape_count=group.shape_count,
        grid=[launch[f"grid_{axis}"] for axis in "xyz"],
        workgroup=[launch[f"workgroup_{axis}"] for axis in "xyz"],
        work_items=launch["grid_size"],
        workgroup_items=launch["workgroup_size"],
        workgroups=group.workgroups,
        **{name: launch[name] for name in RESOURCES},
        occupancy=allowed
        and AllowedWaves(*allowed[:2], next(iter(allowed.limiters), None), allowed.limiters),
        figures=figures_of(group, has_real_times, roof),
        instruction_mix=instruction_mix(group),
        spreads=spreads_of(group),
        roof=roof,
        packed_operations=packed_operations(group),
        findings=findings_of(judged, origin, place, row.cost_percent),
    )


def _device_totals(profile: Profile) -> list[DeviceTotals]:
    rows = profile.device_totals.iter_rows(named=True) if profile.device_counter_names else ()
    return [
        DeviceTotals(row["agent_id"], {name: row[name] for name in profile.device_counter_names})
        for row in rows
    ]
