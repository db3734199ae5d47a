"""Writes a file so that it is either whole or as it was before."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from rocprofpy._interruption import INTERRUPTING

_LONGEST_STEM = 48  # characters of up to four bytes, which leaves room in a name of 255 bytes


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write, which replaces `path` if the block ends well and is removed if not.

    A link is followed. A pipe or a device, such as /dev/stdout, is written directly.
    """
    if path.exists() and not path.is_file():
        yield path
        return
    final = path.resolve()
    temporary = final.with_name(f".{final.name[:_LONGEST_STEM]}.{os.urandom(6).hex()}.partial")
    with _removed_if_killed(temporary):
        try:
            yield temporary
            if final.exists():
                # A crash of the machine must not leave an empty file where a good one was.
                with temporary.open("rb") as written:
                    os.fsync(written.fileno())
                shutil.copymode(final, temporary)
            temporary.replace(final)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def _removed_if_killed(temporary: Path) -> Iterator[None]:
    """Covers the signals that would end a user's script at once, with no exception and so no clearing up."""

    def remove_and_end(number: int, _: FrameType | None) -> None:
        temporary.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    may_handle = threading.current_thread() is threading.main_thread()
    fatal = [number for number in INTERRUPTING if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, remove_and_end)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
