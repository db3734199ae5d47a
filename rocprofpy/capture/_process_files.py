"""What one process recorded in one pass."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.capture import _format
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._code_files import code_files
from rocprofpy.capture._gpu_times import correct_times
from rocprofpy.capture._kernels import code_object_table, kernel_table
from rocprofpy.capture._labels import with_labels
from rocprofpy.capture._launch_stacks import LaunchStacks
from rocprofpy.capture._markers import Markers
from rocprofpy.capture._numbering import Numbering
from rocprofpy.capture._sample_groups import SampleGroup, read_groups
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa import _records, _trace_records
from rocprofpy.hsa.pyhsa._replay import unreplayed_record_t
from rocprofpy.results._record_kinds import RECORD_KINDS

Positions = NDArray[np.int32]
NOWHERE = -1
_EVENT_RECORDS = {kind.stream: kind.record for kind in RECORD_KINDS.values()}
_OPTIONAL_FILES = (*_EVENT_RECORDS, "arguments")
_STATE = _records.dispatch_state_t


class _Layer(NamedTuple):
    """Each dispatch's group, and its row there. Only replayed kernels have groups enough for several."""

    groups: NDArray[np.int16]
    rows: Positions


class ProcessFiles:
    """The files of one process in one pass. A dispatch's position in them is its id less one."""

    def __init__(
        self,
        folder: Path,
        architectures: Mapping[int, str],
        clock_offset_ns: int,
        changed: Collection[Path],
        damage: list[str],
    ) -> None:
        """`changed` has the files that are not as their pass left them."""
        known_faults = len(damage)
        self.folder = folder
        self.description = _format.read_json(folder / _format.PROCESS, _format.ProcessFile)
        if not self.description["command"] or self.description["pid"] >> 32:
            raise ValueError("it has no command or no pid")
        self.rank = place["rank"] if (place := self.description.get("place")) else None
        self.clock = Clock(clock_offset_ns)
        streams: list[Stream] = []

        def stream(name: str, record: Any) -> Stream:
            path = folder / f"{name}.bin"
            streams.append(Stream(path, np.dtype(record), damage, optional=name in _OPTIONAL_FILES))
            return streams[-1]

        strings, files = stream("strings", np.uint8), code_files(folder, damage)
        text = strings.content()
        self.kernels = kernel_table(
            stream("kernels", _records.kernel_record_t).read(), text, architectures, files
        )
        code_objects = stream("code_objects", _records.code_object_record_t).read()
        self.code_objects = code_object_table(code_objects, text, self.clock, files)
        self.kernels = with_labels(self.kernels, self.code_objects, folder, self.clock)

        self._events = {name: stream(name, record) for name, record in _EVENT_RECORDS.items()}
        self.arguments = stream("arguments", _trace_records.argument_record_t)
        self._dispatches = stream("dispatches", _records.dispatch_record_t)
        self.start_ns = self.clock.time(self._dispatches.header.opened_at)
        self.end_ns = self.clock.time(self._dispatches.header.closed_at)
        self.exec_ns: int | None = None  # when another program took its place
        states = self._dispatches.column("state")
        unfinished = states == _STATE.DISPATCH_SUBMITTED
        everywhere = np.arange(len(states), dtype=np.int32)
        self.unfinished = everywhere[unfinished]
        self.positions = everywhere[unfinished | (states == _STATE.DISPATCH_FINISHED)]
        if lost := len(states) - len(self.positions):
            damage.append(f"{self._dispatches.path} has lost {lost} of its {len(states)} dispatches")

        self.stacks = LaunchStacks(folder, damage)
        streams += self.stacks.streams
        self.unreplayed = [stream(path.stem, unreplayed_record_t) for path in folder.glob("unreplayed-*.bin")]
        self.groups = read_groups(folder, "samples", damage)
        self.device_groups = read_groups(folder, "device", damage)
        self.counter_keys = frozenset(
            slot["key"] for group in self.groups for slot in group.description["slots"]
        )
        self._index_samples(changed)
        told = " ".join(damage[known_faults:])
        damage += [f"{path} is not as it was recorded" for path in changed if str(path) not in told]
        streams += (group.stream for group in self.groups + self.device_groups)
        self.dropped = sum(stream.header.dropped_records for stream in streams)

        self._is_session = (folder / _format.SESSION).exists()
        session = (
            _format.read_json(folder / _format.SESSION, _format.SessionFile) if self._is_session else None
        )
        self._spans = session.get("spans", {}) if session else {}
        self.arguments_span = self._spans.get("arguments.bin", [])
        since = self._dispatches.header.opened_at if session else 0
        self.markers = Markers(self._events["markers"], strings, since, session)
        self.ids = (
            Numbering.of_session(session, self._events) if session else Numbering.of_process(self._counts())
        )
        self.crowded = self._started_before(session.get("crowded_until_ns", 0) if session else 0)

    def follow(self, earlier: "ProcessFiles") -> None:
        """Ends an earlier process of this pid and continues its ids, if it was this one before an exec."""
        if self.description["start_ticks"] == earlier.description["start_ticks"]:
            self.ids = Numbering.of_process(self._counts(), earlier.ids)
            earlier.end_ns = earlier.end_ns or self.start_ns
            earlier.exec_ns = self.start_ns

    def dispatches(self, positions: Positions) -> pl.DataFrame:
        """The records' own fields, with times in nanoseconds."""
        finished = pl.col("state") == int(_STATE.DISPATCH_FINISHED)
        times = (pl.when(finished).then(self.clock.column(name)) for name in ("start", "end"))
        return _as_table(self._corrected(self._dispatches.take(positions))).with_columns(times)

    def event_tables(self, name: str) -> Iterator[pl.DataFrame]:
        """The records of calls, markers, copies or allocations, with their ids and times."""
        skipped = int(self.markers.ids[0]) - 1 if name == "markers" and len(self.markers.ids) else 0
        skipped, *end = self._spans.get(f"{name}.bin") or [skipped]
        first_id = skipped + 1
        for records in self._events[name].windows(skipped, *end[:1]):
            records = self._corrected(records) if name in ("copies", "barriers") else records
            table = _as_table(records).with_row_index("id", first_id).filter(pl.col("thread_id") != 0)
            if name == "copies":
                table = table.with_columns(stream_id=self.hip_streams(table["correlation_id"]))
            correlation_id = self.ids.correlation(name, pl.col("id"), has_launcher="correlation_id" in table)
            table = table.with_columns(
                *map(self.clock.column, ("start", "end")), correlation_id=correlation_id
            )
            if self._is_session and name == "markers":  # their file holds those of the other sessions too
                table = table.filter(pl.col("start_ns").is_between(self.start_ns or 0, self.end_ns or 2**62))
            yield table
            first_id += len(records)

    def hip_streams(self, call_ids: pl.Series) -> pl.Expr:
        """The stream of each of these calls, whose ids are as the probe stored them."""
        if not self._events["calls"].count:
            return pl.lit(None, pl.UInt32)
        stored = self._of_calls(call_ids.to_numpy(), "stream").astype(np.uint32)
        return pl.lit(pl.Series(stored)).replace(0, None) - 1

    def calls_of(self, correlation_ids: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        """The ids that the probe gave these calls, and their functions' numbers."""
        ids = correlation_ids.cast(pl.Int64).fill_null(0).to_numpy() - self.ids.correlations_before["calls"]
        return ids, self._of_calls(ids, "function")

    def launching_calls(self) -> NDArray[np.uint32]:
        """For each dispatch, the id that the probe gave its call."""
        return self._dispatches.column("correlation_id")

    @cached_property
    def called_functions(self) -> set[int]:
        windows = self._events["calls"].windows(*self._spans.get("calls.bin", [])[:2])
        return {
            int(number) for records in windows for number in np.bincount(records["function"]).nonzero()[0]
        }

    def count_impossible_times(self) -> int:
        """The number of dispatches and copies whose times need correcting."""
        windows = (
            records for stream in (self._dispatches, self._events["copies"]) for records in stream.windows()
        )
        return sum(correct_times(records, self._launch_times(records)) for records in windows)

    def totals(self, key: str, positions: Positions) -> NDArray[np.float64]:
        """The sum of a counter's instances in each of these dispatches, or NaN."""
        totals = np.full(len(positions), np.nan)
        for group, members, rows in self.find_samples(positions):
            totals[members] = np.where(np.isnan(totals[members]), group.totals(key)[rows], totals[members])
        return totals

    def find_samples(self, positions: Positions) -> Iterator[tuple[SampleGroup, NDArray[np.intp], Positions]]:
        """Each group that counted some of these dispatches, with which they are here and in its file."""
        for number, (group, layer) in enumerate(zip(self.groups, self._layer_of, strict=True)):
            if len(members := np.flatnonzero(layer.groups[positions] == number)):
                yield group, members, layer.rows[positions[members]]

    def forget_samples(self, positions: Positions) -> None:
        for layer in self._layer_of:
            layer.groups[positions] = NOWHERE

    def _corrected(self, records: NDArray[Any]) -> NDArray[Any]:
        correct_times(records, self._launch_times(records))
        return records

    def _launch_times(self, records: NDArray[Any]) -> NDArray[np.uint64]:
        """The start of each record's launching call, or zero if that was not traced."""
        return self._of_calls(records["correlation_id"], "start")

    def _of_calls(self, ids: NDArray[np.integer], field: str) -> NDArray[np.uint64]:
        """A field of the calls with these ids. It is zero for an id that is no call's."""
        calls, values = self._events["calls"], np.zeros(len(ids), np.uint64)
        is_known = (ids > 0) & (ids <= calls.count)
        if is_known.any():
            values[is_known] = calls.take(ids[is_known] - 1)[field]
        return values

    def _counts(self) -> dict[str, int]:
        return {
            name: stream.count for name, stream in (self._events | {"dispatches": self._dispatches}).items()
        }

    def _started_before(self, time_ns: int) -> Positions:
        positions: Positions = self.positions
        if not (time_ns and self.groups):
            return positions[:0]
        return positions[np.flatnonzero(self._dispatches.column("start")[positions] < time_ns)]

    def _index_samples(self, changed: Collection[Path]) -> None:
        # One more than there are dispatches, so that the position -1 finds nothing.
        size = self._dispatches.count + 1 if self.groups else 0
        layers: list[_Layer] = []
        self._layer_of: list[_Layer] = []
        marks = np.zeros(size, np.uint64)
        for number, group in enumerate(self.groups):
            ids = group.stream.column("key")
            if group.stream.path in changed:
                ids[group.stream.doubtful_records()] = 0
            rows = np.flatnonzero((ids > 0) & (ids < size))
            positions = ids[rows] - 1
            layer = next((own for own in layers if (own.groups[positions] == NOWHERE).all()), None)
            if layer is None:
                layers.append(layer := _Layer(np.full(size, NOWHERE, np.int16), np.empty(size, np.int32)))
            layer.groups[positions], layer.rows[positions] = number, rows
            self._layer_of.append(layer)
            plain = ids & ~np.uint64(_records.OVERLAPPED | _records.GPU_SHARED)
            marked = (plain != ids) & (plain > 0) & (plain < size)
            marks[plain[marked] - 1] = ids[marked] - plain[marked]
        self.overlapped = np.flatnonzero(marks == _records.OVERLAPPED).astype(np.int32)
        self.shared_the_gpu = np.flatnonzero(marks == _records.GPU_SHARED).astype(np.int32)


def _as_table(records: NDArray[Any]) -> pl.DataFrame:
    numbers = [name for name in records.dtype.names or () if not records.dtype[name].names]
    return pl.DataFrame({name: np.ascontiguousarray(records[name]) for name in numbers})
