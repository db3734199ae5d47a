"""A softmax on the device that JAX chooses, checked against NumPy."""

import jax
import numpy as np

host = np.random.default_rng(1).standard_normal((64, 256), np.float32)
result = jax.jit(jax.nn.softmax)(host)
np.testing.assert_allclose(result, np.exp(host) / np.exp(host).sum(axis=1, keepdims=True), rtol=1e-4)
print("correct on the", result.device.platform)
