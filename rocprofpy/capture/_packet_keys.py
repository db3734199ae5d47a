"""Finds the dispatch that a wave belonged to, from its ring slot and the time."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.capture._history import FOR_EVER, History, Times
from rocprofpy.capture._process_files import ProcessFiles
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa._records import packet_key_record_t

# The runtime converts the GPU's clock anew for each use, so its times disagree a little.
_CLOCK_DOUBT_NS = 10**6


def gpu_streams(files: ProcessFiles, kind: str, record: type, damage: list[str]) -> dict[int, list[Stream]]:
    """The files of one kind, which are named KIND-AGENT-NUMBER.bin, by agent id."""
    streams: dict[int, list[Stream]] = {}
    for path in sorted(files.folder.glob(f"{kind}-*-*.bin")):
        if (agent := path.name.split("-")[1]).isdecimal():
            streams.setdefault(int(agent), []).append(Stream(path, np.dtype(record), damage))
    return streams


def key_streams(files: ProcessFiles, damage: list[str]) -> dict[int, list[Stream]]:
    return gpu_streams(files, "packet_keys", packet_key_record_t, damage)


class SentKernels:
    """The kernel packets that one GPU was sent. A dispatch that is replayed has several."""

    def __init__(self, streams: Sequence[Stream], files: ProcessFiles) -> None:
        records = np.concatenate([np.empty(0, packet_key_record_t), *(own.read() for own in streams)])
        records = records[(records["sent_at"] > 0) & (records["sent_at"] < FOR_EVER)]
        records = records[np.lexsort((records["sent_at"], records["key"]))]
        self._files = files
        self._keys = records["key"]
        self.sent_ns: Times = records["sent_at"].astype(np.int64) + files.clock.offset_ns
        self.groups = records["group"].astype(np.int64) - 1
        self.positions = records["dispatch_id"].astype(np.int64) - 1  # NOWHERE if it was not recorded
        self.is_recorded: NDArray[np.bool_] = np.isin(self.positions, files.positions)

    def by_host_clock(self) -> History:
        """For the time at which a dispatch began, which comes before its slot is used again."""
        return History(self._keys, self.sent_ns, np.full(len(self._keys), self._files.exec_ns or FOR_EVER))

    def by_gpu_clock(self) -> History:
        """For any time of the GPU's. A slot changes hands midway between two kernels."""
        timed = self._files.dispatches(self.positions[self.is_recorded].astype(np.int32))
        rows = pl.Series(np.cumsum(self.is_recorded) - 1).set(pl.Series(~self.is_recorded), None)
        table = timed.select(pl.col("start_ns", "end_ns").gather(rows)).with_columns(
            key=pl.Series(self._keys), sent_ns=pl.Series(self.sent_ns)
        )
        start, earlier_end = pl.coalesce("start_ns", "sent_ns"), pl.col("end_ns").shift()
        midway = pl.max_horizontal(earlier_end, earlier_end + (start - earlier_end) // 2).fill_null(start)
        is_reused = pl.col("key") == pl.col("key").shift()
        spans = table.select(
            since=pl.max_horizontal(start - _CLOCK_DOUBT_NS, pl.when(is_reused).then(midway)),
            until=(pl.col("end_ns") + _CLOCK_DOUBT_NS).fill_null(FOR_EVER),
        )
        return History(self._keys, spans["since"].to_numpy(), spans["until"].to_numpy())
