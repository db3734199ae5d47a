"""A Perfetto trace with rocprofv3's tracks and slice arguments, streamed a batch at a time."""

from collections import Counter

import polars as pl

from rocprofpy.output._arguments import by_position
from rocprofpy.output._columns import labelled
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._kind_numbers import KindNumbers
from rocprofpy.output._perfetto_packets import SAMPLES_AT_A_TIME, Packets
from rocprofpy.output._perfetto_tracks import Tracks
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Batch, Process, Profile
from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.results._schemas import DURATION_NS, GRID_SIZE, WORKGROUP_SIZE
from rocprofpy.results._stacks import stack_lines

_MOST_PIDS = 1 << 22  # on Linux
_FLOWS_OF_A_PROCESS = 1 << 40
# What has no start has no place to be drawn at. What has no end is drawn open.
_DRAWN = (pl.col("start_ns") >= 0) & (DURATION_NS >= 0).fill_null(True)

# Outermost first.
_ON_THREADS = (
    "marker_api",
    "ompt",
    "rccl_api",
    "rocshmem_api",
    "hipfile_api",
    "hip_api",
    "hip_graph",
    "hsa_api",
)
_ON_AGENTS = {"scratch_memory": "SCRATCH on", "hip_event": "HIP EVENTS on", "kfd": "DRIVER on"}
_ALTERNATE = 2  # the flag of a queue's second piece of scratch memory

_COMMON = {
    "begin_ns": pl.col("start_ns"),
    "end_ns": pl.col("end_ns"),
    "delta_ns": DURATION_NS,
    "kind": pl.col("kind_code"),
    "corr_id": pl.col("correlation_id"),
    "tid": pl.col("thread_id"),
}
_CALL = _COMMON | {"operation": pl.col("operation_code")}
_COPY = _CALL | {
    "src_agent": labelled("source_agent_id", "Agent-{}"),
    "dst_agent": labelled("destination_agent_id", "Agent-{}"),
    "copy_bytes": pl.col("bytes"),
    "stream_ID": pl.col("stream_id"),
}
_DISPATCH = _COMMON | {
    "agent": labelled("agent_id", "Agent-{}"),
    "agent_type": pl.lit("GPU", pl.Categorical),
    "dispatch_id": pl.col("dispatch_id"),
    "queue": pl.col("queue_id"),
    "stream_ID": pl.col("stream_id"),
    "kernel_id": pl.col("kernel_id"),
    "range": pl.col("range_path"),
    "stack": pl.col("stack"),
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
            packets = Packets(file)
            offsets: dict[tuple[str | None, int], int] = {}
            seen: Counter[tuple[str | None, int]] = Counter()
            for number, process in enumerate(profile.processes):
                # Other hosts and containers use the same process and thread ids.
                identity = process.host.get("hostname"), process.pid
                seen[identity] += 1
                offset = offsets.setdefault((identity[0], seen[identity]), len(offsets) * _MOST_PIDS % 2**31)
                tracks = Tracks(packets, profile, process, offset)
                _Timeline(packets, tracks, profile, number).draw(process)
            packets.flush()


class _Timeline:
    def __init__(self, packets: Packets, tracks: Tracks, profile: Profile, process_number: int) -> None:
        self._packets = packets
        self._tracks = tracks
        self._profile = profile
        self._kinds = KindNumbers()
        # Perfetto draws an arrow from each slice to the next one of its flow.
        flow = pl.col("correlation_id") + process_number * _FLOWS_OF_A_PROCESS
        self._flow = {"flow": flow} if set(profile.traces) & (set(_ON_THREADS) - {"marker_api"}) else {}

    def draw(self, process: Process) -> None:
        """Draws a process, outermost slices first, which is how Perfetto nests those that begin together."""
        for kind in _ON_THREADS:
            for events in process.event_batches(kind):
                self._calls(process, kind, self._kinds.numbered(kind, events.filter(_DRAWN)))
        for kind, title in _ON_AGENTS.items():
            for events in process.event_batches(kind):
                placed = self._tracks.on_agents(title, self._kinds.numbered(kind, events.filter(_DRAWN)))
                flow = self._flow if kind == "hip_event" else {}
                self._packets.slices(kind, placed.with_columns(**flow), _details(kind, placed))
        self._bytes("SCRATCH MEMORY on", _scratch_changes(process))
        for events in process.event_batches("memory_copy"):
            copies = self._kinds.numbered("memory_copy", events.filter(_DRAWN))
            copies = self._tracks.on_copy_tracks(copies).with_columns(**self._flow)
            self._packets.slices("memory_copy", copies, copies.select(**_COPY))
        self._bytes("COPY BYTES to", _copy_changes(process))
        self._bytes("ALLOCATE BYTES on", _allocation_changes(process))
        for batch in process.batches():
            self._dispatches(batch)
        for intervals in process.device_batches():
            self._device_counters(intervals.filter(_DRAWN))

    def _device_counters(self, intervals: pl.DataFrame) -> None:
        """Draws device-wide counters, each value from the start of its interval."""
        for name in self._profile.device_counter_names:
            if len(known := intervals.filter(intervals[name].is_not_null())):
                track = self._tracks.counter(known["agent_id"][0], f"{name} (device-wide)")
                self._packets.samples(track, known["start_ns"], known[name])

    def _calls(self, process: Process, kind: str, events: pl.DataFrame) -> None:
        if kind == "marker_api":
            nests = pl.col("operation") != "roctxProcessRangeA"
            ranges = self._tracks.across_threads(events.filter(~nests))
            placed = pl.concat([self._tracks.on_threads(events.filter(nests)), ranges])
        else:
            placed = self._tracks.on_threads(events).with_columns(**self._flow)
        named = by_position(process.arguments_of(placed)) if RECORD_KINDS[kind].has_arguments else None
        self._packets.slices(kind, placed, _details(kind, placed), named)

    def _dispatches(self, batch: Batch) -> None:
        names = self._profile.counter_names
        counters = batch.counts.totals.rename("pmc {}".format) if names else pl.DataFrame()
        table = self._tracks.on_queues(batch.dispatches.hstack(counters).filter(_DRAWN))
        if table.is_empty():
            return
        kind, _ = self._kinds.codes("KERNEL_DISPATCH", "KERNEL_DISPATCH_COMPLETE")
        stacks = map_distinct(table["launch_stack"], stack_lines, pl.Categorical())
        table = table.with_columns(**self._flow, name="kernel_name", kind_code=kind, stack=stacks)
        arguments = _DISPATCH | {name: pl.lit(table[f"pmc {name}"]) for name in names}
        device = pl.lit(self._profile.device, pl.Categorical)
        self._packets.slices("kernel_dispatch", table, table.select(**{"device": device} | arguments))
        for (agent,), own in (
            table.sort("start_ns").group_by("agent_id", maintain_order=True) if names else ()
        ):
            self._counters(agent, own.drop_nulls("end_ns"))

    def _counters(self, agent: int | None, table: pl.DataFrame) -> None:
        """Draws each counter: its value while a kernel runs, and zero between kernels."""
        columns = {name: table[f"pmc {name}"] for name in self._profile.counter_names}
        by_track = [
            column.cast(pl.Float64).alias(str(self._tracks.counter(agent, name)))
            for name, column in columns.items()
            if column.count()
        ]
        if not by_track:
            return
        times = ["start_ns", "end_ns"]
        for piece in table.select(*times, *by_track).iter_slices(SAMPLES_AT_A_TIME // len(by_track) + 1):
            steps = (
                piece.unpivot(index=times, variable_name="track")
                .drop_nulls("value")
                .select(
                    pl.col("track").cast(pl.UInt32),
                    time=pl.concat_arr(times),
                    value=pl.concat_arr("value", pl.lit(0, pl.Float64)),
                )
                .explode("time", "value", empty_as_null=False)
            )
            self._packets.samples(steps["track"], steps["time"], steps["value"])

    def _bytes(self, title: str, changes: pl.DataFrame | None) -> None:
        if changes is not None:
            ordered = changes.filter(pl.col("time") >= 0).drop_nulls("change").sort("time", "change")
            for (agent,), own in ordered.group_by("agent", maintain_order=True):
                self._packets.samples(self._tracks.bytes(title, agent), own["time"], own["change"].cum_sum())


def _details(kind: str, events: pl.DataFrame) -> pl.DataFrame:
    return events.select(
        **_CALL | {name: pl.col(name) for name in RECORD_KINDS[kind].details if name not in _CALL}
    )


def _scratch_changes(process: Process) -> pl.DataFrame | None:
    """The changes in each agent's scratch memory. A queue's next operation undoes its last allocation."""
    tables = list(process.event_batches("scratch_memory"))
    if not tables:
        return None
    held = pl.col("bytes").cast(pl.Int64).fill_null(0)
    before = held.shift(fill_value=0).over("queue_id", pl.col("flags") & _ALTERNATE)
    return pl.concat(tables).sort("end_ns").select(agent="agent_id", time="end_ns", change=held - before)


def _copy_changes(process: Process) -> pl.DataFrame | None:
    """The changes in the bytes that are on their way to each agent."""
    size = pl.col("bytes").cast(pl.Int64)
    changes = [
        copies.filter(DURATION_NS > 0).select(agent="destination_agent_id", time=time, change=change)
        for copies in process.event_batches("memory_copy")
        for time, change in (("start_ns", size), ("end_ns", -size))
    ]
    return pl.concat(changes) if changes else None


def _allocation_changes(process: Process) -> pl.DataFrame | None:
    """The changes in each agent's allocated bytes. A free undoes the last allocation at its address."""
    tables = [
        events.select(
            "address",
            agent="agent_id",
            time="start_ns",
            size=pl.col("bytes").cast(pl.Int64),
            frees=pl.col("name").cat.ends_with("FREE"),
        )
        for events in process.event_batches("memory_allocation")
    ]
    if not tables:
        return None
    frees, address = pl.col("frees"), pl.col("address")
    matched = frees & ~frees.shift() & (address == address.shift())
    return (
        pl.concat(tables)
        .sort("address", "time")
        .select(
            "time",
            agent=pl.when(frees).then(pl.col("agent").shift()).otherwise("agent"),
            change=pl.when(matched).then(-pl.col("size").shift()).when(~frees).then("size"),
        )
    )
