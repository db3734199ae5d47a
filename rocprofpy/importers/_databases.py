"""SQLite files: rocprofv3's rocpd, and the first rocprof's results.db."""

import itertools
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from rocprofpy.importers import _rocprof_traces
from rocprofpy.importers._agents import from_records
from rocprofpy.importers._columns import TYPES
from rocprofpy.importers._compression import is_compressed, open_content
from rocprofpy.importers._csv_runs import apply_facts
from rocprofpy.importers._dispatch_tables import pivot
from rocprofpy.importers._events import by_domain
from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.importers._json_shapes import JsonObject, UInt32
from rocprofpy.importers._other_formats import NoResultsError, other_database
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._arguments import Argument
from rocprofpy.results._record_kinds import RECORD_KINDS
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
# Our own files keep these in an event's extdata.
_DETAILS = dict.fromkeys(
    name
    for kind in RECORD_KINDS.values()
    if "domain" in kind.columns and kind.name != "marker_api"
    for name in kind.details
)
_REGIONS = f"""
    SELECT {_TIMED}, {_string("event.category_id")} AS domain,
        coalesce(json_extract(event.extdata, '$.message'), {_string("own.name_id")}) AS name,
        {_string("own.name_id")} AS operation,
        {", ".join(f"json_extract(event.extdata, '$.{name}') AS {name}" for name in _DETAILS)}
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
        FROM (SELECT * FROM rocpd_memory_allocate WHERE level IS NOT 'SCRATCH') own {_OF_PROCESS}
    """,
    "scratch_memory": f"""
        SELECT {_TIMED}, {_agent("agent_id")} AS agent_id, own.size AS bytes, own.queue_id,
            json_extract(own.extdata, '$.flags') AS flags,
            'SCRATCH_MEMORY_' || CASE own.type WHEN 'RECLAIM' THEN 'ASYNC_RECLAIM' ELSE own.type END AS name
        FROM (SELECT * FROM rocpd_memory_allocate WHERE level = 'SCRATCH') own {_OF_PROCESS}
    """,
}
_ARGUMENTS = """
    SELECT event.stack_id, CAST(arg.type AS TEXT), CAST(arg.name AS TEXT),
        coalesce(CAST(arg.value AS TEXT), '')
    FROM rocpd_arg arg JOIN rocpd_event event ON event.id = arg.event_id AND event.guid = arg.guid
    WHERE arg.guid = ? AND arg.type IS NOT NULL AND arg.name IS NOT NULL ORDER BY arg.event_id, arg.position
"""
_FACTS = "SELECT CAST(tag AS TEXT), value FROM rocpd_metadata WHERE tag IS NOT NULL"
_PROCESSES = """
    SELECT id, guid, pid, command, extdata,
        (SELECT hostname FROM rocpd_info_node WHERE id = own.nid AND guid = own.guid) AS hostname
    FROM rocpd_info_process own
"""


class _Process(JsonObject):
    id: int
    guid: str
    pid: UInt32
    command: str | None
    extdata: str | None
    hostname: str | None


class _Place(JsonObject):
    """A process's place in its job, which only our own files have."""

    rank: UInt32 | None = None
    job_size: UInt32 | None = None


def read_database(path: Path) -> list[ImportedProcess]:
    # As immutable, it needs no lock, and so opens in a folder that is read-only.
    with (
        _unpacked(path) as file,
        closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database,
    ):
        database.text_factory = lambda raw: raw.decode(errors="backslashreplace")
        names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if "rocpd_kernel_dispatch" in names:
            described = msgspec.convert(list(_records(database, _PROCESSES)), list[_Process])
            return [_read_process(path, database, stored) for stored in described]
        if "KERN" not in names:
            raise NoResultsError(other_database(path, names))
        tables = {
            name: _records(database, f"SELECT * FROM {name}")
            for name in _rocprof_traces.TABLES
            if name in names
        }
        return [_rocprof_traces.read_tables(path, tables)]


def _read_process(path: Path, database: sqlite3.Connection, stored: _Process) -> ImportedProcess:
    def table(query: str) -> pl.DataFrame:
        cursor = database.execute(query, {"id": stored.id, "guid": stored.guid})
        schema = {column[0]: _TYPES[column[0]] for column in cursor.description}
        pieces = iter(lambda: cursor.fetchmany(_ROWS_AT_A_TIME), [])
        return pl.concat([pl.DataFrame(schema=schema), *(_typed(rows, schema) for rows in pieces)])

    described = database.execute(
        "SELECT extdata FROM rocpd_info_agent WHERE guid = ? ORDER BY id", [stored.guid]
    )
    texts = msgspec.convert([text for (text,) in described], list[str])
    place = msgspec.json.decode(stored.extdata or "{}", type=_Place)
    process = ImportedProcess(
        path,
        agents=from_records(msgspec.json.decode(text, type=dict[str, Any]) for text in texts),
        pid=stored.pid,
        host={"hostname": stored.hostname} if stored.hostname else {},
    )
    apply_facts(process, [("Command", stored.command or "")])
    apply_facts(process, [(tag, str(value)) for tag, value in database.execute(_FACTS)])
    process.rank, process.job_size = place.rank, place.job_size

    kernels = table(_KERNELS).drop_nulls("kernel_name")
    process.symbols = dict(kernels.select("kernel_name", "name").drop_nulls().iter_rows())
    dispatches = table(_DISPATCHES).join(kernels, "kernel_id", "left", maintain_order="left")
    process.dispatches = dispatches.select(name for name in DISPATCH_SCHEMA if name in dispatches.columns)
    rows = dispatches.select("event_id").with_row_index("row")
    cells = table(_COUNTERS).join(rows, "event_id", maintain_order="left")
    process.values = {name: Values((), data) for name, data in pivot(process, cells, len(rows)).items()}
    process.events = by_domain(pl.concat([table(_REGIONS), table(_MARKS)], how="diagonal"))
    for call, listed in itertools.groupby(database.execute(_ARGUMENTS, [stored.guid]), lambda row: row[0]):
        process.arguments[call] = tuple(Argument(*row[1:]) for row in listed)
    process.events |= {kind: events for kind, query in _TRANSFERS.items() if len(events := table(query))}
    return process


def _typed(rows: list[Any], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    try:
        return pl.DataFrame(rows, schema, orient="row")
    except pl.exceptions.ComputeError as error:  # SQLite lets any cell hold anything
        raise msgspec.ValidationError(str(error)) from None


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """The file, or a temporary copy if it is compressed, since SQLite needs a plain one."""
    if not is_compressed(path):
        yield path.resolve()
        return
    with tempfile.NamedTemporaryFile(prefix="rocprofpy-") as copy, open_content(path) as content:
        shutil.copyfileobj(content, copy)
        copy.flush()
        yield Path(copy.name).resolve()


def _records(database: sqlite3.Connection, query: str) -> Iterator[dict[str, object]]:
    cursor = database.execute(query)
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)
