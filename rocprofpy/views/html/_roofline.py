"""The geometry of the roofline chart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rocprofpy.analysis._report import Report

_WIDTH, _HEIGHT = 860, 360
_LEFT, _RIGHT, _TOP, _BOTTOM = 84, 852, 8, 318
_LABEL_HEIGHT = 15
_MOST_TICKS = 10


class Axis(NamedTuple):
    """A logarithmic axis between two powers of ten, which lie at `start` and `end`."""

    low: int
    high: int
    start: float
    end: float

    def at(self, value: float) -> float:
        return self.start + (self.end - self.start) * (math.log10(value) - self.low) / (self.high - self.low)

    def ticks(self) -> list[float]:
        step = (self.high - self.low) // _MOST_TICKS + 1
        return [10.0**power for power in range(self.low, self.high + 1, step)]


class ComputeRoof(NamedTuple):
    kind: str
    gflops: float
    x: float
    y: float
    label_y: float


class MemoryRoof(NamedTuple):
    start_y: float
    x: float
    y: float
    degrees: float


class Chart(NamedTuple):
    across: Axis
    up: Axis
    kinds: set[str]  # of the points
    compute_roofs: Sequence[ComputeRoof]
    memory_roof: MemoryRoof | None
    width: int = _WIDTH
    height: int = _HEIGHT


def roofline_chart(report: Report) -> Chart | None:
    if not (report.roofline and report.roofline.points):
        return None
    peaks, points = report.roofline.peaks, report.roofline.points
    known, bandwidth = (peaks.gflops, peaks.memory_gb_per_s) if peaks else ({}, None)
    kinds = {point.kind for point in points}
    rates = {kind: rate for kind, rate in known.items() if kind in kinds} or known
    ridges = [rate / bandwidth for rate in rates.values()] if bandwidth else []
    intensities = [point.flops_per_byte for point in points]
    across = _axis([*intensities, *ridges, *(ridge * 10 for ridge in ridges)], _LEFT, _RIGHT)
    heights = [*(point.gflops for point in points), *(rate * 1.5 for rate in rates.values())]
    up = _axis([*heights, bandwidth * 10.0**across.low] if bandwidth else heights, _BOTTOM, _TOP)
    memory_roof = _memory_roof(across, up, rates, bandwidth) if bandwidth else None
    return Chart(across, up, kinds, list(_compute_roofs(across, up, rates, bandwidth)), memory_roof)


def _axis(values: Sequence[float], start: float, end: float) -> Axis:
    low = math.floor(math.log10(min(values)))
    return Axis(low, max(math.ceil(math.log10(max(values))), low + 1), start, end)


def _compute_roofs(
    across: Axis, up: Axis, rates: Mapping[str, float], bandwidth: float | None
) -> Iterator[ComputeRoof]:
    label_y = math.inf
    for kind, rate in sorted(rates.items(), key=lambda pair: pair[1]):
        label_y = min(up.at(rate) - 9, label_y - _LABEL_HEIGHT)
        yield ComputeRoof(
            kind, rate, across.at(rate / bandwidth) if bandwidth else _LEFT, up.at(rate), label_y
        )


def _memory_roof(across: Axis, up: Axis, rates: Mapping[str, float], bandwidth: float) -> MemoryRoof:
    top = min(max(rates.values(), default=10.0**up.high), bandwidth * 10.0**across.high)
    x, y, start_y = across.at(top / bandwidth), up.at(top), up.at(bandwidth * 10.0**across.low)
    return MemoryRoof(start_y, x, y, math.degrees(math.atan2(y - start_y, x - _LEFT)))
