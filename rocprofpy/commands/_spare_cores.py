"""Keeps imports that overlap the program's run from taking a core that the program needs."""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_PAUSE_S = 0.003


class _Throttle:
    """An import finder that finds nothing, and takes its time while every core is busy."""

    def __init__(self, hurry: int) -> None:
        self._hurry = hurry

    def find_spec(self, *_: object) -> None:
        while _cores_are_short() and not select.select([self._hurry], [], [], _PAUSE_S)[0]:
            pass


def _cores_are_short() -> bool:
    with open("/proc/loadavg", "rb") as load:  # noqa: PTH123 (pathlib is not imported yet)
        runnable = int(load.read().split()[3].partition(b"/")[0])
    return runnable > (os.cpu_count() or 1)


@contextmanager
def importing_on_spare_cores(hurry: int) -> Iterator[None]:
    """A block whose imports give way until `hurry` can be read. A lowered priority cannot be raised."""
    throttle = _Throttle(hurry)
    sys.meta_path.insert(0, throttle)
    try:
        yield
    finally:
        sys.meta_path.remove(throttle)
