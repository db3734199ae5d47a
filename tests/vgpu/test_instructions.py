"""The programs check their own results. See programs/differential.h for the arithmetic."""

import pytest


@pytest.mark.parametrize("program", ["integers", "floats", "assembly", "matrix"])
@pytest.mark.slow
def test_arithmetic_agrees_with_the_host(gpu, program):
    result = gpu.profile("--pmc SQ_WAVES", gpu.build(program))
    assert "all passed" in result.stdout


@pytest.mark.parametrize("program", ["integers", "floats", "features"])
def test_a_host_without_vector_extensions_gives_the_same_results(mi210, program):
    assert "passed" in mi210.emulate(mi210.build(program), env={"ROCPROFPY_VGPU_NO_AVX2": "1"}).stdout


def test_lanes_lds_atomics_calls_scratch_and_printf(gpu_on_each_rocm):
    gpu = gpu_on_each_rocm
    lines = gpu.profile("--pmc SQ_WAVES FETCH_SIZE", gpu.build("features")).stdout.splitlines()
    assert sorted(line for line in lines if not line.endswith("passed")) == [
        "lane 70 of block 0 says hello and 2.50",
        "lane 70 of block 1 says hello and 2.50",
    ]
