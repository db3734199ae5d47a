"""The first rocprof's CSV: a row for each dispatch, and a column for each counter."""

import re
from collections.abc import Iterator

import polars as pl

from rocprofpy.output._csv import write_descriptions
from rocprofpy.output._csv_text import fixed_point, quoted, write_rows
from rocprofpy.output._files import OutputFiles
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._schemas import DURATION_NS, GRID_SIZE, WORKGROUP_SIZE

_UNKNOWN = pl.lit(None, pl.Int64)
_DISPATCH = {
    "Index": pl.col("dispatch_id").cast(pl.Int64) - 1,
    "KernelName": pl.col("kernel_name").map_batches(
        lambda names: map_distinct(names, quoted, pl.String()), pl.String
    ),
    "gpu-id": pl.col("node_id"),
    "queue-id": pl.col("queue_id"),
    "queue-index": _UNKNOWN,
    "pid": pl.col("process_id"),
    "tid": pl.col("thread_id"),
    "grd": GRID_SIZE,
    "wgr": WORKGROUP_SIZE,
    "lds": pl.col("lds_bytes"),
    "scr": pl.col("scratch_bytes"),
    "arch_vgpr": pl.col("vgpr_count"),
    "accum_vgpr": pl.col("agpr_count"),
    "sgpr": pl.col("sgpr_count"),
    "wave_size": pl.col("wave_size"),
    "sig": _UNKNOWN,
    "obj": pl.col("obj"),
}
_TIMES = {
    "DispatchNs": _UNKNOWN,
    "BeginNs": pl.col("start_ns"),
    "EndNs": pl.col("end_ns"),
    "CompleteNs": _UNKNOWN,
    "DurationNs": DURATION_NS,
}


class LegacyCsvWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        write_descriptions(profile, files)
        names = [*_DISPATCH, *profile.counter_names, *_TIMES]
        header = [name if re.fullmatch(r"\w[-\w\[\]:]*", name) else quoted(name) for name in names]
        with files.open("results.csv") as file:
            write_rows(
                file, header, (rows for process in profile.processes for rows in _rows(profile, process))
            )


def _rows(profile: Profile, process: Process) -> Iterator[pl.DataFrame]:
    agents = {agent.agent_id: agent for agent in process.agents}
    objects = dict(process.kernels.select("kernel_id", "kernel_object").drop_nulls().iter_rows())
    whole = {counter.name for counter in process.counters if counter.expression is None}

    def node_id(agent: int) -> int:
        return agents[agent].node_id if agent in agents else agent

    def wave_size(agent: int) -> int | None:
        return agents[agent].properties.get("wave_front_size") if agent in agents else None

    def address(kernel: int) -> str | None:
        return hex(objects[kernel]) if kernel in objects else None

    for batch in process.batches():
        table = batch.dispatches
        table = table.with_columns(
            node_id=map_distinct(table["agent_id"], node_id, pl.Int64()),
            wave_size=pl.coalesce("wave_size", map_distinct(table["agent_id"], wave_size, pl.Int64())),
            obj=map_distinct(table["kernel_id"], address, pl.String()),
        )
        counters = {
            f"pmc {name}": fixed_point(
                batch.counts.totals[name], 0 if name in whole else 10, "{:.10f}".format
            )
            for name in profile.counter_names
        }
        table = table.select(**_DISPATCH, **counters, **_TIMES)
        yield table.filter(batch.counts.counted) if counters and not profile.kernel_trace else table
