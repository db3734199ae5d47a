"""What a metric's formula says of it: whether it adds up, whether it repeats, and what it divides by."""

import re
from dataclasses import dataclass

from rocprofpy.analysis._columns import DURATION
from rocprofpy.metrics._builtin import any_definition
from rocprofpy.metrics._counter_table import repeats
from rocprofpy.metrics._expressions import (
    Accumulate,
    Arithmetic,
    Formula,
    Name,
    Number,
    Reduce,
    Select,
    parse,
)
from rocprofpy.metrics._generated_names import AGENT_PROPERTIES, split_suffix
from rocprofpy.results._profile import Profile

_LOOKS_LIKE_A_COUNTER = re.compile(r"(SQC?|SPI|T[AD]|TC[ACP]|GL[12][AC]|GRBM|CP[CF]|GDS|GCEA)[_:][A-Z0-9_]+")


@dataclass(frozen=True)
class MetricProperties:
    unit: str
    adds_up: bool  # over dispatches, as a count does and a ratio does not
    repeats: bool  # exactly, from run to run

    @property
    def is_cost(self) -> bool:
        """Whether more is worse for certain, which is not so of a hit rate."""
        return self.repeats and (self.adds_up or self.unit == "instructions/wave")


def metric_properties(profile: Profile) -> dict[str, MetricProperties]:
    """The properties of the duration and of each of the profile's counters."""
    units = {
        counter.name: counter.unit
        for process in profile.processes
        for counter in (*process.inputs, *process.counters)
    }
    formulas = _Formulas(profile)
    properties = {DURATION: MetricProperties("ns", adds_up=True, repeats=False)}
    for name in profile.counter_names:
        degree, is_repeated = formulas.of_name(name)
        properties[name] = MetricProperties(units.get(name, ""), degree == 1, is_repeated)
    return properties


def divisors(profile: Profile) -> dict[str, Formula]:
    """For each of the profile's ratios, the count that it divides by, if it has a single one."""
    formulas = _Formulas(profile)
    found = {name: formulas.divisor(Name(name)) for name in profile.counter_names}
    return {name: divisor for name, divisor in found.items() if divisor is not None}


class _Formulas:
    """The formulas of a profile: the run's own, or else the built-in ones."""

    def __init__(self, profile: Profile) -> None:
        self._architecture = next((own.architecture for own in profile.agents if own.architecture), None)
        self._stored: dict[str, str | None] = {
            stored["name"]: stored.get("expression")
            for process in profile.processes
            for definitions in process.definitions.values()
            for stored in definitions
        }
        self._known: dict[str, tuple[int | None, bool]] = {}

    def of_name(self, name: str) -> tuple[int | None, bool]:
        """A name's degree in the counters, as of a polynomial, and whether they all repeat."""
        if name not in self._known:
            formula = self._formula(name)
            self._known[name] = self._of_leaf(name) if formula is None else self._of_node(formula)
        return self._known[name]

    def divisor(self, node: Formula) -> Formula | None:
        """D, for a formula that is N/D of two counts, perhaps scaled or shifted by constants."""
        if isinstance(node, Name):
            formula = self._formula(node.name)
            return None if formula is None else self.divisor(formula)
        if not isinstance(node, Arithmetic):
            return None
        steps = [step for step in (("*", node.first), *node.steps) if not self._is_constant(step[1])]
        below = [operand for symbol, operand in steps if symbol == "/"]
        if not below:
            is_product = node.steps[0][0] in "*/" and len(steps) > 1
            inner = {self.divisor(operand) for _, operand in steps}
            return inner.pop() if len(inner) == 1 and not is_product else None
        degrees = [self._of_node(operand)[0] for _, operand in steps]
        return below[0] if len(below) == 1 and degrees == [1, 1] else None

    def _formula(self, name: str) -> Formula | None:
        if name in self._stored:
            text = self._stored[name]
        else:
            built_in = None if name in AGENT_PROPERTIES else any_definition(name, self._architecture)
            text = built_in.expression if built_in else None
        return parse(text) if text else None

    def _of_leaf(self, name: str) -> tuple[int | None, bool]:
        if name in AGENT_PROPERTIES:
            return 0, True
        stem, suffix = split_suffix(name)
        is_counter = (
            name in self._stored
            or any_definition(name, self._architecture)
            or _LOOKS_LIKE_A_COUNTER.fullmatch(stem)
        )
        return 1 if is_counter else None, suffix in ("", "_sum") and repeats(stem)

    def _of_node(self, node: Formula) -> tuple[int | None, bool]:
        match node:
            case Number():
                return 0, True
            case Arithmetic(first, steps):
                degree, is_repeated = self._of_node(first)
                for symbol, operand in steps:
                    other, other_is_repeated = self._of_node(operand)
                    degree, is_repeated = _degree(degree, symbol, other), is_repeated and other_is_repeated
                return degree, is_repeated
            case Reduce(operand, "sum", _):
                return self._of_node(operand)
            case Reduce() | Select():  # which unit runs a wave differs from run to run
                return self._of_node(node.operand)[0], False
            case Accumulate():
                return 1, False
        degree, is_repeated = self.of_name(node.name)
        return degree, is_repeated and isinstance(node, Name)

    def _is_constant(self, node: Formula) -> bool:
        match node:
            case Number():
                return True
            case Arithmetic(first, steps):
                return self._is_constant(first) and all(self._is_constant(operand) for _, operand in steps)
            case Name(name) if self.of_name(name)[0] == 0:
                formula = self._formula(name)
                return formula is None or self._is_constant(formula)
        return False


def _degree(left: int | None, symbol: str, right: int | None) -> int | None:
    if left is None or right is None:
        return None
    if symbol in "+-":
        return left if left == right else None
    return left + right if symbol == "*" else left - right
