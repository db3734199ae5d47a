"""An autotuned kernel in a program that knows nothing of the profiler. The first configuration wins."""

import itertools

import triton
import triton.language as tl
from triton_matmul import Driver, Tensor

times = itertools.count()


def benchmark(launch, quantiles):
    launch()
    return [next(times)] * len(quantiles)


@triton.autotune(
    [triton.Config({"block": block}, num_warps=warps, num_stages=2) for block, warps in [(256, 1), (512, 4)]],
    key=[],
    do_bench=benchmark,
)
@triton.jit
def double(x, size: tl.constexpr, block: tl.constexpr):
    places = x + (tl.program_id(0) * block + tl.arange(0, block)) % size
    tl.store(places, 2 * tl.load(places))


triton.runtime.driver.set_active(Driver())
x = Tensor([1] * 1024)
double[lambda own: (1024 // own["block"],)](x, 1024)
assert x.read() == [8] * 1024
