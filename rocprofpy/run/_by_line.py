"""`--by-line`: has the virtual GPU count by instruction, and moves what it wrote into the capture."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.capture._recording import PassRecorder
from rocprofpy.hsa._topology import Node
from rocprofpy.metrics._grouping import CounterGroup
from rocprofpy.vgpu._instruction_events import (
    FOLDER_VARIABLE,
    count_by_instruction,
    events_by_instruction,
    records_file,
    take_event_names,
)


def check_by_line(groups: Iterable[Mapping[str, Sequence[CounterGroup]]], virtual: bool) -> None:
    """`groups` has those of each pass, by architecture."""
    if not virtual:
        raise RocprofpyError(
            "--by-line needs the virtual GPU, since hardware counts only whole kernels. On hardware, "
            "--pc-sampling finds the hot lines. For exact counts, add --device virtual."
        )
    if not any(_events_of(architecture, own) for by_gpu in groups for architecture, own in by_gpu.items()):
        raise RocprofpyError(
            "--by-line needs a counter that instructions cause. Add one to --pmc, such as SQ_INSTS_VALU, "
            "or add --preset instructions."
        )


@contextmanager
def by_line_folder(is_wanted: bool) -> Iterator[Path | None]:
    """The simulator needs its folder before the launch, when the capture has no name yet."""
    if not is_wanted:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="rocprofpy-by-line-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def by_line_variables(folder: Path | None) -> dict[str, str]:
    return {FOLDER_VARIABLE: str(folder)} if folder else {}


@contextmanager
def counting_by_line(folder: Path) -> Iterator[None]:
    """For a session, in the process that has the virtual GPU."""
    count_by_instruction(folder)
    try:
        yield
    finally:
        count_by_instruction(None)


def gather_by_line(written_to: Path, recorder: PassRecorder, nodes: Sequence[Node]) -> None:
    folders_by_pid: dict[int, list[Path]] = {}  # after an exec, each image has one
    for folder, pid in recorder.process_folders():
        folders_by_pid.setdefault(pid, []).append(folder)
    for pid, folders in folders_by_pid.items():
        if not (source := records_file(written_to, pid)).exists():  # it counted no kernel
            continue
        first, *others = targets = [folder / f"{_format.INSTRUCTION_EVENTS}.bin" for folder in folders]
        try:
            names = take_event_names(source)
            gpus = [_describe(nodes[agent_id], groups, names) for agent_id, groups in recorder.groups.items()]
            shutil.move(source, first)
            for target in others:
                shutil.copyfile(first, target)
            for target in targets:
                _format.write_json(target.with_suffix(".json"), _format.InstructionEventsFile(gpus=gpus))
        except OSError:
            recorder.fail(
                f"Process {pid} has no counts by line, as they could not be written whole. Make room in "
                f"{written_to.parent} and {first.parent}, or count fewer launches."
            )


def _describe(gpu: Node, groups: Sequence[CounterGroup], names: Sequence[str]) -> _format.EventsOfGpu:
    events = _events_of(gpu.architecture, groups)
    return _format.EventsOfGpu(
        agent_id=gpu.agent_id,
        gpu_id=int(gpu.read("gpu_id")),
        events={key: [names.index(name) for name in own] for key, own in events.items()},
    )


def _events_of(architecture: str, groups: Sequence[CounterGroup]) -> dict[str, Sequence[str]]:
    slots = (slot for group in groups for slot in group.slots)
    found = {slot.key: events_by_instruction(architecture, slot.block, slot.event) for slot in slots}
    return {key: events for key, events in found.items() if events is not None}
