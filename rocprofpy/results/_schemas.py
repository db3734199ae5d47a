"""The columns of a Profile's tables."""

import polars as pl

from rocprofpy.results._record_kinds import RECORD_KINDS

PROCESS_KEY = {"process_key": pl.Categorical()}  # the last column of every table of records
DISPATCH_SCHEMA = pl.Schema(
    {
        "process_id": pl.UInt32(),
        "dispatch_id": pl.UInt64(),
        "correlation_id": pl.UInt64(),
        "agent_id": pl.UInt32(),
        "queue_id": pl.UInt32(),
        "stream_id": pl.UInt32(),  # HIP's; 0 is the default stream, and null is unknown
        "thread_id": pl.UInt32(),
        "kernel_id": pl.UInt32(),
        "kernel_name": pl.Categorical(),
        "range_name": pl.Categorical(),  # the innermost ROCTx range around the launch
        "range_path": pl.Categorical(),  # all of them, outermost first, joined by " > "
        "start_ns": pl.Int64(),
        "end_ns": pl.Int64(),
        "grid_x": pl.UInt32(),
        "grid_y": pl.UInt32(),
        "grid_z": pl.UInt32(),
        "workgroup_x": pl.UInt32(),
        "workgroup_y": pl.UInt32(),
        "workgroup_z": pl.UInt32(),
        "group_segment_bytes": pl.UInt32(),
        "lds_bytes": pl.UInt32(),
        "scratch_bytes": pl.UInt32(),
        "vgpr_count": pl.UInt32(),
        "agpr_count": pl.UInt32(),
        "sgpr_count": pl.UInt32(),
        "wave_size": pl.UInt32(),
        "kernel_code": pl.Categorical(),  # a digest, equal for the same code
        "range_stack": pl.Categorical(),  # the ranges of range_path, as a list in JSON
        "launch_stack": pl.Categorical(),  # the frames of its launch, outermost first, as a list in JSON
        **PROCESS_KEY,
    }
)
# A row for each kernel. Of a dispatch's columns, only the name is known.
KERNEL_STATISTICS_SCHEMA = pl.Schema(
    DISPATCH_SCHEMA | {"calls": pl.Int64(), "total_ns": pl.Int64(), "deviation_ns": pl.Float64()}
)
_EVERY_EVENT = {
    "process_id": pl.UInt32(),
    "thread_id": pl.UInt32(),
    "correlation_id": pl.UInt64(),
    "name": pl.Categorical(),  # the function, message, direction or operation, as rocprofv3 spells it
    "start_ns": pl.Int64(),
    "end_ns": pl.Int64(),  # null if it never ended
}
EVENT_SCHEMAS = {
    kind.name: pl.Schema(
        _EVERY_EVENT | {name: getattr(pl, dtype)() for name, dtype in kind.columns.items()} | PROCESS_KEY
    )
    for kind in RECORD_KINDS.values()
}
DEVICE_SCHEMA = pl.Schema(
    {"process_id": pl.UInt32(), "agent_id": pl.UInt32(), "start_ns": pl.Int64(), "end_ns": pl.Int64()}
)
DISPATCH_KEYS = ("process_id", "dispatch_id", "kernel_name")

GRID_SIZE = pl.col("grid_x").cast(pl.UInt64) * pl.col("grid_y") * pl.col("grid_z")
WORKGROUP_SIZE = pl.col("workgroup_x") * pl.col("workgroup_y") * pl.col("workgroup_z")
DURATION_NS = pl.col("end_ns") - pl.col("start_ns")

UNKNOWN_KERNEL = "(unknown kernel)"
KERNEL_SCHEMA = pl.Schema(
    {
        "kernel_id": pl.UInt32,
        "code_object_id": pl.UInt32,
        "agent_id": pl.UInt32,
        "symbol": pl.String,
        "kernel_name": pl.String,
        "kernel_object": pl.UInt64,
        "entry_offset": pl.Int64,
        "kernarg_bytes": pl.UInt32,
        "kernarg_alignment": pl.UInt32,
        "static_lds_bytes": pl.UInt32,
        "static_scratch_bytes": pl.UInt32,
        "vgpr_count": pl.UInt32,
        "agpr_count": pl.UInt32,
        "sgpr_count": pl.UInt32,
        "wave_size": pl.UInt32,
        "kernel_code": pl.String,
    }
)
CODE_OBJECT_SCHEMA = pl.Schema(
    {
        "code_object_id": pl.UInt32,
        "agent_id": pl.UInt32,
        "uri": pl.String,
        "content_hash": pl.String,  # 32 hexadecimal digits
        "path": pl.Binary,  # of the capture's copy of the binary; a path need not be UTF-8
        "loaded_ns": pl.Int64,
        "unloaded_ns": pl.Int64,
        "load_base": pl.UInt64,
        "load_size": pl.UInt64,
        "load_delta": pl.Int64,
        "storage_type": pl.UInt32,
        "memory_base": pl.UInt64,
        "memory_size": pl.UInt64,
    }
)


def conform(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The table with the schema's columns. Those that it lacks are null."""
    present = set(table.columns)
    absent = {name: pl.lit(None) for name in schema if name not in present}
    return table.with_columns(**absent).select(schema.names()).cast(schema)
