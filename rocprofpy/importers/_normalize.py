"""Brings what the tools spell differently to the profile's conventions."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocprofpy.binaries._names import demangle
from rocprofpy.gpus._allocation import LDS_GRANULE_BYTES
from rocprofpy.gpus._architectures import Architecture, find_architecture
from rocprofpy.importers._events import MARKER_OPERATION, with_ranges
from rocprofpy.importers._imported_process import GUID, ImportedProcess
from rocprofpy.importers._pc_samples import normalize_samples
from rocprofpy.metrics._dimensions import INSTANCE, XCC
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._distinct import distinct_rows
from rocprofpy.results._profile import Agent
from rocprofpy.results._schemas import (
    DISPATCH_SCHEMA,
    EVENT_SCHEMAS,
    KERNEL_STATISTICS_SCHEMA,
    UNKNOWN_KERNEL,
    conform,
)

_DESCRIPTOR_SUFFIX = re.compile(r" \[clone \.kd\]$| \(\.kd\)$")
_CHANNEL = re.compile(r"(TCC_\w+)\[(\d{1,4})\]")
_MOST_ALONG_A_DIMENSION = 64


def normalize(process: ImportedProcess, architecture: str | None, gpus: Sequence[int]) -> ImportedProcess:
    """The process in the profile's conventions. `gpus` has the ids that any process of the run used."""
    events = {
        kind: conform(table, EVENT_SCHEMAS[kind]).with_columns(process_id=pl.lit(process.pid, pl.UInt32))
        for kind, table in process.events.items()
    }
    if "marker_api" in events:
        operation = pl.coalesce("operation", MARKER_OPERATION.cast(pl.Categorical))
        events["marker_api"] = events["marker_api"].with_columns(operation=operation)
    process = normalize_samples(replace(process, events=events, symbols=dict(process.symbols)))
    if process.kernel_statistics is not None:
        named = replace(process, dispatches=process.kernel_statistics)
        _name_kernels(named)
        process.kernel_statistics = conform(named.dispatches, KERNEL_STATISTICS_SCHEMA)
    if process.dispatches.is_empty():
        return replace(process, dispatches=DISPATCH_SCHEMA.to_frame(), values={})
    process = _in_order(process)
    process.dispatches = process.dispatches.drop(GUID, strict=False)
    process.knows_axes = "grid_z" in process.dispatches.columns
    process.agents = _agents(process, architecture, gpus)
    process.dispatches = with_ranges(_resources(_timed(process), process.agents), events)
    _name_kernels(process)
    process.values = _with_channels_folded(process)
    return process


def _in_order(process: ImportedProcess) -> ImportedProcess:
    ids = process.dispatches.get_column("dispatch_id", default=None)
    if ids is None or ids.has_nulls():
        numbers = pl.int_range(1, pl.len() + 1, dtype=pl.UInt64)
        return replace(process, dispatches=process.dispatches.with_columns(dispatch_id=numbers))
    return process if ids.is_sorted() else process.rows(np.argsort(ids.to_numpy(), kind="stable"))


def _agents(process: ImportedProcess, architecture: str | None, everyones: Sequence[int]) -> list[Agent]:
    """GPUs that the files use but do not describe are numbered in the order of their ids."""
    if not process.dispatches.get_column("agent_id", default=pl.Series()).count():
        process.dispatches = process.dispatches.with_columns(agent_id=pl.lit(0, pl.UInt32))
    used = process.dispatches["agent_id"].drop_nulls().unique().sort().to_list()
    gpus = [agent for agent in process.agents if agent.gpu_index is not None]
    if set(used) <= {gpu.agent_id for gpu in gpus}:
        return [
            replace(own, architecture=own.architecture or architecture) if own in gpus else own
            for own in process.agents
        ]
    alike = gpus[0] if len({gpu.architecture for gpu in gpus}) == 1 else None
    typical = process.typical_gpu or alike or Agent(0, 0, 0, None, None, "", {}, {})
    typical = replace(typical, architecture=typical.architecture or architecture)
    indices = {own: index for index, own in enumerate(everyones)}
    return [replace(typical, agent_id=own, node_id=own, gpu_index=indices.get(own, 0)) for own in used]


def _timed(process: ImportedProcess) -> pl.DataFrame:
    """The tools write zeros for a time that they did not get."""
    table = process.dispatches
    if not {"start_ns", "end_ns"} <= set(table.columns):
        return table.drop("start_ns", "end_ns", strict=False)
    is_real = (table["start_ns"] > 0) & (table["end_ns"] >= table["start_ns"])
    if is_real.all():
        return table
    process.warnings = [
        *process.warnings,
        f"In {process.path}, {(~is_real).sum():,} dispatches have impossible times, which are left empty.",
    ]
    return table.with_columns(pl.when(is_real).then(pl.col("start_ns", "end_ns")))


def _resources(table: pl.DataFrame, agents: list[Agent]) -> pl.DataFrame:
    given = set(table.columns)
    added: dict[str, pl.Expr] = {}
    for size in "grid", "workgroup":
        known = f"{size}_x" in given
        added |= {
            f"{size}_{axis}": pl.lit(1 if known else None, pl.UInt32)
            for axis in "xyz"
            if f"{size}_{axis}" not in given
        }
    if "group_segment_bytes" in given:
        granules = (pl.col("group_segment_bytes") + (LDS_GRANULE_BYTES - 1)) // LDS_GRANULE_BYTES
        added["lds_bytes"] = granules * LDS_GRANULE_BYTES
    elif "lds_bytes" in given:
        added["group_segment_bytes"] = pl.col("lds_bytes")
    if "old_vgpr_count" in given:
        halved = _is_on(agents, lambda gpu: gpu.old_rocprof_halves_vgprs)
        added["vgpr_count"] = pl.col("old_vgpr_count") * (halved.cast(pl.UInt32) + 1)
        added["agpr_count"] = pl.when(halved).then(pl.lit(0, pl.UInt32))
    return table.with_columns(**added).drop("old_vgpr_count", strict=False)


def restore_registers(processes: Sequence[ImportedProcess]) -> None:
    """Doubles the VGPRs that rocprofv3 halved until 2026.

    Its files show themselves by no AGPRs at all. Later ones count the filling of the last block as AGPRs.
    """
    affected = {
        process: _is_on(process.agents, lambda gpu: gpu.old_rocprofv3_halves_vgprs) for process in processes
    }
    registers = ["vgpr_count", "agpr_count"]
    known = [own for own in processes if not own.device and {*registers} <= {*own.dispatches.columns}]
    if not known:
        return
    counts = pl.concat(
        distinct_rows(process.dispatches, ["agent_id", *registers]).filter(affected[process])
        for process in known
    )
    if counts["agpr_count"].sum():
        return
    for process in known:
        doubled = pl.col("vgpr_count") * (affected[process].fill_null(False).cast(pl.UInt32) + 1)
        process.dispatches = process.dispatches.with_columns(doubled)


def _is_on(agents: Sequence[Agent], has_quirk: Callable[[Architecture], bool]) -> pl.Expr:
    """Whether a dispatch ran on a GPU with that quirk."""
    found = ((own.agent_id, find_architecture(own.architecture or "")) for own in agents)
    return pl.col("agent_id").is_in([agent_id for agent_id, gpu in found if gpu and has_quirk(gpu)])


def _name_kernels(process: ImportedProcess) -> None:
    column = process.dispatches["kernel_name"].fill_null(UNKNOWN_KERNEL)
    written = column.unique()
    names = {text: demangle(_DESCRIPTOR_SUFFIX.sub("", text.strip())) or UNKNOWN_KERNEL for text in written}
    process.symbols = {name: process.symbols.get(text, text) for text, name in names.items()}
    if list(names) != list(names.values()):
        column = column.replace_strict(written, pl.Series(names.values(), dtype=pl.Categorical))
    process.dispatches = process.dispatches.with_columns(column)


def _with_channels_folded(process: ImportedProcess) -> dict[str, Values]:
    """The values, with `TCC_HIT[0]` to `TCC_HIT[31]` as instances of `TCC_HIT` if no channel is missing."""
    xccs = process.typical_gpu.properties.get("num_xcc", 1) if process.typical_gpu else 1
    channels = process.l2_channels or 0
    if not channels or channels % xccs or max(xccs, channels // xccs) > _MOST_ALONG_A_DIMENSION:
        return process.values
    extents = ({XCC: xccs} if xccs > 1 else {}) | {INSTANCE: channels // xccs}
    values = dict(process.values)
    for stem in dict.fromkeys(found[1] for name in process.values if (found := _CHANNEL.fullmatch(name))):
        names = [f"{stem}[{channel}]" for channel in range(math.prod(extents.values()))]
        if stem not in values and all(name in values for name in names):
            data = np.stack([values.pop(name).data for name in names], axis=1)
            values[stem] = Values(tuple(extents), data.reshape(-1, *extents.values()))
    return values
