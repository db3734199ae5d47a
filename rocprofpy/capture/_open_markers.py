"""Finds the markers that concern a session, at a cost that does not grow with the sessions before it."""

import ctypes
import os
from pathlib import Path

from rocprofpy.hsa.pyhsa._records import marker_record_t, stream_header_t

_HEADER_BYTES, _RECORD_BYTES = ctypes.sizeof(stream_header_t), ctypes.sizeof(marker_record_t)
_READ_AT_A_TIME = 1 << 14


class OpenMarkers:
    """The ranges of a running process that were open at the last `update`, of the `count` that it had."""

    def __init__(self, process_folder: Path) -> None:
        self.ids: list[int] = []
        self.count = 0
        self._path = process_folder / "markers.bin"

    def update(self) -> None:
        with self._path.open("rb", buffering=0) as file:
            header = stream_header_t.from_buffer_copy(file.read(_HEADER_BYTES))
            count = header.reserved_records - header.dropped_records
            spans = [(number - 1, 1) for number in self.ids]
            spans += [
                (at, min(_READ_AT_A_TIME, count - at)) for at in range(self.count, count, _READ_AT_A_TIME)
            ]
            self.ids = [number for span in spans for number in _open_among(file.fileno(), *span)]
        self.count = count


def _open_among(file: int, first: int, count: int) -> list[int]:
    records = os.pread(file, count * _RECORD_BYTES, _HEADER_BYTES + first * _RECORD_BYTES)
    ends = memoryview(records).cast("Q")[marker_record_t.end.offset // 8 :: _RECORD_BYTES // 8].tolist()
    return [] if all(ends) else [number for number, end in enumerate(ends, first + 1) if not end]
