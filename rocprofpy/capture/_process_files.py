"""What one process recorded in one pass."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.capture import _format
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._kernels import code_object_table, kernel_table
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa import _records
from rocprofpy.metrics._evaluation import Values

Positions = NDArray[np.int32]
NOWHERE = -1
_STATE = _records.dispatch_state_t


@dataclass(frozen=True)
class Group:
    """Counters that were collected together on one agent."""

    description: _format.GroupFile
    stream: Stream

    def values(self, rows: Positions) -> dict[str, Values]:
        """By slot key."""
        words = self.stream.take(rows)["samples"]
        return {
            slot["key"]: Values(
                tuple(slot["extents"]),
                words[:, slot["positions"]].astype(np.float64).reshape(len(rows), *slot["extents"].values()),
            )
            for slot in self.description["slots"]
        }


class ProcessFiles:
    """A dispatch's position is its id less one."""

    def __init__(
        self, folder: Path, architectures: Mapping[int, str], clock_offset_ns: int, damage: list[str]
    ) -> None:
        self.description: _format.ProcessFile = json.loads((folder / _format.PROCESS).read_bytes())
        self._clock = Clock(self.description["timestamp_frequency"], clock_offset_ns)

        def stream(name: str, record: Any) -> Stream:
            return Stream(folder / f"{name}.bin", np.dtype(record), damage)

        strings = stream("strings", np.uint8).read().tobytes()
        self.kernels = kernel_table(
            stream("kernels", _records.kernel_record_t).read(), strings, architectures
        )
        code_objects = stream("code_objects", _records.code_object_record_t).read()
        self.code_objects = code_object_table(code_objects, strings, self._clock)

        self._dispatches = stream("dispatches", _records.dispatch_record_t)
        self.start_ns = self._clock.time(self._dispatches.header.opened_at)
        self.end_ns = self._clock.time(self._dispatches.header.closed_at)
        states = self._dispatches.column("state")
        unfinished = states == _STATE.DISPATCH_SUBMITTED
        everywhere = np.arange(len(states), dtype=np.int32)
        self.unfinished = everywhere[unfinished]
        self.positions = everywhere[unfinished | (states == _STATE.DISPATCH_FINISHED)]
        if unreadable := np.count_nonzero(states > _STATE.DISPATCH_FINISHED):
            damage.append(f"{unreadable} dispatch records in {folder} are damaged")

        self.groups = [
            group for path in sorted(folder.glob("samples-*.json")) if (group := _group(path, damage))
        ]
        self._index_samples()
        streams = [self._dispatches, *(group.stream for group in self.groups)]
        self.dropped = sum(stream.header.dropped_records for stream in streams)

    def dispatches(self, positions: Positions) -> pl.DataFrame:
        """The records' own fields, with times in nanoseconds."""
        records = self._dispatches.take(positions)
        table = pl.DataFrame(
            {name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()}
        )
        finished = pl.col("state") == int(_STATE.DISPATCH_FINISHED)
        return table.with_columns(
            pl.when(finished).then(self._clock.column(name)).alias(f"{name}_ns") for name in ("start", "end")
        )

    def find_samples(self, positions: Positions) -> tuple[NDArray[np.int16], Positions]:
        """For each dispatch, its group and its row there. NOWHERE gives NOWHERE."""
        return self._group_of[positions], self._row_of[positions]

    def forget_samples(self, positions: Positions) -> None:
        self._group_of[positions] = NOWHERE

    def _index_samples(self) -> None:
        # One more than there are dispatches, so that the position -1 finds nothing.
        size = self._dispatches.count + 1 if self.groups else 0
        self._group_of = np.full(size, NOWHERE, np.int16)
        self._row_of = np.full(size, NOWHERE, np.int32)
        for number, group in enumerate(self.groups):
            ids = group.stream.column("dispatch_id")
            rows = np.flatnonzero((ids > 0) & (ids < size))
            self._group_of[ids[rows] - 1] = number
            self._row_of[ids[rows] - 1] = rows


def _group(path: Path, damage: list[str]) -> Group | None:
    samples = path.with_suffix(".bin")
    if not samples.exists():  # the probe could not set it up, and said so
        return None
    try:
        description: _format.GroupFile = json.loads(path.read_bytes())
        record = np.dtype([("dispatch_id", "u8"), ("samples", "u8", (description["words"],))])
    except (OSError, ValueError, KeyError):
        damage.append(f"{path} cannot be read")
        return None
    return Group(description, Stream(samples, record, damage))
