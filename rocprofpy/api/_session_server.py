"""The controller of a Python program that profiles itself.

It is a process of its own, because the probe may ask a question on a thread that holds the program's GIL.
"""

import fcntl
import gc
import itertools
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from rocprofpy._child import serve
from rocprofpy._errors import RocprofpyError
from rocprofpy._standard_streams import guard_streams
from rocprofpy.api._owned_capture import DISCARDED, is_unwritten
from rocprofpy.api._packets_ahead import build_ahead
from rocprofpy.api._rescue import rescue
from rocprofpy.capture import _format
from rocprofpy.capture._open_markers import OpenMarkers
from rocprofpy.capture._recording import PassRecorder, Recording
from rocprofpy.capture._session_recording import SessionRecorder, SessionRecording
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._messages import trace_t
from rocprofpy.hsa.shim._builders import Builders
from rocprofpy.hsa.shim._controller import Controller
from rocprofpy.hsa.shim._pass_config import PassConfig, Settings
from rocprofpy.hsa.shim._pass_controller import PassController
from rocprofpy.hsa.shim._server import Server
from rocprofpy.run._by_line import gather_by_line
from rocprofpy.run._machine import own_machine
from rocprofpy.run._manifest import make_manifest
from rocprofpy.run._pass_config import groups_by_agent, make_pass_config
from rocprofpy.run._plan import Plan, make_plan
from rocprofpy.run._request import make_request

_SETTINGS = Settings(trace_t.TRACE_MARKER_API, start_paused=True, in_sessions=True)
_BYTES_OF_A_GROUP = 192 << 10  # less than in a run, since each session has to fill them
_SECONDS_BETWEEN_CLEARINGS = 2
_SECONDS_OF_A_TURN = 0.0002  # for which work in the background may hold up an answer


def _say(message: str) -> None:
    print(f"rocprofpy: {message}", file=sys.stderr)


class SessionServer:
    """The controller of a process's sessions.

    Kernels and markers go to one process-wide capture. Each session has another, for its dispatches.
    """

    def __init__(self, folder: Path, command: Sequence[str], builders: Builders) -> None:
        self._folder = folder
        self._command = command
        self._pid = os.getppid()
        self._sessions: dict[Path, SessionRecording] = {}
        self._numbers = itertools.count(1)
        self._needs_rescue = True
        self._builders = builders
        self._machine = own_machine(os.environ)
        manifest = make_manifest(command, self._machine, make_plan(make_request(), (), virtual=False))
        for name in "process", DISCARDED:
            (folder / name).mkdir()
        self._process_wide = Recording(folder / "process", manifest, self._machine.nodes)
        self._processes = PassRecorder(self._process_wide, 1, {}, _say)
        self._process_folder = _format.pass_folder(self._process_wide.folder, 1) / "process-1"
        self._markers = OpenMarkers(self._process_folder)
        self._idle = PassController(PassConfig(), builders, self._processes)
        self._controller = Controller(self._machine.nodes, _SETTINGS, self._idle, self._build_ahead)
        self._server = Server()
        self._server.serve(self._controller.answer)
        sys.setswitchinterval(_SECONDS_OF_A_TURN)
        gc.freeze()  # or some session would wait for the collector to go through every module
        threading.Thread(target=self._clear_discarded, daemon=True).start()

    def address(self) -> str:
        return self._server.address

    def begin_pass(self, plan: Plan, index: int, dispatches_before: int) -> tuple[str, bytes]:
        """Returns the session's capture, and its settings for the probe."""
        planned, gpus = plan.passes[index], self._machine.gpus
        config = make_pass_config(plan, planned, self._machine)
        if index == 0:
            self._recording = self._new_recording(plan)
        with _writing():
            self._markers.update()
        session = _format.SessionFile(
            dispatches_before=dispatches_before,
            markers_before=self._markers.count,
            open_markers=self._markers.ids,
        )
        groups = groups_by_agent(planned, gpus)
        recorder = SessionRecorder(self._recording, index + 1, groups, _say, self._process_folder, session)
        self._recorder = recorder
        settings = replace(plan.request.tracing.settings(index == 0), in_sessions=True)
        with _writing():
            message = self._controller.begin_session(
                settings, PassController(config, self._builders, recorder)
            )
        if config.by_line:
            written_to = _format.pass_folder(self._recording.folder, index + 1)
            self._recording.later(partial(gather_by_line, written_to, recorder, self._machine.nodes))
        return os.fspath(self._recording.folder), bytes(message)

    def mark_crowded(self, until_ns: int) -> None:
        self._recorder.mark_crowded(until_ns)

    def mark_start(self) -> list[str]:
        """Returns what has failed, as `end_pass` does."""
        self._recorder.mark_start()
        return self._recorder.failures

    def end_pass(self, status: int) -> list[str]:
        self._controller.settings, self._controller.current_pass = _SETTINGS, self._idle
        self._recorder.mark_end()
        self._recording.later(partial(self._recording.end_pass, status))
        return self._recorder.failures

    def process_wide_capture(self) -> Path:
        """The process-wide capture, with its code objects hashed here and not by each reader."""
        self._processes.gather_code_objects()
        return self._process_wide.folder

    def complete(self, session: Path) -> None:
        """Makes a session's capture ready to be read."""
        with _writing():
            self._sessions[session].catch_up()

    def end_normally(self) -> None:
        """Forgets the sessions, as a process that ends by its own choice has written all that it wants."""
        self._needs_rescue = False

    def rescue_sessions(self) -> bool:
        """Keeps the sessions of a process that has died. Returns whether the temporary folder may go."""
        sessions = list(filter(is_unwritten, list(self._sessions))) if self._needs_rescue else []
        if sessions:
            self._processes.gather_code_objects()
        for session in sessions:
            with suppress(RocprofpyError):
                self.complete(session)
        return rescue(sessions, self._command, self._pid, _say)

    def _build_ahead(self, runtime: Path, gpu: Node) -> None:
        arguments = self._builders, self._machine, runtime, gpu
        threading.Thread(target=build_ahead, args=arguments, daemon=True).start()

    def _new_recording(self, plan: Plan) -> SessionRecording:
        folder = self._folder / f"session-{next(self._numbers)}"
        with _writing():
            folder.mkdir(0o700)
        manifest = partial(make_manifest, self._command, self._machine, plan)
        recording = self._sessions[folder] = SessionRecording(folder, manifest, self._machine.nodes)
        return recording

    def _clear_discarded(self) -> None:
        """Deleting files can take milliseconds each, which the program is spared."""
        while True:
            time.sleep(_SECONDS_BETWEEN_CLEARINGS)
            for discarded in (self._folder / DISCARDED).glob("*"):
                if recording := self._sessions.pop(self._folder / discarded.name, None):
                    recording.discard()
                shutil.rmtree(discarded, ignore_errors=True)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RocprofpyError(
            f"The session cannot record: {error}. Check that TMPDIR has room and can be written."
        ) from None


def _main() -> None:
    guard_streams()
    folder, may_go = Path(tempfile.mkdtemp(prefix="rocprofpy-")), True
    with suppress(OSError):  # systemd spares a locked folder, however old its files are
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    try:
        with closing(Builders(os.environ, _say, _BYTES_OF_A_GROUP)) as builders:
            may_go = serve(lambda: SessionServer(folder, sys.argv[1:], builders)).rescue_sessions()
    finally:
        if may_go:
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main()
