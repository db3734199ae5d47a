"""The shim's Python end: it answers the probes' questions, and so makes all their decisions."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._names import as_text, demangle
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa import _messages as messages
from rocprofpy.hsa.pyhsa._core import hsa_device_type_t
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._hazards import CounterClaims, runtime_defect
from rocprofpy.hsa.shim._programs import Counter
from rocprofpy.hsa.shim._sample_layout import SlotLayout

_ENDLESS = 2**64 - 1
_QUESTION = messages.question_t

Intervals = Sequence[tuple[int, int | None]]


class Period(NamedTuple):
    delay_ns: int
    length_ns: int
    repeats: int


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
    traces: int = 0
    start_paused: bool = False
    periods: Sequence[Period] = ()


@dataclass
class _Target:
    """A process that has loaded the probe."""

    pid: int
    folder: Path
    runtime: Path = Path()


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

    def add_process(self, pid: int) -> Path:
        """Make the folder for this process's records."""

    def add_runtime(self, folder: Path, runtime: Path, products: Mapping[int, tuple[str, int]]) -> None:
        """With the name and family of each agent that the process sees."""

    def add_group(self, folder: Path, group: Group) -> None: ...

    def warn(self, message: str) -> None: ...

    def fail(self, message: str) -> None: ...


class Controller:
    def __init__(self, nodes: Sequence[Node], orders: Orders, builders: Builders, recorder: Recorder) -> None:
        self._nodes = nodes
        self._orders = orders
        self._builders = builders
        self._recorder = recorder
        self._targets: list[_Target] = []
        self._claims = CounterClaims()
        self._groups: list[BufferSets] = []

    def answer(self, pid: int, message: messages.message_t, body: bytes) -> bytes:
        """An empty answer tells the probe to go without."""
        try:
            match message.question:
                case _QUESTION.ASK_SETTINGS:
                    return bytes(self._settings(pid))
                case _QUESTION.ASK_AGENTS:
                    report = messages.runtime_report_t.from_buffer_copy(body)
                    return self._agents(self._targets[message.process], report)
                case _QUESTION.ASK_SELECTION if self._orders.selects_kernel:
                    return bytes(map(self._orders.selects_kernel, _names(body)))
                case _QUESTION.ASK_SIZES:
                    return self._sizes(self._targets[message.process], self._nodes[message.agent_id])
                case _QUESTION.ASK_PACKETS:
                    addresses = messages.group_addresses_t.from_buffer_copy(body)
                    return self._groups[int(addresses.group)].build(addresses)
                case _QUESTION.TELL_STALL:
                    self._report_stall(*map(demangle, _names(body)))
        except (RocprofpyError, OSError) as error:
            lost = "is not profiled" if message.question <= _QUESTION.ASK_AGENTS else "gets no counters"
            self._recorder.fail(f"Process {pid} {lost}: {error}")
        return b""

    def close(self) -> None:
        self._claims.close()

    def _settings(self, pid: int) -> messages.settings_t:
        self._targets.append(_Target(pid, self._recorder.add_process(pid)))
        orders = self._orders
        return messages.settings_t(
            process=len(self._targets) - 1,
            folder=os.fsencode(self._targets[-1].folder.absolute()),
            traces=orders.traces,
            period_count=len(orders.periods),
            periods=tuple(map(tuple, orders.periods)),
            start_paused=orders.start_paused,
            serialize=orders.serialize,
            select_kernels=orders.selects_kernel is not None,
            launches_per_group=orders.launches_per_group,
            iterations=_intervals(orders.iterations),
            dispatches=_intervals(orders.dispatches),
        )

    def _agents(self, target: _Target, report: messages.runtime_report_t) -> bytes:
        target.runtime = Path(os.fsdecode(report.runtime_path))
        agents = [(self._identify(agent).agent_id, agent) for agent in report.agents[: report.agent_count]]
        products = {agent_id: (as_text(agent.product_name), agent.family_id) for agent_id, agent in agents}
        self._recorder.add_runtime(target.folder, target.runtime, products)
        if defect := runtime_defect(target.runtime):
            self._recorder.warn(defect)
        counted = self._orders.groups
        return b"".join(
            messages.agent_orders_t(agent_id, bool(counted.get(agent_id))) for agent_id, _ in agents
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

    def _sizes(self, target: _Target, gpu: Node) -> bytes:
        if rivalry := self._claims.claim(gpu, target.pid):
            self._recorder.warn(rivalry)
        builder = self._builders.for_gpu(gpu, target.runtime)
        sizes = b""
        for turn, counters in enumerate(self._orders.groups[gpu.agent_id]):
            sets = BufferSets(len(self._groups), builder, gpu, counters)
            group = Group(
                len(self._groups), gpu, turn, builder.name, sets.layouts, sets.sizes.output_bytes // 8
            )
            self._recorder.add_group(target.folder, group)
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
