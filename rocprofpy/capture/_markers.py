"""A process's ROCTx markers, and the ranges around its dispatches."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.binaries._names import as_text
from rocprofpy.capture._format import SessionFile
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa._records import marker_kind_t
from rocprofpy.results._range_names import range_name
from rocprofpy.results._ranges import OpenRanges, Stack, pushed, range_columns, stack_from

Ids = NDArray[np.integer]


class Markers:
    """The markers that had not ended by `since`. A session shares their file with all sessions before it."""

    def __init__(self, stream: Stream, strings: Stream, since: int, session: SessionFile | None) -> None:
        self._stream = stream
        self._strings = strings
        self._since = since
        self._count_before = session.get("markers_before", 0) if session else 0
        self._open_before = session.get("open_markers", []) if session else []

    @cached_property
    def ids(self) -> Ids:
        return ids_not_ended_by(self._since, self._stream, self._open_before, self._count_before)

    def messages(self, ids: Ids) -> pl.Series:
        texts, number_of = self._messages
        return pl.Series(texts, dtype=pl.String).gather(number_of[self._rows(ids)])

    def ranges(self, ids: Ids) -> pl.DataFrame:
        """The range columns of dispatches whose records name these markers."""
        columns, stack_of = self._stacks
        return columns[stack_of[self._rows(ids)]]

    def _rows(self, ids: Ids) -> Ids:
        """Each marker's row among ours, from 1. Row 0 is no marker."""
        known = np.concatenate([[0], self.ids])
        rows = np.searchsorted(known, ids)
        return np.where(known.take(rows, mode="clip") == ids, rows, 0)

    @cached_property
    def _messages(self) -> tuple[list[str | None], Ids]:
        """The distinct messages, and each row's."""
        stored = np.ascontiguousarray(self._stream.take(self.ids - 1)["message"])
        distinct, number_of = np.unique(stored.view(np.uint64), return_inverse=True)
        spans = distinct.view(np.uint32).reshape(-1, 2).tolist()
        strings = self._strings.content()
        texts = [as_text(bytes(strings[at : at + size])) for at, size in spans]
        return [None, *texts], np.concatenate([[0], number_of + 1]).astype(np.uint32)

    @cached_property
    def _stacks(self) -> tuple[pl.DataFrame, Ids]:
        """The columns of each distinct stack, and each row's stack."""
        records = self._stream.take(self.ids - 1)
        texts, number_of = self._messages
        names = [range_name(text or "") for text in texts]
        name_of = [names[number] for number in number_of.tolist()]
        enclosing = [0, *self._rows(records["enclosing_id"]).tolist()]
        kinds = np.concatenate([[0], records["kind"]])
        stacks = _Stacks()
        stack_of = [0] * len(kinds)
        for row in np.flatnonzero(kinds == marker_kind_t.MARKER_THREAD_RANGE).tolist():
            stack_of[row] = stacks.inside(stack_of[enclosing[row]], name_of[row])

        # While a started range is open, a launch names a marker of its own, which tells when it was.
        is_started = kinds == marker_kind_t.MARKER_PROCESS_RANGE
        starts, ends = (np.concatenate([[0], records[name].astype(np.int64)]) for name in ("start", "end"))
        stops = [(int(ends[row]), row) for row in np.flatnonzero(is_started & (ends > 0)).tolist()]
        stops.sort(reverse=True)
        started = OpenRanges()
        for row in np.flatnonzero(is_started | (kinds == marker_kind_t.MARKER_LAUNCH)).tolist():
            if is_started[row]:
                started.open(row, name_of[row])
                continue
            while stops and stops[-1][0] < starts[row] and stops[-1][1] < row:
                started.close(stops.pop()[1])
            # The stack of a thread that is very deep in ranges has fewer names than the thread has ranges.
            own, outer = {}, enclosing[row]
            for name in reversed(stacks.distinct[stack_of[outer]]):
                own[outer], outer = name, enclosing[outer]
            stack_of[row] = stacks.number(stack_from(own, started.ends()))
        return range_columns(stacks.distinct), np.array(stack_of, np.uint32)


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


class _Stacks:
    """Numbers the distinct stacks, from 0 for the empty one."""

    def __init__(self) -> None:
        self.distinct: list[Stack] = [()]
        self._numbers: dict[Stack, int] = {(): 0}
        self._inside: dict[tuple[int, str], int] = {}

    def number(self, stack: Stack) -> int:
        if stack not in self._numbers:
            self._numbers[stack] = len(self.distinct)
            self.distinct.append(stack)
        return self._numbers[stack]

    def inside(self, outer: int, name: str) -> int:
        if (outer, name) not in self._inside:
            self._inside[outer, name] = self.number(pushed(self.distinct[outer], name))
        return self._inside[outer, name]
