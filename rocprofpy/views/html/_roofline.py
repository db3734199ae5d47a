"""The roofline chart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from rocprofpy.analysis._groups import Group
from rocprofpy.analysis._overview import FLOP_KINDS, gigaflops, intensity
from rocprofpy.analysis._roofline import Roofs, main_kind, roof_over, roofs_of
from rocprofpy.analysis._wording import counted, number
from rocprofpy.views._labels import short_name
from rocprofpy.views.html._elements import Content, key_entry, tag

_WIDTH, _HEIGHT = 860, 360
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 852, 8, 318
_LABEL_HEIGHT = 15
_MOST_TICKS = 10


class _Point(NamedTuple):
    place: int
    kernel: Group
    kind: str  # of most of its operations
    intensity: float
    rate: float


class _Axis(NamedTuple):
    """Logarithmic, between two powers of ten."""

    low: int
    high: int
    start: float
    end: float

    def at(self, value: float) -> float:
        return self.start + (self.end - self.start) * (math.log10(value) - self.low) / (self.high - self.low)

    def ticks(self) -> Iterator[tuple[float, str]]:
        for power in range(self.low, self.high + 1, (self.high - self.low) // _MOST_TICKS + 1):
            yield self.at(10.0**power), number(10.0**power)


def roofline(kernels: Sequence[Group], has_times: bool) -> Content:
    counting = [(place, kernel) for place, kernel in enumerate(kernels, 1) if intensity(kernel) is not None]
    if not counting:
        return tag(
            "p.empty", "It needs operations and memory traffic: ", tag("code", "run --preset roofline")
        )
    agent = counting[0][1].agent
    roofs = roofs_of(agent) if agent else None
    # One chart has the roofs of one kind of GPU.
    alike = [
        pair for pair in counting if not agent or (pair[1].agent or agent).product_name == agent.product_name
    ]
    points = [point for place, kernel in alike if (point := _point(place, kernel, has_times))]
    if not points:
        reason = "has both floating-point work and memory traffic" if has_times or roofs else "can be placed"
        return tag("p.empty", f"No kernel {reason}.")
    kinds = [kind for kind in FLOP_KINDS if any(point.kind == kind for point in points)]
    notes = [f"Peaks: {roofs.source}." if roofs else "No peaks are known for this GPU."]
    if not has_times:
        notes.append(
            "Without real times, each kernel is drawn on the roof: the most that its intensity allows."
        )
    if len(points) < len(kernels):
        notes.append(
            f"Not drawn: {counted(len(kernels) - len(points), 'kernel')} without FLOPs, traffic or a rate."
        )
    key = tag("ul.key", (key_entry(kind, FLOP_KINDS[kind]) for kind in kinds))
    return [key, _chart(points, roofs, kinds, has_times), tag("p.note", " ".join(notes))]


def _point(place: int, kernel: Group, has_times: bool) -> _Point | None:
    per_byte, roof = intensity(kernel), roof_over(kernel)
    rate = gigaflops(kernel) if has_times else roof.rate if roof else None
    if not (per_byte and rate) or min(per_byte, rate) < 0:
        return None
    return _Point(place, kernel, main_kind(kernel), per_byte, rate)


def _chart(points: Sequence[_Point], roofs: Roofs | None, kinds: Sequence[str], has_times: bool) -> Element:
    known, bandwidth = (roofs.rates, roofs.bandwidth) if roofs else ({}, None)
    rates = {kind: known[kind] for kind in kinds if kind in known} or known
    ridges = [rate / bandwidth for rate in rates.values()] if bandwidth else []
    across = _axis(
        [*(point.intensity for point in points), *ridges, *(ridge * 10 for ridge in ridges)], _LEFT, _RIGHT
    )
    heights = [*(point.rate for point in points), *(rate * 1.5 for rate in rates.values())]
    up = _axis([*heights, bandwidth * 10.0**across.low] if bandwidth else heights, _BOTTOM, _TOP)
    dots = (
        tag(
            f"circle.{point.kind}" + ".bound" * (not has_times),
            tag("title", _caption(point, has_times)),
            cx=across.at(point.intensity),
            cy=up.at(point.rate),
            r=4,
            data_kernel=point.place,
        )
        for point in reversed(points)
    )
    parts = _grid(across, up, has_times), _roofs(across, up, rates, bandwidth), dots
    return tag("svg", parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label="Roofline")


def _caption(point: _Point, has_times: bool) -> str:
    rate = f", {number(point.rate)} GFLOP/s" * has_times
    return f"{short_name(point.kernel.name, 100)}: {number(point.intensity)} FLOP/byte{rate}"


def _axis(values: Sequence[float], start: float, end: float) -> _Axis:
    low = math.floor(math.log10(min(values)))
    return _Axis(low, max(math.ceil(math.log10(max(values))), low + 1), start, end)


def _grid(across: _Axis, up: _Axis, has_times: bool) -> Iterator[Element]:
    for x, label in across.ticks():
        yield tag("line.grid", x1=x, x2=x, y1=_TOP, y2=_BOTTOM)
        yield tag("text", label, x=x, y=_BOTTOM + 16, text_anchor="end" if x == _RIGHT else "middle")
    for y, label in up.ticks():
        yield tag("line.grid", x1=_LEFT, x2=_RIGHT, y1=y, y2=y)
        yield tag("text", label, x=_LEFT - 6, y=y + 4, text_anchor="end")
    yield tag(
        "text",
        "FLOPs per byte of memory traffic",
        x=(_LEFT + _RIGHT) / 2,
        y=_HEIGHT - 5,
        text_anchor="middle",
    )
    yield tag("text", "GFLOP/s" if has_times else "GFLOP/s at most", x=_LEFT + 8, y=_TOP + 16)


def _roofs(
    across: _Axis, up: _Axis, rates: Mapping[str, float], bandwidth: float | None
) -> Iterator[Element]:
    lowest = 10.0**across.low
    label_y = math.inf
    for kind, rate in sorted(rates.items(), key=lambda pair: pair[1]):
        y = up.at(rate)
        yield tag(
            f"line.roof.{kind}",
            x1=across.at(rate / bandwidth if bandwidth else lowest),
            x2=_RIGHT,
            y1=y,
            y2=y,
        )
        label_y = min(y - 9, label_y - _LABEL_HEIGHT)
        label = f"{FLOP_KINDS[kind]} {rate / 1000:,.1f} TFLOP/s"
        yield tag(f"text.peak.{kind}", label, x=_RIGHT - 6, y=label_y, text_anchor="end")
    if bandwidth:
        top = min(max(rates.values(), default=10.0**up.high), bandwidth * 10.0**across.high)
        x, y, start_y = across.at(top / bandwidth), up.at(top), up.at(bandwidth * lowest)
        yield tag("line.roof", x1=_LEFT, y1=start_y, x2=x, y2=y)
        slope = math.degrees(math.atan2(y - start_y, x - _LEFT))
        middle = f"translate({(_LEFT + x) / 2:.1f} {(start_y + y) / 2:.1f}) rotate({slope:.1f})"
        yield tag("text.peak", f"Memory {bandwidth:,.0f} GB/s", y=-14, transform=middle, text_anchor="middle")
