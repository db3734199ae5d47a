"""Brings what the tools spell differently to the profile's conventions."""

import math
import re
from dataclasses import replace

import numpy as np
import polars as pl

from rocprofpy.binaries._names import demangle
from rocprofpy.gpus._allocation import LDS_GRANULE_BYTES
from rocprofpy.importers._events import MARKER_OPERATION, with_ranges
from rocprofpy.importers._imported_process import Part
from rocprofpy.metrics._dimensions import INSTANCE, XCC
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._profile import Agent
from rocprofpy.results._schemas import DISPATCH_SCHEMA, EVENT_SCHEMAS, UNKNOWN_KERNEL, conform

_DESCRIPTOR_SUFFIX = re.compile(r" \[clone \.kd\]$| \(\.kd\)$")
_CHANNEL = re.compile(r"(TCC_\w+)\[(\d{1,4})\]")
_MOST_ALONG_A_DIMENSION = 64


def tidy(part: Part, architecture: str | None) -> Part:
    events = {
        kind: conform(table, EVENT_SCHEMAS[kind]).with_columns(process_id=pl.lit(part.pid, pl.UInt32))
        for kind, table in part.events.items()
    }
    if "marker_api" in events:
        operation = pl.coalesce("operation", MARKER_OPERATION.cast(pl.Categorical))
        events["marker_api"] = events["marker_api"].with_columns(operation=operation)
    part = replace(part, events=events, symbols=dict(part.symbols))
    if part.dispatches.is_empty():
        return replace(part, dispatches=DISPATCH_SCHEMA.to_frame(), values={})
    part = _in_order(part)
    part.agents = _agents(part, architecture)
    part.dispatches = with_ranges(_resources(_timed(part), part.agents), events)
    _name_kernels(part)
    part.values = _with_channels_folded(part)
    return part


def _in_order(part: Part) -> Part:
    ids = part.dispatches.get_column("dispatch_id", default=None)
    if ids is None or ids.has_nulls():
        numbers = pl.int_range(1, pl.len() + 1, dtype=pl.UInt64)
        return replace(part, dispatches=part.dispatches.with_columns(dispatch_id=numbers))
    return part if ids.is_sorted() else part.rows(np.argsort(ids.to_numpy(), kind="stable"))


def _agents(part: Part, architecture: str | None) -> list[Agent]:
    """GPUs that the files use but do not describe are numbered in the order of their ids."""
    if not part.dispatches.get_column("agent_id", default=pl.Series()).count():
        part.dispatches = part.dispatches.with_columns(agent_id=pl.lit(0, pl.UInt32))
    used = part.dispatches["agent_id"].drop_nulls().unique().sort().to_list()
    gpus = [agent for agent in part.agents if agent.gpu_index is not None]
    if set(used) <= {gpu.agent_id for gpu in gpus}:
        return [
            replace(own, architecture=own.architecture or architecture) if own in gpus else own
            for own in part.agents
        ]
    alike = gpus[0] if len({gpu.architecture for gpu in gpus}) == 1 else None
    typical = part.typical_gpu or alike or Agent(0, 0, 0, None, None, "", {}, {})
    typical = replace(typical, architecture=typical.architecture or architecture)
    return [replace(typical, agent_id=own, node_id=own, gpu_index=index) for index, own in enumerate(used)]


def _timed(part: Part) -> pl.DataFrame:
    """The tools write zeros for a time that they did not get."""
    table = part.dispatches
    if not {"start_ns", "end_ns"} <= set(table.columns):
        return table.drop("start_ns", "end_ns", strict=False)
    is_real = (table["start_ns"] > 0) & (table["end_ns"] >= table["start_ns"])
    if is_real.all():
        return table
    part.warnings = [
        *part.warnings,
        f"In {part.path}, {(~is_real).sum():,} dispatches have impossible times, which are left empty.",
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
        # The rocprof that wrote this column took gfx90a's blocks of eight registers, of both kinds, for four.
        halved = pl.col("agent_id").is_in([own.agent_id for own in agents if own.architecture == "gfx90a"])
        added["vgpr_count"] = pl.col("old_vgpr_count") * (halved.cast(pl.UInt32) + 1)
        added["agpr_count"] = pl.when(halved).then(pl.lit(0, pl.UInt32))
    return table.with_columns(**added).drop("old_vgpr_count", strict=False)


def _name_kernels(part: Part) -> None:
    column = part.dispatches["kernel_name"].fill_null(UNKNOWN_KERNEL)
    written = column.unique()
    names = {text: demangle(_DESCRIPTOR_SUFFIX.sub("", text.strip())) or UNKNOWN_KERNEL for text in written}
    part.symbols = {name: part.symbols.get(text, text) for text, name in names.items()}
    if list(names) != list(names.values()):
        column = column.replace_strict(written, pl.Series(names.values(), dtype=pl.Categorical))
    part.dispatches = part.dispatches.with_columns(column)


def _with_channels_folded(part: Part) -> dict[str, Values]:
    """`TCC_HIT[0]` to `TCC_HIT[31]` become the instances of `TCC_HIT`, if no channel is missing."""
    xccs = part.typical_gpu.properties.get("num_xcc", 1) if part.typical_gpu else 1
    channels = part.l2_channels or 0
    if not channels or channels % xccs or max(xccs, channels // xccs) > _MOST_ALONG_A_DIMENSION:
        return part.values
    extents = ({XCC: xccs} if xccs > 1 else {}) | {INSTANCE: channels // xccs}
    values = dict(part.values)
    for stem in dict.fromkeys(found[1] for name in part.values if (found := _CHANNEL.fullmatch(name))):
        names = [f"{stem}[{channel}]" for channel in range(math.prod(extents.values()))]
        if stem not in values and all(name in values for name in names):
            data = np.stack([values.pop(name).data for name in names], axis=1)
            values[stem] = Values(tuple(extents), data.reshape(-1, *extents.values()))
    return values
