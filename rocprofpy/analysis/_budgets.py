"""A budget: the limits that a run must keep to, from TOML."""

import difflib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
import tomli

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words
from rocprofpy.binaries._kernel_filter import KernelFilter
from rocprofpy.textfiles._reading import read_text

_POLICIES = ("new_kernels", "vanished_kernels", "other_increases")

_Number = Annotated[float, msgspec.Meta(gt=-1e300, lt=1e300)]
_Amount = Annotated[float, msgspec.Meta(ge=0, lt=1e300)]
_Share = Annotated[str, msgspec.Meta(pattern=r"^\s*\+?(\d{1,9}(\.\d*)?|\.\d+)\s*%\s*$")]
_Policy = Annotated[str, msgspec.Meta(pattern="(?i)^(allow|fail)$")]
_Keys = TypeVar("_Keys", bound=msgspec.Struct)


class _RuleKeys(msgspec.Struct):
    metric: Annotated[str, msgspec.Meta(pattern=r"[^\s,]")] | Annotated[list[str], msgspec.Meta(min_length=1)]
    kernel: str | None = None
    min: _Number | None = None
    max: _Number | None = None
    max_increase: _Amount | _Share | None = None
    max_decrease: _Amount | _Share | None = None


class _BudgetKeys(msgspec.Struct):
    rule: list[dict[str, Any]] | dict[str, Any] = []
    metrics: dict[str, str] = {}
    new_kernels: _Policy = "allow"
    vanished_kernels: _Policy = "allow"
    other_increases: _Policy = "fail"


# What is said of a key whose value does not have the declared shape.
_EXPECTED = {
    "rule": "start each rule with a line [[rule]]",
    "metrics": '[metrics] holds formulas, as in PerWave = "SQ_INSTS/SQ_WAVES"',
    "metric": 'name a metric or a list of them, as in metric = "SQ_INSTS_VALU"',
    "kernel": 'kernel is one pattern, as in kernel = "gemm|transpose"',
    **dict.fromkeys(_POLICIES, '{key} must be "allow" or "fail", not {value!r:.60}'),
    **dict.fromkeys(("min", "max"), "{key} must be a number, without quotes or a unit, not {value!r:.60}"),
    **dict.fromkeys(
        ("max_increase", "max_decrease"),
        '{key} must be a share such as "2.5%", or an amount from 0, not {value!r:.60}',
    ),
}


class Allowance(NamedTuple):
    amount: float
    is_percent: bool

    def of(self, baseline: float) -> float:
        return abs(baseline) * self.amount / 100 if self.is_percent else self.amount

    def __str__(self) -> str:
        return f"{self.amount:,.10g}" + ("%" if self.is_percent else "")


@dataclass(frozen=True)
class Rule:
    number: int
    kernel: str | None
    metrics: Sequence[str]  # in which * stands for anything
    least: float | None
    most: float | None
    increase: Allowance | None
    decrease: Allowance | None

    def matches(self, name: str) -> bool:
        """Whether the rule is for a kernel: by an expression, or by text pasted from its name or a table."""
        return self.kernel is None or self.kernel in name or self._selects(name)

    @cached_property
    def _selects(self) -> Callable[[str], bool]:
        try:
            return KernelFilter(self.kernel).selects
        except RocprofpyError:  # plain text, then
            return lambda name: False


@dataclass(frozen=True)
class Budget:
    rules: Sequence[Rule] = ()
    formulas: Sequence[str] = ()  # as for --metric
    fails: Collection[str] = ("other_increases",)
    allows_new_kernels: bool = False  # whatever they cost


def read_budget(path: Path) -> Budget:
    try:
        return parse_budget(tomli.loads(read_text(path)), str(path))
    except (ValueError, RecursionError) as error:
        raise RocprofpyError(f"{path} is not valid TOML: {error}.") from None


def parse_budget(given: Mapping[str, object], origin: str = "The budget") -> Budget:
    keys = _converted(given, _BudgetKeys, origin)
    rules = [keys.rule] if isinstance(keys.rule, dict) else keys.rule
    if not rules and given.keys().isdisjoint(_POLICIES):
        raise RocprofpyError(f"{origin} sets no limit. Add a [[rule]], or leave the budget out.")
    return Budget(
        rules=[_rule(number, rule, f"{origin}, rule {number}") for number, rule in enumerate(rules, 1)],
        formulas=[f"{name}={text}" for name, text in keys.metrics.items()],
        fails=[name for name in _POLICIES if getattr(keys, name).lower() == "fail"],
        allows_new_kernels="new_kernels" in given and keys.new_kernels.lower() == "allow",
    )


def _rule(number: int, given: Mapping[str, object], origin: str) -> Rule:
    keys = _converted(given, _RuleKeys, origin)
    if all(limit is None for limit in (keys.min, keys.max, keys.max_increase, keys.max_decrease)):
        raise RocprofpyError(f"{origin}: it sets no limit. Give one of min, max, max_increase, max_decrease.")
    if keys.min is not None and keys.max is not None and keys.min > keys.max:
        raise RocprofpyError(f"{origin}: min is above max.")
    metrics = split_words([keys.metric]) if isinstance(keys.metric, str) else keys.metric
    increase, decrease = map(_allowance, (keys.max_increase, keys.max_decrease))
    return Rule(number, keys.kernel, metrics, keys.min, keys.max, increase, decrease)


def _allowance(given: float | str | None) -> Allowance | None:
    if isinstance(given, str):
        return Allowance(float(given.replace("%", "")), is_percent=True)
    return None if given is None else Allowance(given, is_percent=False)


def _converted(given: Mapping[str, object], shape: type[_Keys], origin: str) -> _Keys:
    """A table in its declared shape. A mistake is put in a budget's words, and not in msgspec's."""
    known = shape.__struct_fields__
    for key in given:
        if key not in known:
            nearest = difflib.get_close_matches(str(key).lower()[:100], known, 1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"There are {', '.join(known)}."
            hint = "Put it above the first [[rule]]." if key in _POLICIES else hint
            raise RocprofpyError(f"{origin}: {key!r:.60} is not a key here. {hint}")
    try:
        # A limit from Python may be numpy's float, which msgspec takes for another type.
        plain = {key: float(value) if isinstance(value, float) else value for key, value in given.items()}
        return msgspec.convert(plain, shape)
    except msgspec.ValidationError as error:
        place = re.search(r"at `(?:key` in `)?\$\.(\w+)", str(error))
        key = place[1] if place else "metric"  # the only one that can be missing
        raise RocprofpyError(f"{origin}: {_EXPECTED[key].format(key=key, value=given.get(key))}.") from None
