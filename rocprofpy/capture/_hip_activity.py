"""HIP's graph launches and events, worked out from its calls and from the barriers that those wrote."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from rocprofpy.capture._arguments import RecordedArguments
from rocprofpy.capture._process_files import ProcessFiles


def _functions_named(pattern: str, signatures: Sequence[str | None]) -> list[int]:
    named = re.compile(rf" {pattern}\(")
    return [number for number, line in enumerate(signatures) if line and named.search(line)]


class GraphLaunches:
    """Reads a process's calls in order, and numbers its executable graphs as they are made, from 1."""

    def __init__(
        self, files: ProcessFiles, arguments: RecordedArguments, signatures: Sequence[str | None]
    ) -> None:
        self._files = files
        self._arguments = arguments
        self._launching = _functions_named(r"hipGraphLaunch\w*", signatures)
        self._making = _functions_named(r"hipGraphInstantiate\w*", signatures)
        self._numbers: dict[int, int] = {}  # by handle, which a later graph may get again
        self._counter = itertools.count(1)
        self._launchers = np.sort(files.launching_calls())

    def __call__(self, records: pl.DataFrame) -> pl.DataFrame:
        calls = records.filter(pl.col("function").is_in(self._launching + self._making))
        ids, functions = calls["id"].to_numpy(), calls["function"].to_numpy()
        handles = self._arguments.handles(ids, functions, "hipGraphExec*")
        numbers = list(map(self._number, handles, np.isin(functions, self._making)))
        first, end = (np.searchsorted(self._launchers, ids, side) for side in ("left", "right"))
        return calls.with_columns(
            name=pl.lit("hipGraphLaunch"),
            domain=pl.lit("HIP_GRAPH"),
            graph_exec_id=pl.Series(numbers, dtype=pl.UInt64),
            kernel_dispatch_count=pl.Series(end - first),
            stream_id=self._files.hip_streams(calls["id"]),
        ).filter(pl.col("function").is_in(self._launching))

    def _number(self, handle: int | None, is_new: bool) -> int | None:
        if handle and (is_new or handle not in self._numbers):
            self._numbers[handle] = next(self._counter)
        return self._numbers.get(handle or 0)


class EventBarriers:
    """Reads a process's barriers in order. A wait's source is the queue that last recorded its event."""

    def __init__(
        self, files: ProcessFiles, arguments: RecordedArguments, signatures: Sequence[str | None]
    ) -> None:
        self._files = files
        self._arguments = arguments
        self._recording = _functions_named(r"hipEventRecord\w*", signatures)
        self._recorded_on: dict[int | None, int] = {}

    def __call__(self, records: pl.DataFrame) -> pl.DataFrame:
        barriers = records.sort("correlation_id", maintain_order=True)
        ids, functions = self._files.calls_of(barriers["correlation_id"])
        handles = self._arguments.handles(ids, functions, "ihipEvent_t*")
        is_record = np.isin(functions, self._recording)
        sources = list(map(self._source, handles, is_record, barriers["queue_id"]))
        return barriers.with_columns(
            name=pl.Series(np.where(is_record, "HIP_EVENT_RECORD", "HIP_EVENT_WAIT")),
            domain=pl.lit("HIP_EVENT"),
            event_handle=handles,
            source_queue_id=pl.Series(sources, dtype=pl.UInt32),
            stream_id=self._files.hip_streams(pl.Series(ids)),
        )

    def _source(self, handle: int | None, is_record: bool, queue: int) -> int | None:
        if is_record and handle:
            self._recorded_on[handle] = queue
        return None if is_record else self._recorded_on.get(handle)
