"""The ways to give a sweep its configurations."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from rocprofpy._errors import RocprofpyError

Configurations = Iterable[Any] | Mapping[str, Iterable[Any]]


class Configuration(NamedTuple):
    parameters: Mapping[str, Any]
    call: Callable[[], object]


def configure(function: Callable[..., object], given: Configurations) -> list[Configuration]:
    """A mapping of lists stands for all their combinations."""
    if isinstance(given, Mapping):
        choices = {name: _as_choices(values) for name, values in given.items()}
        given = [dict(zip(choices, own, strict=True)) for own in itertools.product(*choices.values()) if own]
    if not (found := [_configure_one(function, own) for own in given]):
        raise RocprofpyError('A sweep needs configurations, such as [{"tile": 16}, {"tile": 32}].')
    return found


def _as_choices(values: Any) -> Iterable[Any]:
    return values if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def _configure_one(function: Callable[..., object], given: Any) -> Configuration:
    if hasattr(given, "all_kwargs"):  # a triton.Config
        given = given.all_kwargs()
    if isinstance(given, Mapping):
        return Configuration(dict(given), partial(function, **given))
    values = tuple(given) if isinstance(given, tuple | list) else (given,)
    return Configuration(dict(zip(_names(function), values, strict=False)), partial(function, *values))


def _names(function: Callable[..., object]) -> Iterable[str]:
    """Those of its positional parameters, and then made-up ones."""
    names: list[str] = []
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        names = [own.name for own in parameters if own.kind < own.VAR_POSITIONAL]
    return itertools.chain(names, (f"argument_{place}" for place in itertools.count(len(names) + 1)))
