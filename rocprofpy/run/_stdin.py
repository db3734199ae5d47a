"""Gives every pass the same standard input."""

import os
import select
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Protocol

_CHUNK_BYTES = 1 << 16


class Stdin(Protocol):
    def for_pass(self) -> AbstractContextManager[int | None]:
        """The descriptor to give the target as its input, or None for our own."""


def repeatable_stdin(passes: int) -> Stdin:
    with suppress(OSError):  # it may be closed
        mode = os.fstat(0).st_mode
        if passes > 1 and stat.S_ISREG(mode):
            return _Rewound()
        if passes > 1 and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
            return _Replayed()
    return _Inherited()


class _Inherited:
    def for_pass(self) -> AbstractContextManager[None]:
        return nullcontext()


class _Rewound:
    def __init__(self) -> None:
        self._start = os.lseek(0, 0, os.SEEK_CUR)

    def for_pass(self) -> AbstractContextManager[None]:
        os.lseek(0, self._start, os.SEEK_SET)
        return nullcontext()


class _Replayed:
    """Reads a pipe only as far as a pass asks: CI systems leave one open and never write to it."""

    def __init__(self) -> None:
        self._seen = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    @contextmanager
    def for_pass(self) -> Iterator[int]:
        target_end, our_end = os.pipe()
        ended, end = os.pipe()
        os.set_blocking(our_end, False)
        feeder = threading.Thread(target=self._feed, args=(our_end, ended))
        feeder.start()
        try:
            yield target_end
        finally:
            os.close(end)
            feeder.join()
            os.close(ended)
            os.close(target_end)

    def _feed(self, pipe: int, ended: int) -> None:
        offset = 0
        try:
            while True:
                if chunk := os.pread(self._seen.fileno(), _CHUNK_BYTES, offset):
                    if select.select([ended], [pipe], [])[0]:
                        return
                    offset += os.write(pipe, chunk)
                elif ended in select.select([ended, 0], [], [])[0] or not self._seen.write(
                    os.read(0, _CHUNK_BYTES)
                ):
                    return
        finally:
            os.close(pipe)
