"""Computing a metric for every dispatch at once."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rocprofpy.metrics._blocks import present_samples
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._dimensions import INSTANCE, XCC
from rocprofpy.metrics._expressions import (
    ACCUMULATORS,
    Accumulate,
    Arithmetic,
    Formula,
    Instance,
    Name,
    Number,
    OverInstances,
    Reduce,
    Select,
)

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Values:
    """The samples of a name, in the shape (dispatches, *extents of its dimensions). NaN is unknown."""

    dimensions: tuple[str, ...]
    data: Array
    # The number for the whole GPU, where that is not the sum of the samples: for a ratio, say.
    totals: Array | None = None
    # How many of a dispatch's samples come from compute units that this chip lacks, and so read 0.
    absent: int = 0


def evaluate(
    catalogue: Catalogue,
    name: str,
    samples: Mapping[str, Values],
    constants: Mapping[str, int],
    *,
    dispatches: int | None = None,
) -> Values:
    """The values of a name. What needs a sample or a constant that is not given is unknown.

    `dispatches` matters only where `samples` is empty and cannot tell.
    """
    if dispatches is None:
        dispatches = next((len(values.data) for values in samples.values()), 1)
    catalogue.check(name)
    with np.errstate(all="ignore"):
        return _Evaluator(catalogue, samples, constants, dispatches).name(name)


def total(values: Values) -> Array:
    """One number a dispatch: a counter's sum, or a formula worked out on the sums of its operands."""
    if values.totals is not None:
        return values.totals
    return _REDUCTIONS["sum"](_flat(values), (1,))


class _Evaluator:
    def __init__(
        self, catalogue: Catalogue, samples: Mapping[str, Values], constants: Mapping[str, int], rows: int
    ) -> None:
        self._catalogue = catalogue
        self._samples = samples
        self._constants = {"num_xcc": 1, **constants}  # drivers older than MI300 do not report it
        self._rows = rows
        self._known: dict[str, Values] = {}

    def name(self, name: str) -> Values:
        if name not in self._known:
            formula = self._catalogue.formula(name)
            self._known[name] = self._leaf(name) if formula is None else self._node(formula)
        return self._known[name]

    def _leaf(self, name: str) -> Values:
        if self._catalogue.describe(name).block is None:
            return self._scalar(self._constants.get(name, math.nan))
        [slot] = self._catalogue.slots(name)
        # A bare accumulator has added up whichever counter happened to be before it.
        if slot.key not in self._samples or slot.key in ACCUMULATORS:
            return self._scalar(math.nan)
        values = self._samples[slot.key]
        simds, simds_per_cu = self._constants.get("simd_count"), self._constants.get("simd_per_cu")
        if not simds or not simds_per_cu:
            return values
        present = present_samples(self._catalogue.architecture, slot.block, simds // simds_per_cu)
        return values if present is None else replace(values, absent=max(0, _size(values) - max(1, present)))

    def _node(self, node: Formula) -> Values:
        match node:
            case Number(value):
                return self._scalar(value)
            case Name(name):
                return self.name(name)
            case Accumulate():
                return self._samples.get(self._catalogue.accumulation_key(node)) or self._scalar(math.nan)
            case Instance(name, index):
                return _instance(self.name(name), index)
            case OverInstances(name, reduction, count):
                first_instances = _sum_all_but(self.name(name), INSTANCE)[:, :count]
                return Values((), _REDUCTIONS[reduction](first_instances, (1,)))
            case Reduce(operand, reduction, dimensions):
                return _reduce(self._node(operand), reduction, dimensions)
            case Select(operand, indices):
                return _select(self._node(operand), dict(indices))
            case Arithmetic(first, steps):
                result = self._node(first)
                for symbol, operand in steps:
                    result = _combine(result, symbol, self._node(operand))
                return result

    def _scalar(self, value: float) -> Values:
        return Values((), np.full(self._rows, value if math.isfinite(value) else math.nan, np.float64))


def _size(values: Values) -> int:
    return math.prod(values.data.shape[1:])


def _flat(values: Values) -> Array:
    return values.data.reshape(len(values.data), _size(values))


_OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def _apply(left: Array, symbol: str, right: Array) -> Array:
    result = _OPERATORS[symbol](left, right)
    result[np.isinf(result)] = np.nan
    return result


def _combine(left: Values, symbol: str, right: Values) -> Values:
    """An operator's result: by sample if the shapes agree or one side is a scalar, else of the totals."""
    totals = _apply(total(left), symbol, total(right))
    left_single, right_single = _size(left) == 1, _size(right) == 1
    alike = left.dimensions == right.dimensions and left.data.shape == right.data.shape
    if (left_single and right_single) or not (alike or left_single or right_single):
        return Values((), totals)

    shaped = right if left_single else left
    data = _apply(_flat(left), symbol, _flat(right)).reshape(shaped.data.shape)
    is_scaling = symbol == "*" or (symbol == "/" and right_single)
    is_linear = symbol in "+-" if alike else is_scaling
    adds_up = is_linear and left.totals is None and right.totals is None
    keeps_zeros = is_linear or (alike and symbol == "*")
    absent = min(left.absent, right.absent) if alike else shaped.absent
    return Values(shaped.dimensions, data, None if adds_up else totals, absent if keeps_zeros else 0)


def _mean(data: Array, axes: tuple[int, ...]) -> Array:
    return np.asarray(np.nansum(data, axis=axes) / np.count_nonzero(~np.isnan(data), axis=axes))


# A ratio is empty on an idle instance. That leaves its sum unknown, but not its mean or extremes.
_REDUCTIONS: dict[str, Callable[[Array, tuple[int, ...]], Array]] = {
    "sum": np.add.reduce,
    "avr": _mean,
    "min": np.fmin.reduce,
    "max": np.fmax.reduce,
}


def _reduce(values: Values, reduction: str, dimensions: tuple[str, ...] | None) -> Values:
    kept = tuple(name for name in values.dimensions if dimensions is not None and name not in dimensions)
    if not kept:
        data = _without_absent(values) if values.absent and reduction != "sum" else _flat(values)
        return Values((), _REDUCTIONS[reduction](data, (1,)))
    axes = tuple(axis for axis, name in enumerate(values.dimensions, 1) if name not in kept)
    return Values(kept, _REDUCTIONS[reduction](values.data, axes))


def _without_absent(values: Values) -> Array:
    """The samples, with one zero blanked for each absent unit. Which ones makes no difference."""
    data = _flat(values)
    zeros = data == 0
    return np.where(zeros & (zeros.cumsum(axis=1, dtype=np.int32) <= values.absent), np.nan, data)


def _select(values: Values, indices: Mapping[str, int]) -> Values:
    """The samples at some indices, unknown where this chip lacks one. A missing dimension has only 0."""
    extents = dict(zip(values.dimensions, values.data.shape[1:], strict=True))
    kept = tuple(name for name in values.dimensions if name not in indices)
    if any(index >= extents.get(name, 1) for name, index in indices.items()):
        return Values(kept, np.full((len(values.data), *(extents[name] for name in kept)), np.nan))
    picks = [slice(None), *(indices.get(name, slice(None)) for name in values.dimensions)]
    selected = Values(kept, values.data[tuple(picks)])
    if selected.data.size == values.data.size:
        return replace(selected, totals=values.totals, absent=values.absent)
    if values.totals is not None and _size(selected) > 1:
        return replace(selected, totals=np.full(len(values.data), np.nan))  # ratios do not add up
    return selected


def _instance(values: Values, index: int) -> Values:
    """One instance, summed over the shader engines. The numbers run on from one XCC to the next."""
    extents = dict(zip(values.dimensions, values.data.shape[1:], strict=True))
    xcc, instance = divmod(index, extents.get(INSTANCE, 1))
    return Values((), total(_select(values, {XCC: xcc, INSTANCE: instance})))


def _sum_all_but(values: Values, dimension: str) -> Array:
    others = tuple(name for name in values.dimensions if name != dimension)
    return _flat(_reduce(values, "sum", others))
