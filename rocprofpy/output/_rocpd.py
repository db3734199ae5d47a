"""rocprofv3's SQLite database, rocpd."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np
import polars as pl

from rocprofpy.output._columns import counter_values, map_combinations
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._json_rows import text_column
from rocprofpy.output._kind_numbers import with_operations
from rocprofpy.output._provenance import run_facts
from rocprofpy.output._rocpd_database import Database
from rocprofpy.output._rocpd_descriptions import Descriptions
from rocprofpy.results._profile import Batch, Process, Profile
from rocprofpy.results._record_kinds import RECORD_KINDS


class RocpdWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        with files.path("results.db") as path, closing(sqlite3.connect(path)) as connection:
            database = Database(
                connection, run_facts(profile), device_counters=bool(profile.device_counter_names)
            )
            for process in profile.processes:
                database.begin_process()
                records = _Records(database, Descriptions(database, process, profile.counter_names))
                for kind in profile.traces:
                    for events in process.event_batches(kind):
                        records.add_events(process, kind, with_operations(kind, events))
                for batch in process.batches():
                    event_ids = records.add_dispatches(batch.dispatches)
                    if profile.counter_names:
                        records.add_counters(batch, event_ids)
                for intervals in process.device_batches():
                    records.add_device_counters(intervals, profile.device_counter_names)
            connection.commit()


def _as_json(table: pl.DataFrame) -> pl.Series:
    """Each row as an object, without the nulls, at which AMD's readers stop."""
    texts = table.to_struct().struct.json_encode()
    return texts.str.replace_all(r'"\w+":null,?', "").str.replace(",}", "}", literal=True)


class _Records:
    def __init__(self, database: Database, descriptions: Descriptions) -> None:
        self._database = database
        self._described = descriptions

    def add_dispatches(self, table: pl.DataFrame) -> pl.Series:
        """Adds dispatches, and returns the ids of their events."""
        table = self._with_events(table.with_columns(domain=pl.lit("KERNEL_DISPATCH", pl.Categorical)))
        self._add(
            "kernel_dispatch",
            table,
            agent_id=self._described.ids("agent", table["agent_id"]),
            kernel_id=self._described.kernel_ids(table),
            dispatch_id="dispatch_id",
            queue_id=self._described.ids("queue", table["queue_id"]),
            stream_id=self._streams(table),
            private_segment_size="scratch_bytes",
            group_segment_size=pl.coalesce("group_segment_bytes", "lds_bytes"),
            region_name_id=self._database.strings(table["range_name"]),
            **{
                f"{shape}_size_{axis}": f"{shape}_{axis}" for shape in ("workgroup", "grid") for axis in "xyz"
            },
        )
        return table["event_id"]

    def add_counters(self, batch: Batch, event_ids: pl.Series) -> None:
        """Adds a row for each instance. Readers sum those, so a metric has only its total."""
        lengths, counters, values = counter_values(batch, metric_instances=False)
        if values.is_empty():
            return
        agents, positions = batch.dispatches["agent_id"], range(batch.counts.totals.width)
        pmc_ids = None
        for agent in agents.filter(lengths > 0).unique(maintain_order=True):
            ids = np.array([self._described.counter_id(agent, position) for position in positions])[counters]
            is_its = agents.eq_missing(agent).to_numpy()
            pmc_ids = ids if pmc_ids is None else np.where(is_its.repeat(lengths), ids, pmc_ids)
        rows = pl.DataFrame(
            {"event_id": event_ids.to_numpy().repeat(lengths), "pmc_id": pmc_ids, "value": values}
        )
        self._database.extend("pmc_event", rows, period=lengths.max())

    def add_device_counters(self, intervals: pl.DataFrame, names: Sequence[str]) -> None:
        agents = self._described.ids("agent", intervals["agent_id"])
        spans = intervals.select(agents, start="start_ns", end="end_ns", **self._described.owner)
        for name in names:
            self._database.extend(
                "device_counter", spans.with_columns(name=pl.lit(name), value=intervals[name])
            )

    def add_events(self, process: Process, kind: str, table: pl.DataFrame) -> None:
        if kind == "memory_copy":
            self._add_copies(self._with_events(table))
        elif kind == "memory_allocation":
            self._add_allocations(self._with_events(table))
        elif kind == "scratch_memory":
            self._add_scratch(self._with_events(table))
        elif kind == "marker_api":
            message = '{"message":' + text_column(table["name"].fill_null("")) + "}"
            self._add_markers(self._with_events(table, parent_stack_id=0, extdata=message))
        else:
            details = RECORD_KINDS[kind].details
            described = {"extdata": _as_json(table.select(details))} if details else {}
            table = self._with_events(table, parent_stack_id=0, **described)
            self._add_regions(table)
            if RECORD_KINDS[kind].has_arguments:
                self._database.extend("arg", process.arguments_of(table).beside(table.select("event_id")))

    def _add_scratch(self, table: pl.DataFrame) -> None:
        self._add(
            "memory_allocate",
            table,
            agent_id=self._described.ids("agent", table["agent_id"]),
            queue_id=self._described.ids("queue", table["queue_id"]),
            type=pl.col("name").cast(pl.String).str.split("_").list.last(),
            level=pl.lit("SCRATCH"),
            size=pl.col("bytes").fill_null(0),
            extdata=_as_json(table.select("flags")),
        )

    def _add_markers(self, table: pl.DataFrame) -> None:
        is_mark = pl.col("operation") == "roctxMarkA"
        self._add_regions(table.filter(~is_mark))
        marks = table.filter(is_mark)
        tracks = map_combinations(marks.select("thread_id", "domain"), self._described.track_id)
        self._database.extend("sample", marks.select("event_id", track_id=tracks, timestamp="start_ns"))

    def _add_regions(self, table: pl.DataFrame) -> None:
        self._add("region", table, name_id=self._database.strings(table["operation"]))

    def _add_copies(self, table: pl.DataFrame) -> None:
        self._add(
            "memory_copy",
            table,
            name_id=self._database.strings(table["name"]),
            dst_agent_id=self._described.ids("agent", table["destination_agent_id"]),
            src_agent_id=self._described.ids("agent", table["source_agent_id"]),
            size="bytes",
            stream_id=self._streams(table),
        )

    def _add_allocations(self, table: pl.DataFrame) -> None:
        name = pl.col("name").cast(pl.String).str
        self._add(
            "memory_allocate",
            table,
            agent_id=self._described.ids("agent", table["agent_id"]),
            type=pl.when(name.ends_with("FREE")).then(pl.lit("FREE")).otherwise(pl.lit("ALLOC")),
            level=pl.when(name.contains("VMEM")).then(pl.lit("VIRTUAL")).otherwise(pl.lit("REAL")),
            address=pl.col("address").reinterpret(signed=True),
            size=pl.col("bytes").fill_null(0),
        )

    def _streams(self, table: pl.DataFrame) -> pl.Series:
        return self._described.ids("stream", table["stream_id"].fill_null(0))

    def _with_events(self, table: pl.DataFrame, **more: Any) -> pl.DataFrame:
        """Adds an event for each row. Its stack id is what CSV calls the correlation id."""
        columns: dict[str, Any] = {
            "stack_id": "correlation_id",
            "parent_stack_id": "correlation_id",
            "correlation_id": 0,
        }
        events = table.select(category_id=self._database.strings(table["domain"]), **columns | more)
        return table.with_columns(event_id=self._database.extend("event", events))

    def _add(self, name: str, table: pl.DataFrame, /, **columns: Any) -> None:
        threads = self._described.ids("thread", table["thread_id"])
        common: dict[str, Any] = {
            "tid": threads,
            "start": "start_ns",
            "end": "end_ns",
            **self._described.owner,
        }
        self._database.extend(name, table.select("event_id", **common, **columns))
