"""Runs the program as a shell would have: same arguments, descriptors, signals and exit status."""

import errno
import os
import shutil
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rocprofpy._child import helper_pids
from rocprofpy._errors import RocprofpyError
from rocprofpy._interruption import INTERRUPTING
from rocprofpy.run._descendants import Descendant, adopting_orphans, children, descendants
from rocprofpy.run._signal_witness import SignalWitness

_ENDING = {*INTERRUPTING, signal.SIGQUIT}
# Job schedulers warn of their limits with the others, which would end us and not the program.
_FORWARDED = _ENDING | {signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU}
_AWAITED = _FORWARDED | {signal.SIGCHLD}
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def own_environment() -> dict[str, str]:
    """Our environment as we were given it. In the C locale, Python sets LC_CTYPE for itself."""
    environment = dict(os.environ)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        environment.pop("LC_CTYPE", None)
    return environment


def program_environment(preload: Sequence[str]) -> dict[str, str]:
    environment = own_environment()
    if preload:
        environment["LD_PRELOAD"] = " ".join([*preload, environment.get("LD_PRELOAD", "")])
    return environment


def check_program(command: Sequence[str]) -> None:
    if not command:
        raise RocprofpyError(
            "No program to run. Put it after two dashes: rocprofpy run --pmc SQ_WAVES -- ./app"
        )
    program = command[0]
    if shutil.which(program):
        return
    if "/" not in program:
        hint = f" For the one in this folder, write ./{program}" if Path(program).is_file() else ""
        raise RocprofpyError(f"The program {program!r} is not on PATH.{hint}")
    if not os.access(program, os.F_OK):
        raise RocprofpyError(f"The program {program} does not exist. Check its path, or build it first.")
    fix = "It is a folder." if Path(program).is_dir() else f"Run `chmod +x {program}`."
    raise RocprofpyError(f"The program {program} is not executable. {fix}")


class Supervisor:
    """The parent of the program, and of whatever that leaves behind. `supervising` makes one."""

    def __init__(self, inherited_mask: set[int]) -> None:
        self.interruption: int | None = None  # the last signal that asked for the end
        self._inherited_mask = inherited_mask
        self._earlier_children: set[int] = set()
        self._statuses: dict[int, int | None] = {}  # of the children that are watched

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        descriptors: Mapping[int, int] = {},
        started: Callable[[int], None] = lambda pid: None,
    ) -> int:
        """Returns the program's exit status, or 128 plus the signal that ended it.

        `descriptors` replace those of the same numbers, and `started` is told the program's pid.
        """
        self._earlier_children = children(os.getpid())
        pid = self._spawn(command, environment, descriptors)
        self.watch(pid)
        witness = SignalWitness()

        def forward(number: int) -> None:
            if not witness.confirms(number) or os.getpgid(pid) != os.getpgrp():
                os.kill(pid, number)

        try:
            started(pid)
            return self.wait(pid, forward)
        finally:
            witness.close()

    def watch(self, pid: int) -> None:
        """Keeps this child's exit status for `wait`."""
        try:
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            self._statuses[pid] = None
        except ChildProcessError:  # it has ended while SIGCHLD was still ignored
            self._statuses[pid] = 1

    def wait(self, pid: int, on_signal: Callable[[int], None]) -> int:
        self._reap()
        while (status := self._statuses[pid]) is None:
            number = signal.sigwaitinfo(_AWAITED).si_signo
            self._note(number)
            if number != signal.SIGCHLD:
                on_signal(number)
            self._reap()
        self.check_interruption()  # signals that came with the child's end were meant for it
        return status

    def wait_unless_interrupted(self, pid: int, stop: Callable[[], None]) -> int:
        """Waits for a child of our own, and calls `stop` at each signal that asks for the end."""
        return self.wait(pid, lambda number: stop() if _asks_for_the_end(number) else None)

    def pause(self, seconds: float) -> bool:
        """Sleeps until a child ends, or at most this long. Returns whether a signal asked for the end."""
        received = signal.sigtimedwait(_AWAITED, seconds)
        return bool(received and self._note(received.si_signo))

    def check_interruption(self) -> int | None:
        """The signal that has asked for the end, if any has, those that are still pending included."""
        while received := signal.sigtimedwait(_FORWARDED, 0):
            self._note(received.si_signo)
        return self.interruption

    def left_behind(self) -> list[Descendant]:
        """What the latest program started and is still running."""
        self._reap()
        return descendants(children(os.getpid()) - self._earlier_children - helper_pids)

    def _note(self, number: int) -> bool:
        if asks := _asks_for_the_end(number):
            self.interruption = number
        return asks

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if self._statuses.get(ended[0], 0) is None:
                    status = os.waitstatus_to_exitcode(ended[1])
                    self._statuses[ended[0]] = status if status >= 0 else 128 - status

    def _spawn(
        self, command: Sequence[str], environment: Mapping[str, str], descriptors: Mapping[int, int]
    ) -> int:
        try:
            return os.posix_spawnp(
                command[0],
                list(command),
                environment,
                file_actions=[(os.POSIX_SPAWN_DUP2, own, number) for number, own in descriptors.items()],
                setsigmask=self._inherited_mask,
                setsigdef=_IGNORED_BY_PYTHON,
            )
        except OSError as error:
            causes = {
                errno.ENOEXEC: "It is not a program for this machine. A script needs a #! line.",
                errno.ENOENT: "The interpreter that it names is missing. Check its #! line and line ends.",
            }
            cause = causes.get(error.errno or 0, f"{error.strerror}.")
            raise RocprofpyError(f"{command[0]} cannot be started. {cause}") from None


def _asks_for_the_end(number: int) -> bool:
    return number in _ENDING and signal.getsignal(number) != signal.SIG_IGN


@contextmanager
def supervising() -> Iterator[Supervisor]:
    """Holds signals for the supervisor, so that we outlive the program. Enter it before starting a thread."""
    inherited = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    child_action = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, the exit status would be lost
    supervisor = Supervisor(set(inherited))
    try:
        with adopting_orphans():
            yield supervisor
    finally:
        supervisor.check_interruption()
        signal.signal(signal.SIGCHLD, child_action)
        signal.pthread_sigmask(signal.SIG_SETMASK, inherited)
