"""Uses of queues that have hung profilers, or made them lose or miscount dispatches."""

import sys
from collections import Counter

import pytest
from support.profiler import overlapping

COUNTED = "--pmc SQ_WAVES --kernel-trace"
both_modes = pytest.mark.parametrize("options", ["--kernel-trace", COUNTED], ids=["traced", "counted"])


def check(result, options, waves=None):
    """That each dispatch is there once and finished and, if counted, ran alone and got its own waves."""
    kernels = result.kernels()
    launched = [int(row["Grid_Size_X"]) // int(row["Workgroup_Size_X"]) for row in kernels]
    assert waves is None or launched == waves
    assert len({row["Dispatch_Id"] for row in kernels}) == len(kernels)
    assert result.run_info()["Results"] == "complete"
    if options == COUNTED:
        assert result.counter() == [groups * 64 // result.wave_size() for groups in launched]
        assert overlapping(result.intervals()) == 0
    return launched


def cycling(count):
    return [n % 7 + 1 for n in range(count)]


@both_modes
def test_a_flood_through_a_small_queue(profiler, hsa, options):
    check(profiler.run(options, *hsa("schedules", "flood", 64, 20_000)), options, cycling(20_000))


@both_modes
def test_a_flood_of_hip_launches(profiler, hip, options):
    check(profiler.run(options, *hip("flood")), options, cycling(20_000))


def test_memory_does_not_grow_with_a_flood(profiler, hsa):
    def peak_kib(launches):
        return int(profiler.run(COUNTED, *hsa("schedules", "flood", 4096, launches)).stdout)

    assert peak_kib(60_000) - peak_kib(20_000) < 4096


@both_modes
def test_a_queue_full_of_barriers(profiler, hsa, options):
    check(profiler.run(options, *hsa("schedules", "only_barriers")), options, [1])


@both_modes
def test_a_batch_that_wraps_the_ring(profiler, hsa, options):
    check(profiler.run(options, *hsa("schedules", "batch")), options, cycling(4096))


@both_modes
@pytest.mark.parametrize(
    ("nodes", "rounds", "mode", "threads", "settings"),
    [
        (200, 20, "held", 1, {}),
        (20_000, 2, "sync", 1, {}),
        (200, 200, "graph", 1, {}),
        (500, 20, "plain", 3, {"GPU_MAX_HW_QUEUES": "1"}),
        pytest.param(1000, 10, "graph", 8, {}, marks=pytest.mark.rocm7),
        pytest.param(1000, 20, "graph", 3, {"GPU_MAX_HW_QUEUES": "1"}, marks=pytest.mark.rocm7),
        pytest.param(1000, 60, "sync", 1, {"DEBUG_HIP_GRAPH_BATCH_SIZE": "1024"}, marks=pytest.mark.rocm7),
    ],
)
@pytest.mark.slow
def test_a_program_far_ahead_of_the_gpu(profiler, runtime, options, nodes, rounds, mode, threads, settings):
    program = [runtime.hip_program("deep_queue.hip"), nodes, rounds, mode, threads]
    result = profiler.run(options, *program, env=settings)
    assert result.stdout.count("0 out of turn: correct") == threads
    check(result, options, [1] * (nodes * rounds * threads + (mode == "held")))


@both_modes
def test_a_hip_graph(profiler, hip, options):
    check(profiler.run(options, *hip("graph")), options, [1, 2, 3, 4, 5] * 3)


@both_modes
def test_cooperative_queues(profiler, hsa, hip, options):
    check(profiler.run(options, *hsa("schedules", "cooperative_queues")), options, [1, 2, 1, 2])
    check(profiler.run(options, *hip("cooperative")), options, [4])


@both_modes
def test_eight_threads_on_eight_queues(profiler, hsa, options):
    result = profiler.run(options, *hsa("schedules", "eight_threads"))
    launched = zip([row["Thread_Id"] for row in result.kernels()], check(result, options), strict=True)
    expected = {(thread, int(waves)): 300 for thread, waves in map(str.split, result.stdout.splitlines())}
    assert Counter(launched) == expected


@both_modes
def test_a_queue_that_waits_for_a_later_submission_elsewhere(profiler, hsa, options):
    result = profiler.run(options, *hsa("schedules", "crossed_queues"))
    starts = [int(row["Start_Timestamp"]) for row in result.kernels()]
    assert [waves for _, waves in sorted(zip(starts, check(result, options), strict=True))] == [1, 3] + [
        2
    ] * 40


@both_modes
def test_a_queue_destroyed_with_work_in_flight(profiler, hsa, options):
    result = profiler.run(options, *hsa("schedules", "destroyed_with_work"))
    finished = [row["Kernel_Name"] for row in result.kernels() if row["End_Timestamp"]]
    assert finished == ["empty"]
    assert "not seen to finish, oldest first: wait_for_flag; set_flag" in result.stderr


@pytest.mark.parametrize("options", ["", f"{COUNTED} --kernel-exclude-regex nothing"])
def test_code_objects_come_and_go_while_others_launch(profiler, hsa, runtime, options):
    objects = [runtime.code_object("named_kernel.hip", f"-DNAME={name}") for name in ("even", "odd")]
    result = profiler.run(options, *hsa("schedules", "reloading", *objects))
    launched = zip([row["Kernel_Name"] for row in result.kernels()], check(result, options), strict=True)
    assert Counter(launched) == {("empty", 1): 2000, ("even", 2): 20, ("odd", 3): 20}
    if options:
        assert len(result.counter()) == 2040


def test_queues_that_are_made_at_once_leave_the_heap_whole(profiler, runtime):
    program = runtime.hsa_program("hsa_queue_race.c", libraries=["-rdynamic"])
    check(profiler.run(COUNTED, program, runtime.code_object("kernels.hip"), "at_once"), COUNTED, [1] * 4)


@pytest.mark.parametrize("seed", range(3))
def test_random_schedules(profiler, hsa, seed):
    assert len(check(profiler.run(COUNTED, *hsa("schedules", "stress", seed)), COUNTED)) == 1200


@both_modes
def test_a_python_program_that_holds_the_gil_while_it_waits(profiler, runtime, options):
    library = runtime.hsa_library("hsa_schedules.c")
    script = """if True:
        import ctypes, sys
        words = [word.encode() for word in sys.argv]
        assert ctypes.PyDLL(sys.argv[1]).main(3, (ctypes.c_char_p * 4)(*words[1:])) == 0
    """
    program = [sys.executable, "-c", script, library, runtime.code_object("kernels.hip"), "eight_threads"]
    assert len(check(profiler.run(options, *program), options)) == 2400
