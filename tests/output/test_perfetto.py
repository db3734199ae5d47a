"""Perfetto's own trace processor reads the traces. It is slow to start, so one trace holds every case."""

from dataclasses import replace

import pytest
from support.perfetto import query
from support.profiles import (
    FILL,
    HOST,
    SAXPY,
    allocation,
    copy,
    dispatch,
    full_profile,
    hip_call,
    make_process,
    make_profile,
    marker,
)

TEXT = 'a "b", c\n\\x80 \N{SNOWMAN} =' + "t" * 5000
MANY = 9000

QUERIES = {
    "problems": "select name from stats where value > 0 and severity != 'info'",
    "slices": """
        select s.id, coalesce(thread.upid, p.upid) upid, s.category, s.name, ts, dur, s.parent_id,
            s.arg_set_id, coalesce(p.name, thread.name) track
        from slice s left join process_track p on p.id = track_id
        left join thread_track t on t.id = track_id left join thread using (utid) order by ts, depth""",
    "processes": "select upid, pid, name, arg_set_id from process where pid > 0",
    "arguments": """
        select arg_set_id, key, coalesce(int_value, real_value, string_value) value from args
        where arg_set_id not in (select arg_set_id from slice where name = 'many')""",
    "flows": "select slice_out, slice_in from flow",
    "counters": """
        select upid, name, ts, value from counter join process_counter_track t on t.id = track_id
        order by ts""",
}


def process(pid, dispatches=(), events=None, **more):
    counters = {name: [[0]] + [None] * (len(dispatches) - 1) for name in ("SQ_WAVES", "Ratio")}
    rows = [row | {"thread_id": pid} for row in dispatches]
    events = {
        kind: [row | {"thread_id": row["thread_id"] - 100 + pid} for row in own]
        for kind, own in (events or {}).items()
    }
    return make_process(rows, counters, events, pid=pid, **more)


@pytest.fixture(scope="module")
def trace(write):
    spans = [(100, 500), (200, 600), (300, 400), (600, 700), (150, 650), (None, None)]
    overlapping = [dispatch(n, start_ns=start, end_ns=end) for n, (start, end) in enumerate(spans, 1)]
    unclosed = {
        "marker_api": [
            marker("open", 1, 10, None),
            marker("closed", 2, 20, 50),
            marker("left", 3, 30, None, "roctxProcessRangeA"),
            marker("first", 4, 35, 45, "roctxProcessRangeA"),
            marker("crossing", 5, 40, 60, "roctxProcessRangeA"),
        ],
        "hip_api": [
            hip_call("hipFree", 6, 25, 45, thread_id=101),
            hip_call("hipDeviceSynchronize", 7, 70, None),
        ],
    }
    memory = {
        "memory_copy": [copy(1, 100, 300, 10), copy(2, 200, 400, 5)],
        "memory_allocation": [
            allocation(3, 10, 0x1000, 64),
            allocation(4, 20, 0x2000, 32),
            allocation(5, 30, 0x1000),
            allocation(6, 40, 0x3000),
            allocation(7, 50, 0x1000, 8),
        ],
    }
    (usual,) = full_profile().processes
    profile = make_profile(
        usual,
        process(200, overlapping),
        process(300, events=unclosed),
        process(400, events=memory),
        process(500, [dispatch(1, TEXT, range_path=TEXT)], {"marker_api": [marker(TEXT, 2, 1, 2)]}),
        process(600, [dispatch(n, "many") for n in range(1, MANY + 1)], batch_rows=MANY - 1),
        replace(usual, host=HOST | {"hostname": "node1"}, rank=1),
        partial=True,
    )
    content = write(profile, "-f pftrace")["results.pftrace"].read_bytes()
    assert content.count(SAXPY.encode()) == 1
    return dict(zip(QUERIES, query(content, *QUERIES.values()), strict=True))


def of(trace, pid, table="slices", **wanted):
    (upid,) = (row["upid"] for row in trace["processes"] if row["pid"] == pid)
    return [row for row in trace[table] if row.items() >= {"upid": upid, **wanted}.items()]


def arguments(trace, row):
    own = (argument for argument in trace["arguments"] if argument["arg_set_id"] == row["arg_set_id"])
    return {argument["key"].removeprefix("debug."): argument["value"] for argument in own}


def series(trace, pid, name):
    return [(row["ts"], row["value"]) for row in of(trace, pid, "counters", name=name)]


def test_it_imports_without_errors_and_with_every_slice(trace):
    assert trace["problems"] == []
    assert len(trace["slices"]) == 16 + 5 + 7 + 2 + 2 + MANY + 16


def test_tracks(trace):
    assert {(row["category"], row["track"]) for row in of(trace, 100)} == {
        ("kernel_dispatch", "COMPUTE Agent [1] QUEUE [1] GPU"),
        ("kernel_dispatch", "COMPUTE Agent [1] QUEUE [2] GPU"),
        ("memory_copy", "COPY to AGENT [1] THREAD [0] (GPU)"),
        ("marker_api", "ROCTx ranges"),
        *((category, "app") for category in ("marker_api", "hip_api", "hsa_api")),
    }
    assert of(trace, 300, name="hipFree")[0]["track"] == "THREAD 1 (301)"


def test_calls_nest_in_calls_and_ranges(trace):
    names = {row["id"]: row["name"] for row in trace["slices"]}
    parents = {row["name"]: names.get(row["parent_id"]) for row in of(trace, 100)}
    expected = {"hsa_signal_create": "hipMemcpy", "hipLaunchKernel": "step", "step": "all", "all": None}
    assert parents.items() >= expected.items()


def test_arrows_lead_from_each_call_to_what_it_launched_within_its_process(trace):
    slices = {row["id"]: row for row in trace["slices"]}
    ends = [(slices[flow["slice_out"]], slices[flow["slice_in"]]) for flow in trace["flows"]]
    assert all(source["upid"] == target["upid"] for source, target in ends)
    assert [
        (source["name"], target["name"], target["ts"]) for source, target in ends if source in of(trace, 100)
    ] == [
        ("hipMemcpy", "MEMORY_COPY_HOST_TO_DEVICE", 400),
        ("hipMemset", FILL, 1000),
        ("hipLaunchKernel", SAXPY, 2000),
        ("hipGraphLaunch", SAXPY, 3000),
        (SAXPY, SAXPY, 4000),
    ]


def test_arguments_of_a_kernel_and_a_copy(trace):
    expected = {"begin_ns": 2000, "delta_ns": 100, "kind": 11, "agent": "Agent-1", "corr_id": 14, "queue": 2}
    expected |= {"grid_size": 1024, "grid_size_x": 1024, "grid_size_z": 1, "workgroup_size_x": 256}
    expected |= {"SQ_WAVES": 16, "Ratio": 1.5, "range": "all > step", "device": "virtual"}
    assert arguments(trace, *of(trace, 100, ts=2000, name=SAXPY)).items() >= expected.items()
    assert "SQ_WAVES" not in arguments(trace, *of(trace, 100, ts=3000))
    assert arguments(trace, *of(trace, 100, category="memory_copy"))["copy_bytes"] == 4096


def test_counter_tracks(trace):
    waves = [(1000, 16), (1100, 0), (2000, 16), (2100, 0), (4000, 3), (4500, 0)]
    assert series(trace, 100, "Agent [1] PMC SQ_WAVES") == waves
    assert series(trace, 400, "COPY BYTES to Agent [1] (GPU)") == [(100, 10), (200, 15), (300, 5), (400, 0)]
    assert series(trace, 400, "ALLOCATE BYTES on Agent [1] (GPU)") == [(10, 64), (20, 96), (30, 32), (50, 40)]


def test_overlapping_kernels_and_copies_keep_their_times(trace):
    assert [(row["ts"], row["dur"]) for row in of(trace, 200)] == [
        (100, 400),
        (150, 500),
        (200, 400),
        (300, 100),
        (600, 100),
    ]
    assert [(row["ts"], row["dur"]) for row in of(trace, 400)] == [(100, 200), (200, 200)]


def test_what_never_ended_stays_open_and_disturbs_nothing(trace):
    assert {row["name"]: row["dur"] for row in of(trace, 300)} == {
        **dict.fromkeys(("open", "left", "hipDeviceSynchronize"), -1),
        **{"closed": 30, "first": 10, "crossing": 20, "hipFree": 20},
    }


def test_text_stays_text(trace):
    assert [row["name"] for row in of(trace, 500)] == [TEXT, TEXT]
    assert arguments(trace, of(trace, 500)[1])["range"] == TEXT


def test_the_same_pid_on_another_host_is_another_process_and_each_is_labelled(trace):
    first, *_, last = sorted(trace["processes"], key=lambda row: row["pid"])
    assert len(of(trace, first["pid"])) == len(of(trace, last["pid"])) == 16
    assert {"virtual GPU", "partial", "rank 1"} <= set(arguments(trace, last).values())
