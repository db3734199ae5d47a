"""The simulator's counts by instruction: where it writes them, and which events make each counter."""

from collections.abc import Sequence
from pathlib import Path

from rocprofpy.vgpu._counters import events_of, simulated_counters

FOLDER_VARIABLE = "ROCPROFPY_VGPU_INSTRUCTION_COUNTS"
_OF_NO_INSTRUCTION = ("waves", "workgroups", "work_items")  # how the names of such events start


def events_by_instruction(architecture: str, block: str, event: int) -> Sequence[str] | None:
    """The events whose sum is that counter, or None unless instructions cause them all."""
    row = simulated_counters(architecture).get((block, event))
    names = events_of(architecture, row.name).split() if row else None
    return None if names is None or any(name.startswith(_OF_NO_INSTRUCTION) for name in names) else names


def recorded_events(folder: Path, pid: int) -> tuple[Path, list[str]]:
    """A process's file of records, and the names of the events that they number."""
    return folder / f"{pid}.bin", (folder / f"{pid}.events").read_text().split()
