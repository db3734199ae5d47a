"""Kernel replay in sessions. test_api.py starts these, in a program that uses HIP."""

import pytest
import tiny_hip
from launching import TWO_PASSES, WAVE

import rocprofpy

module = tiny_hip.Module('extern "C" __global__ void step(float *x) { x[threadIdx.x] += 1; }')


def test_a_step_that_changes_its_input_runs_once_and_gets_every_pass():
    values = tiny_hip.Floats([0] * WAVE)  # from before any session
    again = rocprofpy.profile(TWO_PASSES).replay(lambda: module.launch("step", 1, WAVE, values))
    for steps in 3, 4:
        with rocprofpy.profile(TWO_PASSES, replay_mode="kernel") as session:
            module.launch("step", 1, WAVE, values)
        assert values.read() == [steps] * WAVE
        names = again.counter_names
        assert session.result.counters.select(names).rows() == again.counters.select(names).rows()
        assert session.result.warnings == []


def test_a_kernel_over_the_budget_runs_once_and_the_result_says_so():
    values = tiny_hip.Floats([0] * 4096)
    with rocprofpy.profile(TWO_PASSES, replay_mode="kernel", replay_budget="4KiB") as session:
        module.launch("step", 1, WAVE, values)
    assert values.read()[0] == 1
    with pytest.warns(UserWarning, match="replay budget"):
        [warning] = session.result.warnings
    assert "replay budget: step (1 launch)" in warning
