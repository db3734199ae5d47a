"""Reads where each of a process's dispatches was launched from."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.binaries._names import as_text
from rocprofpy.capture import _format
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa import _stack_records as records
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._stacks import Frame, stack_text


class LaunchStacks:
    """The stacks in a process's folder, which may have none."""

    def __init__(self, folder: Path, damage: list[str]) -> None:
        path = folder / records.LAUNCH_STACKS_FILE
        self._launches = Stream(path, np.dtype(records.launch_stack_record_t), damage, optional=True)
        self.streams = [self._launches]
        self.warnings: list[str] = []
        self._texts: dict[int, str | None] = {}
        if not self._launches.count:
            return
        from rocprofpy.capture import _stack_names as naming  # which loads pyelftools

        self._frames = naming.read_frames(folder, self.streams, damage)
        try:
            names = _format.read_json(folder / naming.STACK_NAMES, naming.NamesFile)
        except FileNotFoundError:  # the pass has not ended, or the profiler was killed
            names = naming.find_names(self._frames)
        except (OSError, ValueError):
            names = naming.NamesFile(places={}, warnings=[])
            damage.append(f"{folder / naming.STACK_NAMES} cannot be read")
        self._names, self.warnings = names["places"], names["warnings"]

    def of(self, positions: NDArray[np.integer]) -> pl.Expr:
        """The column launch_stack, for the dispatches at these positions."""
        if not self._launches.count:
            return pl.lit(None, pl.Categorical)
        dispatch_ids, frame_ids = self._sorted
        at = np.minimum(np.searchsorted(dispatch_ids, positions + 1), len(dispatch_ids) - 1)
        ids = pl.Series(np.where(dispatch_ids[at] == positions + 1, frame_ids[at], 0))
        return pl.lit(map_distinct(ids, self._text, pl.Categorical()))

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        dispatch_ids = self._launches.column("dispatch_id")
        order = np.argsort(dispatch_ids, kind="stable")
        return dispatch_ids[order], self._launches.column("frame_id")[order]

    def _text(self, frame_id: int) -> str | None:
        if frame_id not in self._texts:
            frames = list(self._outwards(frame_id))
            self._texts[frame_id] = stack_text(frames[::-1]) if frames else None
        return self._texts[frame_id]

    def _outwards(self, frame_id: int) -> Iterator[Frame]:
        while 0 < frame_id <= len(self._frames):
            stored = self._frames[frame_id - 1]
            file = as_text(stored.file) or None
            if stored.address:
                places = reversed(self._names.get(str(frame_id), []))
                named = [Frame(**place, binary=file, address=stored.address) for place in places]
                yield from named or [Frame(binary=file, address=stored.address)]
            else:
                yield Frame(as_text(stored.function) or None, file, stored.line or None)
            frame_id = stored.caller_id if stored.caller_id < frame_id else 0
