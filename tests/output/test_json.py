import pytest
from support.outputs import json_processes
from support.profiles import (
    FILL,
    SAXPY,
    SYMBOLS,
    dispatch,
    full_profile,
    hip_call,
    make_process,
    make_profile,
)


@pytest.fixture(scope="module")
def process(write):
    (process,) = json_processes(write(full_profile(), "-f json")["results.json"])
    return process


def operation(process, record):
    kind = process["strings"]["buffer_records"][record["kind"]]
    return kind["kind"], kind["operations"][record["operation"]]


def test_a_dispatch_and_its_symbol(process):
    record = process["buffer_records"]["kernel_dispatch"][1]
    assert record == {
        "size": 184,
        "kind": 11,
        "operation": 2,
        "thread_id": 100,
        "correlation_id": {"internal": 14, "external": 0},
        "start_timestamp": 2000,
        "end_timestamp": 2100,
        "dispatch_info": {
            "size": 72,
            "agent_id": {"handle": 1},
            "queue_id": {"handle": 2},
            "kernel_id": 2,
            "dispatch_id": 2,
            "private_segment_size": 0,
            "group_segment_size": 100,
            "workgroup_size": {"x": 256, "y": 1, "z": 1},
            "grid_size": {"x": 1024, "y": 1, "z": 1},
        },
        "stream_id": {"handle": 1},
    }
    symbol = process["kernel_symbols"][2]
    names = [symbol[f"{form}kernel_name"] for form in ("", "formatted_", "demangled_", "truncated_")]
    assert names == [SYMBOLS[SAXPY], SAXPY, SAXPY, "saxpy"]


def test_counters_have_a_record_for_each_instance(process):
    names = {counter["id"]["handle"]: counter["name"] for counter in process["counters"]}
    found = {
        record["dispatch_data"]["dispatch_info"]["dispatch_id"]: [
            (names[value["counter_id"]["handle"]], value["value"]) for value in record["records"]
        ]
        for record in process["callback_records"]["counter_collection"]
    }
    assert found == {
        1: [("SQ_WAVES", 10), ("SQ_WAVES", 6), ("Ratio", 0.25)],
        2: [("SQ_WAVES", 8), ("SQ_WAVES", 8), ("Ratio", 1.5)],
        4: [("SQ_WAVES", 1), ("SQ_WAVES", 2), ("Ratio", None)],
    }
    assert len(process["counters"][0]["instances"]) == 2


def test_events_are_named_through_the_strings(process):
    records = process["buffer_records"]
    assert {kind: operation(process, own[-1]) for kind, own in records.items() if own} == {
        "kernel_dispatch": ("KERNEL_DISPATCH", "KERNEL_DISPATCH_COMPLETE"),
        "hip_api": ("HIP_RUNTIME_API_EXT", "hipGraphLaunch"),
        "hsa_api": ("HSA_CORE_API", "hsa_queue_create"),
        "marker_api": ("MARKER_CORE_RANGE_API", "roctxProcessRangeA"),
        "memory_copy": ("MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE"),
        "memory_allocation": ("MEMORY_ALLOCATION", "MEMORY_ALLOCATION_FREE"),
    }
    messages = {entry["key"]: entry["value"] for entry in process["strings"]["marker_api"]}
    assert [messages[record["correlation_id"]["internal"]] for record in records["marker_api"]] == [
        "all",
        "begin",
        "step",
        "across",
    ]
    assert records["memory_copy"][0]["bytes"] == 4096
    assert records["memory_allocation"][0]["address"] == "0x00007f0000001000"


def test_a_function_that_we_do_not_trace_keeps_its_name(write):
    calls = [hip_call("hipNew", 1, 1, 2), hip_call("ncclSend", 2, 3, 4, domain="NEW_API")]
    (process,) = json_processes(
        write(make_profile(make_process(events={"hip_api": calls})), "-f json")["results.json"]
    )
    found = [operation(process, record) for record in process["buffer_records"]["hip_api"]]
    assert found == [("HIP_RUNTIME_API_EXT", "hipNew"), ("NEW_API", "ncclSend")]


def test_summary(process):
    kernels = next(domain["stats"] for domain in process["summary"] if domain["domain"] == "KERNEL_DISPATCH")
    assert (kernels["count"], kernels["sum"], kernels["sqr"]) == (4, 1000, 360_000)
    assert [(own["key"], own["value"]["mean"], own["value"]["stddev"]) for own in kernels["operations"]] == [
        (SAXPY, 300, 200),
        (FILL, 100, 0),
    ]


def test_lists_longer_than_a_piece_stay_whole_and_in_order(write):
    numbers = list(range(1, 17_000))
    values = {"C": [[n, 0, 0, 0] for n in numbers]}
    profile = make_profile(make_process([dispatch(n) for n in numbers], values, batch_rows=len(numbers) - 1))
    (process,) = json_processes(write(profile, "-f json")["results.json"])
    assert [
        own["dispatch_info"]["dispatch_id"] for own in process["buffer_records"]["kernel_dispatch"]
    ] == numbers
    assert [
        [value["value"] for value in own["records"]]
        for own in process["callback_records"]["counter_collection"]
    ] == values["C"]
