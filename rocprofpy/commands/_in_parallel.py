"""Runs a function on another core."""

import os
import pickle
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")
# What importing polars starts. A fork does without these, but would wait for ever for polars' workers.
_HOUSEKEEPING_THREADS = {"jemalloc_bg_thd", "polars-ooc-clea"}


def _other_threads() -> set[str]:
    others = [task for task in Path("/proc/self/task").iterdir() if task.name != str(os.getpid())]
    try:
        return {(task / "comm").read_text().strip() for task in others}
    except OSError:  # one has just ended
        return _other_threads()


@contextmanager
def in_a_fork(work: Callable[[], _Result]) -> Iterator[Callable[[], _Result]]:
    """Gives a function that waits for the result, or that does the work itself if forking is not safe."""
    if not _other_threads() <= _HOUSEKEEPING_THREADS:
        yield work
        return
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of those threads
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
