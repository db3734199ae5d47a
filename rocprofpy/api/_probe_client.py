"""How a script reaches its own probe, and the controller that answers the probe."""

import atexit
import os
import sys
import threading
from contextlib import suppress
from typing import Any

from rocprofpy._child import Child, ChildEnded
from rocprofpy._errors import RocprofpyError
from rocprofpy.api._planning import Planner
from rocprofpy.api._session_slot import SessionSlot
from rocprofpy.hsa.pyhsa._messages import CONTROLLER_VARIABLE
from rocprofpy.hsa.shim._environment import tool_variables
from rocprofpy.hsa.shim._in_process import load_interposer, load_probe, runtime_is_started
from rocprofpy.run._machine import own_machine

_TOO_LATE = (
    "The GPU runtime was started before rocprofpy's shim could load. Call rocprofpy.enable() at the top of "
    "the script, before anything uses HIP or PyTorch's GPU, and leave HSA_TOOLS_LIB as it sets it. Under "
    "pytest, add --rocprofpy."
)


class ProbeClient:
    """This process's probe, and its controller in another process."""

    def __init__(self) -> None:
        self.machine = own_machine(os.environ)
        if runtime_is_started():
            raise RocprofpyError(_TOO_LATE)
        self.probe = load_probe()
        self.slot = SessionSlot()
        self.dispatches_used = 0
        self._server = Child("rocprofpy.api._session_server", sys.orig_argv, os.environ)
        atexit.register(self._at_exit)
        self._calling = threading.Lock()
        self.planner = Planner(self.machine)
        list(self.planner.usual_plans())  # reads the counters' definitions while the controller starts
        if not self.probe.rocprofpy_enable(self.call("address").encode()):
            raise RocprofpyError("The shim cannot record. Check that TMPDIR has room and can be written.")
        self.interpose = load_interposer()
        os.environ.update(tool_variables(os.environ))

    def call(self, method: str, *arguments: Any) -> Any:
        """Calls a method of the SessionServer."""
        try:
            with self._calling:
                return self._server.call(method, *arguments)
        except ChildEnded:
            raise RocprofpyError(
                "rocprofpy's controller process has ended. Start the program again."
            ) from None

    def check_attached(self) -> None:
        if not self.probe.rocprofpy_is_attached() and runtime_is_started():
            raise RocprofpyError(_TOO_LATE)

    def disown(self) -> None:
        atexit.unregister(self._at_exit)
        self._server.disown()
        self.slot.release()

    def _at_exit(self) -> None:
        self.slot.release()
        with self.slot.lock:  # a dropped session may be ending
            self.slot.open_pass = None
        if not _is_dying_of_an_exception():
            with suppress(RocprofpyError):
                self.call("end_normally")
        self._server.close()


def _is_dying_of_an_exception() -> bool:
    """Whether an exception has reached the outermost frame. A prompt and pytest keep theirs too."""
    traceback = getattr(sys, "last_traceback", None)
    return bool(traceback and not traceback.tb_frame.f_back and not hasattr(sys, "ps1"))


current: ProbeClient | None = None
_enabling = threading.Lock()


def get_client() -> ProbeClient:
    global current
    if CONTROLLER_VARIABLE in os.environ:
        raise RocprofpyError(
            "This process is under `rocprofpy run`, so it cannot profile itself too. Start it with plain "
            "python, or under `rocprofpy emulate` where there is no GPU."
        )
    with _enabling:
        current = current or ProbeClient()
    return current


def _forget_in_child() -> None:
    global current, _enabling
    if current:
        current.disown()
    current, _enabling = None, threading.Lock()


os.register_at_fork(after_in_child=_forget_in_child)
