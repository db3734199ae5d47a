"""The profile's own tables as Parquet files."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl
from polars.io.plugins import register_io_source

from rocprofpy.output._columns import event_tables
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._json_rows import compact
from rocprofpy.output._provenance import run_facts
from rocprofpy.results._instruction_counts import INSTRUCTION_COUNT_SCHEMA
from rocprofpy.results._pc_samples import PC_SAMPLE_SCHEMA
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._schemas import DISPATCH_SCHEMA, EVENT_SCHEMAS

_ROWS_IN_A_GROUP = 1 << 16


class ParquetWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        def write(name: str, schema: pl.Schema, tables: Callable[[], Iterator[pl.DataFrame]]) -> None:
            # Parquet keeps repeated text once by itself, and every reader knows plain strings.
            source = register_io_source(lambda *_: tables(), schema=schema).cast({pl.Categorical: pl.String})
            with files.open(f"{name}.parquet") as file:
                metadata = {"rocprofpy": compact(run_facts(profile))}
                source.sink_parquet(file, metadata=metadata, row_group_size=_ROWS_IN_A_GROUP)

        def of_all(read: Callable[[Process], Iterator[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
            return (table for process in profile.processes for table in read(process))

        write("dispatches", DISPATCH_SCHEMA, lambda: (batch.dispatches for batch in profile.batches()))
        if profile.counter_names:
            write("counters", profile.counter_schema, profile.counter_batches)
        if profile.device_counter_names:
            write("device_counters", profile.device_counters.schema, lambda: iter([profile.device_counters]))
        if profile.instruction_counter_names:
            write(
                "instruction_counts", INSTRUCTION_COUNT_SCHEMA, partial(of_all, Process.instruction_batches)
            )
        if any(process.sampling for process in profile.processes):
            write("pc_samples", PC_SAMPLE_SCHEMA, partial(of_all, Process.pc_sample_batches))
        for kind in profile.traces:
            write(kind, EVENT_SCHEMAS[kind], partial(event_tables, profile, kind))
