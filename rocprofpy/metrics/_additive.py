"""Finds the metrics that can be split among the parts of a kernel: the weighted sums of counters."""

from collections.abc import Mapping

import numpy as np

from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._evaluation import Values, evaluate, total

_TRIALS = 3


def additive_weights(
    catalogue: Catalogue, name: str, shapes: Mapping[str, Values], constants: Mapping[str, int]
) -> dict[str, float] | None:
    """What one count in each slot adds to the name. None for a ratio, a maximum, one instance and the like.

    The formula is tried out: on one count in each slot, and then on arbitrary counts in all instances.
    """
    keys = [slot.key for slot in catalogue.slots(name)]
    if not keys or not set(keys) <= set(shapes):
        return None
    generator, rows = np.random.default_rng(0), len(keys) + _TRIALS
    samples = {}
    for row, key in enumerate(keys):
        data = np.zeros((rows, *shapes[key].data.shape[1:]))
        data.reshape(rows, -1)[row, 0] = 1
        data[len(keys) :] = generator.integers(1, 1000, data[len(keys) :].shape)
        samples[key] = Values(shapes[key].dimensions, data)
    results = total(evaluate(catalogue, name, samples, constants))
    weights = dict(zip(keys, results[: len(keys)].tolist(), strict=True))
    expected = sum(weight * total(samples[key]) for key, weight in weights.items())
    return weights if np.allclose(results, expected, rtol=1e-12, atol=0) else None
