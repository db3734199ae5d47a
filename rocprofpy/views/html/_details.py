"""The panel about one kernel."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from rocprofpy.analysis._findings import imbalance
from rocprofpy.analysis._groups import Group
from rocprofpy.analysis._metric_properties import DURATION, Traits
from rocprofpy.analysis._overview import (
    INSTRUCTION_KINDS,
    bandwidth,
    conflict_share,
    gigaflops,
    instruction_mix,
    intensity,
    l2_hit_rate,
    lookups_per_access,
)
from rocprofpy.analysis._roofline import roof_over
from rocprofpy.analysis._wording import number
from rocprofpy.views import _figures
from rocprofpy.views._labels import fit, short_name
from rocprofpy.views.html._elements import Content, key_entry, tag

_LONGEST_NAME = 6000
_SPREADS = {"channels": "L2 channels", "engines": "Shader engines"}


def details(place: int, kernel: Group, counters: Mapping[str, Traits], has_times: bool) -> Element:
    rows = (
        tag("tr", tag("td", name), tag("td.number", number(kernel.means.get(name))), tag("td", own.unit))
        for name, own in counters.items()
    )
    return tag(
        "article",
        tag("h2.name", short_name(kernel.name, 120)),
        _facts(_launch(kernel, has_times)),
        _instructions(kernel),
        _memory(kernel, has_times),
        tag("div.spreads", (_spread(kernel, kind, title) for kind, title in _SPREADS.items())),
        tag("details", tag("summary", "Full name"), tag("p.name", fit(kernel.name, _LONGEST_NAME))),
        [tag("h3", "Counters", tag("span", "means per dispatch")), tag("table", rows)] if counters else None,
        data_kernel=place,
        hidden=None if place == 1 else "",
    )


def mix_bar(kernel: Group) -> Element | None:
    mix = {kind: count for kind, count in instruction_mix(kernel).items() if count}
    pieces = (
        tag(
            f"span.{kind}", style=f"flex:{count / sum(mix.values()) * 100:.2f}", title=INSTRUCTION_KINDS[kind]
        )
        for kind, count in mix.items()
    )
    return tag("div.mix", pieces) if mix else None


def _launch(kernel: Group, has_times: bool) -> Iterator[tuple[str, str]]:
    launch = kernel.launch
    if has_times:
        yield "Mean time", _figures.duration(kernel.means.get(DURATION))
        yield "GFLOP/s", number(gigaflops(kernel))
    yield "FLOP/byte", number(intensity(kernel))
    if roof := roof_over(kernel):
        rate = gigaflops(kernel) if has_times else None
        yield "Its roof", roof.cause
        yield "Of that roof", _figures.percent(rate and 100 * rate / roof.rate)
    yield "Workgroups", number(kernel.workgroups)
    for name in "VGPR", "AGPR", "SGPR":
        yield f"{name}s", number(launch[f"{name.lower()}_count"])
    yield "LDS", _figures.size(launch["lds_bytes"])
    yield "Scratch", _figures.size(launch["scratch_bytes"])
    yield "LDS conflicts", _figures.percent(conflict_share(kernel))


def _instructions(kernel: Group) -> Content:
    mix, waves = instruction_mix(kernel), kernel.quantity("waves")
    if not any(mix.values()):
        return None
    entries = (
        key_entry(kind, INSTRUCTION_KINDS[kind], tag("b", number(count / (waves or 1))))
        for kind, count in mix.items()
        if count
    )
    return [
        tag("h3", "Instructions per wave" if waves else "Instructions"),
        mix_bar(kernel),
        tag("ul.key.counts", entries),
    ]


def _memory(kernel: Group, has_times: bool) -> Content:
    facts = _facts(
        [
            ("L1 lookups per access", number(lookups_per_access(kernel))),
            ("L2 reads", number(kernel.quantity("l2_reads"))),
            ("L2 writes", number(kernel.quantity("l2_writes"))),
            ("L2 hit rate", _figures.percent(l2_hit_rate(kernel))),
        ]
    )
    traffic = {
        label: count
        for label, name in (("Read", "read_bytes"), ("Written", "written_bytes"))
        if (count := kernel.quantity(name)) is not None
    }
    bars = (
        [
            tag("span", label),
            tag("div.track", tag("div", style=f"width:{100 * count / (max(traffic.values()) or 1):.1f}%")),
            tag("b", _figures.size(count)),
        ]
        for label, count in traffic.items()
    )
    if not traffic and not len(facts):
        return None
    speed = bandwidth(kernel) if has_times else None
    title = tag("h3", "Memory traffic", tag("span", f"{number(speed)} GB/s") if speed is not None else None)
    return [title, tag("div.traffic", bars), facts]


def _spread(kernel: Group, kind: str, title: str) -> Element | None:
    counter, values = kernel.spread(kind) or ("", [])
    if (excess := imbalance(values)) is None:
        return None
    return tag(
        "div",
        tag("h3", title, tag("span", f"busiest {excess:.2f} \N{MULTIPLICATION SIGN} mean")),
        _bars(values),
        tag("p.note", f"{counter} on each of {len(values)}, up to {number(max(values))}"),
    )


def _bars(values: Sequence[float]) -> Element:
    """One path, since a page may hold tens of thousands of bars."""
    highest = max(values)
    path = "".join(f"M{at}.1 100v-{100 * value / highest:.0f}h.8V100z" for at, value in enumerate(values))
    return tag("svg.bars", tag("path", d=path), viewBox=f"0 0 {len(values)} 100", preserveAspectRatio="none")


def _facts(facts: Iterable[tuple[str, str]]) -> Element:
    return tag("dl", (tag("div", tag("dt", label), tag("dd", value)) for label, value in facts if value))
