"""The report that `report` prints, and that ends a run."""

from collections.abc import Iterator, Sequence

from rocprofpy.analysis._findings import findings
from rocprofpy.analysis._groups import Group, grouping_keys, ranked_groups
from rocprofpy.analysis._metric_properties import DURATION, traits_of
from rocprofpy.analysis._overview import FIGURES
from rocprofpy.analysis._summary import summarize
from rocprofpy.analysis._wording import number
from rocprofpy.results._profile import Profile
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _figures
from rocprofpy.views._labels import fit, short_name, short_names
from rocprofpy.views.terminal._layout import GAP, bold, paragraph, table

_GROUPS_SHOWN = 10
_MOST_COUNTERS = 40
_MOST_METRIC_LINES = 30
_LEAST_SHARE_FOR_FINDINGS = 1
_CASES_SHOWN = 3
_WIDEST_LABEL = 32
_WIDEST_UNIT = 17

Row = tuple[str, list[str], str]  # a label, a cell for each group, and a unit


def report_lines(
    profile: Profile,
    width: int,
    groupings: Sequence[str] = ("kernel",),
    top: int | None = None,
    *,
    chosen: bool = False,
) -> list[str]:
    """`top` is how many groups to show in full, 0 for all. `chosen` shows every counter, and nothing else."""
    keys = grouping_keys(groupings)
    summary = summarize(profile, ranges="range" in groupings, quantities=True)
    groups, count = ranked_groups(summary, keys, _GROUPS_SHOWN if top is None else top or None)
    lines = [*map(bold, paragraph(_figures.title(summary), width)), "", *_ranking(groups, groupings, width)]

    is_of_kernels = "kernel_name" in keys
    lists_counters = chosen or len(profile.counter_names) <= _MOST_COUNTERS
    rows = list(_overview(profile, groups)) if is_of_kernels and not chosen else []
    rows += _counters(profile, groups, summed=not is_of_kernels) if lists_counters else []
    heading = "Mean per dispatch" if is_of_kernels else "Total"
    places = [f"#{place}" for place in range(1, len(groups) + 1)]
    blocks = list(_metric_blocks(rows, heading, places, width)) if rows else []
    kept = len(blocks) if top is not None else max(_MOST_METRIC_LINES // (len(rows) + 2), 1)
    lines += [line for block in blocks[:kept] for line in ("", *block)]
    lines += _device_totals(profile, width) if profile.device_counter_names else []
    lines += _findings(groups, width, profile.device == "hardware") if is_of_kernels else []

    notes = []
    if is_of_kernels and any(group.shape_count > 1 for group in groups):
        notes.append("* The costliest of several shapes. --group-by shape shows each.")
    if count > len(groups) or kept < len(blocks):
        notes.append(f"`rocprofpy report --top 0` shows all {count:,} in full.")
    if not lists_counters:
        notes.append(
            f"There are {len(profile.counter_names):,} counters. Choose some with `rocprofpy report --pmc`."
        )
    if profile.device == "virtual":
        notes.append("Times are the simulator's, and say nothing of a real GPU's.")
    if profile.partial:
        notes.append("These results are partial.")
    return lines + [""] * bool(notes) + [line for note in notes for line in paragraph(note, width)]


def _ranking(groups: Sequence[Group], groupings: Sequence[str], width: int) -> list[str]:
    digits = len(str(len(groups)))
    labels = _labels(groups, width - digits - 1)
    title = ", ".join(
        dict.fromkeys({"gpu": "GPU", "shape": "Kernel"}.get(own, own.title()) for own in groupings)
    )
    rows = [[f"{'#':>{digits}} {title}", "Calls", "Time", "Share", "Mean", "Grid", "Workgroup", "Occupancy"]]
    for place, (group, label) in enumerate(zip(groups, labels, strict=True), 1):
        times = [
            _figures.duration(group.total_ns),
            _figures.percent(group.share),
            _figures.duration(group.means.get(DURATION)),
        ]
        launch = ["", "", ""]
        if "kernel_name" in group.keys:
            grid = _figures.axes(group.launch, "grid") + "*" * (group.shape_count > 1)
            launch = [grid, _figures.axes(group.launch, "workgroup"), _figures.occupancy(group)]
        rows.append([f"{place:>{digits}} {label}", f"{group.calls:,}", *times, *launch])
    if sum(
        max(map(len, column)) + len(GAP) for column in zip(*rows, strict=True) if any(column[1:])
    ) > width + len(GAP):
        for row in rows:  # the names need the room, and the mean follows from the others
            row[4] = ""
    return table(rows, "<>>>>>><", width)


def _labels(groups: Sequence[Group], width: int) -> list[str]:
    places = []
    for keys in (group.keys for group in groups):
        parts = [keys["rank"] or ""] if "rank" in keys else []
        parts += [f"GPU {'?' if keys['gpu'] is None else keys['gpu']}"] if "gpu" in keys else []
        parts += [printable(keys["range_path"] or "(outside any range)")] if "range_path" in keys else []
        places.append(", ".join(parts))
    if "kernel_name" not in groups[0].keys:
        return [fit(place, width) for place in places]
    places = [place and fit(place, width // 2) + ": " for place in places]
    names = short_names([group.name for group in groups], width - max(map(len, places)))
    return [place + name for place, name in zip(places, names, strict=True)]


def _overview(profile: Profile, groups: Sequence[Group]) -> Iterator[Row]:
    for figure in FIGURES:
        values = [figure.of(group) for group in groups]
        if any(value is not None for value in values) and not (
            figure.is_speed and profile.device == "virtual"
        ):
            is_size = figure.unit == "bytes"
            yield (
                figure.label,
                list(map(_figures.size if is_size else number, values)),
                figure.unit * (not is_size),
            )


def _counters(profile: Profile, groups: Sequence[Group], *, summed: bool) -> Iterator[Row]:
    traits = traits_of(profile)
    for name in profile.counter_names:
        is_total = summed and traits[name].adds_up
        cells = [number((group.totals if is_total else group.means).get(name)) for group in groups]
        label = printable(name) + " (mean)" * (summed and not is_total)
        yield label, cells, fit(printable(traits[name].unit), _WIDEST_UNIT)


def _device_totals(profile: Profile, width: int) -> list[str]:
    totals = profile.device_totals
    places = [f"Agent {agent}" for agent in totals["agent_id"]]
    rows = [(printable(name), list(map(number, totals[name])), "") for name in profile.device_counter_names]
    return [line for block in _metric_blocks(rows, "Device-wide", places, width) for line in ("", *block)]


def _metric_blocks(rows: Sequence[Row], heading: str, titles: list[str], width: int) -> Iterator[list[str]]:
    """With as many groups side by side as fit."""
    rows = [(heading, titles, "Unit"), *rows]
    label_width = min(max(len(label) for label, _, _ in rows), _WIDEST_LABEL)
    room = width - label_width - len(GAP) - max(len(unit) for _, _, unit in rows)
    widths = [
        len(GAP) + max(map(len, column)) for column in zip(*(cells for _, cells, _ in rows), strict=True)
    ]
    start = 0
    while start < len(widths):
        end = start + 1
        while end < len(widths) and sum(widths[start : end + 1]) <= room:
            end += 1
        block = [[fit(label, width), *cells[start:end], unit] for label, cells, unit in rows]
        yield table(block, "<" + ">" * (end - start) + "<", width)
        start = end


def _findings(groups: Sequence[Group], width: int, has_real_times: bool) -> Iterator[str]:
    numbers = {id(group): place for place, group in enumerate(groups, 1)}
    if has_real_times:
        groups = [
            group for group in groups if group.share is None or group.share >= _LEAST_SHARE_FOR_FINDINGS
        ]
    for kind, cases in findings(groups):
        yield from ("", bold(kind.title, "yellow"))
        for group, evidence in cases[:_CASES_SHOWN]:
            yield from paragraph(
                f"#{numbers[id(group)]} {short_name(group.name, 40)}: {evidence}.", width, GAP, GAP
            )
        if others := cases[_CASES_SHOWN:]:
            yield from paragraph(
                f"Also {', '.join(f'#{numbers[id(group)]}' for group, _ in others)}.", width, GAP, GAP
            )
        yield from paragraph(kind.advice, width, GAP)
