"""The names that each tool gives to the columns of a profile, in CSV headings and elsewhere."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from rocprofpy.importers._csv_table import CsvColumn, folded
from rocprofpy.metrics._builtin import any_definition
from rocprofpy.metrics._expressions import ACCUMULATORS, is_level_counter
from rocprofpy.metrics._generated_names import ACCUMULATION_SUFFIXES
from rocprofpy.results._schemas import DISPATCH_SCHEMA, EVENT_SCHEMAS


def _by_heading(**headings: str) -> dict[str, str]:
    return {heading: name for name, spellings in headings.items() for heading in spellings.split()}


_SHARED = _by_heading(
    guid="guid processkey",
    process_id="pid processid",
    thread_id="tid threadid",
    correlation_id="correlationid",
    stream_id="streamid",
    agent_id="gpuid agentid devid",
    start_ns="beginns starttimestamp",
    end_ns="endns endtimestamp",
)
DISPATCH_HEADINGS = _SHARED | _by_heading(
    index="index",  # from 0
    dispatch_id="dispatchid",
    kernel_name="kernelname",
    kernel_id="kernelid",
    queue_id="queueid",
    grid_size="grd gridsize",
    workgroup_x="wgr workgroupsize workgroupsizex",
    workgroup_y="workgroupsizey",
    workgroup_z="workgroupsizez",
    grid_x="gridsizex",
    grid_y="gridsizey",
    grid_z="gridsizez",
    lds_bytes="lds ldsperworkgroup ldsblocksize",
    group_segment_bytes="groupsegmentsize",
    scratch_bytes="scr scratchperworkitem scratchsize privatesegmentsize",
    vgpr_count="archvgpr vgprcount",
    old_vgpr_count="vgpr",
    agpr_count="accumvgpr accumvgprcount",
    sgpr_count="sgpr sgprcount",
    wave_size="wavesize",
    counter_name="countername",
    counter_value="countervalue",
)
EVENT_HEADINGS = _SHARED | _by_heading(
    name="function direction operation name",
    domain="domain",
    source_agent_id="sourceagentid",
    destination_agent_id="destinationagentid",
    bytes="allocationsize bytes",
    address="address",
    queue_id="queueid",
    flags="allocflags",
    graph_exec_id="graphexecid",
    kernel_dispatch_count="kerneldispatchcount",
    dropped_count="droppedcount",
)
_UNUSED = """
    kind queueindex sig obj fbar dispatchns completens duration durationns xccindex unnamed name data
    roctxrange section lane graphexecid graphnodeid
""".split()  # noqa: SIM905
TYPES: Mapping[str, pl.DataType] = {
    **{
        name: dtype for schema in (*EVENT_SCHEMAS.values(), DISPATCH_SCHEMA) for name, dtype in schema.items()
    },
    **dict.fromkeys(("index", "grid_size"), pl.UInt64()),
    "old_vgpr_count": pl.UInt32(),
    "counter_value": pl.Float64(),
    # Such as "Agent 2" and 0x7f00.
    **dict.fromkeys(
        ("guid", "counter_name", "agent_id", "source_agent_id", "destination_agent_id"), pl.Categorical()
    ),
    "address": pl.String(),
}


def known_columns(headings: Sequence[str], meanings: Mapping[str, str]) -> dict[str, CsvColumn]:
    columns: dict[str, CsvColumn] = {}
    for position, heading in enumerate(headings):
        if name := meanings.get(folded(heading)):
            columns.setdefault(name, CsvColumn(position, TYPES[name]))
    return columns


def counter_columns(headings: Sequence[str]) -> dict[str, CsvColumn]:
    """All that is left of a table with a row for each dispatch."""
    columns: dict[str, CsvColumn] = {}
    for position, heading in enumerate(headings):
        stem = folded(re.sub(r"[_.: ]+\d+$", "", heading))  # joining passes leaves wave_size_1 and the like
        if not stem or stem in DISPATCH_HEADINGS or stem in _UNUSED:
            continue
        name = heading
        if name in ACCUMULATORS and is_level_counter(level := headings[position - 1]):
            name = level + ACCUMULATION_SUFFIXES[ACCUMULATORS[name]]
        columns.setdefault(counter_name(name), CsvColumn(position, pl.Float64(), not any_definition(name)))
    return columns


def counter_name(written: str) -> str:
    known = any_definition(written)
    return known.name if known else written
