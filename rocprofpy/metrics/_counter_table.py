"""The one table of hardware counters, data/counters.txt."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from rocprofpy.gpus._architectures import ARCHITECTURES, bare_name

Fidelity = Literal["exact", "modelled"]

_FIDELITIES: dict[str, Fidelity | None] = {"exact": "exact", "modelled": "modelled", "-": None}


class CounterRow(NamedTuple):
    name: str
    block: str
    unit: str
    repeats: bool  # silicon gives the same total on every run, so a gate can hold it to a baseline
    fidelity: Fidelity | None  # how well the virtual GPU counts it, if it can
    events: Mapping[str, int]  # by counter set

    def event_on(self, architecture: str) -> int | None:
        return self.events.get(counter_set_of(architecture) or "")


def data_lines(file_name: str) -> list[str]:
    """The lines of a file in data/, less comments and empty ones."""
    text = (Path(__file__).with_name("data") / file_name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def _read_table() -> tuple[tuple[str, ...], dict[str, CounterRow]]:
    (_, _, _, _, _, *counter_sets), *rows = map(str.split, data_lines("counters.txt"))
    counters = {}
    for name, block, unit, repeats, fidelity, *ids in rows:
        events = {column: int(id_) for column, id_ in zip(counter_sets, ids, strict=True) if id_ != "-"}
        counters[name] = CounterRow(name, block, unit, repeats == "yes", _FIDELITIES[fidelity], events)
    return tuple(counter_sets), counters


# A counter set is a column of event ids, shared by the architectures that count alike.
COUNTER_SETS, COUNTERS = _read_table()


def counter_set_of(architecture: str) -> str | None:
    """The column for an architecture, or for a name such as gfx11 that heads one itself."""
    name = bare_name(architecture)
    if name in ARCHITECTURES:
        return ARCHITECTURES[name].counter_set
    return name if name in COUNTER_SETS else None


def repeats(name: str) -> bool:
    return name in COUNTERS and COUNTERS[name].repeats
