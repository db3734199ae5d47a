"""The layout of a capture folder and its JSON files. docs/capture.md describes them.

What was released stays as it is. New data is an optional file, or an optional key.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from rocprofpy.gpus._device_kind import DeviceKind

MAGIC = "rocprofpy-capture"
MANIFEST = "capture.json"
AGENTS = "agents.json"
PROCESS = "process.json"
SESSION = "session.json"
SAMPLING = "pc_sampling.json"
INSTRUCTION_EVENTS = "instruction_events"  # .bin and .json

Shape = TypeVar("Shape")


class _OptionalInDefinition(TypedDict, total=False):
    description: str
    unit: str
    block: str
    event: int
    expression: str


class StoredDefinition(_OptionalInDefinition):
    name: str


class StoredArchitecture(TypedDict):
    definitions: list[dict[str, Any]]  # each a StoredDefinition
    fidelity: dict[str, str]  # by name, on the virtual GPU only: exact, modelled or unavailable


class Place(TypedDict):
    """A process's place in a parallel job."""

    rank: int
    size: int | None
    local_size: int | None  # how many of the ranks its host has


class _OptionalInManifest(TypedDict, total=False):
    implied_traces: list[str]  # those of `traces` that are left out of the results if they have no record
    domains: list[str]  # those that were asked for
    signatures: list[str | None]  # by the number in a call's record, as hsa/pyhsa/_signatures.py reads them
    job_size: int | None
    named_counters: list[str]  # those of `counters` that were asked for by name, and not by a preset
    contents: list[dict[str, dict[str, int | None]]]  # of each pass that ended; see _contents.py
    still_running: list[int]  # the pids of processes that outlived their pass
    losses: list[str]  # those of the warnings that make the run partial


class Manifest(_OptionalInManifest):
    magic: str
    version: int
    command: list[str]
    device: DeviceKind
    host: dict[str, str]
    boot_time_ns: int  # since 1970, of the clock that the records use
    rank: int | None
    kernel_trace: bool
    traces: list[str]
    functions: list[str | None]  # by the number in a call's record; None for one not asked for
    serialized: bool
    counters: list[str]
    device_counters: list[str]
    architectures: dict[str, StoredArchitecture]
    passes: int
    exit_statuses: list[int]  # of the passes that were seen to end
    warnings: list[str]  # given while the program ran


class AgentFile(TypedDict):
    agent_id: int
    node_id: int
    gpu_index: int | None
    architecture: str | None
    model_name: str
    properties: dict[str, int]
    parts: dict[str, list[dict[str, int]]]


class SeenProduct(TypedDict):
    agent_id: int
    name: str
    family_id: int | None


class _OptionalInProcessFile(TypedDict, total=False):
    place: Place | None
    directory: str
    parent_command: list[str]


class ProcessFile(_OptionalInProcessFile):
    pid: int
    parent_pid: int
    start_ticks: int
    command: list[str]
    runtime: str | None  # until it starts HSA
    products: list[SeenProduct]


class _OptionalInSessionFile(TypedDict, total=False):
    markers_before: int
    open_markers: list[int]  # the ids of those among them that had not ended
    spans: dict[str, list[int]]  # by file of the process's: the session's first record, and at last its end
    crowded_until_ns: int  # kernels from before the session were running until then


class SessionFile(_OptionalInSessionFile):
    """The file beside the process's, where the capture is one session of the Python API."""

    dispatches_before: int


class SlotFile(TypedDict):
    key: str
    extents: dict[str, int]
    positions: list[int]


class GroupFile(TypedDict):
    agent_id: int
    builder: str
    names: list[str]  # those computed from this group alone
    words: int  # of samples in each record
    slots: list[SlotFile]


class SamplingFile(TypedDict):
    method: str
    unit: str
    interval: int
    refusals: dict[str, str]  # why a GPU was not sampled, by its agent id


class EventsOfGpu(TypedDict):
    agent_id: int
    gpu_id: int
    events: dict[str, list[int]]  # by slot, the numbers of the simulator's events whose sum it is


class InstructionEventsFile(TypedDict):
    gpus: list[EventsOfGpu]


def pass_folder(capture: Path, number: int) -> Path:
    return capture / f"pass-{number}"


def write_json(path: Path, content: Mapping[str, Any] | list[Any]) -> None:
    """Writes the file whole or not at all, so that a reader never meets half of one."""
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(content) + "\n")
    partial.replace(path)


def read_json(path: Path, shape: type[Shape]) -> Shape:
    """Raises OSError or ValueError unless it has that shape."""
    return shaped(json.loads(path.read_bytes()), shape)


def shaped(content: object, shape: type[Shape]) -> Shape:
    import msgspec  # which the controller, who only writes, can do without

    return msgspec.convert(content, shape)
