"""Triton's usual kernels, each checked against numpy. It runs those that its arguments name."""

import ctypes
import sys
from functools import partial
from pathlib import Path

import numpy as np
import triton
import triton.language as tl

sys.path.insert(0, str(Path(__file__).parents[3] / "examples/python"))
import tiny_hip
from triton_matmul import Driver

SIZE, TILE, DEPTH = 128, 64, 256
RANDOM = np.random.default_rng(1)


class Tensor:
    def __init__(self, values, dtype):
        self.host, self.dtype, self.pointer = np.ascontiguousarray(values), dtype, ctypes.c_void_p()
        self._size = ctypes.c_size_t(self.host.nbytes)
        tiny_hip.call("hipMalloc", ctypes.byref(self.pointer), self._size)
        tiny_hip.call("hipMemcpyHtoD", self.pointer, ctypes.c_void_p(self.host.ctypes.data), self._size)

    def data_ptr(self):
        return self.pointer.value

    def ptr_range(self):
        """Under 2 GiB, Triton uses buffer instructions."""
        return self.host.nbytes

    def read(self):
        tiny_hip.call("hipMemcpyDtoH", ctypes.c_void_p(self.host.ctypes.data), self.pointer, self._size)
        return self.host


def floats(*shape):
    return Tensor(np.zeros(shape, np.float32), tl.float32)


def values_of_codes(exponent_bits, fraction_bits):
    """What each code of a small float stands for, where it is finite."""
    codes = np.arange(1 << exponent_bits + fraction_bits)
    exponents, fractions = codes >> fraction_bits, codes % 2**fraction_bits / 2**fraction_bits
    bias = 2 ** (exponent_bits - 1) - 1
    magnitudes = (fractions + (exponents > 0)) * 2.0 ** (np.maximum(exponents, 1) - bias)
    return np.concatenate([magnitudes, -magnitudes])


SMALL = {"e4m3": values_of_codes(4, 3), "e5m2": values_of_codes(5, 2), "e2m1": values_of_codes(2, 1)}
TYPES = {"f16": tl.float16, "bf16": tl.bfloat16, "e4m3": tl.float8e4nv, "e5m2": tl.float8e5, "i8": tl.int8}


def encoded(numbers, kind):
    if kind in SMALL:
        return np.abs(SMALL[kind] - numbers[..., None]).argmin(-1).astype(np.uint8)
    if kind == "bf16":
        return (numbers.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return numbers.astype(np.int8 if kind == "i8" else np.float16)


@triton.jit
def matmul(a, b, c, size: tl.constexpr, depth: tl.constexpr, tile: tl.constexpr, total_type: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), total_type)
    for start in range(0, depth, tile):
        inner = start + tl.arange(0, tile)
        left, right = tl.load(a + rows * depth + inner[None, :]), tl.load(b + inner[:, None] * size + columns)
        total = tl.dot(left, right, total, out_dtype=total_type)
    tl.store(c + rows * size + columns, total.to(tl.float32))


def check_matmul(kind):
    a, b = RANDOM.integers(-4, 5, (SIZE, DEPTH)), RANDOM.integers(-4, 5, (DEPTH, SIZE))
    inputs, product = [Tensor(encoded(own, kind), TYPES[kind]) for own in (a, b)], floats(SIZE, SIZE)
    total_type = tl.int32 if kind == "i8" else tl.float32
    matmul[SIZE // TILE, SIZE // TILE](*inputs, product, SIZE, DEPTH, TILE, total_type)
    np.testing.assert_array_equal(product.read(), a @ b)


@triton.jit
def scaled_matmul(a, a_scales, b, b_scales, c, a_kind: tl.constexpr, size: tl.constexpr, depth: tl.constexpr):
    """B has 4 bits."""
    lines, a_bytes = tl.arange(0, size), depth // 2 if a_kind == "e2m1" else depth
    of_a = tl.arange(0, depth // 2 if a_kind == "e2m1" else depth)
    left = tl.load(a + lines[:, None] * a_bytes + of_a[None, :])
    right = tl.load(b + tl.arange(0, depth // 2)[:, None] * size + lines[None, :])
    blocks = lines[:, None] * (depth // 32) + tl.arange(0, depth // 32)[None, :]
    total = tl.dot_scaled(left, tl.load(a_scales + blocks), a_kind, right, tl.load(b_scales + blocks), "e2m1")
    tl.store(c + lines[:, None] * size + lines[None, :], total)


def check_scaled_matmul(kind):
    def packed(numbers, own_kind):
        codes = encoded(numbers, own_kind)
        return codes[:, ::2] | codes[:, 1::2] << 4 if own_kind == "e2m1" else codes

    (a, b), powers = RANDOM.integers(-4, 5, (2, TILE, DEPTH)), RANDOM.integers(-2, 3, (2, TILE, DEPTH // 32))
    a_scales, b_scales = (Tensor((127 + own).astype(np.uint8), tl.uint8) for own in powers)
    left, right = Tensor(packed(a, kind), tl.uint8), Tensor(packed(b, "e2m1").T, tl.uint8)
    product = floats(TILE, TILE)
    scaled_matmul[1,](left, a_scales, right, b_scales, product, kind, TILE, DEPTH)
    a, b = np.array([a, b]) * 2.0 ** np.repeat(powers, 32, axis=2)
    np.testing.assert_array_equal(product.read(), a @ b.T)


@triton.jit
def round_trip(values, results, narrow: tl.constexpr, size: tl.constexpr):
    tl.store(results + tl.arange(0, size), tl.load(values + tl.arange(0, size)).to(narrow).to(tl.float32))


def check_rounding():
    """To the nearest FP8, of which the largest takes all that lies beyond it."""
    values = (RANDOM.standard_normal(1024) * 2.0 ** RANDOM.integers(-12, 12, 1024)).astype(np.float32)
    finite, results = SMALL["e4m3"][np.abs(SMALL["e4m3"]) <= 448], floats(1024)
    round_trip[1,](Tensor(values, tl.float32), results, tl.float8e4nv, 1024)
    np.testing.assert_array_equal(results.read(), finite[np.abs(finite - values[:, None]).argmin(1)])


@triton.jit
def softmax(scores, results, width, padded: tl.constexpr):
    places, is_inside = tl.program_id(0) * width + tl.arange(0, padded), tl.arange(0, padded) < width
    row = tl.load(scores + places, is_inside, -float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(results + places, weights / tl.sum(weights), is_inside)


def softmax_of(scores):
    weights = np.exp(scores - scores.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def check_softmax():
    scores, results = RANDOM.standard_normal((7, 781), np.float32), floats(7, 781)
    softmax[7,](Tensor(scores, tl.float32), results, 781, 1024)
    np.testing.assert_allclose(results.read(), softmax_of(scores), rtol=1e-5)


@triton.jit
def attention(q, k, v, results, tile: tl.constexpr):
    rows, features = tl.program_id(0) * tile + tl.arange(0, tile), tl.arange(0, tile)
    queries = tl.load(q + rows[:, None] * tile + features[None, :])
    most, weight = tl.full((tile,), -float("inf"), tl.float32), tl.zeros((tile,), tl.float32)
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * tile, tile):
        others = start + tl.arange(0, tile)
        scores = tl.dot(queries, tl.load(k + others[None, :] * tile + features[:, None])) / 8
        scores = tl.where(others[None, :] <= rows[:, None], scores, -float("inf"))
        new_most = tl.maximum(most, tl.max(scores, 1))
        weights, fading = tl.exp(scores - new_most[:, None]), tl.exp(most - new_most)
        values = tl.load(v + others[:, None] * tile + features[None, :])
        total = tl.dot(weights.to(tl.float16), values, total * fading[:, None])
        most, weight = new_most, weight * fading + tl.sum(weights, 1)
    tl.store(results + rows[:, None] * tile + features[None, :], total / weight[:, None])


def check_attention():
    inputs, results = RANDOM.standard_normal((3, DEPTH, TILE)).astype(np.float16), floats(DEPTH, TILE)
    attention[DEPTH // TILE,](*(Tensor(own, tl.float16) for own in inputs), results, TILE)
    q, k, v = inputs.astype(np.float64)
    expected = softmax_of(np.where(np.tri(DEPTH), q @ k.T / 8, -np.inf)) @ v
    np.testing.assert_allclose(results.read(), expected, atol=2e-3)


CHECKS = {
    **{f"matmul-{kind}": partial(check_matmul, kind) for kind in TYPES},
    **{f"scaled-{kind}": partial(check_scaled_matmul, kind) for kind in SMALL},
    "rounding": check_rounding,
    "softmax": check_softmax,
    "attention": check_attention,
}

if __name__ == "__main__":
    triton.runtime.driver.set_active(Driver())
    for name in sys.argv[1:]:
        CHECKS[name]()
        print(f"{name}: correct", flush=True)
