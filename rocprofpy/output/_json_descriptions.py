"""The parts of rocprofv3's JSON that describe a process: its agents, counters, code objects and kernels."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from rocprofpy.capture._profile import Agent, Counter, Process, Profile
from rocprofpy.hsa._names import base_name
from rocprofpy.metrics._dimensions import DIMENSION_IDS, encode_record_id
from rocprofpy.output._agents import agent_fields

Json = dict[str, Any]

# A record's `kind` is a position in this list, and its `operation` a position among that kind's.
_RECORD_KINDS: dict[str, Sequence[str]] = {
    "NONE": (),
    "HSA_CORE_API": (),
    "HSA_AMD_EXT_API": (),
    "HSA_IMAGE_EXT_API": (),
    "HSA_FINALIZE_EXT_API": (),
    "HIP_RUNTIME_API": (),
    "HIP_COMPILER_API": (),
    "MARKER_CORE_API": (),
    "MARKER_CONTROL_API": (),
    "MARKER_NAME_API": (),
    "MEMORY_COPY": (),
    "KERNEL_DISPATCH": ("KERNEL_DISPATCH_NONE", "KERNEL_DISPATCH_ENQUEUE", "KERNEL_DISPATCH_COMPLETE"),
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


def record_codes(kind: str, operation: str) -> tuple[int, int]:
    return list(_RECORD_KINDS).index(kind), _RECORD_KINDS[kind].index(operation)


def metadata(profile: Profile, process: Process) -> Json:
    return {
        "node": dict(process.host),
        "pid": process.pid,
        "init_time": process.start_ns,
        "fini_time": process.end_ns,
        "command": list(process.command),
        "config": {"kernel_trace": profile.kernel_trace, "counters": list(profile.counter_names)},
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
            "runtime_visibility": {"hsa": int(described.product_name is not None)},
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


def counter(described: Counter, counter_id: int) -> Json:
    """`instances` is in the order of each dispatch's records of this counter."""
    names = list(described.dimensions)
    every = itertools.product(*map(range, described.dimensions.values()))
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
        "dimensions": _dimensions(described.dimensions),
        "instances": [_instance(counter_id, dict(zip(names, indices, strict=True))) for indices in every],
    }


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
    extents = {name: size for counter in process.counters for name, size in counter.dimensions.items()}
    return {
        "callback_records": [],
        "buffer_records": [
            {"kind": kind, "operations": list(names)} for kind, names in _RECORD_KINDS.items()
        ],
        "marker_api": [],
        "correlation_id": {"external": []},
        "counters": {"dimension_ids": _dimensions(extents)},
        "pc_sample_instructions": [],
        "pc_sample_comments": [],
        "att_filenames": [],
        "code_object_snapshot_filenames": [],
    }


def code_objects(process: Process) -> list[Json]:
    copied = ("load_base", "load_size", "load_delta", "storage_type", "memory_base", "memory_size")
    return [
        {
            "size": 88,
            "code_object_id": row["code_object_id"],
            "agent_id": {"handle": row["agent_id"]},
            "uri": row["uri"],
            **{name: row[name] for name in copied},
        }
        for row in _indexed_by_id(
            process.code_objects.to_dicts(), "code_object_id", process.code_objects.columns
        )
    ]


def kernel_symbols(process: Process) -> list[Json]:
    return [
        {
            "size": 88,
            "kernel_id": row["kernel_id"],
            "code_object_id": row["code_object_id"],
            "kernel_name": row["symbol"],
            "kernel_object": row["kernel_object"],
            "kernarg_segment_size": row["kernarg_bytes"],
            "kernarg_segment_alignment": row["kernarg_alignment"],
            "group_segment_size": row["static_lds_bytes"],
            "private_segment_size": row["static_scratch_bytes"],
            "sgpr_count": row["sgpr_count"],
            "arch_vgpr_count": row["vgpr_count"],
            "accum_vgpr_count": row["agpr_count"],
            "kernel_code_entry_byte_offset": row["entry_offset"],
            "kernel_address": {"handle": row["entry_offset"] and row["kernel_object"] + row["entry_offset"]},
            "formatted_kernel_name": row["kernel_name"],
            "demangled_kernel_name": row["kernel_name"],
            "truncated_kernel_name": base_name(row["kernel_name"]),
        }
        for row in _indexed_by_id(process.kernels.to_dicts(), "kernel_id", process.kernels.columns)
    ]


def _indexed_by_id(rows: list[Json], key: str, columns: Sequence[str]) -> list[Json]:
    """Readers use an id as a position, so ids that name nothing, 0 among them, get rocprofv3's filler."""
    filler = {name: "" if name in ("uri", "symbol", "kernel_name") else 0 for name in columns}
    by_id = {row[key]: row for row in rows}
    return [by_id.get(number, filler) for number in range(max(by_id, default=0) + 1)]
