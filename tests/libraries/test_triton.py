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
