"""Which run, process and kernel an imported dispatch is of."""

import json

import polars as pl
import pytest
from support.profiles import dispatch, hip_call, make_process, make_profile, marker
from support.result_files import as_csv, launch, write_run

from rocprofpy import RocprofpyError
from rocprofpy._loading import load
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import find_writers, write_all

SECOND = 10**9


def write(form, prefix, *processes):
    prefix.parent.mkdir(parents=True, exist_ok=True)
    assert write_all(make_profile(*processes), find_writers([form]), OutputFiles(prefix)) == []


def trace(path, *, start, thread, agent=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    row = {"Kind": "KERNEL_DISPATCH", "Agent_Id": agent, "Thread_Id": thread, "Kernel_Name": "relax"}
    text = as_csv([row | {"Start_Timestamp": start, "End_Timestamp": start + 1000}])
    path.with_name(f"{path.name}_kernel_trace.csv").write_text(text)


def of_kernel(kernel_id, **others):
    described, ns, counters = launch("tuned", **others)
    return described | {"Kernel_Id": kernel_id}, ns, counters


def test_grids_of_one_size_and_other_axes_are_not_partners(tmp_path):
    wide, tall = {"grid_x": 256, "grid_y": 1}, {"grid_x": 128, "grid_y": 2}
    for number, name, shapes, values in (1, "A", (wide, tall), (1, 2)), (2, "B", (tall, wide), (20, 10)):
        rows = [dispatch(at, **shape) for at, shape in enumerate(shapes, 1)]
        write(
            "json", tmp_path / f"pmc_{number}" / "out", make_process(rows, {name: [[own] for own in values]})
        )
    profile = load(tmp_path)
    assert (profile.counters.select("A", "B").rows(), profile.warnings) == ([(1, 10), (2, 20)], [])


@pytest.mark.parametrize("place", ["rank{}", "node{}/{pid}", "gpu{}_{pid}"])
def test_processes_are_paired_by_their_paths_and_not_by_their_pids(tmp_path, place):
    for own in 0, 1:
        for folder, pid, name in ("pmc_1", 100 + own, "A"), ("pmc_2", 201 - own, "B"):
            prefix = tmp_path / folder / place.format(own, pid=pid)
            described, ns, counters = launch(**{name: own})
            write_run(prefix.parent, (described | {"Process_Id": pid}, ns, counters), prefix=prefix.name)
    assert load(tmp_path).counters.select("process_id", "A", "B").rows() == [(100, 0, 0), (101, 1, 1)]


@pytest.mark.parametrize(
    ("shared", "rows"),
    [({}, [(1, None), (9, None), (None, 9), (None, 1)]), ({"SQ_INSTS_VALU"}, [(1, 1), (9, 9)])],
)
def test_processes_that_nothing_tells_apart_are_not_joined(tmp_path, shared, rows):
    for folder, name, values in ("pmc_1", "A", (1, 9)), ("pmc_2", "B", (9, 1)):
        for pid, value in enumerate(values, 10):
            write_run(tmp_path / folder, launch(**dict.fromkeys([name, *shared], value)), prefix=str(pid))
    profile = load(tmp_path)
    assert profile.counters.select("A", "B").rows() == rows
    assert ("Nothing tells which" in " ".join(profile.warnings)) == (not shared)


def test_kernels_of_one_name_stay_apart_through_the_passes(tmp_path):
    write_run(tmp_path / "pmc_1", of_kernel(5, A=1), of_kernel(5, A=1), of_kernel(6, A=100))
    write_run(tmp_path / "pmc_2", of_kernel(6, B=100), of_kernel(6, B=100))
    profile = load(tmp_path)
    assert profile.counters.select("A", "B").rows() == [(1, None), (1, None), (100, 100), (None, 100)]
    assert profile.dispatches.select(pl.col("kernel_code").rle_id()).to_series().to_list() == [0, 0, 1, 1]


def test_one_kernel_is_one_whatever_its_id_in_each_pass_and_on_each_gpu(tmp_path):
    write_run(tmp_path / "pmc_1", of_kernel(5, A=1), of_kernel(6, agent=2, A=2))
    write_run(tmp_path / "pmc_2", of_kernel(8, agent=2, B=2), of_kernel(9, B=1))
    profile = load(tmp_path)
    assert profile.counters.select("A", "B").rows() == [(1, 1), (2, 2)]
    assert profile.dispatches["kernel_code"].n_unique() == 1


def test_a_pass_that_did_other_work_loses_its_counters_there(tmp_path):
    write_run(tmp_path / "pmc_1", launch(SQ_INSTS_VALU=50, A=1), launch(SQ_INSTS_VALU=50, A=2))
    write_run(tmp_path / "pmc_2", launch(SQ_INSTS_VALU=50, B=1), launch(SQ_INSTS_VALU=5, B=2))
    profile = load(tmp_path)
    assert profile.counters.select("SQ_INSTS_VALU", "A", "B").rows() == [(50, 1, 1), (50, 2, None)]
    assert "1 of the dispatches did other work" in profile.warnings[0]


@pytest.mark.parametrize(
    ("first", "second", "later", "picks"),
    [
        ("100", "900", 3600, ("100", "900")),
        ("before/out", "after/out", 2, ("before", "after")),
        ("run1/100", "run2/900", 60, ("run1", "run2")),
        ("before/node1/100", "after/node2/900", 60, ("before/node1", "after/node2")),
        ("a/rank0", "b/rank0", 60, ("a", "b")),
    ],
)
def test_separate_runs_are_named_and_each_can_be_picked(tmp_path, first, second, later, picks):
    trace(tmp_path / first, start=5 * SECOND, thread=100)
    trace(tmp_path / second, start=(5 + later) * SECOND, thread=900)
    with pytest.raises(RocprofpyError, match="holds 2 separate runs") as refusal:
        load(tmp_path)
    paths = [tmp_path / pick for pick in picks]
    assert f"rocprofpy diff {paths[0]} {paths[1]}" in str(refusal.value)
    assert [load(path).dispatch_count for path in paths] == [1, 1]
    assert load(paths).run_count == 2


@pytest.mark.parametrize(
    ("first", "second", "later", "agent"),
    [
        ("100", "900", 0, 1),
        ("100", "900", 1, 2),
        ("rank0", "rank1", 3600, 1),
        ("node1/7", "node2/7", 3600, 1),
    ],
)
def test_the_processes_of_one_job_are_merged(tmp_path, first, second, later, agent):
    trace(tmp_path / first, start=5 * SECOND, thread=100)
    trace(tmp_path / second, start=(5 + later) * SECOND, thread=900, agent=agent)
    profile = load(tmp_path)
    assert (profile.dispatches["process_key"].n_unique(), profile.run_count) == (2, 1)
    assert ("taken for one job" in " ".join(profile.warnings)) == first.startswith("node")


@pytest.mark.parametrize("form", ["csv", "json", "rocpd"])
def test_our_own_files_know_of_a_missing_rank(tmp_path, form):
    for rank in 0, 2:
        write(form, tmp_path / f"own{rank}", make_process([dispatch(1)], rank=rank, job_size=3))
    profile = load(tmp_path)
    assert [process.rank for process in profile.processes] == [0, 2]
    assert profile.losses[0].startswith("Rank 1 of 3 is missing.")


def test_our_own_table_alone_does_not_say_which_device_it_is_from(tmp_path):
    write("csv", tmp_path / "run" / "x", make_process([dispatch(1)]))
    alone = (tmp_path / "run" / "x_kernel_trace.csv").rename(tmp_path / "x_kernel_trace.csv")
    assert load(alone).device == "unknown"


def test_what_rocpd_convert_writes(tmp_path):
    files = {"agent_info": [], "kernel_trace": [], "counter_collection_trace": [], "regions_trace": []}
    for pid, agent in (100, 1), (200, 2):
        guid = {"Guid": f"0000-{pid}"}
        for node, kind in enumerate(("CPU", "GPU", "GPU")):
            files["agent_info"].append(guid | {"Node_Id": node, "Agent_Type": kind, "Name": "gfx942"})
        ids = guid | {"Thread_Id": pid, "Correlation_Id": 2}
        times = {"Start_Timestamp": 50, "End_Timestamp": 60}
        kernel = ids | {"Agent_Id": f"Agent {agent}", "Dispatch_Id": 1, "Kernel_Name": "relax"} | times
        files["kernel_trace"].append({"Kind": "KERNEL_DISPATCH"} | kernel | {"Duration": 10})
        files["counter_collection_trace"].append(
            kernel | {"Process_Id": pid, "Counter_Name": "A", "Counter_Value": pid}
        )
        for domain, name, start in (
            ("MARKER_CORE_RANGE_API", f"step {pid}", 1),
            ("HIP_RUNTIME_API", "launch", 2),
        ):
            files["regions_trace"].append(
                ids | {"Domain": domain, "Function": name} | times | {"Start_Timestamp": start}
            )
    for name, rows in files.items():
        (tmp_path / f"out_{name}.csv").write_text(as_csv(rows))
    profile = load(tmp_path)
    assert profile.dispatches.select("process_id", "agent_id", "range_name").rows() == [
        (100, 1, "step 100"),
        (200, 2, "step 200"),
    ]
    assert (profile.counters["A"].to_list(), profile.warnings) == ([100, 200], [])
    assert [agent.gpu_index for agent in profile.processes[1].agents] == [None, 0, 1]


def test_a_started_range_holds_the_launches_of_other_threads(tmp_path):
    events = {
        "marker_api": [
            marker("step", 1, 10, 100, "roctxProcessRangeA", thread_id=7),
            marker("own", 2, 20, 500),
        ],
        "hip_api": [hip_call("hipLaunchKernel", 3, 30, 40), hip_call("hipLaunchKernel", 4, 200, 210)],
    }
    rows = [dispatch(1, correlation_id=3), dispatch(2, correlation_id=4)]
    write("json", tmp_path / "out", make_process(rows, events=events))
    assert list(map(json.loads, load(tmp_path).dispatches["range_stack"])) == [["step", "own"], ["own"]]
