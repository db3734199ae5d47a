"""An object that lives in a child process, and whose methods are called over a pipe."""

import itertools
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, TypeVar

from rocprofpy._errors import RocprofpyError

_SECONDS_TO_END = 5
_Served = TypeVar("_Served")

helper_pids: set[int] = set()  # of the children that are running, which are no part of a profiled program


def module_command(module: str) -> list[str]:
    """Like `python -m MODULE`, but no file in the working folder can stand in for a module."""
    script = (
        "import sys; sys.path[:] = filter(None, sys.path); import runpy; "
        f"runpy.run_module({module!r}, run_name='__main__', alter_sys=True)"
    )
    return [sys.executable, "-c", script]


class ChildEnded(Exception):
    """The child ended before it answered."""


class Child:
    """A process that runs a module of ours, which has to call `serve`."""

    def __init__(
        self,
        module: str,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        stderr: IO[bytes] | None = None,
    ) -> None:
        self._numbers = itertools.count()
        requests, self._requests = os.pipe()
        self._process = subprocess.Popen(
            [*module_command(module), *arguments],
            env={**environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=requests,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,  # Ctrl-C is for the program that is profiled
        )
        helper_pids.add(self._process.pid)
        os.close(requests)

    def call(self, method: str, *arguments: Any) -> Any:
        assert self._process.stdout
        number, answered = next(self._numbers), None
        try:
            with open(self._requests, "wb", closefd=False) as requests:
                pickle.dump((number, method, arguments), requests)
            while answered != number:  # an interrupted call leaves its answer behind
                answered, answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ChildEnded from None
        if isinstance(answer, RocprofpyError):
            raise answer
        return answer

    def close(self) -> None:
        """Lets the child clear up and end."""
        helper_pids.discard(self._process.pid)
        os.close(self._requests)
        try:
            self._process.communicate(timeout=_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()

    def disown(self) -> None:
        """Lets go of the child in a fork of its parent, which must neither keep it alive nor wait for it."""
        os.close(self._requests)
        self._process.returncode = 0


def serve(make: Callable[[], _Served]) -> _Served:
    """Answers calls until the parent closes the pipe, or ends. Returns what it has served."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print
    served = make()
    with suppress(EOFError, BrokenPipeError), answers:
        while True:
            number, method, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = getattr(served, method)(*arguments)
            except RocprofpyError as error:
                answer = error
            pickle.dump((number, answer), answers)
            answers.flush()
    return served
