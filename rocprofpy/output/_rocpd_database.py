"""An SQLite database with the tables and views of rocpd's schema 3, filled a table of rows at a time."""

import itertools
import sqlite3
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rocprofpy.output._sql_inserts import insert_rows
from rocprofpy.results._distinct import map_distinct

# Tables also have an id and a guid first, and extdata last. A column without a type is an integer.
_OWNER = "nid pid"
_TABLES = {
    "metadata": "tag:TEXT value:TEXT",
    "info_node": """hash machine_id:TEXT system_name:TEXT hostname:TEXT release:TEXT version:TEXT
        hardware_name:TEXT domain_name:TEXT""",
    "string": "string:TEXT",
    "info_process": "nid ppid pid init fini start end command:TEXT environment:JSONB",
    "info_thread": "nid ppid pid tid name:TEXT start end",
    "info_agent": f"""{_OWNER} type:TEXT absolute_index logical_index type_index uuid name:TEXT
        model_name:TEXT vendor_name:TEXT product_name:TEXT user_name:TEXT""",
    "info_queue": f"{_OWNER} name:TEXT",
    "info_stream": f"{_OWNER} name:TEXT",
    "info_pmc": f"""{_OWNER} agent_id target_arch:TEXT event_code instance_id name:TEXT symbol:TEXT
        description:TEXT long_description:TEXT component:TEXT units:TEXT value_type:TEXT block:TEXT
        expression:TEXT is_constant is_derived""",
    "info_code_object": f"{_OWNER} agent_id uri:TEXT load_base load_size load_delta storage_type:TEXT",
    "info_kernel_symbol": f"""{_OWNER} code_object_id kernel_name:TEXT display_name:TEXT kernel_object
        kernarg_segment_size kernarg_segment_alignment group_segment_size private_segment_size sgpr_count
        arch_vgpr_count accum_vgpr_count""",
    "track": f"{_OWNER} tid name_id",
    "event": "category_id stack_id parent_stack_id correlation_id call_stack:JSONB line_info:JSONB",
    "arg": "event_id position type:TEXT name:TEXT value:TEXT",
    "pmc_event": "event_id pmc_id value:REAL",
    "region": f"{_OWNER} tid start end name_id event_id",
    "sample": "track_id timestamp event_id",
    "kernel_dispatch": f"""{_OWNER} tid agent_id kernel_id dispatch_id queue_id stream_id start end
        private_segment_size group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z
        grid_size_x grid_size_y grid_size_z region_name_id event_id""",
    "memory_copy": f"""{_OWNER} tid start end name_id dst_agent_id dst_address src_agent_id src_address size
        queue_id stream_id region_name_id event_id""",
    "memory_allocate": f"""{_OWNER} tid agent_id type:TEXT level:TEXT start end address size queue_id
        stream_id event_id""",
}
# Ours alone, so it is there only when they were collected.
_DEVICE_COUNTERS = {"device_counter": f"{_OWNER} agent_id start end name:TEXT value:REAL"}
_WITHOUT_EXTDATA = ("metadata", "info_node", "string")
_VIEWS = Path(__file__).with_name("rocpd_views.sql")
_PAGE_BYTES = 1 << 14  # large pages fill faster, but each of the 20 tables takes at least one


class Database:
    """Each process has a guid of its own, by which AMD's tools tell ranks apart and join their rows."""

    def __init__(
        self, connection: sqlite3.Connection, metadata: list[tuple[str, str]], *, device_counters: bool
    ) -> None:
        self._connection = connection
        self._guid = str(uuid.uuid4())
        self._guids = itertools.chain([self._guid], (str(uuid.uuid4()) for _ in itertools.count()))
        self._suffix = "_" + self._guid.replace("-", "_")
        self._strings: dict[str, int] = {}
        tables = _TABLES | _DEVICE_COUNTERS if device_counters else _TABLES
        self._taken: dict[str, set[int]] = {name: set() for name in tables}
        self._highest = dict.fromkeys(tables, 0)
        # The file gets its name only once it is whole, so a journal would protect nothing.
        script = [
            f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
        ]
        script += [self._definition(name, columns) for name, columns in tables.items()]
        connection.executescript("\n".join([*script, _VIEWS.read_text()]))
        identity = [("schema_version", "3"), ("uuid", self._suffix), ("guid", self._guid)]
        statement = f"INSERT INTO {self._table('metadata')} (tag, value) VALUES (?, ?)"
        connection.executemany(statement, identity + metadata)

    def begin_process(self) -> None:
        """Gives the rows from now on the next guid. The first is the database's own."""
        self._guid = next(self._guids)
        self._strings = {}

    def add(self, table: str, wanted_id: int | None, row: Mapping[str, Any]) -> int:
        """Adds a row and returns its id, which is the wanted one unless an earlier process has taken that."""
        taken = self._taken[table]
        number = self._highest[table] + 1 if wanted_id is None or wanted_id in taken else wanted_id
        taken.add(number)
        self._highest[table] = max(self._highest[table], number)
        values = {"id": number, "guid": self._guid, **row}
        columns, places = ", ".join(f'"{name}"' for name in values), ", ".join("?" * len(values))
        statement = f"INSERT INTO {self._table(table)} ({columns}) VALUES ({places})"
        self._connection.execute(statement, list(values.values()))
        return number

    def extend(self, table: str, rows: pl.DataFrame, period: int = 1) -> pl.Series:
        """Adds rows and returns their ids, which SQLite numbers on from the table's last."""
        first = self._highest[table] + 1
        self._highest[table] += len(rows)
        insert_rows(self._connection, self._table(table), rows, {"guid": f"'{self._guid}'"}, period)
        return pl.int_range(first, first + len(rows), eager=True)

    def string(self, text: str) -> int:
        if text not in self._strings:
            self._strings[text] = self.add("string", None, {"string": text})
        return self._strings[text]

    def strings(self, texts: pl.Series) -> pl.Series:
        return map_distinct(texts.fill_null(""), self.string, pl.Int64())

    def _table(self, name: str) -> str:
        return f"rocpd_{name}{self._suffix}"

    def _definition(self, table: str, listed: str) -> str:
        columns = ["id INTEGER PRIMARY KEY"]
        if table != "metadata":
            columns.append(f"guid TEXT DEFAULT '{self._guid}'")
        for column in listed.split() if table in _WITHOUT_EXTDATA else [*listed.split(), "extdata:JSONB"]:
            name, _, kind = column.partition(":")
            default = " DEFAULT '{}'" if kind == "JSONB" else ""
            columns.append(f'"{name}" {kind or "INTEGER"}{default}')
        return (
            f"CREATE TABLE {self._table(table)} ({', '.join(columns)});\n"
            f"CREATE VIEW rocpd_{table} AS SELECT * FROM {self._table(table)};"
        )
