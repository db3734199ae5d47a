"""Elementwise work, a reduction and a kernel of our own on a stream, each checked against NumPy."""

import cupy
import cupyx.profiler
import numpy as np

host = np.random.default_rng(1).integers(-9, 10, (300, 70)).astype(np.float32)
device = cupy.asarray(host)
np.testing.assert_array_equal((2 * device + 1).get(), 2 * host + 1)
np.testing.assert_array_equal(device.sum(axis=1).get(), host.sum(axis=1))

square = cupy.RawKernel(
    """extern "C" __global__ void square(float *x) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        x[i] *= x[i];
    }""",
    "square",
)
with cupy.cuda.Stream(), cupyx.profiler.time_range("framework"):
    square((300,), (70,), (device,))
    np.testing.assert_array_equal(device.get(), host**2)
print("correct")
