"""Exact counts by instruction, from the flag to the profile's table."""

import pytest
from support.by_instruction import (
    counted_by_dispatch,
    line_of,
    run_sessions,
    sampled_program,
    summed_by_dispatch,
)


def assert_lines_add_up(profile, *, at_least):
    names = [name for name in profile.instruction_counter_names if name in profile.counter_names]
    assert set(at_least) <= {name for name in names if counted_by_dispatch(profile, name)}
    for name in names:
        assert summed_by_dispatch(profile, name) == counted_by_dispatch(profile, name), name
    assert not profile.instruction_counts["code_object_id"].has_nulls()


def test_each_line_has_its_own_counts(profiler, runtime):
    counters = (
        "SQ_WAVES SQ_INSTS_VALU_FMA_F32 SQ_LDS_BANK_CONFLICT TCP_TOTAL_ATOMIC_WITHOUT_RET_sum VALUUtilization"
    )
    result = profiler.run(f"--pmc {counters} --by-line", sampled_program(runtime), "plain", 100)
    found = {
        (row["Counter_Name"], int(row["Line"])): float(row["Counter_Value"])
        for row in result.kernels("source_lines")
        if row["Counter_Name"] in counters.split() and float(row["Counter_Value"])
    }
    assert found[("SQ_INSTS_VALU_FMA_F32", line_of("the multiply-add"))] == 2 * 105
    assert found[("SQ_LDS_BANK_CONFLICT", line_of("the conflict"))] == 6 * 2 * 31
    assert found[("TCP_TOTAL_ATOMIC_WITHOUT_RET_sum", line_of("the atomic"))] == 6 * 64
    # Waves belong to no instruction, and a ratio is given as its inputs.
    assert set(result.profile().instruction_counter_names) == {
        *counters.split()[1:4],
        *("SQ_THREAD_CYCLES_VALU", "SQ_ACTIVE_INST_VALU"),
    }


@pytest.mark.parametrize(
    "options",
    [
        "--preset verdict lds",
        "--preset verdict lds --replay-mode kernel",
        "--preset verdict lds --rotate",
        "--preset lds memory --kernel-include-regex clash --kernel-iteration-range 2-70",
    ],
)
def test_the_lines_add_up_in_graphs_and_after_the_ring_wraps(profiler, system_runtime, options):
    program, small_ring = sampled_program(system_runtime), {"ROC_AQL_QUEUE_SIZE": "64"}
    profile = profiler.run(f"{options} --by-line", program, "many", env=small_ring).profile()
    assert_lines_add_up(profile, at_least=["SQ_LDS_BANK_CONFLICT", "TCP_TOTAL_ACCESSES_sum", "FETCH_SIZE"])


def test_a_metric_from_two_passes_adds_up_and_one_instance_has_no_lines(profiler, system_runtime):
    kinds = "VALU SALU SMEM LDS BRANCH VMEM_RD VMEM_WR FLAT VALU_CVT VALU_INT32"
    metric = "Mixed=" + "+".join(f"{n}*SQ_INSTS_{kind}" for n, kind in enumerate(kinds.split(), 1))
    options = ["--metric", metric, "--pmc", "Mixed", "TCC_REQ[1]", "--by-line"]
    result = profiler.run(options, sampled_program(system_runtime), "plain", 9)
    assert "Pass 2 of 2" in result.stderr
    assert result.profile().instruction_counter_names == ["Mixed", "TCC_REQ"]
    assert_lines_add_up(result.profile(), at_least=["Mixed"])


@pytest.mark.parametrize("scenario", ["restarts", "then_exec", "exit_handler"])
def test_a_process_that_starts_afresh_or_launches_late(profiler, system_runtime, scenario):
    program = system_runtime.hsa_program("hsa_lifetimes.c"), system_runtime.code_object("kernels.hip")
    profile = profiler.run("--pmc SQ_INSTS --by-line", *program, scenario).profile()
    assert_lines_add_up(profile, at_least=["SQ_INSTS"])


def test_sessions(profiler, system_runtime):
    assert "2 dispatches in each" in run_sessions(profiler, system_runtime, "by-line")
