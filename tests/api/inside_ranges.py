"""Which range each launch is given. test_api.py runs these inside a program that uses HIP."""

import asyncio
import ctypes
import subprocess
import threading
from pathlib import Path

import pytest
from launching import launch

import rocprofpy

STAND_IN = Path(__file__).parents[1] / "programs/roctx_stand_in.c"


def paths_of(work, **options):
    """The ranges of each launch, by its number of waves."""
    with rocprofpy.profile(**options) as session:
        work()
    rows = session.result.dispatches.select("grid_x", "workgroup_x", "range_path").rows()
    return {items // size: path for items, size, path in rows}


def on_a_thread(work, *arguments):
    thread = threading.Thread(target=work, args=arguments)
    thread.start()
    thread.join()


@pytest.fixture(scope="module")
def roctx(tmp_path_factory):
    library = tmp_path_factory.mktemp("roctx") / "libroctx64.so"
    subprocess.run(["cc", "-shared", "-fPIC", STAND_IN, "-o", library], check=True)
    return ctypes.CDLL(str(library))


def test_a_frameworks_ranges_nest_with_ours(roctx):
    def work():
        roctx.roctxRangePushA(b"aten::addmm, seq = 3")
        launch(1)
        with rocprofpy.range("mine"):
            launch(2)
        roctx.roctxRangePop()
        launch(3)

    assert paths_of(work) == {1: "aten::addmm", 2: "aten::addmm > mine", 3: None}


def test_only_a_range_for_all_threads_takes_in_a_workers_launches():
    @rocprofpy.range("backward", all_threads=True)
    def backward():
        on_a_thread(launch, 2)

    def work():
        with rocprofpy.range("forward"):
            on_a_thread(launch, 1)
        backward()
        on_a_thread(launch, 3)

    assert paths_of(work) == {1: None, 2: "backward", 3: None}


def test_each_task_has_its_own_ranges_and_starts_with_its_makers():
    async def request(name, waves):
        with rocprofpy.range(name):
            for _ in range(waves):
                await asyncio.sleep(0)
            launch(waves)

    async def bare():
        launch(3)
        await asyncio.sleep(0.001)
        launch(4)

    @rocprofpy.range("coroutine")
    async def decorated():
        await asyncio.gather(request("child", 5), asyncio.to_thread(launch, 6))
        launch(7)

    async def serve():
        await asyncio.gather(request("A", 1), request("B", 2), bare(), decorated())
        launch(8)

    def work():
        with rocprofpy.range("top"):
            asyncio.run(serve())
            launch(9)
        launch(10)

    assert paths_of(work) == {
        1: "top > A",
        2: "top > B",
        5: "top > coroutine > child",
        **dict.fromkeys([6, 7], "top > coroutine"),
        **dict.fromkeys([3, 4, 8, 9], "top"),
        10: None,
    }


def test_a_generator_is_in_its_range_only_while_it_runs():
    @rocprofpy.range("generator")
    def generator():
        launch((yield launch(1)))
        with rocprofpy.range("held"):
            try:
                yield
            except KeyError:
                launch(5)
        return "done"

    def work():
        steps = generator()
        next(steps)
        launch(2)
        with rocprofpy.range("caller"):
            steps.send(3)
            launch(4)
        with pytest.raises(StopIteration, match="done"):
            steps.throw(KeyError())
        launch(6)

    inside = "caller > generator"
    assert paths_of(work) == {1: "generator", 2: None, 3: inside, 4: "caller", 5: f"{inside} > held", 6: None}


def test_an_asynchronous_generator_too():
    @rocprofpy.range("tokens")
    async def tokens():
        try:
            for waves in 1, 3:
                await asyncio.sleep(0)
                yield launch(waves)
        finally:
            launch(4)

    async def read():
        stream = tokens()
        await anext(stream)
        launch(2)
        await anext(stream)
        await stream.aclose()
        launch(5)

    assert paths_of(lambda: asyncio.run(read())) == {1: "tokens", 2: None, 3: "tokens", 4: "tokens", 5: None}


def test_ranges_may_end_in_any_order():
    def work():
        first, second = rocprofpy.range("first"), rocprofpy.range("second")
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
        launch(1)

    assert paths_of(work) == {1: None}


def test_a_session_can_keep_to_ranges_that_match():
    def work():
        launch(1)
        with rocprofpy.range("warm-up"), rocprofpy.range("step"):
            launch(2)
        with rocprofpy.range("step"):
            launch(3)
            with rocprofpy.range("inner"):
                launch(4)
            on_a_thread(launch, 5)
        with rocprofpy.range("step", all_threads=True):
            on_a_thread(launch, 6)
        launch(7)

    assert paths_of(work, pmc="SQ_WAVES", ranges="^step") == {3: "step", 4: "step > inner", 6: "step"}
    assert list(paths_of(work, ranges="warm")) == [2]


def test_ranges_between_sessions_take_no_room():
    def last_id():
        with rocprofpy.profile() as session, rocprofpy.range("counted"):
            pass
        return session.result.events("marker_api")["correlation_id"].item()

    before = last_id()
    for _ in range(1000):
        with rocprofpy.range("outer"), rocprofpy.range("inner"):
            pass
    assert last_id() == before + 1


def test_a_range_without_a_name_is_refused():
    with pytest.raises(rocprofpy.RocprofpyError, match="needs a name"):
        rocprofpy.range(launch)
