"""Keeps imports that overlap the program's run from taking a core that the program needs."""

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

LAUNCHED = b"."  # what precedes the outcome in its pipe, as the program starts
_STARTING_S = 0.06  # HIP takes about this long to start, so little that is timed has begun
_PAUSE_S = 0.003


class _Throttle:
    """An import finder that finds nothing, and takes its time while the program runs on every core."""

    def __init__(self, pipe: int) -> None:
        self.launched_at: float | None = None
        self._pipe = pipe

    def find_spec(self, *_: object) -> None:
        if self.launched_at is None:
            if self._has_news(0) and os.read(self._pipe, len(LAUNCHED)):
                self.launched_at = time.monotonic()
        elif time.monotonic() - self.launched_at > _STARTING_S:
            while not self._has_news(0) and cores_are_short():
                self._has_news(_PAUSE_S)

    def _has_news(self, timeout_s: float) -> bool:
        return bool(select.select([self._pipe], [], [], timeout_s)[0])


def cores_are_short() -> bool:
    with open("/proc/loadavg", "rb") as load:  # noqa: PTH123 (pathlib is not imported yet)
        runnable = int(load.read().split()[3].partition(b"/")[0])
    return runnable > (os.cpu_count() or 1)


@contextmanager
def importing_on_spare_cores(pipe: int) -> Iterator[None]:
    """A block whose imports give way to the program. A lowered priority could not be raised again.

    It ends once the program has started, with the outcome next in the pipe.
    """
    throttle = _Throttle(pipe)
    sys.meta_path.insert(0, throttle)
    try:
        yield
    finally:
        sys.meta_path.remove(throttle)
    if throttle.launched_at is None:
        os.read(pipe, len(LAUNCHED))
