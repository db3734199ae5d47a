"""One parser for the formulas of rocprof (`sum(X,16)`) and rocprofv3 (`reduce(X,sum)`)."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, TypeVar

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._dimensions import DIMENSION_ALIASES, DIMENSION_IDS

MAX_NESTING = 50
MAX_LENGTH = 100_000

REDUCTIONS = ("sum", "avr", "min", "max")
ACCUMULATORS = {"SQ_ACCUM_PREV": "LOW_RES", "SQ_ACCUM_PREV_HIRES": "HIGH_RES"}


# Named tuples, because a dataclass takes a millisecond to define and every run imports these.
class Number(NamedTuple):
    value: float


class Name(NamedTuple):
    name: str


class Instance(NamedTuple):
    """One instance of a counter, as in `TCC_HIT[3]`."""

    name: str
    number: int


class OverInstances(NamedTuple):
    """rocprof's `max(TCC_HIT,16)`: a reduction over the first so many instances."""

    name: str
    reduction: str
    instances: int


class Accumulate(NamedTuple):
    name: str
    resolution: str


class Arithmetic(NamedTuple):
    """Operators of one precedence, left to right. Flat, so that a long sum is not a deep tree."""

    first: Formula
    steps: tuple[tuple[str, Formula], ...]


class Reduce(NamedTuple):
    operand: Formula
    reduction: str
    dimensions: tuple[str, ...] | None  # None is all of them


class Select(NamedTuple):
    operand: Formula
    indices: tuple[tuple[str, int], ...]


Reference = Name | Instance | OverInstances | Accumulate
Formula = Number | Reference | Arithmetic | Reduce | Select

_Item = TypeVar("_Item")
_NAME = re.compile(r"[A-Za-z_]\w*(?::\d+)?", re.ASCII)
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_TOKEN = re.compile(rf"//.*|{_NAME.pattern}|{_NUMBER.pattern}|\S", re.ASCII)
_END = ""


def parse(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise RocprofpyError(f"the formula is longer than {MAX_LENGTH:,} characters. Split it into metrics.")
    return _Parser(text).formula()


def references(node: Formula, depth: int = 1) -> Iterator[tuple[Reference, int]]:
    """Each use of another name, left to right, and how deep in the formula it stands."""
    match node:
        case Number():
            pass
        case Arithmetic(first, steps):
            for operand in (first, *(operand for _, operand in steps)):
                yield from references(operand, depth + 1)
        case Reduce() | Select():
            yield from references(node.operand, depth + 1)
        case _:
            yield node, depth


def is_level_counter(name: str) -> bool:
    """Whether a counter reads how many things are in flight, which is useful only once accumulated."""
    return name.startswith(("SQ_", "SQC_")) and "_LEVEL" in name and "_ACCUM" not in name


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith("//")]
        self._position = 0
        self._nesting = 0
        self._last_level_counter: str | None = None

    def formula(self) -> Formula:
        node = self._sum()
        if self._peek() != _END:
            raise self._expected("one of + - * /")
        return node

    def _sum(self) -> Formula:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise RocprofpyError(f"the formula nests more than {MAX_NESTING} deep. Flatten it.")
        node = self._chain(("+", "-"), self._product)
        self._nesting -= 1
        return node

    def _product(self) -> Formula:
        return self._chain(("*", "/"), self._signed)

    def _chain(self, operators: Collection[str], operand: Callable[[], Formula]) -> Formula:
        first = operand()
        steps = []
        while self._peek() in operators:
            steps.append((self._take(), operand()))
        return Arithmetic(first, tuple(steps)) if steps else first

    def _signed(self) -> Formula:
        negative = False
        while self._peek() in ("+", "-"):
            negative ^= self._take() == "-"
        node = self._operand()
        return Arithmetic(Number(-1.0), (("*", node),)) if negative else node

    def _operand(self) -> Formula:
        if self._accept("("):
            node = self._sum()
            self._require(")")
            return node
        if _NUMBER.fullmatch(self._peek()):
            return Number(float(self._take()))
        name = self._name("a name, a number or '('")
        if self._accept("("):
            node = self._call(name)
            self._require(")")
            return node
        if self._accept("["):
            index = self._integer()
            self._require("]")
            return Instance(name, index)
        return self._variable(name)

    def _variable(self, name: str) -> Formula:
        # rocprof's files write `SQ_LEVEL_WAVES*0+SQ_ACCUM_PREV_HIRES` to get the two into adjacent slots.
        if name in ACCUMULATORS and self._last_level_counter:
            return Accumulate(self._last_level_counter, ACCUMULATORS[name])
        if is_level_counter(name):
            self._last_level_counter = name
        return Name(name)

    def _call(self, function: str) -> Formula:
        if function == "reduce":
            operand = self._sum()
            self._require(",")
            reduction = self._one_of(REDUCTIONS)
            return Reduce(operand, reduction, self._list(self._dimension) if self._accept(",") else None)
        if function == "select":
            operand = self._sum()
            self._require(",")
            return Select(operand, self._list(self._selection))
        if function == "accumulate":
            name = self._name("a level counter")
            self._require(",")
            resolution = self._one_of(("NONE", "LOW_RES", "HIGH_RES"))
            return Name(name) if resolution == "NONE" else Accumulate(name, resolution)
        if function in REDUCTIONS:
            name = self._name(f"a hardware counter (for a formula, write reduce(..., {function}))")
            if not self._accept(","):
                raise self._expected(f"a count of instances (for all, write reduce({name},{function}))")
            return OverInstances(name, function, self._integer(least=1))
        raise RocprofpyError(
            f"there is no function {function!r}. Use reduce, select, accumulate, sum, avr, min or max."
        )

    def _list(self, item: Callable[[], _Item]) -> tuple[_Item, ...]:
        self._require("[")
        items = [item()]
        while self._accept(","):
            items.append(item())
        self._require("]")
        return tuple(items)

    def _dimension(self) -> str:
        if self._peek() in DIMENSION_ALIASES:
            return DIMENSION_ALIASES[self._take()]
        return self._one_of(DIMENSION_IDS)

    def _selection(self) -> tuple[str, int]:
        dimension = self._dimension()
        self._require("=")
        self._require("[")
        index = self._integer()
        if not self._accept("]"):
            raise self._expected("']' (select takes one index for each dimension)")
        return dimension, index

    def _name(self, wanted: str) -> str:
        if not _NAME.fullmatch(self._peek()):
            raise self._expected(wanted)
        return self._take()

    def _integer(self, least: int = 0) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", self._peek()) or int(self._peek()) < least:
            raise self._expected(f"a whole number from {least}")
        return int(self._take())

    def _one_of(self, choices: Collection[str]) -> str:
        if self._peek() not in choices:
            raise self._expected(f"one of {', '.join(choices)}")
        return self._take()

    def _require(self, token: str) -> None:
        if not self._accept(token):
            raise self._expected(repr(token))

    def _accept(self, token: str) -> bool:
        found = self._peek() == token
        self._position += found
        return found

    def _peek(self) -> str:
        return self._tokens[self._position][0] if self._position < len(self._tokens) else _END

    def _take(self) -> str:
        token = self._peek()
        self._position += 1
        return token

    def _expected(self, wanted: str) -> RocprofpyError:
        if self._peek() == _END:
            return RocprofpyError(f"syntax error: the formula ends where it needs {wanted}.")
        token = self._tokens[self._position]
        return RocprofpyError(
            f"syntax error at character {token.start() + 1} of the formula: "
            f"expected {wanted}, found {token[0][:40]!r}."
        )
