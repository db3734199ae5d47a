"""Whether a metric adds up over dispatches, and whether it repeats exactly from run to run."""

import re
from dataclasses import dataclass
from functools import cache

from rocprofpy.metrics._builtin import any_definition
from rocprofpy.metrics._expressions import Accumulate, Arithmetic, Node, Number, Reduce, Select, parse
from rocprofpy.metrics._generated_names import AGENT_PROPERTIES, split_suffix
from rocprofpy.results._profile import Profile

DURATION = "duration_ns"

# Counts of the work that a kernel asks for. All else depends on timing, or on what the caches held.
_REPEATS = re.compile(
    r"SQ_WAVES|SQ_ITEMS|SQ_INSTS(_\w+)?|SQ_WAVE(32|64)_INSTS|SPI_CSN_(WAVE|NUM_THREADGROUPS)"
    r"|TA_(TOTAL|FLAT|BUFFER)_((READ|WRITE|LOAD|STORE|ATOMIC)_)?WAVEFRONTS|TD_(LOAD|STORE|ATOMIC)_WAVEFRONT"
    r"|TCP_TOTAL_(ACCESSES|CACHE_ACCESSES|READ|WRITE|ATOMIC_WITH(OUT)?_RET)"
)
_LOOKS_LIKE_A_COUNTER = re.compile(r"(SQC?|SPI|T[AD]|TC[ACP]|GL[12][AC]|GRBM|CP[CF]|GDS|GCEA)[_:][A-Z0-9_]+")


@dataclass(frozen=True)
class Traits:
    unit: str
    adds_up: bool  # a count does, and a ratio does not
    is_exact: bool

    @property
    def is_cost(self) -> bool:
        """Whether more is worse for certain, which is not so of a hit rate."""
        return self.is_exact and (self.adds_up or self.unit == "instructions/wave")


def traits_of(profile: Profile) -> dict[str, Traits]:
    counters = {
        counter.name: counter
        for process in profile.processes
        for counter in (*process.inputs, *process.counters)
    }
    architecture = next((agent.architecture for agent in profile.agents if agent.architecture), None)
    formulas = {
        stored["name"]: stored.get("expression")
        for process in profile.processes
        for definitions in process.definitions.values()
        for stored in definitions
    }

    @cache
    def of_name(name: str) -> tuple[int | None, bool]:
        """Its degree in the counters, as of a polynomial, and whether they all repeat."""
        if name in AGENT_PROPERTIES:
            return 0, True
        known = None if name in formulas else any_definition(name, architecture)
        if formula := formulas.get(name) or (known and known.expression):
            return of_node(parse(formula))
        stem, suffix = split_suffix(name)
        is_counter = known or name in formulas or _LOOKS_LIKE_A_COUNTER.fullmatch(stem)
        return 1 if is_counter else None, suffix in ("", "_sum") and bool(_REPEATS.fullmatch(stem))

    def of_node(node: Node) -> tuple[int | None, bool]:
        match node:
            case Number():
                return 0, True
            case Arithmetic(first, steps):
                degree, repeats = of_node(first)
                for symbol, operand in steps:
                    other, other_repeats = of_node(operand)
                    degree, repeats = _degree(degree, symbol, other), repeats and other_repeats
                return degree, repeats
            case Reduce(operand, "sum", _):
                return of_node(operand)
            case Reduce() | Select():  # which unit runs a wave differs from run to run
                return of_node(node.operand)[0], False
            case Accumulate():
                return 1, False
        degree, repeats = of_name(node.name)
        return degree, repeats and len(node) == 1

    described = {
        name: (counters[name].unit if name in counters else "", *of_name(name))
        for name in profile.counter_names
    }
    traits = {name: Traits(unit, degree == 1, repeats) for name, (unit, degree, repeats) in described.items()}
    return {DURATION: Traits("ns", adds_up=True, is_exact=False)} | traits


def _degree(left: int | None, symbol: str, right: int | None) -> int | None:
    if left is None or right is None:
        return None
    if symbol in "+-":
        return left if left == right else None
    return left + right if symbol == "*" else left - right
