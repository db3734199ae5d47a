"""What one process recorded in one pass."""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.capture import _format
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._code_files import code_files
from rocprofpy.capture._kernels import code_object_table, kernel_table
from rocprofpy.capture._markers import Markers
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa import _records
from rocprofpy.metrics._evaluation import Values

Positions = NDArray[np.int32]
NOWHERE = -1
_EVENT_RECORDS = {
    "calls": _records.call_record_t,
    "markers": _records.marker_record_t,
    "copies": _records.copy_record_t,
    "allocations": _records.allocation_record_t,
}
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
        self._clock = Clock(clock_offset_ns)

        def stream(name: str, record: Any) -> Stream:
            return Stream(folder / f"{name}.bin", np.dtype(record), damage, optional=name in _EVENT_RECORDS)

        strings = stream("strings", np.uint8).read().tobytes()
        self.kernels = kernel_table(
            stream("kernels", _records.kernel_record_t).read(), strings, architectures
        )
        code_objects = stream("code_objects", _records.code_object_record_t).read()
        self.code_objects = code_object_table(code_objects, strings, self._clock, code_files(folder))

        self._events = {name: stream(name, record) for name, record in _EVENT_RECORDS.items()}
        self.markers = Markers(self._events["markers"], strings)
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
        streams = [self._dispatches, *self._events.values(), *(group.stream for group in self.groups)]
        self.dropped = sum(stream.header.dropped_records for stream in streams)

    def dispatches(self, positions: Positions) -> pl.DataFrame:
        """The records' own fields, with times in nanoseconds."""
        finished = pl.col("state") == int(_STATE.DISPATCH_FINISHED)
        times = (pl.when(finished).then(self._clock.column(name)) for name in ("start", "end"))
        return _as_table(self._dispatches.take(positions)).with_columns(times)

    def event_tables(self, name: str) -> Iterator[pl.DataFrame]:
        """The records of calls, markers, copies or allocations, with their ids and times."""
        first_id, own_id = 1, self.first_own_correlation_id(name) - 1 + pl.col("id")
        for records in self._events[name].windows():
            table = _as_table(records).with_row_index("id", first_id).filter(pl.col("thread_id") != 0)
            launcher = (
                pl.col("correlation_id").replace(0, None) if "correlation_id" in table else pl.lit(None)
            )
            times = map(self._clock.column, ("start", "end"))
            yield table.with_columns(*times, correlation_id=pl.coalesce(launcher, own_id.cast(pl.UInt64)))
            first_id += len(records)

    def first_own_correlation_id(self, name: str) -> int:
        """What no call launched has an id of its own. They follow the calls', a file after another."""
        earlier = itertools.takewhile(lambda other: other != name, self._events)
        return 1 + sum(self._events[other].count for other in earlier)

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


def _as_table(records: NDArray[Any]) -> pl.DataFrame:
    numbers = [name for name in records.dtype.names or () if not records.dtype[name].names]
    return pl.DataFrame({name: np.ascontiguousarray(records[name]) for name in numbers})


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
