"""A budget: the limits that a run must keep to, from TOML."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import tomli

from rocprofpy._errors import RocprofpyError
from rocprofpy.textfiles._reading import read_text

_POLICIES = {"new_kernels": "allow", "vanished_kernels": "allow", "other_increases": "fail"}
_LIMITS = ("min", "max", "max_increase", "max_decrease")


class Allowance(NamedTuple):
    amount: float
    is_percent: bool

    def of(self, baseline: float) -> float:
        return abs(baseline) * self.amount / 100 if self.is_percent else self.amount

    def __str__(self) -> str:
        return f"{self.amount:,.10g}" + "%" * self.is_percent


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
        """As a regular expression or as plain text, since a pasted C++ name is a poor expression."""
        if self.kernel is None or self.kernel in name:
            return True
        try:
            return bool(re.search(self.kernel, name))
        except (re.error, RecursionError, OverflowError):
            return False


@dataclass(frozen=True)
class Budget:
    rules: Sequence[Rule] = ()
    formulas: Sequence[str] = ()  # as for --metric
    fails: Collection[str] = ("other_increases",)


def read_budget(path: Path) -> Budget:
    try:
        return parse_budget(tomli.loads(read_text(path)), str(path))
    except (ValueError, RecursionError) as error:
        raise RocprofpyError(f"{path} is not valid TOML: {error}.") from None


def parse_budget(given: Mapping[str, object], origin: str = "The budget") -> Budget:
    _check_keys(given, ("rule", "metrics", *_POLICIES), origin)
    policies = {name: str(given.get(name, default)).lower() for name, default in _POLICIES.items()}
    for name, policy in policies.items():
        if policy not in ("allow", "fail"):
            raise RocprofpyError(f'{origin}: {name} must be "allow" or "fail", not {given[name]!r}.')
    formulas, rules = given.get("metrics", {}), given.get("rule", [])
    if not isinstance(formulas, Mapping) or not all(isinstance(text, str) for text in formulas.values()):
        raise RocprofpyError(f'{origin}: [metrics] holds formulas, as in PerWave = "SQ_INSTS/SQ_WAVES".')
    rules = [rules] if isinstance(rules, Mapping) else rules
    if not isinstance(rules, list | tuple) or not all(isinstance(rule, Mapping) for rule in rules):
        raise RocprofpyError(f"{origin}: start each rule with a line [[rule]].")
    return Budget(
        rules=[_rule(number, rule, f"{origin}, rule {number}") for number, rule in enumerate(rules, 1)],
        formulas=[f"{name}={text}" for name, text in formulas.items()],
        fails=[name for name, policy in policies.items() if policy == "fail"],
    )


def _rule(number: int, given: Mapping[str, object], origin: str) -> Rule:
    _check_keys(given, ("kernel", "metric", *_LIMITS), origin)
    kernel, metric = given.get("kernel"), given.get("metric")
    metrics = metric.replace(",", " ").split() if isinstance(metric, str) else metric
    if (
        not metrics
        or not isinstance(metrics, list | tuple)
        or not all(isinstance(name, str) for name in metrics)
    ):
        raise RocprofpyError(f'{origin}: name a metric or a list of them, as in metric = "SQ_INSTS_VALU".')
    if kernel is not None and not isinstance(kernel, str):
        raise RocprofpyError(f'{origin}: kernel is one pattern, as in kernel = "gemm|transpose".')
    if not any(name in given for name in _LIMITS):
        raise RocprofpyError(f"{origin}: it sets no limit. Give one of {', '.join(_LIMITS)}.")
    least, most = (
        _number(given[name], f"{origin}: {name}") if name in given else None for name in _LIMITS[:2]
    )
    if least is not None and most is not None and least > most:
        raise RocprofpyError(f"{origin}: min is above max.")
    increase, decrease = (
        _allowance(given[name], f"{origin}: {name}") if name in given else None for name in _LIMITS[2:]
    )
    return Rule(number, kernel, metrics, least, most, increase, decrease)


def _number(given: object, origin: str) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not abs(given) < 1e300:
        raise RocprofpyError(f"{origin} must be a number, without quotes or a unit, not {given!r:.60}.")
    return float(given)


def _allowance(given: object, origin: str) -> Allowance:
    if isinstance(given, str) and (found := re.fullmatch(r"\s*\+?(\d{1,9}(\.\d*)?|\.\d+)\s*%\s*", given)):
        return Allowance(float(found[1]), is_percent=True)
    if isinstance(given, str) or _number(given, origin) < 0:
        raise RocprofpyError(
            f'{origin} must be a share such as "2.5%", or an amount from 0, not {given!r:.60}.'
        )
    return Allowance(_number(given, origin), is_percent=False)


def _check_keys(given: Mapping[str, object], known: Sequence[str], origin: str) -> None:
    for key in given:
        if key not in known:
            nearest = difflib.get_close_matches(str(key).lower()[:100], known, 1)
            hint = f"Did you mean {nearest[0]}?" if nearest else f"There are {', '.join(known)}."
            hint = "Put it above the first [[rule]]." if key in _POLICIES else hint
            raise RocprofpyError(f"{origin}: {key!r:.60} is not a key here. {hint}")
