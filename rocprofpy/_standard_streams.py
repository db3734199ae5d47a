"""Standard output and error that never raise, so that a message which cannot be printed ends no work."""

import errno
import io
import os
import select
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Outlet(io.FileIO):
    """A descriptor that drops whatever follows its first error."""

    error: OSError | None = None

    def write(self, content: "ReadableBuffer", /) -> int:
        while not self.error:
            try:
                return os.write(self.fileno(), content)
            except BlockingIOError:  # the profiled program shares the descriptor, and may have made it so
                select.select([], [self], [])
            except OSError as error:
                self.error = error
        return memoryview(content).nbytes


_outlets: dict[str, _Outlet] = {}


def guard_streams() -> None:
    """Replaces this process's own streams. Those that a caller has put in their place are left alone."""
    for name in "stdout", "stderr":
        stream = getattr(sys, name)
        if stream is not None and stream is getattr(sys, f"__{name}__"):
            stream.flush()
            outlet = _outlets[name] = _Outlet(stream.fileno(), "w", closefd=False)
            guarded = io.TextIOWrapper(
                io.BufferedWriter(outlet), stream.encoding, "backslashreplace", line_buffering=True
            )
            setattr(sys, name, guarded)


def lost_output() -> OSError | None:
    """Why standard output lacks something. A reader that closed its pipe has all that it wanted."""
    if "stdout" not in _outlets:
        return None
    sys.stdout.flush()
    error = _outlets["stdout"].error
    return error if error and error.errno != errno.EPIPE else None
