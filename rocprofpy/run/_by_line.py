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
from rocprofpy.vgpu._instruction_events import FOLDER_VARIABLE, events_by_instruction, recorded_events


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
def counting_by_line(is_wanted: bool) -> Iterator[dict[str, str]]:
    """The variables that make the simulator count by instruction."""
    if not is_wanted:
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="rocprofpy-by-line-", ignore_cleanup_errors=True) as folder:
        yield {FOLDER_VARIABLE: folder}


def gather_by_line(variables: Mapping[str, str], recorder: PassRecorder, nodes: Sequence[Node]) -> None:
    if FOLDER_VARIABLE not in variables:
        return
    moved: dict[int, Path] = {}
    for folder, pid in recorder.process_folders():
        target = folder / f"{_format.INSTRUCTION_EVENTS}.bin"
        try:
            source, names = recorded_events(Path(variables[FOLDER_VARIABLE]), pid)
        except FileNotFoundError:  # it counted no kernel
            continue
        try:
            if pid in moved:  # after an exec, each image has a folder
                shutil.copyfile(moved[pid], target)
            else:
                moved[pid] = Path(shutil.move(source, target))
            gpus = [_describe(nodes[agent_id], groups, names) for agent_id, groups in recorder.groups.items()]
            _format.write_json(target.with_suffix(".json"), _format.InstructionEventsFile(gpus=gpus))
        except OSError as error:
            recorder.fail(
                f"Process {pid} has no counts by line: {target} cannot be written ({error.strerror})."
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
