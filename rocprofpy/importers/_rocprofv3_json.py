"""rocprofv3's results.json."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rocprofpy.importers._agents import from_records
from rocprofpy.importers._imported_process import Part
from rocprofpy.metrics._dimensions import DIMENSION_ALIASES
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._schemas import DISPATCH_SCHEMA, EVENT_SCHEMAS

ROOT_KEY = "rocprofiler-sdk-tool"

Json = dict[str, Any]

_IN_DISPATCH_INFO = (
    *("agent_id", "queue_id", "kernel_id", "dispatch_id", "scratch_bytes", "group_segment_bytes"),
    *(f"{size}_{axis}" for size in ("grid", "workgroup") for axis in "xyz"),
)
_IN_DISPATCH = ("thread_id", "stream_id", "correlation_id", "start_ns", "end_ns", *_IN_DISPATCH_INFO)
_KERNEL_FIELDS = {
    "vgpr_count": "arch_vgpr_count",
    "agpr_count": "accum_vgpr_count",
    "sgpr_count": "sgpr_count",
}


def compact(record: Json) -> Any:
    """Called for each object as it is parsed. The many small ones would take gigabytes as dictionaries."""
    if "handle" in record and len(record) == 1:
        return record["handle"]
    if "counter_id" in record and "value" in record:
        return record["counter_id"], record["value"]
    if "dispatch_info" not in record:
        return record
    info = record["dispatch_info"]
    grid, workgroup = info["grid_size"], info["workgroup_size"]
    return (
        *(record.get("thread_id"), record.get("stream_id"), record["correlation_id"]["internal"]),
        *(record.get("start_timestamp"), record.get("end_timestamp")),
        *(info["agent_id"], info["queue_id"], info["kernel_id"], info["dispatch_id"]),
        *(info["private_segment_size"], info["group_segment_size"]),
        *(grid["x"], grid["y"], grid["z"], workgroup["x"], workgroup["y"], workgroup["z"]),
    )


def read_processes(path: Path, document: Json) -> Iterator[Part]:
    for process in document[ROOT_KEY]:
        metadata = process["metadata"]
        part = Part(
            path,
            agents=from_records(process["agents"]),
            pid=int(metadata["pid"]),
            command=list(map(str, metadata.get("command", ()))),
            host={key: value for key, value in metadata.get("node", {}).items() if isinstance(value, str)},
            device="virtual" if metadata.get("device") == "virtual" else "hardware",
            partial=bool(metadata.get("partial")),
            warnings=list(map(str, metadata.get("warnings", ()))),
        )
        agents = {
            given["id"]: own.agent_id for given, own in zip(process["agents"], part.agents, strict=True)
        }
        _read_dispatches(part, process, agents)
        for kind in EVENT_SCHEMAS:
            if records := process["buffer_records"].get(kind):
                part.events[kind] = _events(kind, records, process["strings"], agents)
        yield part


def _read_dispatches(part: Part, process: Json, agents: Mapping[int, int]) -> None:
    counted = process.get("callback_records", {}).get("counter_collection", [])
    at = _IN_DISPATCH.index("dispatch_id")
    records = {own["dispatch_data"][at]: (own["thread_id"], *own["dispatch_data"][1:]) for own in counted}
    records |= {own[at]: own for own in process["buffer_records"].get("kernel_dispatch", ())}
    schema = {name: DISPATCH_SCHEMA[name] for name in _IN_DISPATCH} | {"agent_id": pl.UInt64()}
    table = pl.DataFrame(list(records.values()), schema, orient="row")

    symbols = [symbol for symbol in process["kernel_symbols"] if symbol["kernel_name"] or symbol["kernel_id"]]
    part.symbols = {symbol["formatted_kernel_name"]: symbol["kernel_name"] for symbol in symbols}
    fields = {"kernel_id": "kernel_id", "kernel_name": "formatted_kernel_name"} | _KERNEL_FIELDS
    kernels = pl.DataFrame(
        {name: [symbol.get(key) for symbol in symbols] for name, key in fields.items()},
        {name: DISPATCH_SCHEMA[name] for name in fields},
    )
    part.dispatches = table.with_columns(
        pl.col("agent_id").replace_strict(agents, default=None, return_dtype=pl.UInt32)
    ).join(kernels.unique("kernel_id"), "kernel_id", "left", maintain_order="left")

    row_of = {dispatch_id: row for row, dispatch_id in enumerate(records)}
    samples: dict[int, dict[int, list[float | None]]] = {}
    for own in counted:
        row = row_of[own["dispatch_data"][at]]
        for counter_id, value in own["records"]:
            samples.setdefault(counter_id, {}).setdefault(row, []).append(value)
    _read_counters(part, process.get("counters", ()), samples)


def _read_counters(part: Part, counters: Sequence[Json], samples: Mapping[int, Mapping[int, Any]]) -> None:
    described = {counter["id"]: counter for counter in counters}
    by_name: dict[str, dict[int, Any]] = {}
    for counter_id, rows in samples.items():
        by_name.setdefault(described[counter_id]["name"], {}).update(rows)
    for name, counter in {counter["name"]: counter for counter in counters}.items():
        if name in by_name:
            part.values[name] = _values(counter, by_name[name], len(part.dispatches))
            part.definitions[name] = Definition(name, counter.get("description", ""), counter.get("unit", ""))
            part.fidelity |= {name: counter["fidelity"]} if counter.get("fidelity") else {}


def _values(counter: Json, rows: Mapping[int, Sequence[float | None]], length: int) -> Values:
    extents = {
        DIMENSION_ALIASES.get(own["name"], own["name"]): own["instance_size"]
        for own in counter.get("dimensions", ())
    }
    widths = set(map(len, rows.values()))
    if widths == {math.prod(extents.values())}:
        data = np.full((length, *extents.values()), np.nan)
        data[list(rows)] = np.array(list(rows.values()), float).reshape(-1, *extents.values())
    else:  # GPUs of several shapes, or a release that does not describe them
        extents, data = {}, np.full(length, np.nan)
        data[list(rows)] = [np.array(own, float).sum() for own in rows.values()]
    data[np.isinf(data)] = np.nan
    is_ratio = widths != {1} and "/" in counter.get("expression", "")  # whose instances do not add up
    return Values(tuple(extents), data, np.full(length, np.nan) if is_ratio else None)


def _events(kind: str, records: Sequence[Json], strings: Json, agents: Mapping[int, int]) -> pl.DataFrame:
    messages = {entry["key"]: entry["value"] for entry in strings.get("marker_api", ())}

    def row(record: Json) -> Json:
        domain = strings["buffer_records"][record["kind"]]
        operation, correlation_id = (
            domain["operations"][record["operation"]],
            record["correlation_id"]["internal"],
        )
        address = record.get("address")
        return {
            "thread_id": record["thread_id"],
            "correlation_id": correlation_id,
            "name": messages.get(correlation_id, operation) if kind == "marker_api" else operation,
            "start_ns": record["start_timestamp"],
            "end_ns": record["end_timestamp"],
            "domain": domain["kind"],
            "operation": operation,
            "stream_id": record.get("stream_id"),
            "bytes": record.get("bytes", record.get("allocation_size")),
            "address": int(address, 16) if isinstance(address, str) else address,
            "agent_id": agents.get(record.get("agent_id", -1)),
            "source_agent_id": agents.get(record.get("src_agent_id", -1)),
            "destination_agent_id": agents.get(record.get("dst_agent_id", -1)),
        }

    return pl.DataFrame(map(row, records), EVENT_SCHEMAS[kind])
