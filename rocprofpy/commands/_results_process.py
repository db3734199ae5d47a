"""The process that writes a run's results. It starts before click is imported, so this imports little."""

import os
import select
import signal
import sys
from contextlib import suppress
from importlib import import_module
from types import FrameType
from typing import TYPE_CHECKING, NoReturn

from rocprofpy._interruption import Interrupted
from rocprofpy.commands._imports import quick_imports
from rocprofpy.commands._spare_cores import LAUNCHED, cores_are_short, importing_on_spare_cores

if TYPE_CHECKING:
    from rocprofpy.commands._printed_results import PrintedResults
    from rocprofpy.commands._writing import Writers
    from rocprofpy.run._outcome import Outcome
    from rocprofpy.run._process import Supervisor

_STOP = signal.SIGRTMIN  # which nobody else sends. All others are blocked, as they are for the program
# A program that is still running this long after the first imports has left time for what most runs need.
_SPARE_SECONDS = 0.3
_USUALLY_NEEDED = (
    "importlib.metadata",
    "rocprofpy.metrics._catalogue",
    "rocprofpy.analysis._reporting",
    "rocprofpy.output._csv",
    "rocprofpy.output._json",
    "rocprofpy.output._perfetto",
)


class ResultsProcess:
    """A fork that imports polars while the program runs, which takes longer than many programs do.

    If it is stopped, or killed for its memory, we are still there to say how to get the files.
    """

    def __init__(self) -> None:
        """Forks, so no thread may have been started."""
        self._stops = 0
        outcomes, self._outcomes = os.pipe()
        self._results, results = os.pipe()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        self.pid = os.fork()
        if not self.pid:
            os.close(self._outcomes)
            os.close(self._results)
            _serve(outcomes, results)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(outcomes)
        os.close(results)

    def note_launch(self) -> None:
        with suppress(BrokenPipeError):
            os.write(self._outcomes, LAUNCHED)

    def hand_over(self, outcome: "Outcome", writers: "Writers") -> None:
        import pickle

        with suppress(BrokenPipeError), open(self._outcomes, "wb", closefd=False) as pipe:
            pickle.dump((outcome, writers), pipe)

    def wait(self, supervisor: "Supervisor") -> "PrintedResults | int":
        """What it has made of the outcome, or else its exit status. The supervisor has to be watching it."""
        import pickle
        import threading

        sent: list[bytes] = []
        with open(self._results, "rb", closefd=False) as pipe:
            reader = threading.Thread(target=lambda: sent.append(pipe.read()))
            reader.start()
            status = supervisor.wait_unless_interrupted(self.pid, self._stop)
            reader.join()
        self.pid = 0
        if status and self._stops:
            return 128 + (supervisor.interruption or 0)
        return status or pickle.loads(sent[0])

    def close(self) -> None:
        """Ends it, if the run never got as far as results."""
        with suppress(ChildProcessError):
            if self.pid and not os.waitpid(self.pid, os.WNOHANG)[0]:
                os.kill(self.pid, signal.SIGKILL)
                os.waitpid(self.pid, 0)
        self.pid = 0

    def _stop(self) -> None:
        """Asks the fork to clear up and end, and the third time kills it."""
        self._stops += 1
        os.kill(self.pid, _STOP if self._stops < 3 else signal.SIGKILL)


def _serve(outcomes: int, results: int) -> NoReturn:
    status = 1
    try:
        signal.signal(_STOP, _interrupt)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [_STOP, signal.SIGTSTP, signal.SIGTTOU])
        with quick_imports(), importing_on_spare_cores(outcomes):
            import_module("numpy.ma")  # which polars needs at first use, and which is slower after it
            import pickle

            from rocprofpy._standard_streams import guard_streams
            from rocprofpy.commands._run_results import write_results
        if not select.select([outcomes], [], [], _SPARE_SECONDS)[0] and not cores_are_short():
            with quick_imports():
                for module in _USUALLY_NEEDED:
                    import_module(module)
        guard_streams()
        with open(outcomes, "rb") as given, open(results, "wb") as made, suppress(EOFError, BrokenPipeError):
            pickle.dump(write_results(*pickle.load(given)), made)
        status = 0
    except Interrupted as interruption:
        status = interruption.exit_status
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(status)


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not isinstance(sys.exc_info()[1], Interrupted):
        raise Interrupted(signal.SIGTERM)
