"""Finds the attachable processes behind a pid, which may be a launcher's, and says why there are none."""

import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy._interruption import Interrupted
from rocprofpy.capture._processes import process_status
from rocprofpy.hsa.pyhsa._attach import ATTACHABLE_VARIABLE
from rocprofpy.hsa.pyhsa._messages import CONTROLLER_VARIABLE
from rocprofpy.hsa.shim._attach_link import AttachLink, connect
from rocprofpy.run._descendants import children, family
from rocprofpy.run._process import Supervisor

_HOW = (
    "Start it as `rocprofpy run --attachable -- PROGRAM`, or in the environment that "
    "`rocprofpy attach --environment` prints."
)
_SECONDS_BETWEEN_SEARCHES = 0.2
_SECONDS_BEFORE_SAYING = 2.0


class Targets:
    """The attachable processes at and below a pid, as they come to listen."""

    def __init__(self, pid: int) -> None:
        _check_process(pid)
        self.pid = pid
        self.command: Sequence[str] = ()  # this and the environment are those of the first to be ready
        self.environment: Mapping[str, str] = {}
        self._links: dict[int, AttachLink] = {}
        self._silent: list[AttachLink] = []
        self._ready: list[AttachLink] = []
        self._given_up: set[int] = set()
        self._next_search = 0.0

    def wait_for_one(self, supervisor: Supervisor, seconds: float, say: Callable[[str], None]) -> None:
        began, has_said = time.monotonic(), False
        while not self._look(_refuse):
            if not self._silent:
                _check_will_listen(self.pid)
            waited = time.monotonic() - began
            if waited > seconds:
                raise RocprofpyError(
                    f"Process {self.pid} {self._delay()}, after {seconds:g} s. Try again later."
                )
            if waited > _SECONDS_BEFORE_SAYING and not has_said:
                has_said = True
                say(f"Process {self.pid} {self._delay()}. Waiting; Ctrl-C stops that.")
            if supervisor.pause(_SECONDS_BETWEEN_SEARCHES / 10):
                raise Interrupted(supervisor.interruption or signal.SIGINT)

    def take_ready(self, warn: Callable[[str], None]) -> list[AttachLink]:
        """The links whose processes have become ready since the last call."""
        self._look(warn)
        ready, self._ready = self._ready, []
        return ready

    def release(self, link: AttachLink) -> None:
        """Closes a link. A process that starts the runtime again gets another."""
        self._links.pop(link.pid).close()

    def give_up(self, link: AttachLink) -> None:
        self._given_up.add(link.pid)

    def close(self) -> None:
        while self._links:
            self._links.popitem()[1].close()

    def _delay(self) -> str:
        if self._silent:
            return "does not answer: it is stopped, or still waits for the kernels of an earlier attach"
        return "has no GPU runtime running yet"

    def _look(self, tell_refusal: Callable[[str], None]) -> bool:
        """Returns whether a process is ready."""
        if time.monotonic() >= self._next_search:
            for pid in family([self.pid]):
                if pid not in self._links and pid not in self._given_up and (link := connect(pid)):
                    self._links[pid] = link
                    self._silent.append(link)
            self._next_search = time.monotonic() + _SECONDS_BETWEEN_SEARCHES
        for link in [link for link in self._silent if link.has_spoken()]:
            self._silent.remove(link)
            try:
                self._admit(link)
            except RocprofpyError as refusal:
                self.give_up(link)
                self.release(link)
                tell_refusal(str(refusal))
        return bool(self._ready)

    def _admit(self, link: AttachLink) -> None:
        environment = link.read_greeting()
        if environment is None:
            self.release(link)
            return
        self._ready.append(link)
        if not self.command:
            self.environment = environment
            self.command = os.fsdecode(_read(link.pid, "cmdline")).removesuffix("\0").split("\0")


def _refuse(message: str) -> None:
    raise RocprofpyError(message)


def has_ended(pid: int) -> bool:
    with suppress(OSError):
        return process_status(pid).has_ended
    return True


def _check_process(pid: int) -> None:
    if has_ended(pid):
        raise RocprofpyError(f"There is no process {pid}. `pgrep -a NAME` finds a program's.")
    status = _read(pid, "status").decode(errors="replace")
    fields = {name: value.split() for name, _, value in (line.partition(":") for line in status.splitlines())}
    if (owner := int(fields["Uid"][1]) if "Uid" in fields else os.geteuid()) != os.geteuid():
        raise RocprofpyError(
            f"Process {pid} belongs to user {owner}, and only its own user can attach. Run it as that user: "
            f"sudo -u '#{owner}' rocprofpy attach {pid}"
        )
    if (group := int(fields["Tgid"][0]) if "Tgid" in fields else pid) != pid:
        raise RocprofpyError(f"{pid} is a thread of process {group}. Attach to that.")


def _check_will_listen(pid: int) -> None:
    """Refuses unless this process, or one below it, will be attachable once it starts the GPU runtime."""
    if has_ended(pid):
        raise RocprofpyError(f"Process {pid} has ended before anything could be collected.")
    ours = {os.getpid(), *children(os.getpid())}
    members = [own for own in family([pid]) if own not in ours]
    variables = {own: _read(own, "environ").split(b"\0") for own in members}
    if any(word.startswith(f"{CONTROLLER_VARIABLE}=".encode()) for own in variables.values() for word in own):
        raise RocprofpyError(f"Process {pid} is profiled already, by `rocprofpy run`. {_HOW}")
    marked = [own for own in members if f"{ATTACHABLE_VARIABLE}=1".encode() in variables[own]]
    # A process that is just being replaced by another program shows no words.
    commands = [_read(own, "cmdline").split(b"\0") for own in members if own == pid or not has_ended(own)]
    if not marked and not any(b"--attachable" in words or words == [b""] for words in commands):
        raise RocprofpyError(f"Process {pid} was not started so that it can be attached to. {_HOW}")
    if marked and all(_network_of(own) not in (None, _network_of(os.getpid())) for own in marked):
        raise RocprofpyError(
            f"Process {pid} has a network namespace of its own, as in a container. Attach from inside that."
        )


def _network_of(pid: int) -> int | None:
    with suppress(OSError):
        return Path(f"/proc/{pid}/ns/net").stat().st_ino
    return None


def _read(pid: int, file: str) -> bytes:
    with suppress(OSError):
        return Path(f"/proc/{pid}/{file}").read_bytes()
    return b""
