import sys
from importlib.util import find_spec

import pytest
from support.rocm import ROOT, require

pytestmark = pytest.mark.rocm7


@pytest.mark.usefixtures("_each_gpu")
def test_the_matmul_example(count):
    require(find_spec("triton"), "Triton")
    result = count(sys.executable, ROOT / "examples/python/triton_matmul.py")
    assert result.stdout == "matmul: all 65536 results are correct\n"
    assert {row["Kernel_Name"] for row in result.kernels("counter_collection")} == {"matmul"}
    assert result.counter() == [4 * 4 * 4]  # tiles down, tiles across, and num_warps


ON_EVERY_GPU = ["matmul-f16", "matmul-bf16", "matmul-i8", "softmax", "attention"]
WITH_FP8 = ["matmul-e4m3", "matmul-e5m2", "rounding"]
SCALED = ["scaled-e2m1", "scaled-e4m3", "scaled-e5m2"]


@pytest.mark.virtual_only
@pytest.mark.parametrize(
    ("arch", "kernels"),
    [
        ("gfx950", ["matmul-bf16", "attention", "rounding", "scaled-e4m3"]),
        ("gfx1100", ["attention"]),
        ("gfx1201", ["matmul-e4m3", "attention"]),
        *(
            pytest.param(arch, ON_EVERY_GPU + WITH_FP8 + SCALED, marks=pytest.mark.libraries)
            for arch in ("gfx950", "gfx1100", "gfx1201")
        ),
    ],
)
def test_the_usual_kernels_on_the_newer_gpus(count, profiler, arch, kernels):
    profiler.device = f"virtual:{arch}"
    result = count(sys.executable, ROOT / "tests/libraries/programs/triton_kernels.py", *kernels)
    assert result.stdout == "".join(f"{name}: correct\n" for name in kernels)
