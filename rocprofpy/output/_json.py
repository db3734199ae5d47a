"""rocprofv3's JSON: an object for each process, whose long lists are streamed."""

import io
import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from rocprofpy.capture._profile import Batch, Process, Profile
from rocprofpy.output import _json_descriptions as describe
from rocprofpy.output._files import OutputFiles

_OTHER_RECORDS = """
    hip_api hsa_api marker_api rccl_api memory_copy memory_allocation scratch_memory rocdecode_api rocjpeg_api
    pc_sample_host_trap pc_sample_stochastic
"""
_ROWS_AT_A_TIME = 1 << 14


def _handle(value: pl.Expr) -> pl.Expr:
    return pl.struct(handle=value)


def _xyz(prefix: str) -> pl.Expr:
    return pl.struct(pl.col(f"{prefix}_{axis}").alias(axis) for axis in "xyz")


# Each `size` is that of the struct in rocprofiler-sdk 1.0, which readers take as its version.
_DISPATCH: dict[str, Any] = {
    "correlation_id": pl.struct(internal="correlation_id", external=pl.lit(0)),
    "start_timestamp": pl.col("start_ns"),
    "end_timestamp": pl.col("end_ns"),
    "dispatch_info": pl.struct(
        size=pl.lit(72),
        agent_id=_handle(pl.col("agent_id")),
        queue_id=_handle(pl.col("queue_id")),
        kernel_id="kernel_id",
        dispatch_id="dispatch_id",
        private_segment_size="scratch_bytes",
        group_segment_size="group_segment_bytes",
        workgroup_size=_xyz("workgroup"),
        grid_size=_xyz("grid"),
    ),
}
_NO_STREAM = _handle(pl.lit(0))


class JsonWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        processes = [_process(profile, process) for process in profile.processes]
        with files.open("results.json") as file:
            _dump({"rocprofiler-sdk-tool": processes}, file)
            file.write(b"\n")


def _process(profile: Profile, process: Process) -> dict[str, Any]:
    counter_ids = {name: number for number, name in enumerate(profile.counter_names, 1)}
    traced = process.batches() if profile.kernel_trace else ()
    counted = process.batches() if profile.counter_names else ()
    return {
        "metadata": describe.metadata(profile, process),
        "agents": [describe.agent(agent, process) for agent in process.agents],
        "counters": [describe.counter(counter, counter_ids[counter.name]) for counter in process.counters],
        "strings": describe.strings(process),
        "code_objects": describe.code_objects(process),
        "kernel_symbols": describe.kernel_symbols(process),
        "host_functions": [],
        "summary": [],
        "callback_records": {
            "counter_collection": (
                _counter_records(batch, counter_ids) for batch in counted if batch.counts.samples
            )
        },
        "buffer_records": {"kernel_dispatch": map(_dispatch_records, traced)}
        | {name: [] for name in _OTHER_RECORDS.split()},
    }


def _dispatch_records(batch: Batch) -> pl.DataFrame:
    kind, operation = describe.record_codes("KERNEL_DISPATCH", "KERNEL_DISPATCH_COMPLETE")
    return batch.dispatches.select(
        size=184, kind=kind, operation=operation, thread_id="thread_id", **_DISPATCH, stream_id=_NO_STREAM
    )


def _counter_records(batch: Batch, counter_ids: dict[str, int]) -> pl.DataFrame:
    values = pl.concat(
        pl.select(
            row=pl.Series(np.repeat(samples.rows, samples.values[0].size)),
            counter=pl.lit(counter_ids[samples.counter.name], pl.Int32),
            value=pl.Series(samples.values.ravel(), nan_to_null=True),
        )
        for samples in batch.counts.samples
    )
    records = (
        values.sort("row", "counter", maintain_order=True)
        .select("row", records=pl.struct(counter_id=_handle(pl.col("counter")), value="value"))
        .group_by("row", maintain_order=True)
        .agg("records")
    )
    return batch.dispatches[records["row"]].select(
        "thread_id",
        dispatch_data=pl.struct(size=pl.lit(168), **_DISPATCH),
        records=records["records"],
        stream_id=_NO_STREAM,
    )


def _dump(value: Any, file: BinaryIO) -> None:
    """Like json.dump, but an iterator of tables becomes one list of all their rows."""
    if isinstance(value, Iterator):
        _dump_rows(value, file)
    elif not _holds_iterator(value):
        file.write(json.dumps(value, separators=(",", ":")).encode())
    elif isinstance(value, dict):
        for position, (key, item) in enumerate(value.items()):
            file.write((b"," if position else b"{") + json.dumps(key).encode() + b":")
            _dump(item, file)
        file.write(b"}")
    else:
        for position, item in enumerate(value):
            file.write(b"," if position else b"[")
            _dump(item, file)
        file.write(b"]")


def _holds_iterator(value: Any) -> bool:
    """Our lists are alike throughout, so the first item tells."""
    inner = value.values() if isinstance(value, dict) else value[:1] if isinstance(value, list) else ()
    return isinstance(value, Iterator) or any(map(_holds_iterator, inner))


def _dump_rows(tables: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    file.write(b"[")
    separator = b""
    for piece in (piece for table in tables for piece in table.iter_slices(_ROWS_AT_A_TIME)):
        lines = io.BytesIO()
        piece.write_ndjson(lines)
        file.write(separator)
        file.write(memoryview(lines.getvalue().replace(b"\n", b","))[:-1])
        separator = b","
    file.write(b"]")
