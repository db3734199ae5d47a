"""What `list-agents`, `list-counters` and `doctor` print."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from rocprofpy.textfiles._printable import printable
from rocprofpy.views.terminal._layout import bold, table

_AGENT_COLUMNS = {
    "Agent": "agent_id",
    "GPU": "gpu_index",
    "Architecture": "architecture",
    "Device": "device",
    "Units": "compute_units",
    "PCI address": "pci_address",
    "Name": "name",
}
_DOCTOR_COLUMNS = (6, 13, 61)


def agent_lines(agents: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = _AGENT_COLUMNS.values()
    rows = [["" if agent[key] is None else printable(str(agent[key])) for key in keys] for agent in agents]
    return table([list(_AGENT_COLUMNS), *rows], "<<<<><<", 200)


def counter_lines(entries: Iterable[Mapping[str, Any]], width: int) -> Iterator[str]:
    console = Console(width=width)
    for entry in entries:
        kind = entry["block"] or "derived"
        if entry["dimensions"]:
            kind += " per " + ", ".join(name.removeprefix("DIMENSION_") for name in entry["dimensions"])
        facts = [kind, entry["unit"], entry["virtual_gpu"] and f"virtual GPU: {entry['virtual_gpu']}"]
        yield f"{bold(entry['name'])}  ({printable('; '.join(filter(None, facts)))})"
        if description := printable(" ".join(entry["description"].split())):
            yield from _drawn(console, Padding.indent(Text(description), 4))
        yield from (f"    {line}" for line in entry.get("explanation", "").splitlines())


def doctor_lines(status: str, subject: str, text: str) -> list[str]:
    """One row of the table, which is printed as it is found. Paths stay whole, to be copied."""
    *before, room = _DOCTOR_COLUMNS
    widths = [*before, max(room, *map(len, text.split()))]
    row = Table.grid(*(Column(width=width) for width in widths))
    row.add_row(status, subject, Text(printable(text)))
    return _drawn(Console(width=sum(widths)), row)


def _drawn(console: Console, renderable: RenderableType) -> list[str]:
    return ["".join(piece.text for piece in line).rstrip() for line in console.render_lines(renderable)]
