"""The shim's Python end: it answers the probes' questions, and so makes all their decisions."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._names import as_text, demangle
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa import _messages as messages
from rocprofpy.hsa.pyhsa._core import hsa_device_type_t
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._programs import Counter
from rocprofpy.hsa.shim._sample_layout import SlotLayout

_ENDLESS = 2**64 - 1
_QUESTION = messages.question_t

Intervals = Sequence[tuple[int, int | None]]


@dataclass(frozen=True)
class Orders:
    """What to collect in one pass."""

    # By agent id. With several groups, each kernel's dispatches take them in turn.
    groups: Mapping[int, Sequence[Sequence[Counter]]] = field(default_factory=dict)
    launches_per_group: int = 1
    serialize: bool = True
    selects_kernel: Callable[[str], bool] | None = None
    iterations: Intervals = ()
    dispatches: Intervals = ()


@dataclass(frozen=True)
class Target:
    """A process that has loaded the probe."""

    pid: int
    runtime: Path
    timestamp_frequency: int
    products: dict[int, tuple[str, int]]  # the name and family of each agent that it sees, by id


@dataclass(frozen=True)
class Group:
    """One of the orders' groups of counters, as it was set up in a process."""

    number: int
    gpu: Node
    turn: int
    builder: str
    layouts: list[SlotLayout]
    words: int


class Recorder(Protocol):
    """Keeps what is needed to read the probe's records, and hears of trouble."""

    def add_process(self, target: Target) -> Path:
        """Make the folder for this process's records."""

    def add_group(self, folder: Path, group: Group) -> None: ...

    def warn(self, message: str) -> None: ...

    def fail(self, message: str) -> None: ...


class Controller:
    def __init__(self, nodes: Sequence[Node], orders: Orders, builders: Builders, recorder: Recorder) -> None:
        self._nodes = nodes
        self._orders = orders
        self._builders = builders
        self._recorder = recorder
        self._targets: dict[int, tuple[Target, Path]] = {}
        self._groups: list[BufferSets] = []

    def answer(self, pid: int, message: messages.message_t, body: bytes) -> bytes:
        """An empty answer tells the probe to go without."""
        try:
            match message.question:
                case _QUESTION.ASK_SETTINGS:
                    hello = messages.hello_t.from_buffer_copy(body)
                    return bytes(self._settings(pid, message.process, hello))
                case _QUESTION.ASK_SELECTION if self._orders.selects_kernel:
                    return bytes(map(self._orders.selects_kernel, _names(body)))
                case _QUESTION.ASK_SIZES:
                    return self._sizes(*self._targets[message.process], self._nodes[message.agent_id])
                case _QUESTION.ASK_PACKETS:
                    addresses = messages.group_addresses_t.from_buffer_copy(body)
                    return self._groups[int(addresses.group)].build(addresses)
                case _QUESTION.TELL_STALL:
                    self._report_stall(*map(demangle, _names(body)))
        except (RocprofpyError, OSError) as error:
            lost = "is not profiled" if message.question == _QUESTION.ASK_SETTINGS else "gets no counters"
            self._recorder.fail(f"Process {pid} {lost}: {error}")
        return b""

    def _settings(self, pid: int, process: int, hello: messages.hello_t) -> messages.settings_t:
        reports = hello.agents[: hello.agent_count]
        agent_ids = [self._identify(report).agent_id for report in reports]
        products = {
            agent: (as_text(report.product_name), report.family_id)
            for agent, report in zip(agent_ids, reports, strict=True)
        }
        target = Target(pid, Path(os.fsdecode(hello.runtime_path)), hello.timestamp_frequency, products)
        if process not in self._targets:  # it is there if it has shut HSA down and started it again
            process = len(self._targets) + 1
            self._targets[process] = target, self._recorder.add_process(target)
        _, folder = self._targets[process]
        orders = self._orders
        return messages.settings_t(
            process=process,
            folder=os.fsencode(folder.absolute()),
            agent_ids=tuple(agent_ids),
            counted_agents=tuple(bool(orders.groups.get(agent)) for agent in agent_ids),
            serialize=orders.serialize,
            select_kernels=orders.selects_kernel is not None,
            launches_per_group=orders.launches_per_group,
            iterations=_intervals(orders.iterations),
            dispatches=_intervals(orders.dispatches),
        )

    def _identify(self, report: messages.agent_report_t) -> Node:
        """By PCI address, since ROCR_VISIBLE_DEVICES drops and reorders the agents that a process sees."""
        if report.device_type == hsa_device_type_t.HSA_DEVICE_TYPE_GPU:
            address = report.domain, report.location_id
            candidates = [
                node for node in self._nodes if node.gpu_index is not None and node.pci_address == address
            ]
        else:
            candidates = [node for node in self._nodes if node.gpu_index is None] or list(self._nodes)
        if not candidates:
            raise RocprofpyError(f"its GPU at PCI location {report.location_id:#x} is not on this machine.")
        # CPUs, and partitions under older drivers, differ only in their node.
        return next((node for node in candidates if node.agent_id == report.driver_node), candidates[0])

    def _sizes(self, target: Target, folder: Path, gpu: Node) -> bytes:
        builder = self._builders.for_gpu(gpu, target.runtime)
        sizes = b""
        for turn, counters in enumerate(self._orders.groups[gpu.agent_id]):
            sets = BufferSets(len(self._groups), builder, gpu, counters)
            group = Group(
                len(self._groups), gpu, turn, builder.name, sets.layouts, sets.sizes.output_bytes // 8
            )
            self._recorder.add_group(folder, group)
            self._groups.append(sets)
            sizes += bytes(sets.sizes)
        return sizes

    def _report_stall(self, running: str, waiting: str) -> None:
        self._recorder.warn(
            f"Kernel {running or '(unknown)'} has had the GPU for 5 s while {waiting or '(unknown)'} "
            "waits its turn. If the two must run together, the program is stuck: add --no-serialize."
        )


def _names(body: bytes) -> list[str]:
    return [as_text(name) for name in body.split(b"\0")[:-1]]


def _intervals(intervals: Intervals) -> messages.intervals_t:
    return messages.intervals_t(len(intervals), tuple((first, last or _ENDLESS) for first, last in intervals))
