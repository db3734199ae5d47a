"""Computing a metric from what a past run stored, which may be sums or other metrics instead of samples."""

from collections.abc import Callable, Mapping

import numpy as np

from rocprofpy.metrics._blocks import find_block
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._dimensions import XCC
from rocprofpy.metrics._evaluation import Values, _Evaluator
from rocprofpy.metrics._expressions import Accumulate, Formula, Instance, OverInstances, Reduce, Select


class NotStoredError(Exception):
    """A counter that a formula needs and stored results do not have. It completes "the results lack"."""


class StoredEvaluator(_Evaluator):
    def __init__(
        self,
        catalogue: Catalogue,
        find: Callable[[str], Values | None],
        constants: Mapping[str, int],
        rows: int,
    ) -> None:
        self._found: dict[str, Values] = {}
        super().__init__(catalogue, self._found, constants, rows)
        self._find = find
        self._needs_instances = False
        self._results: dict[tuple[str, bool], Values] = {}

    def evaluate(self, formula: Formula) -> Values:
        self._needs_instances = False
        with np.errstate(all="ignore"):
            return self._node(formula)

    def name(self, name: str) -> Values:
        key = name, self._needs_instances
        if key not in self._results:
            if self._catalogue.describe(name).block is not None:
                self._results[key] = self._counter(name)
            elif (stored := self._find(name)) is not None:
                self._results[key] = stored
            elif (formula := self._catalogue.formula(name)) is not None:
                self._results[key] = self._node(formula)
            elif name in self._constants:
                self._results[key] = self._scalar(self._constants[name])
            else:
                raise NotStoredError(name)
        return self._results[key]

    def _counter(self, name: str) -> Values:
        [slot] = self._catalogue.slots(name)
        values = self._find(name) or self._find(slot.key) or self._find(f"{name}_sum")
        if values is None:
            raise NotStoredError(name)
        if self._needs_instances and not values.dimensions:
            block = find_block(self._catalogue.architecture, slot.block)
            if block.instances > 1 or block.per != "die":
                raise NotStoredError(f"each instance of {name}, having only their sum")
            # The dies run in step, so each has counted about its share of the cycles.
            xccs = self._constants["num_xcc"]
            values = Values((XCC,), np.repeat(values.data[:, None] / xccs, xccs, axis=1))
        self._found[slot.key] = values
        return self._leaf(name)

    def _node(self, node: Formula) -> Values:
        match node:
            case Accumulate():
                return self._required(self._catalogue.accumulation_key(node))
            case Instance(name, index) if (stored := self._find(f"{name}[{index}]")) is not None:
                return stored
            case Reduce(_, "sum", None):
                return super()._node(node)
            case Instance() | OverInstances() | Reduce() | Select():
                outer, self._needs_instances = self._needs_instances, True
                values = super()._node(node)
                self._needs_instances = outer
                return values
        return super()._node(node)

    def _required(self, name: str) -> Values:
        if (values := self._find(name)) is None:
            raise NotStoredError(name)
        return values
