"""Takes a Triton matrix product from slow to fast. It needs ROCm 7 and Triton, and no PyTorch.

With no GPU: rocprofpy emulate -- python triton_tuning.py
Each `# %%` starts a cell, so editors and Jupytext also open this as a notebook.
"""

# %% The first version multiplies one column by one row at a time.
import time

import numpy as np
import tiny_hip
import triton
import triton.language as tl
from triton_matmul import SIZE, Driver, Tensor, matmul

import rocprofpy

rocprofpy.enable()  # before anything starts HIP
triton.runtime.driver.set_active(Driver())
left, right = np.random.default_rng(1).integers(-3, 4, (2, SIZE, SIZE))
a, b = Tensor(left.flat), Tensor(right.flat)


@triton.jit
def naive(a, b, c, size: tl.constexpr, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for inner in range(size):
        total += tl.load(a + rows * size + inner) * tl.load(b + inner * size + columns)
    tl.store(c + rows * size + columns, total)


def multiply(kernel, **configuration):
    """Runs a version, and checks its product."""
    c = Tensor([0] * SIZE**2)
    kernel[lambda own: (SIZE // own["tile"],) * 2](a, b, c, SIZE, **configuration)
    np.testing.assert_array_equal(c.read(), (left @ right).ravel())


# A call of this is profiled. Its kernel is replayed for each pass that the verdict's counters need.
profiled = rocprofpy.profile(preset="verdict")(multiply)
profiled(naive, tile=128)
first = profiled.result.select("naive")
print(first)

# %% Its grid is too small for the GPU, and only tl.dot uses the matrix cores. `matmul` has that.
# Which tile suits it?
tiles = rocprofpy.sweep(
    lambda **configuration: multiply(matmul, **configuration),
    {"tile": [16, 32, 64], "num_warps": [4]},
    "SQ_INSTS_MFMA",
    kernels="matmul",
    repeats=2,
)
print(tiles)
tiles.plot("tiles.svg")

# %% How much was gained?
change = rocprofpy.diff(first, tiles.results[0])
print(change.text().partition("\n\n")[0])
assert change.direction != "worse"


# %% Triton's autotuner can choose among the best. Each configuration is then a kernel of its own.
def benchmark(launch, quantiles):
    """In place of Triton's own, which needs PyTorch."""
    start = time.perf_counter()
    launch()
    tiny_hip.call("hipDeviceSynchronize")
    return [time.perf_counter() - start] * len(quantiles)


shortlist = [trial.parameters for trial in tiles.trials[:2]]
configs = [triton.Config({"tile": own["tile"]}, own["num_warps"], num_stages=2) for own in shortlist]
tuned = triton.autotune(configs, key=["size"], do_bench=benchmark)(matmul)
with rocprofpy.profile("SQ_WAVES") as session:
    with rocprofpy.range("tuning"):
        multiply(tuned)
    with rocprofpy.range("step"):
        multiply(tuned)
print(session.result.select("matmul").text(group_by="range kernel"))
