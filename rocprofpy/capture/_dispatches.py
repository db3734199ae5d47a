"""Builds a process's dispatch table, a batch at a time, from its merged passes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from rocprofpy.capture._counter_values import ProcessCounters
from rocprofpy.capture._merging import MergedProcess
from rocprofpy.gpus._allocation import LDS_GRANULE_BYTES
from rocprofpy.results._profile import Batch
from rocprofpy.results._schemas import DISPATCH_SCHEMA, UNKNOWN_KERNEL, conform

_MOST_ROWS = 1 << 16
_MOST_SAMPLES = 1 << 18


class DispatchTable:
    def __init__(self, merged: MergedProcess, counters: ProcessCounters) -> None:
        self._merged = merged
        self._counters = counters
        self._batch_rows = max(min(_MOST_ROWS, _MOST_SAMPLES // (counters.samples_per_dispatch or 1)), 16)
        self.kernels = merged.first.kernels
        self._kernel_columns = {
            number: self._adopt_kernels(number) for number, rows in merged.first_seen if rows
        }

    def batches(self) -> Iterator[Batch]:
        for number, added in self._merged.first_seen:
            for start in added[:: self._batch_rows]:
                rows = range(start, min(start + self._batch_rows, added.stop))
                yield Batch(self._dispatches(number, rows), partial(self._counters.count, rows))

    def ids(self) -> pl.Series:
        """The dispatch id of every row."""
        numbers = pl.concat(self._numbers(number, rows) for number, rows in self._merged.first_seen)
        return numbers + (self._merged.first.ids.dispatch_ids.start - 1)

    def _adopt_kernels(self, number: int) -> pl.DataFrame:
        """The kernel behind each of a pass's ids. Kernels that only a later pass loaded join the table."""
        files = self._merged.passes[number]
        assert files
        own = files.kernels.rename({"kernel_id": "stored_id"})
        if files is self._merged.first:
            own = own.with_columns(kernel_id="stored_id")
        else:
            key = ["symbol", "kernel_name", "agent_id", "kernel_code"]
            new = files.kernels.join(self.kernels, key, "anti", nulls_equal=True).unique(
                key, maintain_order=True
            )
            next_id = pl.lit(self.kernels["kernel_id"].max() or 0) + 1
            new = new.with_columns(kernel_id=next_id + pl.int_range(pl.len()), code_object_id=None)
            self.kernels = pl.concat([self.kernels, new.cast(self.kernels.schema)])
            own = own.join(
                self.kernels.select("kernel_id", *key).unique(key, keep="first"), key, nulls_equal=True
            )
        names = pl.col("kernel_name", "kernel_code").cast(pl.Categorical)
        return own.select(
            "stored_id", "kernel_id", names, "vgpr_count", "agpr_count", "sgpr_count", "wave_size"
        )

    def _numbers(self, number: int, rows: range) -> pl.Series:
        """Counted from 1. The rows that later passes add are numbered on from the first pass's last."""
        first = self._merged.first
        if self._merged.passes[number] is first:
            return pl.Series(self._merged.positions[number][rows.start : rows.stop] + 1, dtype=pl.UInt64)
        skipped = first.positions.max(initial=-1) + 1 - len(first.positions)
        return pl.Series(np.arange(rows.start, rows.stop) + skipped + 1, dtype=pl.UInt64)

    def _dispatches(self, number: int, rows: range) -> pl.DataFrame:
        files, first = self._merged.passes[number], self._merged.first
        assert files
        positions = self._merged.positions[number][rows.start : rows.stop]
        granules = (pl.col("group_segment_size") + (LDS_GRANULE_BYTES - 1)) // LDS_GRANULE_BYTES
        records = files.dispatches(positions)
        number_in_file = pl.lit(self._numbers(number, rows))
        return (
            records.hstack(files.markers.ranges(records["range_id"].to_numpy()))
            .rename({"kernel_id": "stored_id", "private_segment_size": "scratch_bytes"})
            .with_columns(
                stream_id=files.hip_streams(records["correlation_id"]),
                launch_stack=files.stacks.of(positions),
                dispatch_id=number_in_file + (first.ids.dispatch_ids.start - 1),
                correlation_id=first.ids.correlation(
                    "dispatches", number_in_file, has_launcher=files is first
                ),
            )
            .join(self._kernel_columns[number], "stored_id", "left", maintain_order="left")
            .with_columns(
                process_id=first.description["pid"],
                kernel_id=pl.col("kernel_id").fill_null(0),
                kernel_name=pl.col("kernel_name").fill_null(UNKNOWN_KERNEL),
                group_segment_bytes="group_segment_size",
                lds_bytes=granules * LDS_GRANULE_BYTES,
            )
            .pipe(conform, DISPATCH_SCHEMA)
        )
