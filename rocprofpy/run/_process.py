"""Runs the target as a shell would have: same arguments, descriptors, signals and exit status."""

import errno
import os
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rocprofpy._errors import RocprofpyError

_ENDING = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_FORWARDED = _ENDING | {signal.SIGUSR1, signal.SIGUSR2}
_AWAITED = _FORWARDED | {signal.SIGCHLD}
_SENT_BY_TERMINAL = 0x80  # SI_KERNEL
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def own_environment() -> dict[str, str]:
    """As we were given it. In the C locale, Python sets LC_CTYPE for itself."""
    environment = dict(os.environ)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        environment.pop("LC_CTYPE", None)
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
    def __init__(self, inherited_mask: set[int]) -> None:
        self._inherited_mask = inherited_mask
        self.interruption: int | None = None

    def start(self, command: Sequence[str], environment: Mapping[str, str], stdin: int | None = None) -> int:
        try:
            return os.posix_spawnp(
                command[0],
                list(command),
                environment,
                file_actions=[] if stdin is None else [(os.POSIX_SPAWN_DUP2, stdin, 0)],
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

    def wait(self, pid: int) -> int:
        """Its exit status, or 128 plus the signal that ended it."""
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            received = signal.sigwaitinfo(_AWAITED)
            if received.si_signo in _ENDING and signal.getsignal(received.si_signo) != signal.SIG_IGN:
                self.interruption = received.si_signo
            # Ctrl-C reaches the whole foreground group, so the target has had it already.
            if received.si_signo in _FORWARDED and received.si_code != _SENT_BY_TERMINAL:
                os.kill(pid, received.si_signo)
        status = os.waitstatus_to_exitcode(ended[1])
        return status if status >= 0 else 128 - status


@contextmanager
def supervising() -> Iterator[Supervisor]:
    """Holds signals for `wait`, so that we outlive the target. Enter it before starting any thread."""
    inherited = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    child_action = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, the exit status would be lost
    try:
        yield Supervisor(set(inherited))
    finally:
        while signal.sigtimedwait(_AWAITED, 0):  # those that came with the target's end were meant for it
            pass
        signal.signal(signal.SIGCHLD, child_action)
        signal.pthread_sigmask(signal.SIG_SETMASK, inherited)
