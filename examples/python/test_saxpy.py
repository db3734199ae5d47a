"""Tests of a kernel's cost. With no GPU: rocprofpy emulate -- pytest --rocprofpy"""

import pytest
from saxpy import step


@pytest.mark.gpu_profile(["SQ_WAVES", "SQ_INSTS_VMEM"])
def test_each_wave_makes_three_memory_accesses(gpu_profile):
    step(16)
    gpu_profile.stop()
    [launch] = gpu_profile.result.counters.rows(named=True)
    assert launch["SQ_INSTS_VMEM"] == 3 * launch["SQ_WAVES"]


@pytest.mark.gpu_profile("SQ_INSTS_VALU", budget="budget.toml")
def test_it_keeps_to_its_budget():
    step(16)
