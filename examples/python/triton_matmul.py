"""A Triton matrix product that checks its own result. It needs ROCm 7 and Triton, and no PyTorch.

rocprofpy run --pmc SQ_WAVES FETCH_SIZE -- python triton_matmul.py
"""

import numpy as np
import tiny_hip
import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

SIZE, TILE = 256, 64


class Driver(HIPDriver):
    """Triton's driver, on GPU 0 and its default stream. With PyTorch, neither this nor Tensor is needed."""

    def __init__(self):
        self.utils = HIPUtils()
        self.launcher_cls = HIPLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0


class Tensor(tiny_hip.Floats):
    dtype = tl.float32

    def data_ptr(self):
        return self.pointer.value


@triton.jit
def matmul(a, b, c, size: tl.constexpr, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, size, tile):
        inner = start + tl.arange(0, tile)
        left = tl.load(a + rows * size + inner[None, :])
        right = tl.load(b + inner[:, None] * size + columns)
        total += tl.dot(left.to(tl.float16), right.to(tl.float16))
    tl.store(c + rows * size + columns, total)


if __name__ == "__main__":
    triton.runtime.driver.set_active(Driver())
    # Small whole numbers, so that the product is exact.
    a, b = np.random.default_rng(1).integers(-3, 4, (2, SIZE, SIZE))
    product = Tensor([0] * SIZE**2)
    matmul[SIZE // TILE, SIZE // TILE](Tensor(a.flat), Tensor(b.flat), product, SIZE, TILE, num_warps=4)
    np.testing.assert_array_equal(product.read(), (a @ b).ravel())
    print(f"matmul: all {SIZE**2} results are correct")
