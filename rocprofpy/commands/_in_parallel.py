"""Runs a function on another core."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Result = TypeVar("_Result")


@contextmanager
def in_a_fork(work: Callable[[], _Result]) -> Iterator[Callable[[], _Result]]:
    """Gives a function that waits for the result. Polars must not have been used, as its threads are lost."""
    reading, writing = os.pipe()
    pid = os.fork()
    if not pid:
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as sending:
                sending.write(pickle.dumps(work()))
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> _Result:
        sent = pipe.read()
        # Where the fork failed, doing the work again here raises its error.
        value: _Result = pickle.loads(sent) if sent else work()
        return value

    with os.fdopen(reading, "rb") as pipe:
        try:
            yield result
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
