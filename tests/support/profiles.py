"""Profiles made by hand, for testing what reads them without running a program."""

from dataclasses import replace

import numpy as np
import polars as pl

from rocprofpy.output._agents import agent_fields
from rocprofpy.results._profile import Agent, Batch, Counter, Counts, Process, Profile, Samples
from rocprofpy.results._ranges import stack_of
from rocprofpy.results._schemas import CODE_OBJECT_SCHEMA, DISPATCH_SCHEMA, EVENT_SCHEMAS, KERNEL_SCHEMA

PID = 100
SAXPY = "saxpy(int, float, float const*, float*)"
FILL = "void blit::fill<int>(int*)"
SYMBOLS = {SAXPY: "_Z5saxpyifPKfPf.kd", FILL: "_ZN4blit4fillIiEEvPT_.kd"}
HOST = {
    "machine_id": "0123456789abcdef0123456789abcdef",
    "system_name": "Linux",
    "hostname": "node0",
    "release": "6.8.0",
    "version": "#1",
    "hardware_name": "x86_64",
    "domain_name": "(none)",
}

CPU = Agent(
    0,
    0,
    None,
    None,
    "A CPU",
    "",
    {"cpu_cores_count": 2, "max_engine_clk_ccompute": 2000, "family_id": 26},
    {},
)
_GPU = Agent(1, 1, 0, "gfx90a", "AMD Instinct MI210", "aldebaran", {}, {})
_SHAPE = {
    "simd_count": 416,
    "simd_per_cu": 4,
    "max_waves_per_simd": 8,
    "array_count": 8,
    "wave_front_size": 64,
}
_GIVEN = dict.fromkeys(agent_fields(_GPU), 1) | _SHAPE | {"location_id": 0xC1 << 8 | 2 << 3 | 3}
GPU = replace(_GPU, properties=_GIVEN)
_UNKNOWN = ("range_name", "range_path", "range_stack", "stream_id", "wave_size", "kernel_code", "process_key")
_UNKNOWN += ("launch_stack",)


def dispatch(number, name=SAXPY, **changes):
    """Unless changed, dispatch n runs from n * 1000 ns for 100 ns."""
    row = dict.fromkeys(DISPATCH_SCHEMA, 1) | dict.fromkeys(_UNKNOWN)
    row |= {"process_id": PID, "thread_id": PID, "dispatch_id": number, "correlation_id": number}
    row |= {"kernel_name": name, "kernel_id": None, "start_ns": number * 1000, "end_ns": number * 1000 + 100}
    row |= {"grid_x": 1024, "workgroup_x": 256, "group_segment_bytes": 100, "lds_bytes": 512}
    if path := changes.get("range_path"):
        row["range_stack"] = stack_of(path.split(" > "))
    return row | {"scratch_bytes": 0, "vgpr_count": 4, "agpr_count": 4, "sgpr_count": 16} | changes


def event(name, number, start, end, **more):
    identity = {"process_id": PID, "thread_id": PID, "correlation_id": number}
    return identity | {"name": name, "start_ns": start, "end_ns": end} | more


def hip_call(name, number, start, end, **more):
    return event(name, number, start, end, **{"domain": "HIP_RUNTIME_API_EXT"} | more)


def hsa_call(name, number, start, end, **more):
    return event(name, number, start, end, **{"domain": "HSA_CORE_API"} | more)


def marker(name, number, start, end, operation="roctxThreadRangeA", **more):
    return event(name, number, start, end, domain="MARKER_CORE_RANGE_API", operation=operation, **more)


def copy(number, start, end, size=4096, **more):
    route = {"source_agent_id": 0, "destination_agent_id": 1, "stream_id": 0, "bytes": size}
    return event("MEMORY_COPY_HOST_TO_DEVICE", number, start, end, **route | more)


def allocation(number, start, address, size=None):
    """Without a size, it frees."""
    name = "MEMORY_ALLOCATION_FREE" if size is None else "MEMORY_ALLOCATION_ALLOCATE"
    return event(name, number, start, start + 10, agent_id=size and 1, bytes=size, address=address)


def make_process(dispatches=(), counters=None, events=None, *, pid=PID, batch_rows=3, **changes):
    """`counters` has, by name, a list of instance values for each dispatch, or None where not counted."""
    counters, events = counters or {}, events or {}
    names = list(dict.fromkeys(row["kernel_name"] for row in dispatches))
    rows = [row | {"process_id": pid, "kernel_id": names.index(row["kernel_name"]) + 1} for row in dispatches]
    table = pl.DataFrame(rows, DISPATCH_SCHEMA)
    described = [_counter(name, values) for name, values in counters.items()]

    def batches():
        for first in range(0, len(table), batch_rows):
            values = [own[first : first + batch_rows] for own in counters.values()]
            piece = table.slice(first, batch_rows)
            yield Batch(piece, lambda piece=piece, values=values: _counts(described, values, len(piece)))

    def event_source(kind):
        whole = pl.DataFrame([row | {"process_id": pid} for row in events[kind]], EVENT_SCHEMAS[kind])
        return lambda: whole.iter_slices(batch_rows)

    process = Process(
        pid=pid,
        command=["./app", "an argument"],
        host=HOST,
        start_ns=1,
        end_ns=10**6,
        agents=[CPU, GPU],
        counters=described,
        kernels=pl.DataFrame([_kernel(number, name) for number, name in enumerate(names, 1)], KERNEL_SCHEMA),
        code_objects=pl.DataFrame([code_object(1)], CODE_OBJECT_SCHEMA),
        dispatch_count=len(table),
        read_batches=batches,
        read_events={kind: event_source(kind) for kind in events},
    )
    return replace(process, **changes)


def _rare(domain, name, number, **more):
    times = {"start_ns": 6000 + 100 * number, "end_ns": 6050 + 100 * number}
    common = {"process_id": 100, "thread_id": 100, "correlation_id": 40 + number}
    return [common | times | {"domain": domain, "name": name} | more]


RARE_EVENTS = {
    "scratch_memory": _rare(None, "SCRATCH_MEMORY_ALLOC", 1, agent_id=1, queue_id=2, flags=1, bytes=65536),
    "rccl_api": _rare("RCCL_API", "ncclAllReduce", 2, result=0, bytes=4000),
    "rocshmem_api": _rare("ROCSHMEM_API", "rocshmem_putmem_on_stream", 3, result=0, bytes=64),
    "hipfile_api": _rare("HIPFILE_API", "hipFileRead", 4, result=-1, bytes=4096),
    "ompt": _rare("OMPT", "omp_target_data_op_emi", 5, bytes=8),
    "hip_graph": _rare(
        "HIP_GRAPH", "hipGraphLaunch", 6, stream_id=1, graph_exec_id=1, kernel_dispatch_count=2
    ),
    "hip_event": _rare(
        "HIP_EVENT",
        "HIP_EVENT_WAIT",
        7,
        agent_id=1,
        queue_id=2,
        stream_id=1,
        event_handle=77,
        source_queue_id=1,
    ),
    "kfd": _rare(
        "KFD_PAGE_MIGRATE",
        "KFD_PAGE_MIGRATE_PREFETCH",
        8,
        agent_id=1,
        source_agent_id=0,
        address=4096,
        bytes=8192,
    ),
}


def make_profile(*processes, **changes):
    names = dict.fromkeys(counter.name for process in processes for counter in process.counters)
    traces = dict.fromkeys(kind for process in processes for kind in process.read_events)
    profile = Profile(["./app", "an argument"], "virtual", True, list(names), processes, traces=list(traces))
    return replace(profile, **changes)


def full_profile(*, rare=False, **changes):
    """A little of everything: a launch and a copy inside a range, two queues, and two counters."""
    dispatches = [
        dispatch(1, FILL, correlation_id=13, stream_id=0),
        dispatch(2, correlation_id=14, stream_id=1, queue_id=2, range_name="step", range_path="all > step"),
        dispatch(3, correlation_id=15, stream_id=1, queue_id=2, end_ns=3300),
        dispatch(4, correlation_id=15, stream_id=1, queue_id=2, end_ns=4500),
    ]
    counters = {"SQ_WAVES": [[10, 6], [8, 8], None, [1, 2]], "Ratio": [[0.25], [1.5], None, [np.nan]]}
    events = {
        "hip_api": [
            hip_call("hipMalloc", 11, 100, 200),
            hip_call("hipMemcpy", 12, 300, 700),
            hip_call("hipMemset", 13, 800, 900),
            hip_call("hipLaunchKernel", 14, 1800, 1900),
            hip_call("hipGraphLaunch", 15, 2800, 2900),
        ],
        "hsa_api": [hsa_call("hsa_signal_create", 21, 310, 320), hsa_call("hsa_queue_create", 22, 810, 850)],
        "marker_api": [
            marker("all", 31, 50, 5000),
            marker("begin", 32, 60, 60, "roctxMarkA"),
            marker("step", 33, 1700, 2000),
            marker("across", 34, 1850, 2850, "roctxProcessRangeA"),
        ],
        "memory_copy": [copy(12, 400, 600)],
        **(RARE_EVENTS if rare else {}),
        "memory_allocation": [
            allocation(11, 110, 0x7F00_0000_1000, 4096),
            allocation(16, 4600, 0x7F00_0000_1000),
        ],
    }
    return make_profile(make_process(dispatches, counters, events), **changes)


def bare_profile(names=("a", "b", "a")):
    """The least that an importer may give: names and ids, and no kernels, agents or times."""
    table = pl.DataFrame(
        [{"dispatch_id": number, "kernel_name": name} for number, name in enumerate(names, 1)],
        DISPATCH_SCHEMA,
    )
    totals = pl.DataFrame({"SQ_WAVES": [float(number) for number in range(1, len(names) + 1)]})
    counts = Counts(pl.Series([True] * len(names)), totals, [])
    process = Process(
        pid=0,
        command=[],
        host={},
        start_ns=None,
        end_ns=None,
        agents=[],
        counters=[],
        kernels=KERNEL_SCHEMA.to_frame(),
        code_objects=CODE_OBJECT_SCHEMA.to_frame(),
        dispatch_count=len(table),
        read_batches=lambda: iter([Batch(table, lambda: counts)]),
    )
    return Profile([], "hardware", True, ["SQ_WAVES"], [process])


def code_object(number, **changes):
    row = dict.fromkeys(CODE_OBJECT_SCHEMA, 0x1000) | {
        "code_object_id": number,
        "agent_id": 1,
        "storage_type": 2,
    }
    row |= {"uri": "memory://100#offset=0x1000&size=4096", "content_hash": None, "path": None}
    return row | {"loaded_ns": 10, "unloaded_ns": None} | changes


def _kernel(number, name):
    row = dict.fromkeys(KERNEL_SCHEMA, 16) | {"kernel_id": number, "code_object_id": 1, "agent_id": 1}
    row |= {"symbol": SYMBOLS.get(name, f"{name}.kd"), "kernel_name": name, "kernel_object": 0x1000 * number}
    row |= {"wave_size": 64, "kernel_code": None}
    return row | {"vgpr_count": 4, "agpr_count": 4, "static_lds_bytes": 100, "static_scratch_bytes": 0}


def _counter(name, values):
    dimensions = {"DIMENSION_INSTANCE": len(next(filter(None, values)))}
    block, expression = ("SQ", None) if name.isupper() else (None, "SQ_WAVES/2")
    return Counter(name, 1, f"About {name}.", "", block, expression, dimensions, "exact")


def _counts(counters, values, rows):
    totals, samples, counted = {}, [], np.zeros(rows, bool)
    for counter, own in zip(counters, values, strict=True):
        members = np.flatnonzero([row is not None for row in own])
        counted[members] = True
        totals[counter.name] = np.array([np.nan if row is None else sum(row) for row in own], float)
        if len(members):
            samples.append(Samples(counter, members, np.array([own[row] for row in members], float)))
    return Counts(pl.Series(counted), pl.DataFrame(totals, nan_to_null=True), samples)
