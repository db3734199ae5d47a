"""Tells a signal that was sent to us alone from one that the program has had too."""

import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

_SECONDS_TO_REACH_ALL = 0.05  # a job scheduler signals its processes one after another


class SignalWitness:
    """An idle process of our group that blocks signals. One that is pending there was not for us alone.

    It is `cat` and no fork of ours, so that a signal to everything called rocprofpy or python passes it by.
    It inherits the blocked signals from the thread that starts it, and ends when its pipe closes.
    """

    def __init__(self) -> None:
        self._pid, self._lifeline = _start()
        self._seen_earlier: set[int] = set()

    def confirms(self, number: int) -> bool:
        """Whether a signal that we have just taken was sent to the whole group, or the whole job."""
        deadline = time.monotonic() + _SECONDS_TO_REACH_ALL
        while number not in self._seen():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.002)
        # It would stay pending there, so a new witness takes over. Repeats until then count as this one.
        successor = _start()
        signal.sigtimedwait([number], 0)
        self._seen_earlier = self._seen() - {number}
        self.close()
        self._pid, self._lifeline = successor
        return True

    def close(self) -> None:
        os.close(self._lifeline)
        if self._pid:
            with suppress(ChildProcessError):  # somebody has killed it
                if not os.waitpid(self._pid, os.WNOHANG)[0]:
                    os.kill(self._pid, signal.SIGKILL)
                    os.waitpid(self._pid, 0)

    def _seen(self) -> set[int]:
        pending = 0
        with suppress(OSError):
            if found := re.search(r"ShdPnd:\s*(\w+)", Path(f"/proc/{self._pid}/status").read_text()):
                pending = int(found[1], 16)
        return self._seen_earlier | {number for number in range(1, 32) if pending >> (number - 1) & 1}


def _start() -> tuple[int | None, int]:
    """Starts a witness, and returns its pid and pipe. Without one, every signal is forwarded."""
    its_end, our_end = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, its_end, 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    try:
        return os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=actions), our_end
    except OSError:
        return None, our_end
    finally:
        os.close(its_end)
