"""Tests that run inside a program which uses HIP. test_api.py starts them, all in one process."""

import contextlib
import ctypes
import gc
import threading
import time

import polars as pl
import pytest
import tiny_hip
from launching import TWO_PASSES, WAVE, launch, module, streams, synchronize, waves

import rocprofpy
from rocprofpy import RocprofpyError


def two_kernels_meet(patience):
    words = tiny_hip.Floats([0, 0])
    for stream in streams:
        module.launch("meet", 1, 1, words, patience, stream=stream)
    synchronize()
    return words.read()[1] != 0


def test_a_block_records_its_own_work_and_needs_no_synchronize(tmp_path):
    launch(9)
    before = rocprofpy.timestamp()
    with rocprofpy.profile(pmc=["SQ_WAVES"], kernels="gemm") as session:
        launch(3)
        launch(4, "other")
        launch(5)
    after = rocprofpy.timestamp()
    launch(9)
    synchronize()
    result = session.result
    assert result.counters.select("kernel_name", "SQ_WAVES").rows() == [("gemm", 3), ("gemm", 5)]
    assert (len(result.dispatches), result.partial, result.warnings) == (3, False, [])
    assert before < result.dispatches["start_ns"].min() < result.dispatches["end_ns"].max() < after

    written = result.write(tmp_path / "out", formats=["csv", "pftrace"])
    assert {"profile_counter_collection.csv", "profile_results.pftrace"} <= {path.name for path in written}
    session.close()
    assert rocprofpy.load(tmp_path / "out").counters.equals(result.counters)
    assert rocprofpy.load(tmp_path / "out/profile_counter_collection.csv").counters["SQ_WAVES"].sum() == 8
    assert result.write(tmp_path / "out", "json")[0].name == "profile-2_results.json"


def test_many_sessions_have_their_own_counters_and_unique_ids():
    ids = []
    for number in range(1, 31):
        name = ["SQ_WAVES", "TA_FLAT_WAVEFRONTS", "SQ_INSTS_VMEM"][number % 3]
        with rocprofpy.profile(name) as session, rocprofpy.range(f"step {number}"):
            launch(number, "other")
            launch(1, "other")
        assert session.result.counters[name].to_list() == [number, 1]
        markers = session.result.events("marker_api")
        assert markers["name"].to_list() == [f"step {number}"]
        ids += [
            session.result.dispatches.select("dispatch_id", "correlation_id"),
            markers.select("correlation_id"),
        ]
    table = pl.concat(ids, how="diagonal")
    assert table["correlation_id"].n_unique() == 90
    assert table["dispatch_id"].drop_nulls().n_unique() == 60


def test_every_state():
    session = rocprofpy.profile("SQ_WAVES")
    for step in session.stop, session.pause, lambda: session.result:
        with pytest.raises(RocprofpyError, match="that is created"):
            step()
    states = [session.state]
    for number, step in enumerate([session.start, session.pause, session.resume, session.stop], 1):
        step()
        launch(number)
        states.append(session.state)
    assert states == ["created", "running", "paused", "running", "stopped"]
    assert waves(session) == [1, 3]
    with pytest.raises(RocprofpyError, match="stopped cannot start"):
        session.start()
    result, folder = session.result, session.result._capture.folder
    session.close()
    with pytest.raises(RocprofpyError, match="closed has no result"):
        session.result  # noqa: B018
    assert len(result.dispatches) == 2
    del result
    gc.collect()
    assert not folder.exists()


def test_presets_and_files_of_definitions_work_as_on_the_command_line(tmp_path, monkeypatch):
    waves = "<metric name=SQ_WAVES block=SQ event=4 ></metric>"
    (tmp_path / "all.xml").write_text(f"<global>{waves}<metric name=Mine expr=2*SQ_WAVES ></metric></global>")
    (tmp_path / "more.xml").write_text("<global><metric name=More expr=Mine+Mine ></metric></global>")
    assert "SQ_INSTS_LDS" in rocprofpy.profile(preset="lds").replay(lambda: launch(1)).counter_names
    monkeypatch.setenv("ROCP_METRICS", str(tmp_path / "all.xml"))
    result = rocprofpy.profile("Mine;More", extra_counters=tmp_path / "more.xml").replay(lambda: launch(3))
    assert result.counters.select("Mine", "More").row(0) == (6, 12)
    with pytest.raises(RocprofpyError, match="Every run has a duration_ns"):
        rocprofpy.profile(metrics={"duration_ns": "SQ_WAVES"})


def test_one_session_at_a_time():
    with rocprofpy.profile("SQ_WAVES") as first:
        second = rocprofpy.count_device("SQ_WAVES")
        with pytest.raises(RocprofpyError, match="Another session is active"):
            second.start()
        launch(2)
    with second:
        launch(3)
    assert (waves(first), second.result.device_totals["SQ_WAVES"].item()) == ([2], 3)


def test_an_exception_ends_the_session_and_keeps_its_records():
    session = rocprofpy.profile("SQ_WAVES")
    with contextlib.suppress(KeyError), session:
        launch(2)
        raise KeyError
    assert session.state == "stopped"
    with pytest.warns(UserWarning, match="partial"):
        assert waves(session) == [2]


def test_records_can_be_read_meanwhile():
    with rocprofpy.profile("SQ_WAVES") as session:
        for count in 1, 2, 3:
            launch(count)
            synchronize()
            assert waves(session) == [1, 2, 3][:count]
        assert session.result.partial
    assert not session.result.partial


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"exclude": "gemm"}, [2, 4]),
        ({"dispatches": range(1, 3)}, [2, 3]),
        ({"dispatches": [0, 4]}, [1, 5]),
        ({"iterations": 1}, [3, 4]),
        ({"gpus": 0, "kernels": "^g", "iterations": range(1, 10**30)}, [3, 5]),
    ],
)
def test_filters(filters, expected):
    with rocprofpy.profile("SQ_WAVES", **filters) as session:
        for count, name in enumerate(["gemm", "other"] * 2 + ["gemm"], 1):
            launch(count, name)
    assert waves(session) == expected


def test_sessions_with_one_filter_and_with_others_in_between():
    for kernels, expected in ("gemm", [1]), (None, [1, 2]), ("gemm", [1]), ("other", [2]), ("gemm", [1]):
        with rocprofpy.profile("SQ_WAVES", kernels=kernels, iterations=0) as session:
            launch(1)
            launch(2, "other")
        assert waves(session) == expected


def test_a_filter_that_matches_nothing_warns():
    with rocprofpy.profile("SQ_WAVES", kernels="absent") as session:
        launch(1)
    with pytest.warns(UserWarning, match="matched no dispatch"):
        assert waves(session) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pmc": "SQ_WAVE"}, "SQ_WAVES"),
        ({"pmc": "SQ_WAVES", "kernels": "("}, "not a regular expression"),
        ({"pmc": "SQ_WAVES", "gpus": 99}, "matches nothing"),
        ({"pmc": "SQ_WAVES", "dispatches": range(0)}, "selects nothing"),
        ({"metrics": {"Bad": "1 +"}}, "Bad"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, message):
    with pytest.raises(RocprofpyError, match=message):
        rocprofpy.profile(**arguments)


def test_several_passes_replay_a_callable():
    session = rocprofpy.profile(TWO_PASSES, metrics={"Twice": "2*reduce(SQ_WAVES,sum)"})
    with pytest.raises(RocprofpyError, match=r"2 passes.*replay"):
        session.start()
    with pytest.raises(RocprofpyError, match=r"2 passes.*replay"):
        session.result  # noqa: B018
    calls = []
    result = session.replay(lambda: calls.append((launch(3), launch(4, "other"))))
    assert len(calls) == session.passes == 2
    assert result.counters.select(*TWO_PASSES, "Twice").rows() == [(3, 3, 3, 6), (4, 0, 4, 8)]


def test_only_a_session_with_counters_serializes():
    assert two_kernels_meet(10**8)
    with rocprofpy.profile("SQ_WAVES"):
        assert not two_kernels_meet(20_000)
    assert two_kernels_meet(10**8)
    with rocprofpy.profile():
        assert two_kernels_meet(10**8)
    with rocprofpy.count_device("SQ_WAVES"):
        assert two_kernels_meet(10**8)


def test_earlier_work_on_another_stream_is_not_counted():
    module.launch("spin", 300, WAVE, 3000, stream=streams[0])
    with rocprofpy.profile("SQ_WAVES") as session:
        for _ in range(20):
            launch(1, stream=streams[1])
    assert waves(session) == [1] * 20


def test_a_kernel_that_outlasts_the_timeout_is_listed_as_unfinished():
    words = tiny_hip.Floats([0, 0])
    session = rocprofpy.profile("SQ_WAVES").start()
    module.launch("meet", 1, 1, words, 2**31 - 1, stream=streams[0])
    session.stop(timeout=0.05)
    module.launch("meet", 1, 1, words, 2**31 - 1, stream=streams[1])
    synchronize()
    with pytest.warns(UserWarning, match="not seen to finish, oldest first: meet"):
        assert session.result.partial


def test_a_dispatch_beside_earlier_work_that_goes_on_has_no_counts(monkeypatch):
    monkeypatch.setattr("rocprofpy.api._active_pass._PATIENCE_WITH_EARLIER_WORK", 0)
    words = tiny_hip.Floats([0, 0])
    module.launch("meet", 1, 1, words, 10**8, stream=streams[0])
    with rocprofpy.profile("SQ_WAVES") as session:
        module.launch("meet", 1, 1, words, 10**8, stream=streams[1])
        synchronize()
        session._pass._watcher.join()
        launch(3)
    with pytest.warns(UserWarning, match="still ran beside 1 dispatch, which have no counters .meet"):
        assert waves(session) == [3]


def test_the_end_of_a_session_waits_for_as_long_as_kernels_finish(monkeypatch):
    monkeypatch.setattr("rocprofpy.api._active_pass._SECONDS_BEFORE_A_LOOK", 0)
    monkeypatch.setattr("rocprofpy.api._active_pass._PATIENCE_WITHOUT_PROGRESS", 0.3)
    with rocprofpy.profile() as session:
        for _ in range(200):
            module.launch("spin", 10, WAVE, 3000)
    assert not session.result.partial


def test_a_written_session_holds_only_its_own_ranges(tmp_path):
    def others():
        for number in range(2000):
            with rocprofpy.range(f"elsewhere {number}"):
                pass

    with rocprofpy.range("outer"):
        others()
        with rocprofpy.profile() as session, rocprofpy.range("inner"):
            launch(1)
    others()
    capture = session.result.write(tmp_path, "csv")[-1]
    loaded = rocprofpy.load(capture)
    assert not loaded.partial
    assert loaded.dispatches.select("kernel_name", "range_path").rows() == [("gemm", "outer > inner")]
    assert loaded.events("marker_api").equals(session.result.events("marker_api"))
    assert not any(b"elsewhere" in path.read_bytes() for path in capture.glob("*/*/*.bin"))


@pytest.mark.parametrize("counters", [[], ["SQ_WAVES"]])
def test_the_program_goes_on_after_a_session_has_given_up_on_a_kernel(monkeypatch, counters):
    monkeypatch.setattr("rocprofpy.api._active_pass._SECONDS_BEFORE_A_LOOK", 0)
    monkeypatch.setattr("rocprofpy.api._active_pass._PATIENCE_WITHOUT_PROGRESS", 0.05)
    words = tiny_hip.Floats([0, 0])
    with rocprofpy.profile(counters) as session:
        module.launch("meet", 1, 1, words, 2**31 - 1, stream=streams[0])
        launch(1, stream=streams[0])
    module.launch("meet", 1, 1, words, 2**31 - 1, stream=streams[1])
    synchronize()
    with pytest.warns(UserWarning, match="2 dispatches not seen to finish, oldest first: meet; gemm"):
        assert session.result.partial
    with rocprofpy.profile("SQ_WAVES") as session:
        launch(3)
    assert waves(session) == [3]


def test_ranges_nest_and_decorate_and_may_begin_before_the_session():
    @rocprofpy.range("inner \udcff")
    def work():
        launch(1)

    with rocprofpy.range("outer"), rocprofpy.profile() as session:
        work()
        work()
        launch(1)
    assert session.result.dispatches["range_path"].to_list() == ["outer > inner \\udcff"] * 2 + ["outer"]


def test_a_thread_that_holds_the_gil_while_it_waits():
    """Loading code with a kernel filter makes the probe ask the controller, on a thread that has the GIL."""
    holding = ctypes.PyDLL(tiny_hip._hip._name)
    with rocprofpy.profile("SQ_WAVES", kernels="gemm") as session:
        handle = ctypes.c_void_p()
        assert holding.hipModuleLoadData(ctypes.byref(handle), module.code) == 0
        for number in range(200):
            launch(1, stream=streams[number % 2])
        assert holding.hipDeviceSynchronize() == 0
        assert holding.hipModuleUnload(handle) == 0
    assert waves(session) == [1] * 200


def test_sessions_come_and_go_while_another_thread_launches():
    done = threading.Event()

    def keep_launching():
        while not done.is_set():
            for _ in range(20):
                launch(2, "other", streams[0])
            tiny_hip.call("hipStreamSynchronize", streams[0])

    thread = threading.Thread(target=keep_launching)
    thread.start()
    try:
        for _ in range(10):
            with rocprofpy.profile("SQ_WAVES") as session:
                launch(3, stream=streams[1])
            counts = session.result.counters.select("kernel_name", "SQ_WAVES").unique()
            assert {("gemm", 3)} <= set(counts.rows()) <= {("gemm", 3), ("other", 2)}
    finally:
        done.set()
        thread.join()


def test_device_wide_totals_equal_the_sums_over_dispatches():
    def work():
        for count in range(1, 9):
            launch(count * 50, ["gemm", "other"][count % 2], streams[count % 2])

    names = ["SQ_WAVES", "SQ_INSTS_VALU", "TA_FLAT_WAVEFRONTS", "TCP_TOTAL_ACCESSES"]
    sums = rocprofpy.profile(names).replay(work).counters.select(names).sum().row(0, named=True)
    with rocprofpy.count_device(names, interval=0.001) as session:
        assert session.poll() == dict.fromkeys(names, 0)
        work()
        synchronize()
        assert session.poll() == sums
        time.sleep(0.3)
    series = session.result.device_counters
    assert series.select(names).sum().row(0, named=True) == sums
    assert len(series) > 5
    assert series["start_ns"][1:].to_list() == series["end_ns"][:-1].to_list()


def test_device_wide_counters_have_to_fit_one_pass():
    with pytest.raises(RocprofpyError, match="need 2 passes"):
        rocprofpy.count_device(TWO_PASSES)
    with pytest.raises(RocprofpyError, match="not an interval"):
        rocprofpy.count_device("SQ_WAVES", interval=0)


def test_queries():
    with rocprofpy.profile() as session:
        launch(1, stream=streams[1])
    [dispatch] = session.result.dispatches.rows(named=True)
    [gpu] = (agent for agent in rocprofpy.agents() if agent.gpu_index == 0)
    assert (gpu.agent_id, bool(gpu.product_name)) == (dispatch["agent_id"], True)
    assert dispatch["queue_id"] in [queue.queue_id for queue in rocprofpy.queues()]
    [kernel] = rocprofpy.kernels().filter(kernel_name="gemm").rows(named=True)
    assert (kernel["kernel_id"], kernel["vgpr_count"]) == (dispatch["kernel_id"], dispatch["vgpr_count"])
    assert rocprofpy.counters().filter(name="SQ_WAVES")["architecture"].to_list() == [gpu.architecture]
