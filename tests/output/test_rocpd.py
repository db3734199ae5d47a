import json
from dataclasses import replace

import pytest
from support.outputs import sql
from support.profiles import CPU, FILL, GPU, SAXPY, dispatch, full_profile, make_process, make_profile

ANSWERS = {
    "select name, dispatch_id, start, duration, grid_x, lds_size, vgpr_count, queue_id, stream, region, "
    "stack_id from kernels where dispatch_id < 3": [
        (FILL, 1, 1000, 100, 1024, 100, 4, 1, "Default Stream", "", 13),
        (SAXPY, 2, 2000, 100, 1024, 100, 4, 2, "Stream 0", "step", 14),
    ],
    "select dispatch_id, counter_name, value, grid_size from counters_collection where dispatch_id > 1": [
        (2, "SQ_WAVES", 16, 1024),
        (2, "Ratio", 1.5, 1024),
        (4, "SQ_WAVES", 3, 1024),
        (4, "Ratio", None, 1024),
    ],
    "select counter_value from pmc_events where dispatch_id = 1 and pmc_id = 1 order by id": [(10,), (6,)],
    "select * from top_kernels": [(SAXPY, 3, 0.9, 0.3, 90), (FILL, 1, 0.1, 0.1, 10)],
    "select name, total_calls from top limit 2": [("roctxThreadRangeA", 2), ("roctxProcessRangeA", 1)],
    "select * from busy": [(1, "GPU", 1200, 4100, 1200 / 4100)],
    "select r.name from regions r join kernels k using (stack_id) where dispatch_id = 2": [
        ("hipLaunchKernel",)
    ],
    "select json_extract(extdata, '$.message'), duration from regions_and_samples "
    "where category like 'MARKER%' order by start": [
        ("all", 4950),
        ("begin", 0),
        ("step", 300),
        ("across", 1000),
    ],
    "select name, size, src_agent_type, dst_device from memory_copies": [
        ("MEMORY_COPY_HOST_TO_DEVICE", 4096, "CPU", "gfx90a")
    ],
    "select type, level, size, address, agent_type from memory_allocations": [
        ("ALLOC", "REAL", 4096, 0x7F00_0000_1000, "GPU"),
        ("FREE", "REAL", 0, 0x7F00_0000_1000, None),
    ],
    "select hostname, pid, command from processes": [("node0", 100, "./app 'an argument'")],
    "select kernel_id, truncated_kernel_name from kernel_symbols": [(1, "fill"), (2, "saxpy")],
    "pragma integrity_check": [("ok",)],
}


@pytest.fixture(scope="module")
def database(write):
    return write(full_profile(), "-f rocpd")["results.db"]


@pytest.mark.parametrize("statement", ANSWERS, ids=lambda statement: statement.partition("from ")[2][:20])
def test_views(database, statement):
    assert sql(database, statement) == ANSWERS[statement]


def test_tables_are_named_after_the_uuid_in_the_metadata(database):
    metadata = dict(sql(database, "select tag, value from rocpd_metadata"))
    assert metadata["schema_version"] == "3"
    assert sql(database, f"select distinct guid from rocpd_event{metadata['uuid']}") == [(metadata["guid"],)]


def test_processes_whose_ids_are_all_the_same_stay_apart(write):
    processes = [make_process([dispatch(1, name)], {"C": [[value]]}) for name, value in (("a", 1), ("b", 2))]
    database = write(make_profile(*processes), "-f rocpd")["results.db"]
    rows = sql(database, "select pid, tid, dispatch_id, kernel_name, value from counters_collection")
    assert rows == [(100, 100, 1, "a", 1), (100, 100, 1, "b", 2)]


def test_each_process_has_a_guid_that_all_its_rows_and_what_they_name_share(write):
    processes = [
        make_process([dispatch(n + 1) for n in range(launches)], {"C": [[1]] * launches}, pid=pid)
        for pid, launches in ((7, 2), (8, 5))
    ]
    database = write(make_profile(*processes), "-f rocpd")["results.db"]
    # AMD's views join on id and guid, and its summaries take a guid for a rank.
    links = {"event": "e.id = k.event_id", "string": "s.id = e.category_id", "info_node": "n.id = k.nid"}
    links |= {"info_process": "p.id = k.pid", "pmc_event": "v.event_id = e.id", "info_pmc": "c.id = v.pmc_id"}
    joins = " ".join(
        f"join rocpd_{name} {on[0]} on {on} and {on[0]}.guid = k.guid" for name, on in links.items()
    )
    by_rank = f"select p.pid, count(*) from rocpd_kernel_dispatch k {joins} group by k.guid order by 1"
    assert sql(database, by_rank) == [(7, 2), (8, 5)]


def test_an_agents_description_has_no_null_which_amds_reader_would_stop_at(write):
    unknown_gpu = replace(GPU, properties={}, product_name=None, parts={"caches": [{}]})
    database = write(
        make_profile(make_process([dispatch(1)], agents=[replace(CPU, properties={}), unknown_gpu])),
        "-f rocpd",
    )["results.db"]
    nulls = "select fullkey from rocpd_info_agent, json_tree(extdata) as item where item.type = 'null'"
    assert sql(database, nulls) == []
    fields = "select json_extract(extdata, '$.family_id', '$.product_name') from rocpd_info_agent"
    assert [json.loads(text) for (text,) in sql(database, fields)] == [[0, CPU.product_name], [0, ""]]


def test_a_kernel_that_never_finished_is_listed_without_times(write):
    profile = make_profile(make_process([dispatch(1), dispatch(2, start_ns=None, end_ns=None)]))
    database = write(profile, "-f rocpd")["results.db"]
    assert sql(database, "select duration from kernels") == [(100,), (None,)]
    assert sql(database, "select total_calls, average from top_kernels") == [(2, 0.1)]


@pytest.mark.parametrize("count", [128, 129, 8200])
def test_counters_stay_with_their_dispatches_however_many_there_are(write, count):
    numbers = range(1, count + 1)
    process = make_process([dispatch(n) for n in numbers], {"C": [[n, 1] for n in numbers]}, batch_rows=8199)
    database = write(make_profile(process), "-f rocpd")["results.db"]
    rows = sql(database, "select dispatch_id, stack_id, value from counters_collection order by 1")
    assert rows == [(n, n, n + 1) for n in numbers]
