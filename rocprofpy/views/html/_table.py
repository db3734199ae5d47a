"""The table of kernels, which page.js sorts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from rocprofpy.analysis._groups import Group
from rocprofpy.analysis._overview import bandwidth, instruction_mix, memory_bytes
from rocprofpy.analysis._wording import number
from rocprofpy.views import _figures
from rocprofpy.views._labels import short_names
from rocprofpy.views.html._details import mix_bar
from rocprofpy.views.html._elements import tag

_MOST_COUNTER_COLUMNS = 6


class _Cell(NamedTuple):
    heading: str
    content: Element | str | None
    value: float | None = None  # to sort by
    kind: str = "number"


def kernel_table(kernels: Sequence[Group], counter_names: Sequence[str], has_times: bool) -> Element:
    counters = counter_names if len(counter_names) <= _MOST_COUNTER_COLUMNS else ()
    names = short_names([kernel.name for kernel in kernels], 100)
    rows = [
        [
            _Cell("#", str(place), place),
            _Cell("Kernel", name, kind="name"),
            *_cells(kernel, counters, has_times),
        ]
        for place, (kernel, name) in enumerate(zip(kernels, names, strict=True), 1)
    ]
    used = [at for at in range(len(rows[0])) if any(row[at].content not in (None, "") for row in rows)]
    headings = (tag(f"th.{rows[0][at].kind}", tag("button", rows[0][at].heading), scope="col") for at in used)
    body = (
        tag("tr", (_cell(row[at]) for at in used), data_kernel=place, tabindex=0)
        for place, row in enumerate(rows, 1)
    )
    return tag("div.scroll", tag("table", tag("thead", tag("tr", headings)), tag("tbody", body)))


def _cell(cell: _Cell) -> Element:
    return tag(f"td.{cell.kind}", cell.content, data_value=None if cell.value is None else repr(cell.value))


def _cells(kernel: Group, counters: Sequence[str], has_times: bool) -> Iterator[_Cell]:
    launch, occupancy = kernel.launch, kernel.occupancy
    yield _Cell("Calls", number(kernel.calls), kernel.calls)
    if has_times:
        yield _Cell("Time", _figures.duration(kernel.total_ns), kernel.total_ns)
        yield _Cell("Share", _figures.percent(kernel.share), kernel.share)
    yield _Cell("Grid", _figures.axes(launch, "grid") + "*" * (kernel.shape_count > 1), launch["grid_size"])
    yield _Cell("Group", _figures.axes(launch, "workgroup"), launch["workgroup_size"])
    yield _Cell("Occupancy", _figures.occupancy(kernel), occupancy.waves_per_simd if occupancy else None)
    yield _Cell("Instructions", mix_bar(kernel), sum(instruction_mix(kernel).values()) or None, "chart")
    if has_times:
        yield _Cell("GB/s", number(bandwidth(kernel)), bandwidth(kernel))
    else:
        yield _Cell("Traffic", _figures.size(memory_bytes(kernel)), memory_bytes(kernel))
    for name in counters:
        yield _Cell(name, number(kernel.means.get(name)), kernel.means.get(name))
