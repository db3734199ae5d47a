"""Reads the probe's binary files as columns, a window at a time."""

import ctypes
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocprofpy.hsa.pyhsa._records import STREAM_MAGIC, stream_header_t

_HEADER_BYTES = ctypes.sizeof(stream_header_t)
_WINDOW_BYTES = 4 << 20
_SECTOR_BYTES = 512


class Stream:
    """The records of one file that can be read. What is wrong with it goes to `damage`."""

    def __init__(
        self, path: Path, record: np.dtype[Any], damage: list[str], *, optional: bool = False
    ) -> None:
        self.path = path
        self._record = record
        self.header = stream_header_t()
        self.count = 0
        self._is_cut_short = False
        if optional and not path.exists():
            return
        try:
            with path.open("rb") as file:
                header_bytes = file.readinto(self.header)
            stored = max(path.stat().st_size - _HEADER_BYTES, 0) // record.itemsize
        except OSError as error:
            damage.append(f"{path} cannot be read ({error.strerror})")
            return
        found = header_bytes, self.header.magic, self.header.record_bytes
        if found != (_HEADER_BYTES, STREAM_MAGIC.encode(), record.itemsize):
            self.header = stream_header_t()
            damage.append(f"{path} has a damaged header")
            return
        self.count = min(self.header.reserved_records, stored)
        if (missing := self.header.reserved_records - self.header.dropped_records - self.count) > 0:
            self._is_cut_short = True
            damage.append(f"{path} is cut short by {missing} records")

    def take(self, positions: NDArray[np.integer] | slice) -> NDArray[Any]:
        """A copy, so that the mapping ends here and its pages leave our memory."""
        if not self.count:
            return np.empty(0, self._record)
        # As opaque bytes, since numpy copies a structure one field at a time.
        mapped = self._mapped().view(np.dtype((np.void, self._record.itemsize)))
        copied = np.array(mapped[positions]) if isinstance(positions, slice) else mapped.take(positions)
        return np.asarray(copied).view(self._record)

    def read(self) -> NDArray[Any]:
        return self.take(slice(None))

    def content(self) -> memoryview:
        """The bytes of all records, of which only those that are used are read."""
        return self._mapped().view(np.uint8).data if self.count else memoryview(b"")

    def column(self, name: str) -> NDArray[Any]:
        values = np.empty(self.count, self._record[name])
        for window in self._windows():
            values[window] = self._mapped()[name][window]
        return values

    def doubtful_records(self) -> NDArray[np.bool_]:
        """The records of a changed file that touch a zeroed sector, or all if no loss explains the change."""
        size = self._record.itemsize
        if not self.count:
            return np.zeros(0, bool)
        content = np.memmap(self.path, np.uint8, "r", shape=(_HEADER_BYTES + self.count * size,))
        is_zeroed = np.maximum.reduceat(content, np.arange(0, len(content), _SECTOR_BYTES)) == 0
        if not is_zeroed.any():
            return np.full(self.count, not self._is_cut_short)
        before = np.concatenate([[0], np.cumsum(is_zeroed)])
        starts = _HEADER_BYTES + np.arange(self.count) * size
        return np.asarray(before[(starts + size - 1) // _SECTOR_BYTES + 1] > before[starts // _SECTOR_BYTES])

    def windows(self, start: int = 0, end: int | None = None) -> Iterator[NDArray[Any]]:
        return map(self.take, self._windows(start, end))

    def _windows(self, start: int = 0, end: int | None = None) -> Iterator[slice]:
        end = self.count if end is None else min(end, self.count)
        step = max(_WINDOW_BYTES // self._record.itemsize, 1)
        return (slice(first, min(first + step, end)) for first in range(max(start, 0), end, step))

    def _mapped(self) -> NDArray[Any]:
        return np.memmap(self.path, self._record, "r", _HEADER_BYTES, (self.count,))
