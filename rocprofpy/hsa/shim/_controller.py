"""The shim's Python end: it answers the probes' questions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.binaries._names import as_text
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa import _messages as messages
from rocprofpy.hsa.pyhsa._core import hsa_device_type_t
from rocprofpy.hsa.shim._pass_config import Settings
from rocprofpy.hsa.shim._pass_controller import PassController
from rocprofpy.hsa.shim._sampling_messages import sampling_failure

_QUESTION = messages.question_t


@dataclass
class _Target:
    """A process that has loaded the probe."""

    number: int
    pid: int
    folder: Path
    counts_folder: Path  # the same, unless each session has its own
    runtime: Path = Path()


class Controller:
    """The controller of one run or script. Each session replaces `settings` and `current_pass`.

    The first pass's recorder keeps the processes.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        settings: Settings,
        current_pass: PassController,
        on_runtime: Callable[[Path, Node], None] | None = None,
    ) -> None:
        """`on_runtime` is told of each runtime that starts, and of the first GPU that it sees."""
        self._on_runtime = on_runtime
        self.current_pass = current_pass
        self._nodes = nodes
        self.settings = settings
        self._recorder = current_pass.recorder
        self._targets: list[_Target] = []

    def answer(self, pid: int, message: messages.message_t, body: bytes) -> bytes:
        """An empty answer tells the probe to go without."""
        try:
            if message.question == _QUESTION.ASK_SETTINGS:
                return bytes(self._welcome(pid))
            return self._answer(self._targets[message.process], message, body)
        except (RocprofpyError, OSError) as error:
            lost = "is not profiled" if message.question <= _QUESTION.ASK_AGENTS else "gets no counters"
            self.current_pass.recorder.fail(f"Process {pid} {lost}: {error}")
            return b""

    def _answer(self, target: _Target, message: messages.message_t, body: bytes) -> bytes:
        match message.question:
            case _QUESTION.ASK_AGENTS:
                return self._agents(target, messages.runtime_report_t.from_buffer_copy(body))
            case _QUESTION.ASK_SELECTION:
                return self.current_pass.selected(_names(body))
            case _QUESTION.ASK_RANGES:
                selects = self.settings.selects_ranges
                return bytes([not selects or selects(_names(body))])
            case _QUESTION.ASK_TRITON_SCRIPT:
                return Path(__file__).with_name("_triton_script.py").read_bytes()
            case _QUESTION.TELL_SAMPLING_FAILED:
                self.current_pass.recorder.fail(sampling_failure(target.pid, target.runtime, body))
            case _QUESTION.ASK_ROOTS:
                return self.current_pass.roots(target.folder, body)
            case _QUESTION.ASK_SIZES:
                gpu = self._nodes[int(message.agent_id)]
                return self.current_pass.sizes(target.runtime, target.counts_folder, gpu)
            case _QUESTION.ASK_PACKETS:
                return self.current_pass.packets(messages.group_addresses_t.from_buffer_copy(body))
        return b""

    def begin_session(self, settings: Settings, current_pass: PassController) -> messages.settings_t:
        """The settings for the probe of a script, which is the only process."""
        self.settings, self.current_pass = settings, current_pass
        [target] = self._targets
        target.counts_folder = current_pass.recorder.add_process(target.pid)
        return self._settings_for(target)

    def _welcome(self, pid: int) -> messages.settings_t:
        folder = self._recorder.add_process(pid)
        self._targets.append(_Target(len(self._targets), pid, folder, folder))
        return self._settings_for(self._targets[-1])

    def _settings_for(self, target: _Target) -> messages.settings_t:
        settings = self.settings
        return messages.settings_t(
            process=target.number,
            folder=os.fsencode(target.folder.absolute()),
            traces=settings.traces,
            period_count=len(settings.periods),
            periods=tuple(map(tuple, settings.periods)),
            start_paused=settings.start_paused,
            select_ranges=settings.selects_ranges is not None,
            in_sessions=settings.in_sessions,
            config=self.current_pass.config_for(target.counts_folder),
        )

    def _agents(self, target: _Target, report: messages.runtime_report_t) -> bytes:
        target.runtime = Path(os.fsdecode(report.runtime_path))
        agents = [(self._identify(agent).agent_id, agent) for agent in report.agents[: report.agent_count]]
        products = {agent_id: (as_text(agent.product_name), agent.family_id) for agent_id, agent in agents}
        self._recorder.add_runtime(target.folder, target.runtime, products)
        gpus = [self._nodes[agent_id] for agent_id in products if self._nodes[agent_id].gpu_index is not None]
        if self._on_runtime and gpus:
            self._on_runtime(target.runtime, gpus[0])
        return bytes(agent_id for agent_id, _ in agents)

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


def _names(body: bytes) -> list[str]:
    return [as_text(name) for name in body.split(b"\0")[:-1]]
