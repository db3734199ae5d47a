"""Gives every pass the same input: on standard input, and on each other descriptor that we inherited."""

import ctypes
import fcntl
import os
import select
import stat
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_CHUNK_BYTES = 1 << 16


class RepeatedInput:
    """The input of all passes: files are rewound, and pipes are replayed."""

    def __init__(self, passes: int) -> None:
        self._offsets: dict[int, int] = {}
        self._pipes: dict[int, _ReplayedPipe] = {}
        inherited = _inherited() if passes > 1 else {}
        # A pipe whose other end came along too carries no input: make's job server is one.
        outputs = [found for number, found in inherited.items() if not _is_input(number)]
        written = {found.st_ino for found in outputs if stat.S_ISFIFO(found.st_mode)}
        for number in filter(_is_input, inherited):
            kind = stat.S_IFMT(inherited[number].st_mode)
            if kind == stat.S_IFREG:
                self._offsets[number] = os.lseek(number, 0, os.SEEK_CUR)
            elif kind in (stat.S_IFIFO, stat.S_IFSOCK) and inherited[number].st_ino not in written:
                self._pipes[number] = _ReplayedPipe(number)

    @contextmanager
    def for_pass(self) -> Iterator[dict[int, int]]:
        """Yields the descriptors to give the program in place of our own, by the numbers that it knows."""
        for number, offset in self._offsets.items():
            os.lseek(number, offset, os.SEEK_SET)
        with ExitStack() as feeders:
            yield {number: feeders.enter_context(pipe.replay()) for number, pipe in self._pipes.items()}


def named_pipe_in(command: Sequence[str]) -> str | None:
    """The first argument that names a pipe. A second pass would wait at it for ever."""
    for path in (part for word in command for part in (word, word.partition("=")[2])):
        with suppress(OSError):  # such as a name that is too long
            if Path(path).is_fifo() and not path.startswith(("/dev/", "/proc/")):
                return path
    return None


def _inherited() -> dict[int, os.stat_result]:
    found = {}
    for number in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        with suppress(OSError):  # the listing's own is closed by now
            if os.get_inheritable(number):
                found[number] = os.fstat(number)
    return found


def _is_input(number: int) -> bool:
    return number == 0 or fcntl.fcntl(number, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_PATH) == os.O_RDONLY


class _ReplayedPipe:
    """An inherited pipe. Nothing is taken from it unless the program reads: it may be a later command's."""

    def __init__(self, source: int) -> None:
        self._source = source
        self._seen = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    @contextmanager
    def replay(self) -> Iterator[int]:
        programs_end, our_end = os.pipe()
        ended, end = os.pipe()
        os.set_blocking(our_end, False)
        feeder = threading.Thread(target=self._feed, args=(our_end, ended))
        feeder.start()
        try:
            yield programs_end
        finally:
            os.close(end)
            feeder.join()
            os.close(ended)
            os.close(programs_end)

    def _feed(self, pipe: int, ended: int) -> None:
        try:
            offset = 0 if self._seen.tell() else self._offer_first_page(pipe, ended)
            while offset is not None:
                if chunk := os.pread(self._seen.fileno(), _CHUNK_BYTES, offset):
                    offset = offset + os.write(pipe, chunk) if _await(pipe, select.POLLOUT, ended) else None
                elif not (_await(self._source, select.POLLIN, ended) and self._take(_CHUNK_BYTES)):
                    return
        finally:
            os.close(pipe)

    def _offer_first_page(self, pipe: int, ended: int) -> int | None:
        """Copies the source's first page, and takes it once the program has read it. Returns its length."""
        if not _await(self._source, select.POLLIN, ended):
            return None
        # A pipe of one page can be written again only once it is empty.
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1)
        length: int = ctypes.CDLL(None).tee(self._source, pipe, ctypes.c_size_t(_CHUNK_BYTES), 0)
        if not _await(pipe, select.POLLOUT, ended):
            return None
        with suppress(OSError):  # it works at any size
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _CHUNK_BYTES)
        return self._take(length) if length > 0 else 0  # a socket cannot be copied from

    def _take(self, length: int) -> int:
        return self._seen.write(os.read(self._source, length))


def _await(descriptor: int, event: int, ended: int) -> bool:
    """Waits for an event on a descriptor. Returns False if the pass ends first."""
    poller = select.poll()
    poller.register(descriptor, event)
    poller.register(ended, select.POLLIN)
    return ended not in dict(poller.poll())
