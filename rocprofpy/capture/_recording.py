"""Writes the controller's part of a capture: everything needed to read the probe's records later."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rocprofpy.capture import _format
from rocprofpy.hsa._names import as_text
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim._controller import Group, Target
from rocprofpy.metrics._dimensions import FROM_AQLPROFILE
from rocprofpy.metrics._planning import Pass


class Recording:
    def __init__(self, folder: Path, manifest: _format.Manifest, nodes: Sequence[Node]) -> None:
        self.folder = folder
        self._manifest = manifest
        _format.write_json(folder / _format.AGENTS, [describe_agent(node) for node in nodes])
        _format.write_json(folder / _format.MANIFEST, manifest)

    def end_pass(self, exit_status: int) -> None:
        self._manifest["exit_statuses"].append(exit_status)
        _format.write_json(self.folder / _format.MANIFEST, self._manifest)


class PassRecorder:
    """The controller's Recorder for one pass. `groups` are by agent id, as in its orders."""

    def __init__(
        self, folder: Path, groups: Mapping[int, Sequence[Pass]], warn: Callable[[str], None]
    ) -> None:
        self.warn = warn
        self.failed = False
        self._folder = folder
        self._groups = groups
        self._processes = 0

    def add_process(self, target: Target) -> Path:
        self._processes += 1
        folder = self._folder / f"process-{self._processes}"
        folder.mkdir(parents=True)
        _format.write_json(folder / _format.PROCESS, _describe_process(target))
        return folder

    def add_group(self, folder: Path, group: Group) -> None:
        planned = self._groups[group.gpu.agent_id][group.turn]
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
        _format.write_json(folder / f"samples-{group.number}.json", description)

    def fail(self, message: str) -> None:
        self.failed = True
        self.warn(message)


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


def _describe_process(target: Target) -> _format.ProcessFile:
    process = Path("/proc", str(target.pid))
    # The fields after the command's name, which may itself hold spaces and parentheses.
    status = (process / "stat").read_bytes().rpartition(b")")[2].split()
    return _format.ProcessFile(
        pid=target.pid,
        parent_pid=int(status[1]),
        start_ticks=int(status[19]),
        command=[
            as_text(word) for word in (process / "cmdline").read_bytes().removesuffix(b"\0").split(b"\0")
        ],
        runtime=as_text(os.fsencode(target.runtime)),
        timestamp_frequency=target.timestamp_frequency,
        products=[
            _format.Product(agent_id=agent_id, name=name, family_id=family or None)
            for agent_id, (name, family) in target.products.items()
        ],
    )
