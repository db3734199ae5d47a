"""The front queue that the program is given, and what reaches the hardware's queue behind it."""

import re

import pytest
from support.rocm import PROGRAMS, cached_build, conda_runtime

COUNTED = "--pmc SQ_WAVES --kernel-trace"


def library(source):
    return str(cached_build(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC"], PROGRAMS / source, ".so"))


@pytest.fixture
def watcher():
    """It prints K for a kernel, P for PM4, W for a barrier that waits for a signal, and B for another."""
    return {"HSA_TOOLS_LIB": library("packet_watcher.c")}


@pytest.mark.virtual_only
def test_a_queue_answers_as_it_does_unprofiled(profiler, hsa):
    alone = profiler.command("emulate", "--", *hsa("queues", "properties"))
    result = profiler.run(COUNTED, *hsa("queues", "properties"))
    assert (alone.status, result.stdout, result.counter()) == (0, alone.stdout, [1])


def test_doorbells_that_are_rung_in_other_ways(profiler, hsa):
    result = profiler.run(COUNTED, *hsa("queues", "other_doorbells"))
    assert [row["Kernel_Name"] for row in result.kernels()] == ["empty", "empty", "enqueue", "empty"]
    assert result.counter() == [1, 2, 1, 3]


def test_the_error_callback_names_the_programs_queue(profiler, hsa):
    assert len(profiler.run("", *hsa("queues", "error_callback")).kernels()) == 1


def test_queues_that_come_and_go_leave_nothing_behind(profiler, hsa):
    result = profiler.run(COUNTED, *hsa("queues", "come_and_go"))
    assert result.counter() == [1] * 80
    assert int(result.stdout) < 4096
    # ROCr 7.2 leaks one signal by itself, which Debian's build reports.
    assert re.findall(r"(\d+) Signals leaked", result.stderr) in ([], ["1"])


def test_only_the_last_user_of_the_runtime_ends_the_profile(profiler, hsa):
    result = profiler.run(COUNTED, *hsa("queues", "two_users"))
    assert (result.counter(), result.run_info()["Results"]) == ([1, 2], "complete")


@pytest.mark.slow
def test_exit_handlers_can_launch_though_the_exit_interrupted_the_probe(profiler, system_runtime):
    program = [system_runtime.hsa_program("hsa_queues.c"), system_runtime.code_object("kernels.hip")]
    tool = {"HSA_TOOLS_LIB": library("interrupting_tool.c")}
    assert profiler.run(COUNTED, *program, "busy_until_exit", env=tool, status=3).stdout == "4\n"


@pytest.mark.parametrize("options", ["", COUNTED])
def test_another_profiler_sees_every_kernel_of_a_flood(profiler, hsa, watcher, options):
    result = profiler.run(options, *hsa("schedules", "flood", 4096, 20_000), env=watcher)
    assert result.stdout.count("K") == len(result.kernels()) == 20_000


def test_an_extended_dispatch_packet(profiler, hsa, watcher):
    result = profiler.run(COUNTED, *hsa("dispatches", "extended"), env=watcher)
    [kernel] = result.kernels()
    assert [kernel[f"Grid_Size_{axis}"] for axis in "XYZ"] == ["320", "3", "8"]
    assert (kernel["Kernel_Name"], result.counter()) == ("empty", [240])
    assert result.stdout == "WWPKPB"  # it does not take its turn before its signal allows


def test_the_packets_of_a_lone_queue(profiler, hsa, watcher):
    """The last B is the program's."""
    program = hsa("dispatches", "sequence", "empty:1", "busy:1", "empty:1")
    options = "--pmc SQ_WAVES --kernel-exclude-regex busy"
    assert profiler.run(options, *program, env=watcher).stdout == "WPKP" + "WK" + "WPKP" + "B"
    assert profiler.run("", *program, env=watcher).stdout == "KKK" + "B"
    with_own_signal = profiler.run("--pmc SQ_WAVES", *hsa("dispatches", "own_timing"), env=watcher)
    assert re.match(r"WPKPB\d", with_own_signal.stdout)


@pytest.mark.virtual_only
@pytest.mark.before_rocm7
@pytest.mark.parametrize(("driver", "request_number"), [("18", "0xc0284b86"), ("23", "0xc0284b28")])
def test_counting_asks_the_driver_to_turn_the_peak_tops_limiter_off(profiler, driver, request_number):
    runtime = conda_runtime("gfx90a")  # 5.2 does not tell the driver's id of a GPU
    program = [
        runtime.hsa_program("hsa_dispatches.c"),
        runtime.code_object("kernels.hip"),
        "sequence",
        "empty:2",
    ]
    options, settings = f"--preload {library('driver_watcher.c')}", {"DRIVER_MINOR": driver}
    result = profiler.run(f"{options} {COUNTED}", *program, env=settings)
    gpu_id = result.profile().agents[-1].properties["gpu_id"]
    assert (result.stdout, result.counter()) == (f"{request_number} 3 {gpu_id} 0\n", [2])
    assert profiler.run(options, *program, env=settings).stdout == ""
