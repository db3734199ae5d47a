"""The process that writes a run's results."""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from types import FrameType
from typing import TYPE_CHECKING, NoReturn

from rocprofpy._errors import RocprofpyError
from rocprofpy._interruption import Interrupted
from rocprofpy.commands._common import say
from rocprofpy.commands._imports import quick_imports

if TYPE_CHECKING:
    from rocprofpy.run._outcome import Outcome
    from rocprofpy.run._process import Supervisor

_STOP = signal.SIGRTMIN  # which nobody else sends. The usual ones stay blocked, as they were at the fork


class ResultsProcess:
    """A fork that imports polars and the writers while the program runs, which takes longer than many do.

    If it is stopped, or killed for its memory, we are still there to say how to get the files.
    """

    def __init__(
        self, supervisor: "Supervisor", modules: Iterable[str], finish: Callable[["Outcome"], int]
    ) -> None:
        """Forks. The fork imports `modules`, and ends with the status that `finish` returns."""
        self._supervisor = supervisor
        self._stops = 0
        its_end, self._pipe = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            os.close(self._pipe)
            _serve(its_end, modules, finish)
        os.close(its_end)
        supervisor.watch(self._pid)

    def hand_over(self, outcome: "Outcome") -> None:
        with suppress(BrokenPipeError), open(self._pipe, "wb", closefd=False) as pipe:
            pickle.dump(outcome, pipe)

    def wait(self) -> int:
        """The status that `finish` returned, or one from 128 up if it was cut short."""
        status = self._supervisor.wait_unless_interrupted(self._pid, self._stop)
        self._pid = 0
        return 128 + (self._supervisor.interruption or 0) if self._stops and status > 128 else status

    def close(self) -> None:
        os.close(self._pipe)
        if self._pid:
            with suppress(ChildProcessError):
                if not os.waitpid(self._pid, os.WNOHANG)[0]:
                    os.kill(self._pid, signal.SIGKILL)
                    os.waitpid(self._pid, 0)

    def _stop(self) -> None:
        """Asks the fork to clear up and end, and the third time kills it."""
        self._stops += 1
        os.kill(self._pid, _STOP if self._stops < 3 else signal.SIGKILL)


def _serve(pipe: int, modules: Iterable[str], finish: Callable[["Outcome"], int]) -> NoReturn:
    status = 128
    try:
        signal.signal(_STOP, _interrupt)
        _import(modules)
        with open(pipe, "rb") as outcomes, suppress(EOFError):  # the run may have been killed
            status = finish(pickle.load(outcomes))
    except Interrupted as interruption:
        status = interruption.exit_status
    except RocprofpyError as error:
        say(f"error: {error}")
        status = 1
    except BaseException:
        traceback.print_exc()
    finally:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status)


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not isinstance(sys.exc_info()[1], Interrupted):
        raise Interrupted(signal.SIGTERM)


def _import(modules: Iterable[str]) -> None:
    with quick_imports():
        for module in modules:
            with suppress(Exception):  # a broken writer is reported when it is used
                import_module(module)
