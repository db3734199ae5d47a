"""The examples, and programs that use AMD's libraries. Each verifies its own results."""

import pytest
from support.rocm import EXAMPLES, include_folder, require

# The waves of each launch.
EXAMPLE_WAVES = {
    "matmul": [256],
    "stencil": [480] * 4,
    "reduction": [256],
    "streams": [256] * 4,
    "graph": [64] * 6,
    "hiprtc": [64],
}


@pytest.mark.parametrize("name", EXAMPLE_WAVES)
def test_example(gpu, name):
    libraries = ["-lhiprtc"] if name == "hiprtc" and gpu.runtime.prefix else []
    program = gpu.runtime.hip_program(EXAMPLES / f"{name}.hip", libraries=libraries)
    assert "results are correct" in gpu.emulate(program).stdout
    result = gpu.profile("--pmc SQ_WAVES", program)
    assert "results are correct" in result.stdout
    assert result.counter() == EXAMPLE_WAVES[name]


def test_a_debug_build_which_calls_everything_and_lives_on_the_stack(gpu):
    assert (
        "results are correct"
        in gpu.emulate(gpu.runtime.hip_program(EXAMPLES / "reduction.hip", "-O0")).stdout
    )


def check_library(gpu, name, cases, *libraries):
    require((include_folder() / name).is_dir(), name)
    program = gpu.build(name, *libraries)
    passed = "".join(f"{case} passed\n" for case in cases)
    assert gpu.emulate(program).stdout == passed
    result = gpu.profile("--pmc SQ_WAVES", program)
    assert result.stdout == passed
    rows = result.kernels("counter_collection")
    assert all(name in row["Kernel_Name"] for row in rows)
    assert result.counter() == [int(row["Grid_Size"]) / 64 for row in rows]


@pytest.mark.slow
def test_rocprim(gpu):
    check_library(gpu, "rocprim", ["sort", "scan", "reduce", "histogram"])


@pytest.mark.slow
def test_rocrand(mi210):
    """Debian's build has no kernels for gfx942."""
    check_library(mi210, "rocrand", ["philox_bits", "sobol_bits", "distributions"], "-lrocrand")


def test_the_liberties_that_libraries_take(gpu):
    ended = gpu.emulate(gpu.build("liberties"))
    assert ended.stdout.count("passed") == 6
    [warning] = [line for line in ended.stderr.splitlines() if "virtual GPU" in line]
    assert "reads just outside a buffer" in warning
    assert "rocsolver::differences" in warning
