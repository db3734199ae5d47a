"""Writes the controller's part of a capture: everything needed to read the probe's records later."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rocprofpy.binaries._names import as_text
from rocprofpy.capture import _format
from rocprofpy.capture._code_files import read_code, store_once
from rocprofpy.capture._contents import list_contents
from rocprofpy.capture._processes import describe_process
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._records import stream_header_t
from rocprofpy.hsa.pyhsa._stack_records import STACK_FRAMES_FILE
from rocprofpy.hsa.shim._pass_config import GroupSetup, SamplingConfig
from rocprofpy.metrics._dimensions import FROM_AQLPROFILE
from rocprofpy.metrics._grouping import CounterGroup


class Recording:
    has_checksums = True

    def __init__(self, folder: Path, manifest: _format.Manifest, nodes: Sequence[Node]) -> None:
        self.folder = folder
        self.warnings = manifest["warnings"]
        self._manifest = manifest
        _format.write_json(folder / _format.AGENTS, [describe_agent(node) for node in nodes])
        _format.write_json(folder / _format.MANIFEST, manifest)

    def end_pass(self, exit_status: int, still_running: Sequence[int] = ()) -> None:
        """Records the pass's status and files. `still_running` has the GPU processes that outlived it."""
        statuses = self._manifest["exit_statuses"]
        statuses.append(exit_status)
        pass_folder = _format.pass_folder(self.folder, len(statuses))
        for frames in pass_folder.glob(f"*/{STACK_FRAMES_FILE}"):
            from rocprofpy.capture._stack_names import keep_names  # which loads numpy

            keep_names(frames.parent)
        contents = list_contents(pass_folder, with_checksums=self.has_checksums)
        self._manifest.setdefault("contents", []).append(contents)
        self._manifest.setdefault("still_running", []).extend(still_running)
        self._save()

    def note(self, warning: str) -> bool:
        """Whether it is new."""
        if is_new := warning not in self.warnings:
            self.warnings.append(warning)
            self._save()
        return is_new

    def note_loss(self, loss: str) -> None:
        """Makes the results partial."""
        if loss not in self._manifest.setdefault("losses", []):
            self._manifest["losses"].append(loss)
            self._save()

    def _save(self) -> None:
        with suppress(OSError):  # on a full disk the earlier manifest stays, and the run reads as partial
            _format.write_json(self.folder / _format.MANIFEST, self._manifest)


class PassRecorder:
    """The controller's Recorder for one pass. `groups` are by agent id, as in its config."""

    def __init__(
        self,
        recording: Recording,
        number: int,
        groups: Mapping[int, Sequence[CounterGroup]],
        say: Callable[[str], None],
    ) -> None:
        self.failures: list[str] = []
        self._recording = recording
        self._folder = _format.pass_folder(recording.folder, number)
        self.groups = groups
        self._say = say
        self._processes: dict[Path, _format.ProcessFile] = {}

    def add_process(self, pid: int) -> Path:
        folder = self._folder / f"process-{len(self._processes) + 1}"
        self._processes[folder] = describe_process(pid)
        folder.mkdir(parents=True)
        _format.write_json(folder / _format.PROCESS, self._processes[folder])
        return folder

    def add_runtime(self, folder: Path, runtime: Path, products: Mapping[int, tuple[str, int]]) -> None:
        process = self._processes[folder]
        process["runtime"] = as_text(os.fsencode(runtime))
        process["products"] = [
            _format.SeenProduct(agent_id=agent_id, name=name, family_id=family or None)
            for agent_id, (name, family) in products.items()
        ]
        _format.write_json(folder / _format.PROCESS, process)

    def add_group(self, folder: Path, group: GroupSetup) -> None:
        planned = self.groups[group.gpu.agent_id][group.turn]
        slots = [
            _format.SlotFile(
                key=slot.key,
                extents={FROM_AQLPROFILE[name]: extent for name, extent in layout.extents.items()},
                positions=layout.positions,
            )
            for slot, layout in zip(planned.slots, group.layouts, strict=True)
        ]
        description = _format.GroupFile(
            agent_id=group.gpu.agent_id,
            builder=group.builder,
            names=list(planned.names),
            words=group.words,
            slots=slots,
        )
        kind = "device" if group.device_wide else "samples"
        _format.write_json(folder / f"{kind}-{group.number}.json", description)

    def add_sampling(self, folder: Path, config: SamplingConfig) -> None:
        refusals = {str(agent_id): refusal for agent_id, refusal in config.refusals.items()}
        description = _format.SamplingFile(
            method=config.method, unit=config.unit, interval=config.interval, refusals=refusals
        )
        _format.write_json(folder / _format.SAMPLING, description)

    def process_folders(self) -> list[tuple[Path, int]]:
        """Each process's folder and pid."""
        return [(folder, process["pid"]) for folder, process in list(self._processes.items())]

    def count_dispatches(self) -> int:
        """How many the processes have launched so far."""
        return sum(count_records(folder / "dispatches.bin") for folder in list(self._processes))

    def read_code(self, folder: Path, number: int) -> bytes:
        return read_code(folder, number)

    def gather_code_objects(self) -> None:
        for folder in list(self._processes):
            with suppress(OSError):  # the copies are as good where they are
                store_once(folder)

    def warn(self, message: str) -> None:
        if self._recording.note(message):
            self._say(message)

    def fail(self, message: str) -> None:
        self.failures.append(message)
        self._recording.note_loss(message)
        self.warn(message)


def count_records(path: Path) -> int:
    header = stream_header_t()
    with suppress(OSError), path.open("rb") as file:
        file.readinto(header)
    return int(header.reserved_records)


def describe_agent(node: Node) -> _format.AgentFile:
    return _format.AgentFile(
        agent_id=node.agent_id,
        node_id=node.node_id,
        gpu_index=node.gpu_index,
        architecture=None if node.gpu_index is None else node.architecture,
        model_name=node.read("name"),
        properties=node.properties | {"gpu_id": int(node.read("gpu_id"))},
        parts={kind: node.parts(kind) for kind in ("mem_banks", "caches", "io_links")},
    )
