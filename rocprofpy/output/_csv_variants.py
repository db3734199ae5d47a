"""Other shapes for the counters: a row for each dispatch, and a row for each instance."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from rocprofpy.output._csv import (
    COUNTED_DISPATCH,
    EVENT_TRACES,
    TIMES,
    dispatch_columns,
    process_key,
    write_descriptions,
    write_events,
)
from rocprofpy.output._csv_text import write_table
from rocprofpy.output._files import OutputFiles
from rocprofpy.results._profile import Batch, Profile, Samples
from rocprofpy.results._record_kinds import RECORD_KINDS


class WideCsvWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        write_descriptions(profile, files)
        with files.open("counters_wide.csv") as file:
            header = [*COUNTED_DISPATCH, *TIMES, *profile.counter_names, *process_key(profile)]
            write_table(file, header, self._rows(profile))
        if "memory_copy" in profile.traces:
            header = [*EVENT_TRACES["memory_copy"].split(), "Process_Id", "Thread_Id", "Bytes"]
            header += process_key(profile)
            write_events(profile, "memory_copy", header, files, "copies_wide.csv")
        for kind in profile.traces:
            if "result" in RECORD_KINDS[kind].columns:
                header = [*EVENT_TRACES[kind].split(), "Result", "Bytes", *process_key(profile)]
                write_events(profile, kind, header, files, f"{kind}_wide.csv")

    def _rows(self, profile: Profile) -> Iterator[pl.DataFrame]:
        for batch in profile.batches():
            table = dispatch_columns(batch, COUNTED_DISPATCH + TIMES + process_key(profile))
            yield (
                table.hstack(batch.counts.totals).filter(batch.counts.counted)
                if profile.counter_names
                else table
            )


class InstanceCsvWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        write_descriptions(profile, files)
        counters = [counter for process in profile.processes for counter in process.counters]
        dimensions = list(dict.fromkeys(name for counter in counters for name in counter.dimensions))
        identity = ["Process_Id", "Dispatch_Id", "Agent_Id", "Kernel_Name"]
        key = process_key(profile)
        pieces = (
            self._rows(batch, identity + key, dimensions)
            for batch in profile.batches()
            if batch.counts.samples
        )
        with files.open("counter_instances.csv") as file:
            write_table(file, [*identity, "Counter_Name", *dimensions, "Counter_Value", *key], pieces)

    def _rows(self, batch: Batch, identity: list[str], dimensions: list[str]) -> pl.DataFrame:
        table = pl.concat(_instances(samples, dimensions) for samples in batch.counts.samples)
        table = table.sort("row", maintain_order=True)
        return dispatch_columns(batch, identity)[table["row"]].hstack(table)


def _instances(samples: Samples, dimensions: list[str]) -> pl.DataFrame:
    rows, *coordinates = np.indices(samples.values.shape).reshape(samples.values.ndim, -1)
    own: dict[str, Any] = dict(zip(samples.counter.dimensions, map(pl.Series, coordinates), strict=True))
    table: pl.DataFrame = pl.select(
        row=pl.Series(samples.rows[rows]),
        Counter_Name=pl.lit(samples.counter.name, pl.Categorical),
        **{name: own.get(name, pl.lit(None, pl.Int64)) for name in dimensions},
        Counter_Value=pl.Series(samples.values.ravel(), nan_to_null=True),
    )
    return table
