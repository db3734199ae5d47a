"""The controller of a Python program that profiles itself.

It is a process of its own, because the probe may ask a question on a thread that holds the program's GIL.
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rocprofpy._child import serve
from rocprofpy.capture import _format
from rocprofpy.capture._recording import PassRecorder, Recording, SessionRecorder
from rocprofpy.hsa.pyhsa._messages import trace_t
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._controller import Controller
from rocprofpy.hsa.shim._counting import Counting
from rocprofpy.hsa.shim._orders import Orders, Settings
from rocprofpy.hsa.shim._server import Server
from rocprofpy.run._machine import own_machine
from rocprofpy.run._manifest import make_manifest
from rocprofpy.run._orders import groups_by_agent, make_orders
from rocprofpy.run._schedule import Schedule, ScheduledPass
from rocprofpy.run._tracing import Tracing

_SETTINGS = Settings(trace_t.TRACE_MARKER_API, start_paused=True, in_sessions=True)
_NOTHING = Schedule([ScheduledPass()], (), Tracing(), serialize=True, architectures={}, split=(), warnings=())


def _say(message: str) -> None:
    print(f"rocprofpy: {message}", file=sys.stderr)


class Host:
    """Kernels and markers go to one capture that lasts. Each session has another, for its dispatches."""

    def __init__(self, folder: Path, command: Sequence[str], builders: Builders) -> None:
        self._folder = folder
        self._command = command
        self._builders = builders
        self._machine = own_machine(os.environ)
        self._lasting = self._recording = self._new_recording(_NOTHING)
        self._processes = self._recorder = PassRecorder(self._lasting, 1, {}, _say)
        self._idle = Counting(Orders(), builders, self._processes)
        self._controller = Controller(self._machine.nodes, _SETTINGS, self._idle)
        self._server = Server()
        self._server.serve(self._controller.answer)

    def address(self) -> str:
        return self._server.address

    def begin_pass(self, schedule: Schedule, index: int, dispatches_before: int) -> Path:
        """Returns the session's capture."""
        scheduled, gpus = schedule.passes[index], self._machine.gpus
        orders = make_orders(schedule, scheduled, gpus)
        if index == 0:
            self._recording = self._new_recording(schedule)
        recorder = SessionRecorder(self._recording, index + 1, groups_by_agent(scheduled, gpus), _say)
        recorder.join(_format.pass_folder(self._lasting.folder, 1) / "process-1", dispatches_before)
        self._recorder = recorder
        self._controller.counting = Counting(orders, self._builders, recorder)
        return self._recording.folder

    def failures(self) -> list[str]:
        return self._recorder.failures

    def end_pass(self, status: int) -> None:
        self._controller.counting.close()
        self._controller.counting = self._idle
        self._recording.end_pass(status)

    def lasting_capture(self) -> Path:
        """With its code objects hashed once here, and not by each reader."""
        self._processes.gather_code_objects()
        return self._lasting.folder

    def _new_recording(self, schedule: Schedule) -> Recording:
        manifest = make_manifest(self._command, self._machine, schedule)
        return Recording(Path(tempfile.mkdtemp(dir=self._folder)), manifest, self._machine.nodes)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(prefix="rocprofpy-", ignore_cleanup_errors=True) as name,
        closing(Builders(os.environ, _say)) as own_builders,
    ):
        serve(lambda: Host(Path(name), sys.argv[1:], own_builders))
