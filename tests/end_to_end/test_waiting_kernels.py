"""Kernels that wait for each other. The probe gives the first of them 5 s, so most of these take as long."""

import sys

import pytest
from support.profiler import overlapping

COUNTED = "--pmc SQ_WAVES --kernel-trace"
LET_IN = "seemed to be waiting for others"


@pytest.fixture
def waiting(system_runtime):
    program = [system_runtime.hsa_program("hsa_waiting.c"), system_runtime.code_object("kernels.hip")]
    return lambda *scenario: [*program, *scenario]


def counted(result):
    assert result.run_info()["Results"] == "complete"
    return [(row["Kernel_Name"], float(row["Counter_Value"])) for row in result.kernels("counter_collection")]


def test_a_loop_of_collectives_finishes_and_only_they_lose_their_counts(profiler, waiting):
    """At 5 s each, the rounds would pass the time limit."""
    result = profiler.run(COUNTED, *waiting("collectives", 3, 40))
    assert len(result.kernels()) == 240
    assert set(counted(result)) == {("empty", 3)}
    assert len(counted(result)) > 100  # a late host may let one in before its time
    assert f"{LET_IN}, which were let in: {240 - len(counted(result))} dispatches" in result.stderr
    assert "have no counters (rendezvous" in result.stderr


@pytest.mark.slow
def test_a_producer_behind_other_work(profiler, hsa):
    result = profiler.run(COUNTED, *hsa("waiting", "producer_and_consumer", 200))
    assert counted(result) == [("empty", 3)]
    assert "202 dispatches" in result.stderr
    assert "(wait_for_flag; busy; set_flag)" in result.stderr


@pytest.mark.parametrize("options", ["--kernel-trace", COUNTED])
@pytest.mark.slow
def test_kernels_of_one_queue(profiler, waiting, options):
    result = profiler.run(options, *waiting("in_one_queue"))
    *meetings, last = result.intervals()
    assert len(meetings) == 15
    rounds = [meetings[n : n + 3] for n in range(0, 15, 3)]
    for earlier, later in zip(rounds, [*rounds[1:], [last]], strict=True):
        assert max(end for _, end in earlier) <= later[0][0]
    if options == COUNTED:
        assert counted(result) == [("empty", 3)]


@pytest.mark.parametrize(
    ("scenario", "left_out", "launches"),
    [(("collectives", 3, 40), "rendezvous", 120), (("with_a_bystander",), "flag", 1)],
)
def test_kernels_that_a_filter_leaves_out_do_not_wait_for_each_other(
    profiler, hsa, scenario, left_out, launches
):
    result = profiler.run(f"{COUNTED} --kernel-exclude-regex {left_out}", *hsa("waiting", *scenario))
    assert counted(result) == [("empty", 3)] * launches
    assert LET_IN not in result.stderr


def test_no_serialize_lets_them_run_and_gives_them_no_counts(profiler, hsa):
    result = profiler.run(f"{COUNTED} --no-serialize", *hsa("waiting", "producer_and_consumer", 0))
    assert counted(result) == [("empty", 3)]
    assert "Under --no-serialize, 2 dispatches" in result.stderr


@pytest.mark.virtual_only
def test_gpus_do_not_wait_for_each_other(profiler, hsa):
    profiler.device = "virtual:gfx90a,gfx90a"
    result = profiler.run(COUNTED, *hsa("waiting", "collectives", 2, 1))
    assert counted(result) == [("rendezvous", 1), ("empty", 3)] * 2


@pytest.mark.slow
def test_processes_on_one_gpu_take_turns_or_lose_their_counts(profiler, system_runtime, waiting):
    """One test, since two at once would meet on that GPU too."""
    flood = [system_runtime.hsa_program("hsa_schedules.c"), waiting()[1], "flood", 4096, 5000]
    both = ["sh", "-c", '"$@" & "$@"; wait', "sh", *flood]
    if profiler.device == "virtual":
        assert len(profiler.run(COUNTED, *waiting("two_processes")).counter()) == 3
        # Each process has its own virtual GPU, so the launcher has to be told otherwise.
        script = "import rocprofpy.run._machine as m, rocprofpy.cli as c; "
        script += "m.Machine.gpus_are_shared = True; c.main()"
        profiler.entry = [sys.executable, "-c", script]
    result = profiler.run(COUNTED, *both)
    assert len(result.counter()) == 10_000
    assert overlapping(result.intervals()) == 0

    result = profiler.run(COUNTED, *waiting("two_processes"))
    assert counted(result) == [("empty", 3)]
    assert result.stderr.count("Another process was counting on the same GPU: 1 dispatch") == 2
