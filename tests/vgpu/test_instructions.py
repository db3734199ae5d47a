"""The programs check their own results. See programs/differential.h for the arithmetic."""

import pytest
from support.rocm import virtual_runtime
from support.virtual import FAULT_STATUS, VirtualGpu

WAVE_FLAGS = {32: ["-DWAVE=32"], 64: ["-mwavefrontsize64"]}


@pytest.mark.parametrize("program", ["integers", "floats", "assembly", "matrix"])
@pytest.mark.slow
@pytest.mark.every_variant
def test_arithmetic_agrees_with_the_host(gpu, program):
    result = gpu.profile("--pmc SQ_WAVES", gpu.build(program))
    assert "all passed" in result.stdout


@pytest.mark.parametrize("program", ["integers", "floats", "features"])
@pytest.mark.slow
def test_a_host_without_vector_extensions_gives_the_same_results(mi210, program):
    assert "passed" in mi210.emulate(mi210.build(program), env={"ROCPROFPY_VGPU_NO_AVX2": "1"}).stdout


def test_lanes_lds_atomics_calls_scratch_and_printf(gpu_on_each_rocm):
    gpu = gpu_on_each_rocm
    lines = gpu.profile("--pmc SQ_WAVES FETCH_SIZE", gpu.build("features")).stdout.splitlines()
    assert sorted(line for line in lines if not line.endswith("passed")) == [
        "lane 70 of block 0 says hello and 2.50",
        "lane 70 of block 1 says hello and 2.50",
    ]


@pytest.mark.parametrize(
    ("program", "arch", "lanes"),
    [
        ("radeon", "gfx1100", 32),
        ("radeon", "gfx1201", 32),
        ("features", "gfx1100", 32),
        pytest.param("radeon", "gfx1100", 64, marks=pytest.mark.slow),
        pytest.param("radeon", "gfx1201", 64, marks=pytest.mark.slow),
        pytest.param("features", "gfx1201", 64, marks=pytest.mark.slow),
        pytest.param("integers", "gfx1201", 32, marks=pytest.mark.slow),
        # Only ROCm 7's compiler keeps two 16-bit values in a register.
        pytest.param("floats", "gfx1100", 32, marks=pytest.mark.rocm7),
    ],
)
def test_a_radeon_in_either_wave_size(program, arch, lanes, tmp_path):
    gpu = VirtualGpu(virtual_runtime(arch), tmp_path)
    result = gpu.profile("--kernel-trace", gpu.build(program, flags=WAVE_FLAGS[lanes]))
    assert result.stdout.endswith(" passed\n")


def test_a_radeon_names_the_instruction_at_which_it_stops(tmp_path):
    gpu = VirtualGpu(virtual_runtime("gfx1201"), tmp_path)
    program = gpu.build("faults", flags=WAVE_FLAGS[32])
    for bug, message in {
        "missing_instruction": "(v_mullit_f32): this instruction is not simulated",
        "write_past_the_end": "(global_store_b32): lane 8 writes 4 bytes",
        "stack_index": "lane 0 accesses 4 bytes at scratch address 0x61a",
        "barrier": "(s_barrier_wait): this barrier can never complete",
    }.items():
        assert message in gpu.emulate(program, bug, status=FAULT_STATUS).stderr
