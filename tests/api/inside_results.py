"""Traces, results and sweeps. test_api.py runs these inside a program that uses HIP."""

import asyncio
import ctypes
import gc
import os
import time
import xml.etree.ElementTree as ET
from functools import partial

import pytest
import tiny_hip
from launching import TWO_PASSES, launch, synchronize, waves

import rocprofpy
from rocprofpy import RocprofpyError

IS_VIRTUAL = "ROCPROFPY_VGPU" in os.environ
COPIED = 1 << 20  # floats, enough for the runtime to use a copy engine


def test_each_session_has_only_its_own_calls_and_copies(tmp_path):
    floats = tiny_hip.Floats([0] * COPIED)
    upload = partial(tiny_hip.call, "hipMemcpyHtoD", floats.pointer, floats._address, floats._size)
    traced = []
    for trace, uploads in ("hip memory_copy", 1), ("", 1), ("--sys-trace", 2):
        with rocprofpy.profile(trace=trace) as session:
            launch(3)
            for _ in range(uploads):
                upload()
        upload()
        traced.append(session.result)
    first, plain, last = traced
    assert list(plain.traces) == ["marker_api"]
    for result, uploads in (first, 1), (last, 2):
        calls = result.events("hip_api")
        assert calls["name"].to_list() == ["hipModuleGetFunction", "hipModuleLaunchKernel"] + uploads * [
            "hipMemcpyHtoD"
        ]
        assert result.events("memory_copy")["bytes"].sum() == uploads * 4 * COPIED
        assert result.dispatches["correlation_id"][0] == calls["correlation_id"][1]
    assert "hsa_signal_store_screlease" in last.events("hsa_api")["name"]
    written = rocprofpy.load(last.write(tmp_path, "json")[-1])
    assert not written.partial
    for kind in last.traces:
        assert written.events(kind).equals(last.events(kind))
    assert written.arguments().equals(last.arguments())
    assert written.arguments().filter(name="gridDimX")["value"].to_list() == ["3"]
    assert last.statistics()["hip_api"].filter(name="hipMemcpyHtoD")["calls"].item() == 2
    assert "hipMemcpyHtoD" in last.summary(groups="HIP_API")


def test_the_calls_of_a_session_that_is_gone_take_no_room():
    def traced(calls):
        with rocprofpy.profile(trace="hip") as session:
            for _ in range(calls):
                synchronize()
        return session

    before, large, after = traced(1), traced(5000), traced(2)
    [calls] = large.result._capture.folder.glob("*/*/calls.bin")
    folder, calls = calls.parents[2], calls.resolve()
    full = calls.stat().st_blocks
    large.close()
    gc.collect()
    while folder.exists() or (folder.parent / "discarded" / folder.name).exists():
        time.sleep(0.05)
    assert calls.stat().st_blocks < full
    assert [len(own.result.events("hip_api")) for own in (before, after)] == [1, 2]


def test_kernel_replay_gives_every_pass_in_one_block():
    with rocprofpy.profile(TWO_PASSES, replay_mode="kernel") as session:
        launch(3)
    assert session.result.counters.select(TWO_PASSES).rows() == [(3, 3, 3)]


def test_launch_stacks_name_the_python_function():
    with rocprofpy.profile(launch_stacks=True) as session:
        launch(1)
    assert "test_launch_stacks_name_the_python_function" in session.result.dispatches["launch_stack"].item()
    assert len(session.result.report("stack").groups) == 1


@pytest.mark.skipif(not IS_VIRTUAL, reason="only the virtual GPU counts by instruction")
def test_counts_by_instruction_add_up_to_each_sessions_own():
    for count in 2, 3:
        result = rocprofpy.profile("SQ_INSTS_VMEM", by_line=True).replay(
            lambda count=count: launch(count, "other")
        )
        assert result.instructions.select("kernel_name", "value").rows() == [("other", count)]
        assert result.source_lines["value"].sum() == count


def test_an_input_file_and_a_start_that_is_paused(tmp_path):
    (tmp_path / "input.txt").write_text("pmc: SQ_WAVES\nkernel: other\n")
    with rocprofpy.profile(input_file=tmp_path / "input.txt", start_paused=True) as session:
        launch(1, "other")
        session.resume()
        launch(2, "other")
        launch(3)
    assert waves(session) == [2]
    with rocprofpy.profile(periods=[(3600, 1, 1)]) as session:
        launch(1)
    assert repr(session.result).startswith("These results hold no kernels.")


def test_a_decorated_function_runs_once_and_keeps_its_result():
    class Model:
        calls = 0

        @rocprofpy.profile(TWO_PASSES)
        def step(self, count):
            """A step."""
            self.calls += 1
            launch(count)
            return count

    model = Model()
    with pytest.raises(RocprofpyError, match="not been called"):
        model.step.result  # noqa: B018
    assert (model.step(2), model.step(count=3), model.calls, model.step.__doc__) == (2, 3, 2, "A step.")
    assert model.step.result.counters.select(TWO_PASSES).rows() == [(3, 3, 3)]

    again = rocprofpy.profile(TWO_PASSES, replay_mode="application")(Model.step.__wrapped__)
    assert (again(model, 5), model.calls) == (5, 4)
    assert again.result.counters.select(TWO_PASSES).rows() == [(5, 5, 5)]

    @rocprofpy.profile
    async def nested(depth):
        await asyncio.sleep(0)
        launch(1)
        return depth and await nested(depth - 1)

    asyncio.run(nested(2))
    assert nested.result.dispatch_count == 3


def test_a_cell_that_is_run_again_stops_its_earlier_session():
    earlier = rocprofpy.profile("SQ_WAVES").start()
    launch(1)
    assert rocprofpy.active_session() is earlier
    with pytest.warns(UserWarning, match="earlier session"), rocprofpy.profile("SQ_WAVES") as later:
        launch(2)
    assert (earlier.state, waves(earlier), waves(later)) == ("stopped", [1], [2])
    assert rocprofpy.active_session() is None


@pytest.mark.parametrize("waits", [False, True])
def test_a_session_that_is_dropped_ends_by_itself(waits):
    session = rocprofpy.profile("SQ_WAVES").__enter__()
    slot = session._client.slot
    launch(1)
    del session
    gc.collect()
    while waits and slot.open_pass:
        time.sleep(0.01)
    with rocprofpy.profile("SQ_WAVES") as session:
        launch(2)
    assert waves(session) == [2]


@pytest.fixture(scope="module")
def result():
    def work():
        with rocprofpy.range("large"):
            launch(2000)
        launch(1, "other")

    return rocprofpy.profile(preset="verdict").replay(work)


def test_a_result_is_the_report_as_data_and_as_text(result):
    assert list(result.verdicts) == ["gemm", "other"]
    assert result.verdicts["other"].limit in ("too-little-work", "too-short")
    assert result.findings == result.report().findings
    assert bool(result.timeline) == (result.device == "hardware")
    assert [row.keys["range_path"] for row in result.report("range", top=1).groups] == ["large"]
    assert repr(result).startswith("2 dispatches of 2 kernels on ")
    assert "SQ_INSTS_SALU" in result.text(counters=True)
    assert "SQ_INSTS_SALU" not in str(result)
    with pytest.raises(RocprofpyError, match="group_by takes kernel"):
        result.report("colour")


def test_a_result_can_be_narrowed_and_extended(result, tmp_path):
    large = result.select(ranges="large").derive("SQ_WAVES", metrics={"Twice": "2*reduce(SQ_WAVES,sum)"})
    assert large.rename(by_range=True).counters.select("kernel_name", "Twice").rows() == [("large", 4000)]
    assert "Twice" in repr(large)
    names = [path.name for path in large.write(tmp_path, "csv", stats=True)]
    assert "profile_kernel_stats.csv" in names
    assert rocprofpy.load(tmp_path).dispatch_count == 1


def test_diff_says_which_is_better(result):
    more = rocprofpy.profile(preset="verdict").replay(lambda: launch(8000))
    change = rocprofpy.diff(more, result.select("gemm"))
    assert change.outcomes.kernels["gemm"].floor.direction == "better"
    assert repr(change).startswith(change.direction.title())


def test_a_sweep_ranks_its_configurations_and_outlives_one_that_fails(tmp_path):
    calls = []

    def work(count, kind):
        calls.append(count)
        if count == 13:
            raise MemoryError("too <large>")
        launch(count)
        launch(1, "other")

    found = rocprofpy.sweep(
        work, {"count": [4000, 13, 500], "kind": ctypes.c_int}, "SQ_WAVES", warmup=2, repeats=3
    )
    assert found.table.select("count", "kind", "SQ_WAVES", "kernel_name", "error").rows() == [
        (500, "c_int", 501, "gemm", None),
        (4000, "c_int", 4001, "gemm", None),
        (13, "c_int", None, None, "MemoryError: too <large>"),
    ]
    assert calls.count(500) == 2 + 3 + rocprofpy.profile("SQ_WAVES", preset="verdict").passes
    assert found.best == {"count": 500, "kind": ctypes.c_int}
    assert (
        found.table.head(2)
        .select("time_ns", "floor_ns", "verdict", "waves_per_simd")
        .null_count()
        .sum_horizontal()
        .item()
        == 0
    )
    assert [own and own.dispatch_count for own in found.results] == [2, 2, None]
    is_virtual = found.results[0].device == "virtual"
    assert found.ranked_by == ("floor" if is_virtual else "time")
    assert (
        ("no real GPU" in repr(found)) == ("no real GPU" in found.plot(tmp_path / "plot.svg")) == is_virtual
    )
    bars = [float(own.get("width")) for own in ET.parse(tmp_path / "plot.svg").iterfind(".//*[@class='bar']")]
    assert bars[1] / bars[0] == pytest.approx(found.table["relative"][1], 1e-3)
    assert "<large>" not in found._repr_html_()


def test_a_long_error_in_a_sweep_keeps_its_cause():
    def work(tile):
        if tile == 24:
            raise ValueError("at 14:8:\n" + "    total += tl.dot(left, right)\n" * 12 + "no power of 2")
        launch(1)

    error = rocprofpy.sweep(work, [24, 16], warmup=0, repeats=1, preset=()).trials[1].error
    assert error.startswith("ValueError: at 14:8: total")
    assert error.endswith("no power of 2")
    assert len(error) < 320


def test_an_error_in_a_sweep_ends_with_the_one_that_it_was_raised_from():
    def work(tile):
        if tile == 24:
            raise SyntaxError("at 3:6:\n" + "    total += 1\n" * 40) from ValueError("no power of 2")
        launch(1)

    error = rocprofpy.sweep(work, [24, 16], warmup=0, repeats=1, preset=()).trials[1].error
    assert error.startswith("SyntaxError: at 3:6:")
    assert error.endswith("ValueError: no power of 2")


def test_a_sweep_in_which_nothing_runs_raises_the_first_error():
    with pytest.raises(ZeroDivisionError):
        rocprofpy.sweep(lambda count: launch(1 // count), [0])
    with pytest.raises(RocprofpyError, match="launched no kernel that the filters choose"):
        rocprofpy.sweep(launch, [(1, "other")], kernels="gemm")
    with pytest.raises(RocprofpyError, match="needs configurations"):
        rocprofpy.sweep(launch, {"waves": []})
    synchronize()
