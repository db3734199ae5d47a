"""SQLite files: rocprofv3's rocpd, and the first rocprof's results.db."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import polars as pl

from rocprofpy.importers import _rocprof_traces
from rocprofpy.importers._agents import from_records
from rocprofpy.importers._columns import TYPES
from rocprofpy.importers._csv_runs import apply_facts
from rocprofpy.importers._dispatch_tables import pivot
from rocprofpy.importers._events import by_domain
from rocprofpy.importers._imported_process import Part
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._schemas import DISPATCH_SCHEMA

MAGIC = b"SQLite format 3\0"

_ROWS_AT_A_TIME = 1 << 15
_TYPES: Mapping[str, pl.DataType] = {
    **TYPES,
    **dict.fromkeys(("agent_id", "source_agent_id", "destination_agent_id"), pl.UInt32()),
    **dict.fromkeys(("event_id", "address"), pl.Int64()),
}
_TIMED = (
    'own.start AS start_ns, own."end" AS end_ns, thread.tid AS thread_id, event.stack_id AS correlation_id'
)
_OF_PROCESS = """
    LEFT JOIN rocpd_event event ON event.id = own.event_id AND event.guid = own.guid
    LEFT JOIN rocpd_info_thread thread ON thread.id = own.tid AND thread.guid = own.guid
    WHERE own.guid = :guid AND own.pid = :id ORDER BY own.id
"""


def _string(column: str) -> str:
    return f"(SELECT string FROM rocpd_string WHERE id = {column} AND guid = own.guid)"


def _agent(column: str) -> str:
    return f"(SELECT logical_index FROM rocpd_info_agent WHERE id = own.{column} AND guid = own.guid)"


_DISPATCHES = f"""
    SELECT {_TIMED}, own.event_id, own.dispatch_id, own.kernel_id, own.queue_id, own.stream_id,
        {_agent("agent_id")} AS agent_id, own.private_segment_size AS scratch_bytes,
        own.group_segment_size AS group_segment_bytes,
        nullif({_string("own.region_name_id")}, '') AS range_name,
        grid_size_x AS grid_x, grid_size_y AS grid_y, grid_size_z AS grid_z,
        workgroup_size_x AS workgroup_x, workgroup_size_y AS workgroup_y, workgroup_size_z AS workgroup_z
    FROM rocpd_kernel_dispatch own {_OF_PROCESS}
"""
_KERNELS = """
    SELECT id AS kernel_id, display_name AS kernel_name, kernel_name AS name,
        arch_vgpr_count AS vgpr_count, accum_vgpr_count AS agpr_count, sgpr_count
    FROM rocpd_info_kernel_symbol WHERE guid = :guid
"""
_COUNTERS = """
    SELECT event_id, counter.name AS counter_name,
        CASE WHEN count(value) = count(*) THEN sum(value) END AS counter_value
    FROM rocpd_pmc_event own
    JOIN rocpd_info_pmc counter ON counter.id = own.pmc_id AND counter.guid = own.guid
    WHERE own.guid = :guid AND counter.pid = :id GROUP BY event_id, pmc_id
"""
_REGIONS = f"""
    SELECT {_TIMED}, {_string("event.category_id")} AS domain,
        coalesce(json_extract(event.extdata, '$.message'), {_string("own.name_id")}) AS name,
        {_string("own.name_id")} AS operation
    FROM rocpd_region own {_OF_PROCESS}
"""
_MARKS = f"""
    SELECT {_TIMED}, {_string("event.category_id")} AS domain,
        json_extract(event.extdata, '$.message') AS name, 'roctxMarkA' AS operation
    FROM (
        SELECT mark.id, mark.guid, pid, tid, event_id, timestamp AS start, timestamp AS "end"
        FROM rocpd_sample mark JOIN rocpd_track track ON track.id = mark.track_id AND track.guid = mark.guid
    ) own {_OF_PROCESS}
"""
_TRANSFERS = {
    "memory_copy": f"""
        SELECT {_TIMED}, {_string("own.name_id")} AS name, own.stream_id, own.size AS bytes,
            {_agent("src_agent_id")} AS source_agent_id, {_agent("dst_agent_id")} AS destination_agent_id
        FROM rocpd_memory_copy own {_OF_PROCESS}
    """,
    "memory_allocation": f"""
        SELECT {_TIMED}, {_agent("agent_id")} AS agent_id, own.size AS bytes, own.address,
            'MEMORY_ALLOCATION_' || CASE own.level WHEN 'VIRTUAL' THEN 'VMEM_' ELSE '' END
                || CASE own.type WHEN 'ALLOC' THEN 'ALLOCATE' ELSE own.type END AS name
        FROM rocpd_memory_allocate own {_OF_PROCESS}
    """,
}


def read_database(path: Path) -> list[Part]:
    # As immutable, it needs no lock, and so opens in a folder that is read-only.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.text_factory = lambda raw: raw.decode(errors="backslashreplace")
        names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if "rocpd_kernel_dispatch" in names:
            processes = _records(database, "SELECT id, guid, pid, command, extdata FROM rocpd_info_process")
            return [_read_process(path, database, process) for process in list(processes)]
        if "KERN" not in names:
            return []
        tables = {
            name: _records(database, f"SELECT * FROM {name}")
            for name in _rocprof_traces.TABLES
            if name in names
        }
        return [_rocprof_traces.read_tables(path, tables)]


def _read_process(path: Path, database: sqlite3.Connection, process: Mapping[str, object]) -> Part:
    def table(query: str) -> pl.DataFrame:
        cursor = database.execute(query, process)
        schema = {column[0]: _TYPES[column[0]] for column in cursor.description}
        pieces = iter(lambda: cursor.fetchmany(_ROWS_AT_A_TIME), [])
        return pl.concat(
            [pl.DataFrame(schema=schema), *(pl.DataFrame(rows, schema, orient="row") for rows in pieces)]
        )

    described = database.execute(
        "SELECT extdata FROM rocpd_info_agent WHERE guid = :guid ORDER BY id", process
    )
    part = Part(
        path, agents=from_records(json.loads(text) for (text,) in described), pid=int(str(process["pid"]))
    )
    part.rank = json.loads(str(process["extdata"] or "{}")).get("rank")
    apply_facts(part, [("Command", str(process["command"] or ""))])
    apply_facts(part, database.execute("SELECT tag, value FROM rocpd_metadata").fetchall())

    kernels = table(_KERNELS).drop_nulls("kernel_name")
    part.symbols = dict(kernels.select("kernel_name", "name").drop_nulls().iter_rows())
    dispatches = table(_DISPATCHES).join(kernels, "kernel_id", "left", maintain_order="left")
    part.dispatches = dispatches.select(name for name in DISPATCH_SCHEMA if name in dispatches.columns)
    rows = dispatches.select("event_id").with_row_index("row")
    cells = table(_COUNTERS).join(rows, "event_id", maintain_order="left")
    part.values = {name: Values((), data) for name, data in pivot(part, cells, len(rows)).items()}
    part.events = by_domain(pl.concat([table(_REGIONS), table(_MARKS)]))
    part.events |= {kind: events for kind, query in _TRANSFERS.items() if len(events := table(query))}
    return part


def _records(database: sqlite3.Connection, query: str) -> Iterator[dict[str, object]]:
    cursor = database.execute(query)
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)
