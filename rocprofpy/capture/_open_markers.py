"""Finds the markers that concern a session, at a cost that does not grow with the sessions before it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa._records import marker_record_t

_NEVER = 2**63


class OpenMarkers:
    """The ranges of a running process that were open at the last `update`, of the `count` that it had."""

    def __init__(self, process_folder: Path) -> None:
        self.ids: list[int] = []
        self.count = 0
        self._path = process_folder / "markers.bin"

    def update(self) -> None:
        stream = Stream(self._path, np.dtype(marker_record_t), [], optional=True)
        self.ids = ids_not_ended_by(_NEVER, stream, self.ids, self.count).tolist()
        self.count = stream.count


def ids_not_ended_by(
    time: int, stream: Stream, open_before: Sequence[int], count_before: int
) -> NDArray[np.intp]:
    """The ids of the markers that outlast `time`. Of the first `count_before`, only `open_before` can."""
    earlier = np.array([own for own in open_before if 0 < own <= min(count_before, stream.count)], np.intp)
    start = max(count_before, 0)
    ends = np.concatenate(
        [stream.take(earlier - 1)["end"], *(own["end"].copy() for own in stream.windows(start))]
    )
    ids = np.concatenate([earlier, np.arange(start, stream.count) + 1])
    return ids[np.flatnonzero((ends == 0) | (ends >= time))]
