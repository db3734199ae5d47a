"""Turns the signals that ask us to end into an exception, so that half-written files are cleared away."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    """A signal has asked us to end. As with KeyboardInterrupt, `except Exception` lets it pass."""

    def __init__(self, number: int) -> None:
        super().__init__(f"Interrupted by {signal.Signals(number).name}.")
        self.exit_status = 128 + number


@contextmanager
def interruptible() -> Iterator[None]:
    """Raises Interrupted, even if a library on the way has turned it into something else."""
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        if not isinstance(sys.exc_info()[1], Interrupted):  # a repeat must not cut the clearing short
            raise Interrupted(number)

    heeded = [number for number in INTERRUPTING if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    except KeyboardInterrupt:  # polars has a handler of its own
        received.append(signal.SIGINT)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if received:
            raise Interrupted(received[0])
