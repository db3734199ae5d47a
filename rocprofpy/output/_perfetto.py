"""A Perfetto trace with rocprofv3's tracks and slice arguments, streamed a batch at a time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, BinaryIO

import polars as pl
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

from rocprofpy.capture._profile import DURATION_NS, GRID_SIZE, WORKGROUP_SIZE, Batch, Process, Profile
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._protobuf_columns import Fields, encode

_SEQUENCE = 1
_ROWS_AT_A_TIME = 1 << 13
_NUMBER_ARGUMENTS = {
    "begin_ns": pl.col("start_ns"),
    "end_ns": pl.col("end_ns"),
    "delta_ns": DURATION_NS,
    "kind": pl.lit(11),  # KERNEL_DISPATCH, as rocprofiler-sdk numbers it
    "corr_id": pl.col("correlation_id"),
    "dispatch_id": pl.col("dispatch_id"),
    "queue": pl.col("queue_id"),
    "tid": pl.col("thread_id"),
    "kernel_id": pl.col("kernel_id"),
    "Scratch_Size": pl.col("scratch_bytes"),
    "LDS_Block_Size": pl.col("lds_bytes"),
    "VGPR_Count": pl.col("vgpr_count"),
    "Accum_VGPR_Count": pl.col("agpr_count"),
    "SGPR_Count": pl.col("sgpr_count"),
    "workgroup_size": WORKGROUP_SIZE,
    "grid_size": GRID_SIZE,
    **{
        f"{shape}_size_{axis}": pl.col(f"{shape}_{axis}") for shape in ("workgroup", "grid") for axis in "xyz"
    },
}


class PerfettoWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        with files.open("results.pftrace") as file:
            trace = _Trace(file)
            for process in profile.processes:
                tracks = _ProcessTracks(trace, profile, process)
                for batch in process.batches():
                    tracks.add_dispatches(batch)
            trace.flush()


class _Trace:
    """One sequence of packets. Tracks and interned strings are declared before the events that use them."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._declarations = Trace()
        self._tracks: dict[Hashable, int] = {}
        self._interned: dict[str, dict[str, int]] = defaultdict(dict)
        self._declare().sequence_flags = TracePacket.SEQ_INCREMENTAL_STATE_CLEARED

    def track(self, key: Hashable, **description: Any) -> int:
        if key not in self._tracks:
            self._tracks[key] = len(self._tracks) + 1
            self._declare(track_descriptor={"uuid": self._tracks[key], **description})
        return self._tracks[key]

    def intern(self, table: str, text: str) -> int:
        known = self._interned[table]
        if text not in known:
            known[text] = len(known) + 1
            content = {"str": text.encode()} if table == "debug_annotation_string_values" else {"name": text}
            self._declare(interned_data={table: [{"iid": known[text], **content}]})
        return known[text]

    def intern_column(self, table: str, texts: pl.Series) -> pl.Series:
        distinct = texts.unique(maintain_order=True)
        return texts.replace_strict(distinct, [self.intern(table, text) for text in distinct])

    def argument(self, name: str, **value: Any) -> Fields:
        return {"name_iid": self.intern("debug_annotation_names", name), **value}

    def events(self, rows: int, events: Iterable[tuple[pl.Series, Fields]]) -> None:
        """For each row in turn, one of each of these events."""
        common = {
            "trusted_packet_sequence_id": _SEQUENCE,
            "sequence_flags": TracePacket.SEQ_NEEDS_INCREMENTAL_STATE,
        }
        packets = [{"timestamp": time, **common, "track_event": event} for time, event in events]
        self.flush()
        self._file.write(encode(Trace.DESCRIPTOR, {"packet": packets}, rows))

    def flush(self) -> None:
        self._file.write(self._declarations.SerializeToString())
        self._declarations.Clear()

    def _declare(self, **content: Any) -> Any:
        return self._declarations.packet.add(trusted_packet_sequence_id=_SEQUENCE, **content)


class _ProcessTracks:
    def __init__(self, trace: _Trace, profile: Profile, process: Process) -> None:
        self._trace = trace
        self._profile = profile
        self._lane_ends: dict[int, list[int]] = defaultdict(list)
        labels = [f"{profile.device} GPU"] + ["partial"] * profile.partial
        described = {
            "pid": process.pid,
            "cmdline": process.command,
            "process_name": process.command[0],
            "process_labels": labels,
        }
        self._uuid = trace.track(id(process), process=described)

    def add_dispatches(self, batch: Batch) -> None:
        counters = batch.counts.totals if self._profile.counter_names else pl.DataFrame()
        # A dispatch that never finished has no time to be drawn at.
        timed = batch.dispatches.hstack(counters.rename(lambda name: f"pmc {name}")).filter(DURATION_NS >= 0)
        for piece in timed.iter_slices(_ROWS_AT_A_TIME):
            self._add_slices(piece)
            for (agent,), own in piece.group_by("agent_id", maintain_order=True) if counters.width else ():
                self._add_counters(agent, own)

    def _add_slices(self, table: pl.DataFrame) -> None:
        trace, strings = self._trace, "debug_annotation_string_values"
        agents = trace.intern_column(strings, "Agent-" + table["agent_id"].cast(pl.String))
        arguments = [
            trace.argument(column.name, uint_value=column) for column in table.select(**_NUMBER_ARGUMENTS)
        ]
        arguments.append(trace.argument("agent", string_value_iid=agents))
        for name, text in ("agent_type", "GPU"), ("device", self._profile.device):
            arguments.append(trace.argument(name, string_value_iid=trace.intern(strings, text)))
        arguments += [
            trace.argument(name, double_value=table[f"pmc {name}"]) for name in self._profile.counter_names
        ]
        tracks = self._lanes(table)
        begin = {
            "type": TrackEvent.TYPE_SLICE_BEGIN,
            "track_uuid": tracks,
            "category_iids": trace.intern("event_categories", "kernel_dispatch"),
            "name_iid": trace.intern_column("event_names", table["kernel_name"]),
            "debug_annotations": arguments,
        }
        end = {"type": TrackEvent.TYPE_SLICE_END, "track_uuid": tracks}
        trace.events(len(table), [(table["start_ns"], begin), (table["end_ns"], end)])

    def _lanes(self, table: pl.DataFrame) -> pl.Series:
        """Slices on one track must nest, so kernels that overlap in a queue go to further tracks."""
        tracks = []
        uuids: dict[tuple[int, int], int] = {}
        for agent, queue, start, end in table.select(
            "agent_id", "queue_id", "start_ns", "end_ns"
        ).iter_rows():
            ends, lane = self._lane_ends[queue], 0
            while lane < len(ends) and ends[lane] > start:
                lane += 1
            ends[lane : lane + 1] = (end,)
            if (queue, lane) not in uuids:
                name = f"COMPUTE Agent [{agent}] QUEUE [{queue}] GPU"
                uuids[queue, lane] = self._trace.track(
                    (self._uuid, queue, lane), name=name, parent_uuid=self._uuid
                )
            tracks.append(uuids[queue, lane])
        return pl.Series(tracks)

    def _add_counters(self, agent: int, table: pl.DataFrame) -> None:
        for name in self._profile.counter_names:
            known = table.select("start_ns", "end_ns", value=f"pmc {name}").drop_nulls()
            if known.is_empty():
                continue
            title = f"Agent [{agent}] PMC {name}"
            track = self._trace.track((self._uuid, title), name=title, parent_uuid=self._uuid, counter={})
            event = {"type": TrackEvent.TYPE_COUNTER, "track_uuid": track}
            rise = known["start_ns"], event | {"double_counter_value": known["value"]}
            self._trace.events(len(known), [rise, (known["end_ns"], event | {"counter_value": 0})])
