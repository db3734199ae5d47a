"""rocprofv3's JSON: an object for each process, whose long lists are streamed."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from rocprofpy.analysis._statistics import KERNELS, Tally
from rocprofpy.output import _json_descriptions as describe
from rocprofpy.output._arguments import ARGUMENTS_GO_HERE, with_json_lists
from rocprofpy.output._columns import ADDRESS, counter_values
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._json_rows import ROW_SEPARATOR, lists, rows, text_column
from rocprofpy.output._json_text import dump
from rocprofpy.output._kind_numbers import KindNumbers
from rocprofpy.output._pc_samples import DescribedSamples
from rocprofpy.output._symbols import Symbols
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.results._schemas import DEVICE_SCHEMA

# The lists that readers of rocprofv3's files expect, empty unless they are a kind of record of ours.
_ROCPROFV3_LISTS = """
    hip_api hsa_api marker_api rccl_api memory_copy memory_allocation scratch_memory rocdecode_api rocjpeg_api
    pc_sample_host_trap pc_sample_stochastic
"""


def _handle(name: str) -> describe.Json:
    return {"handle": pl.col(name)}


def _xyz(prefix: str) -> describe.Json:
    return {axis: pl.col(f"{prefix}_{axis}") for axis in "xyz"}


_TIMES = {"start_timestamp": pl.col("start_ns"), "end_timestamp": pl.col("end_ns")}
_THREAD = {"thread_id": pl.col("thread_id")}
_STREAM = {"stream_id": {"handle": pl.col("stream_id").fill_null(0)}}
_NO_STREAM = {"stream_id": {"handle": 0}}
_CORRELATION = {"internal": pl.col("correlation_id"), "external": 0}
_EVENT = {
    "kind": pl.col("kind_code"),
    "operation": pl.col("operation_code"),
    "correlation_id": _CORRELATION | {"ancestor": 0},
    **_TIMES,
    **_THREAD,
}
# Each `size` is that of the struct in rocprofiler-sdk 1.0, which readers take as its version.
_DISPATCH = {
    "correlation_id": _CORRELATION | {"external": pl.col("external")},
    **_TIMES,
    "dispatch_info": {
        "size": 72,
        "agent_id": _handle("agent_id"),
        "queue_id": _handle("queue_id"),
        "kernel_id": pl.col("kernel_id"),
        "dispatch_id": pl.col("dispatch_id"),
        "private_segment_size": pl.col("scratch_bytes"),
        "group_segment_size": pl.coalesce("group_segment_bytes", "lds_bytes"),
        "workgroup_size": _xyz("workgroup"),
        "grid_size": _xyz("grid"),
    },
}
_SIZED = {**_EVENT, "args": ARGUMENTS_GO_HERE, "bytes": pl.col("bytes")}
_CALL = {"size": 64, **_SIZED, "retval": {"int64_t_retval": pl.col("result")}}
_ADDRESS = pl.format('"{}"', ADDRESS)
_EVENTS = {
    "hip_api": {
        "size": 176,
        **_SIZED,
        "retval": {"uint64_t_retval": pl.col("result").reinterpret(signed=False)},
        **_NO_STREAM,
    },
    **dict.fromkeys(("rccl_api", "rocshmem_api", "hipfile_api"), _CALL),
    "ompt": {"size": 64, **_SIZED},
    "hip_graph": {
        "size": 96,
        **_EVENT,
        "graph_exec_id": pl.col("graph_exec_id"),
        "kernel_dispatch_count": pl.col("kernel_dispatch_count"),
        **_STREAM,
    },
    "hip_event": {
        "size": 96,
        **_EVENT,
        **{name: _handle(name) for name in ("agent_id", "queue_id", "source_queue_id")},
        "event_handle": pl.col("event_handle"),
        **_STREAM,
    },
    "kfd": {
        "size": 96,
        **_EVENT,
        "agent_id": _handle("agent_id"),
        "src_agent_id": _handle("source_agent_id"),
        "address": _ADDRESS,
        "bytes": pl.col("bytes"),
        "dropped_count": pl.col("dropped_count"),
    },
    "scratch_memory": {
        "size": 96,
        **_EVENT,
        "agent_id": _handle("agent_id"),
        "queue_id": _handle("queue_id"),
        "flags": pl.col("flags"),
        "allocation_size": pl.col("bytes").fill_null(0),
    },
    "hsa_api": {"size": 64, **_EVENT},
    "marker_api": {"size": 64, **_EVENT},
    "memory_copy": {
        "size": 96,
        **_EVENT,
        "correlation_id": _CORRELATION,
        "dst_agent_id": _handle("destination_agent_id"),
        "src_agent_id": _handle("source_agent_id"),
        "bytes": pl.col("bytes"),
        **_STREAM,
    },
    "memory_allocation": {
        "size": 88,
        **_EVENT,
        "agent_id": _handle("agent_id"),
        "address": _ADDRESS,
        "allocation_size": pl.col("bytes").fill_null(0),
        **_NO_STREAM,
    },
}


class JsonWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        processes = [partial(_describe, profile, process, files) for process in profile.processes]
        with files.open("results.json") as file:
            dump({"rocprofiler-sdk-tool": processes}, file)
            file.write(b"\n")


def _describe(profile: Profile, process: Process, files: OutputFiles) -> describe.Json:
    """A process's object. What is learnt from the records follows them, so that they are read only once."""
    records = _Records(process)
    return {
        "metadata": describe.metadata(profile, process, files.prefix),
        "agents": [describe.agent(agent, process) for agent in process.agents],
        "counters": describe.counters(profile, process),
        "code_objects": describe.code_objects(process),
        "host_functions": [],
        "callback_records": {"counter_collection": records.counters() if profile.counter_names else []},
        "buffer_records": {
            "kernel_dispatch": records.dispatches() if profile.kernel_trace else [],
            **{kind: records.events(kind) for kind in (*_ROCPROFV3_LISTS.split(), *RECORD_KINDS)},
            **records.samples.json_lists(),
        },
        "kernel_symbols": lambda: describe.kernel_symbols(records.symbols.rows),
        "strings": records.strings,
        "summary": lambda: describe.summary(records.tallies),
    } | ({"device_counters": _device_counters(profile, process)} if profile.device_counter_names else {})


def _device_counters(profile: Profile, process: Process) -> Iterator[bytes]:
    """The intervals of device-wide counting, which rocprofv3 does not have."""
    values = {name: pl.nth(len(DEVICE_SCHEMA) + n) for n, name in enumerate(profile.device_counter_names)}
    for table in process.device_batches():
        yield from rows(table, {"agent_id": _handle("agent_id"), **_TIMES, "values": values})


class _Records:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._kinds = KindNumbers()
        self._new_names: dict[str, int] = {}
        self.symbols = Symbols(process, dense_ids=True)
        self.samples = DescribedSamples(process)
        self.tallies: dict[str, Tally] = {}

    def dispatches(self) -> Iterator[bytes]:
        kind, operation = self._kinds.codes("KERNEL_DISPATCH", "KERNEL_DISPATCH_COMPLETE")
        shape = {"size": 184, "kind": kind, "operation": operation, **_THREAD, **_DISPATCH, **_STREAM}
        tally = self.tallies[KERNELS] = Tally()
        for batch in self._process.batches():
            yield from rows(self._named(tally.add(batch.dispatches)), shape)

    def counters(self) -> Iterator[bytes]:
        value = {"counter_id": {"handle": pl.col("counter") + 1}, "value": pl.col("value")}
        for batch in self._process.batches():
            lengths, counters, values = counter_values(batch, metric_instances=True)
            if values.is_empty():
                continue
            counted = self._named(batch.dispatches.filter(lengths > 0))
            records = lists(pl.DataFrame({"counter": counters, "value": values}), value, lengths[lengths > 0])
            shape = {**_THREAD, "dispatch_data": {"size": 168, **_DISPATCH}, "records": records, **_STREAM}
            yield from rows(counted, shape)

    def events(self, kind: str) -> Iterator[bytes]:
        for table in self._process.event_batches(kind):
            self.tallies.setdefault(kind, Tally()).add(table)
            pieces = rows(self._kinds.numbered(kind, table), _EVENTS[kind])
            has_arguments = RECORD_KINDS[kind].has_arguments
            yield from with_json_lists(pieces, self._process.arguments_of(table)) if has_arguments else pieces

    def strings(self) -> describe.Json:
        return describe.strings(self._process) | {
            "pc_sample_instructions": self.samples.instructions,
            "pc_sample_comments": self.samples.comments,
            "buffer_records": self._kinds.names(),
            "marker_api": self._messages(),
            "correlation_id": {"external": [{"key": n, "value": to} for to, n in self._new_names.items()]},
        }

    def _messages(self) -> Iterator[bytes]:
        """Markers' messages, whose lengths differ too much for `rows`."""
        for table in self._process.event_batches("marker_api"):
            for key, name in zip(
                table["correlation_id"], text_column(table["name"].fill_null("")), strict=True
            ):
                yield f'{ROW_SEPARATOR}{{"key":{"null" if key is None else key},"value":{name}}}'.encode()

    def _named(self, dispatches: pl.DataFrame) -> pl.DataFrame:
        """Dispatches with their symbols' ids, and an external id that leads to a name taken from a range."""
        new_names = dispatches.select(
            pl.when(pl.col("kernel_name") == pl.col("range_name")).then("range_name")
        )
        external = map_distinct(new_names.to_series(), self._name_id, pl.UInt32())
        return self.symbols.with_ids(dispatches).with_columns(external=external.fill_null(0))

    def _name_id(self, name: str) -> int:
        return self._new_names.setdefault(name, len(self._new_names) + 1)
