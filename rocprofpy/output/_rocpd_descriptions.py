"""The rows of a rocpd database that describe one process, and the ids by which its records refer to them."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import polars as pl

from rocprofpy.output import _json_descriptions as describe
from rocprofpy.output._agents import agent_fields
from rocprofpy.output._json_rows import compact
from rocprofpy.output._rocpd_database import Database
from rocprofpy.output._symbols import Symbols
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Process

_STORAGE_TYPES = {1: "FILE", 2: "MEMORY"}
_SYMBOL_COLUMNS = """
    kernel_name kernel_object kernarg_segment_size kernarg_segment_alignment group_segment_size
    private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count
"""


def _add_node(database: Database, process: Process) -> int:
    host = {name: process.host.get(name) for name in describe.NODE}
    digest = int.from_bytes(hashlib.sha256(compact(host).encode()).digest()[:7], "big")
    return database.add(
        "info_node", digest >> 25, host | {"hash": digest, "machine_id": host["machine_id"] or f"{digest:x}"}
    )


def _without_nulls(described: describe.Json) -> str:
    """A description as extdata. AMD's readers stop at a null there, and take 0 or "" for unknown."""

    def filled(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: filled(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [filled(item, key) for item in value]
        return ("" if key.endswith("name") else 0) if value is None else value

    return compact(filled(described, ""))


class Descriptions:
    def __init__(self, database: Database, process: Process, counter_names: Sequence[str]) -> None:
        self._database = database
        self._process = process
        self._counter_names = counter_names
        node = _add_node(database, process)
        times = dict.fromkeys(("init", "start"), process.start_ns) | dict.fromkeys(
            ("fini", "end"), process.end_ns
        )
        row = {"nid": node, "pid": process.pid, "command": shlex.join(process.command), **times}
        row["extdata"] = compact({"rank": process.rank, "job_size": process.job_size})
        self.owner = {"nid": node, "pid": database.add("info_process", process.pid, row)}
        # Each of these adds its row when it first meets an id.
        self._adders: dict[str, Callable[[Any], int]] = {
            "thread": cache(self._thread),
            "agent": cache(self._agent),
            "queue": cache(self._queue),
            "stream": cache(self._stream),
            "kernel": cache(self._kernel),
        }
        self.counter_id = cache(self._counter)
        self.track_id = cache(self._track)
        for agent in process.agents:
            self._id("agent", agent.agent_id)
        self._code_objects = {
            row["code_object_id"]: self._code_object(row)
            for row in process.code_objects.iter_rows(named=True)
        }
        self._symbols = Symbols(process)
        for kernel in self._symbols.rows:
            self._id("kernel", kernel)

    def ids(self, kind: str, own_ids: pl.Series) -> pl.Series:
        return map_distinct(own_ids, self._adders[kind], pl.Int64())

    def kernel_ids(self, dispatches: pl.DataFrame) -> pl.Series:
        return self.ids("kernel", self._symbols.with_ids(dispatches)["kernel_id"])

    def _id(self, kind: str, own_id: int | None) -> int | None:
        return None if own_id is None else self._adders[kind](own_id)

    def _add(self, table: str, wanted_id: int | None, **row: Any) -> int:
        return self._database.add(table, wanted_id, self.owner | row)

    def _thread(self, thread: int) -> int:
        return self._add("info_thread", thread, tid=thread)

    def _queue(self, queue: int) -> int:
        return self._add("info_queue", queue, name=f"Queue {queue - 1}" if queue else "Default Queue")

    def _stream(self, stream: int) -> int:
        return self._add("info_stream", stream, name=f"Stream {stream - 1}" if stream else "Default Stream")

    def _track(self, thread: int | None, name: str) -> int:
        return self._add("track", None, tid=self._id("thread", thread), name_id=self._database.string(name))

    def _agent(self, agent_id: int) -> int:
        agent = next((agent for agent in self._process.agents if agent.agent_id == agent_id), None)
        if agent is None:
            return self._add("info_agent", agent_id, logical_index=agent_id)
        fields, described = agent_fields(agent), describe.agent(agent, self._process)
        return self._add(
            "info_agent",
            agent_id,
            type=fields["agent_type"],
            absolute_index=agent.node_id,
            logical_index=agent_id,
            type_index=described["logical_node_type_id"],
            uuid=fields["device_id"],
            user_name=agent.product_name,
            extdata=_without_nulls(described),
            **{name: fields[name] for name in ("name", "model_name", "vendor_name", "product_name")},
        )

    def _code_object(self, row: dict[str, Any]) -> int:
        return self._add(
            "info_code_object",
            row["code_object_id"],
            agent_id=self._id("agent", row["agent_id"]),
            storage_type=_STORAGE_TYPES.get(row["storage_type"]),
            extdata=compact(describe.code_object(row)),
            **{name: row[name] for name in ("uri", "load_base", "load_size", "load_delta")},
        )

    def _kernel(self, kernel_id: int) -> int:
        symbol = describe.kernel_symbol(kernel_id, self._symbols.rows[kernel_id])
        return self._add(
            "info_kernel_symbol",
            kernel_id,
            code_object_id=self._code_objects.get(symbol["code_object_id"]),
            display_name=symbol["formatted_kernel_name"],
            extdata=compact(symbol),
            **{name: symbol[name] for name in _SYMBOL_COLUMNS.split()},
        )

    def _counter(self, agent_id: int | None, position: int) -> int:
        name = self._counter_names[position]
        row: dict[str, Any] = {"name": name, "symbol": name, "target_arch": "GPU", "component": "rocm"}
        for counter in self._process.counters:
            if counter.name == name and counter.agent_id == agent_id:
                described = describe.counter(counter, position + 1)
                copied = ("description", "block", "expression", "is_constant", "is_derived")
                row |= {key: described[key] for key in copied} | {"units": counter.unit}
                row["extdata"] = compact({key: described[key] for key in ("dimensions", "fidelity")})
        return self._add(
            "info_pmc", position + 1, agent_id=self._id("agent", agent_id), value_type="ABS", **row
        )
