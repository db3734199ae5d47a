"""Naming stretches of a program, and reading the records' clock."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rocprofpy.api import _probe_client
from rocprofpy.hsa.pyhsa._messages import CONTROLLER_VARIABLE
from rocprofpy.hsa.shim._in_process import load_probe

_PROBE_OF_A_RUN = load_probe() if CONTROLLER_VARIABLE in os.environ else None


@contextmanager
def range(name: str) -> Iterator[None]:
    """A context manager or decorator that puts this thread's launches in a named range, as ROCTx does.

    It is recorded in sessions and under `rocprofpy run --marker-trace`, and otherwise does nothing.
    """
    probe = _probe_client.current.probe if _probe_client.current else _PROBE_OF_A_RUN
    if probe is None:
        yield
        return
    probe.rocprofpy_range_push(name.encode(errors="backslashreplace"))
    try:
        yield
    finally:
        probe.rocprofpy_range_pop()


def timestamp() -> int:
    """Now, in nanoseconds on the clock of `start_ns` and `end_ns`."""
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)
