"""The parts of rocprofv3's JSON that describe a process: its agents, counters, code objects and kernels."""

import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rocprofpy.analysis._statistics import Tally, totals
from rocprofpy.binaries._names import as_text, base_name, demangle
from rocprofpy.metrics._dimensions import DIMENSION_IDS, encode_record_id
from rocprofpy.output._agents import agent_fields
from rocprofpy.results._profile import Agent, Counter, Process, Profile
from rocprofpy.results._schemas import CODE_OBJECT_SCHEMA, KERNEL_SCHEMA

Json = dict[str, Any]

NODE = ("machine_id", "system_name", "hostname", "release", "version", "hardware_name", "domain_name")
# rocprofv3's own settings. Outputs are made from a capture afterwards, so these have no value here.
_SETTINGS = """
    tmp_directory raw_output_path raw_output_file raw_tmp_directory perfetto_shmem_size_hint
    perfetto_buffer_size perfetto_buffer_fill_policy perfetto_backend summary summary_per_domain
    summary_groups summary_unit summary_file csv_output json_output pftrace_output otf2_output
    summary_output rocpd_output kernel_rename group_by_queue
"""
_STATISTICS: dict[str, str | pl.Expr] = {
    "count": "calls",
    "sum": "total_ns",
    "sqr": "squares",
    "min": "min_ns",
    "max": "max_ns",
    "mean": "mean_ns",
    "stddev": pl.col("variance").sqrt(),
    "variance": "variance",
}
# Bit fields of the driver's properties, lowest first. A number after a colon is a width other than 1.
_CAPABILITY = """
    HotPluggable HSAMMUPresent SharedWithGraphics QueueSizePowerOfTwo QueueSize32bit QueueIdleEvent VALimit
    WatchPointsSupported WatchPointsTotalBits:4 DoorbellType:2 AQLQueueDoubleMap DebugTrapSupported
    WaveLaunchTrapOverrideSupported WaveLaunchModeSupported PreciseMemoryOperationsSupported
    DEPRECATED_SRAM_EDCSupport Mem_EDCSupport RASEventNotify ASICRevision:4 SRAM_EDCSupport SVMAPISupported
    CoherentHostAccess DebugSupportedFirmware
"""
_PARTS = {
    "mem_banks": ("heap_type width mem_clk_max size_in_bytes", "flags", "HotPluggable NonVolatile"),
    "caches": (
        "processor_id_low size level cache_line_size cache_lines_per_tag association latency",
        "type",
        "Data Instruction CPU HSACU",
    ),
    "io_links": (
        "type version_major version_minor node_from node_to weight min_latency max_latency min_bandwidth "
        "max_bandwidth recommended_transfer_size",
        "flags",
        "Override NonCoherent NoAtomics32bit NoAtomics64bit NoPeerToPeerDMA",
    ),
}


def metadata(profile: Profile, process: Process, prefix: Path) -> Json:
    return {
        "node": {"id": 0, "hash": 0} | dict.fromkeys(NODE) | dict(process.host),
        "pid": process.pid,
        "init_time": process.start_ns,
        "fini_time": process.end_ns,
        "command": list(process.command),
        "config": {
            "output_path": as_text(bytes(prefix.parent)),
            "output_file": as_text(os.fsencode(prefix.name)),
        }
        | dict.fromkeys(_SETTINGS.split()),
        "rank": process.rank,
        "job_size": process.job_size,
        "kernel_trace": profile.kernel_trace,
        "traces": list(profile.traces),
        "counter_names": list(profile.counter_names),
        "device": profile.device,
        "partial": profile.partial,
        "warnings": list(profile.warnings),
    }


def agent(described: Agent, process: Process) -> Json:
    fields = agent_fields(described)
    is_gpu = fields.pop("agent_type") == "GPU"
    for limit in "workgroup_max_dim", "grid_max_dim":
        fields[limit] = {axis: fields.pop(f"{limit}_{axis}") for axis in "xyz"}
    alike = [other for other in process.agents if (other.gpu_index is not None) == is_gpu]
    unique_id = described.properties.get("unique_id", 0).to_bytes(16, "little")
    return (
        {"size": 312, "id": {"handle": described.agent_id}, "type": 2 if is_gpu else 1}
        | fields
        | {
            "capability": _bits(fields["capability"], _CAPABILITY),
            "fw_version": _bits(fields["fw_version"], "uCode:10 Major:6 Minor:8 Stepping:8"),
            "sdma_fw_version": _bits(fields["sdma_fw_version"], "uCodeSDMA:10 uCodeRes:22"),
            "logical_node_type_id": alike.index(described),
            "gpu_index": described.gpu_index if is_gpu else -1,
            "runtime_visibility": dict.fromkeys(("hip", "rccl", "rocdecode"))
            | {"hsa": int(described.product_name is not None)},
            "uuid": {"bytes": {f"value{position}": byte for position, byte in enumerate(unique_id)}},
        }
        | {
            kind: [_part(part, *form) for part in described.parts.get(kind, ())]
            for kind, form in _PARTS.items()
        }
    )


def _part(properties: Mapping[str, int], numbers: str, bit_field: str, layout: str) -> Json:
    return {name: properties.get(name) for name in numbers.split()} | {
        bit_field: _bits(properties.get(bit_field), layout)
    }


def _bits(value: int | None, layout: str) -> Json:
    fields, shift = {}, 0
    for name, _, width in (field.partition(":") for field in layout.split()):
        fields[name] = None if value is None else value >> shift & (1 << int(width or 1)) - 1
        shift += int(width or 1)
    return fields


def counters(profile: Profile, process: Process) -> list[Json]:
    """Counters with their positions among the profile's as ids, from 1. Imported ones may be mere names."""
    ids = {name: number for number, name in enumerate(profile.counter_names, 1)}
    described = [counter(own, ids[own.name]) for own in process.counters]
    known = {own.name for own in process.counters}
    return described + [
        counter(Counter(name, 0, "", "", "", None, {}, None), number) | {"agent_id": {"handle": None}}
        for name, number in ids.items()
        if name not in known
    ]


def counter(described: Counter, counter_id: int) -> Json:
    """A counter's description, with `instances` in the order of each dispatch's records of it."""
    extents = _extents(described)
    every = itertools.product(*map(range, extents.values()))
    return {
        "agent_id": {"handle": described.agent_id},
        "id": {"handle": counter_id},
        "is_constant": int(described.block is None and described.expression is None),
        "is_derived": int(described.expression is not None),
        "name": described.name,
        "description": described.description,
        "block": described.block or "",
        "expression": described.expression or "",
        "unit": described.unit,
        "fidelity": described.fidelity,
        "dimensions": _dimensions(extents),
        "instances": [_instance(counter_id, dict(zip(extents, indices, strict=True))) for indices in every],
    }


def _extents(described: Counter) -> Mapping[str, int]:
    """A counter's dimensions as rocprofv3 gives them, where a single value is one instance."""
    return described.dimensions or {"DIMENSION_INSTANCE": 1}


def _dimensions(extents: Mapping[str, int]) -> list[Json]:
    return [
        {"id": DIMENSION_IDS[name], "instance_size": size, "name": name} for name, size in extents.items()
    ]


def _instance(counter_id: int, coordinates: dict[str, int]) -> Json:
    return {
        "instance_id": encode_record_id(counter_id, coordinates),
        "counter_id": counter_id,
        "dimensions": [{"dimension_name": name, "index": index} for name, index in coordinates.items()],
    }


def strings(process: Process) -> Json:
    extents = {name: size for own in process.counters for name, size in _extents(own).items()}
    return {
        "callback_records": [],
        "counters": {"dimension_ids": _dimensions(extents)},
        "att_filenames": [],
        "code_object_snapshot_filenames": [],
    }


def code_objects(process: Process) -> list[Json]:
    rows = {row["code_object_id"]: row for row in process.code_objects.to_dicts()}
    return [code_object(rows.get(number) or _filler(CODE_OBJECT_SCHEMA)) for number in _positions(rows)]


def code_object(row: Json) -> Json:
    copied = "uri load_base load_size load_delta storage_type memory_base memory_size"
    ours = "content_hash loaded_ns unloaded_ns"
    identity = {"size": 88, "code_object_id": row["code_object_id"], "agent_id": {"handle": row["agent_id"]}}
    return identity | {name: row[name] for name in f"{copied} {ours}".split()}


def kernel_symbols(rows: Mapping[int, Json]) -> list[Json]:
    filler = kernel_symbol(0, _filler(KERNEL_SCHEMA))
    return [kernel_symbol(number, rows[number]) if number in rows else filler for number in _positions(rows)]


def kernel_symbol(kernel_id: int, row: Json) -> Json:
    demangled = demangle(row["symbol"] or "") or row["kernel_name"] or ""
    entry = row["entry_offset"] and row["kernel_object"] and row["kernel_object"] + row["entry_offset"]
    return {
        "size": 88,
        "kernel_id": kernel_id,
        "loaded_kernel_id": row["kernel_id"],  # ours: its id in the other formats
        "code_object_id": row["code_object_id"],
        "kernel_name": row["symbol"] or row["kernel_name"],
        "kernel_object": row["kernel_object"],
        "kernarg_segment_size": row["kernarg_bytes"],
        "kernarg_segment_alignment": row["kernarg_alignment"],
        "group_segment_size": row["static_lds_bytes"],
        "private_segment_size": row["static_scratch_bytes"],
        "sgpr_count": row["sgpr_count"],
        "arch_vgpr_count": row["vgpr_count"],
        "accum_vgpr_count": row["agpr_count"],
        "kernel_code_entry_byte_offset": row["entry_offset"],
        "kernel_address": {"handle": entry},
        "formatted_kernel_name": row["kernel_name"],
        "demangled_kernel_name": demangled,
        "truncated_kernel_name": base_name(demangled),
    }


def _positions(rows: Mapping[int, Json]) -> range:
    """The ids that a list has room for. Readers use an id as a position, so 0 and any gaps are among them."""
    return range(max(rows, default=0) + 1)


def _filler(schema: pl.Schema) -> Json:
    return {name: "" if dtype == pl.String else 0 for name, dtype in schema.items()}


def summary(tallies: Mapping[str, Tally]) -> list[Json]:
    tables = {kind.upper(): table for kind, tally in tallies.items() if len(table := tally.table())}
    whole = dict(_statistics(totals(tables)))
    return [
        {
            "domain": domain,
            "stats": whole[domain]
            | {"operations": [{"key": name, "value": row} for name, row in _statistics(table.sort("name"))]},
        }
        for domain, table in tables.items()
    ]


def _statistics(table: pl.DataFrame) -> Iterator[tuple[str, Json]]:
    figures = table.select(cereal_class_version=pl.lit(0), **_STATISTICS)
    return zip(table["name"], figures.iter_rows(named=True), strict=True)
