"""The simulator's counts by instruction: where it writes them, and which events make each counter."""

import ctypes
import os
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


def count_by_instruction(folder: Path | None) -> None:
    """Does for this process, from now on, what the variable does for a whole one."""
    ctypes.CDLL(None).rocprofpy_vgpu_count_by_instruction(folder and os.fsencode(folder))


def records_file(folder: Path, pid: int) -> Path:
    return folder / f"{pid}.bin"


def take_event_names(records: Path) -> list[str]:
    """The names of the events that a file of records numbers. Raises OSError unless it was written whole."""
    path = records.with_suffix(".events")
    names = path.read_text().split()
    path.unlink()
    return names
