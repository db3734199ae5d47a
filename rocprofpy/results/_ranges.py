"""The ranges that are open at a launch, as a stack of names, and the columns that hold it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import polars as pl

from rocprofpy.results._range_names import RANGE_SEPARATOR

Stack = tuple[str, ...]  # outermost first

_WHOLE_LEVELS = 32
_OUTER_LEVELS, _INNER_LEVELS = 96, 32
_LEFT_OUT = "..."


def pushed(stack: Stack, name: str) -> Stack:
    """The stack with one range more. A loop that never pops must not make it grow without end.

    So deep stacks hold each name once, and the very deepest lose their middle.
    """
    if len(stack) < _WHOLE_LEVELS:
        return (*stack, name)
    deep = [own for own in stack[_WHOLE_LEVELS:] if own != name]
    stack = (*stack[:_WHOLE_LEVELS], *deep, name)
    if len(stack) > _OUTER_LEVELS + 1 + _INNER_LEVELS:
        return (*stack[:_OUTER_LEVELS], _LEFT_OUT, *stack[-_INNER_LEVELS:])
    return stack


class OpenRanges:
    """Ranges that are open at once, of which any may close first. Their numbers rise as they open."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}

    def open(self, number: int, name: str) -> None:
        self._names[number] = name

    def close(self, number: int) -> None:
        self._names.pop(number, None)

    def ends(self) -> Mapping[int, str]:
        """The outermost and innermost names, as many as a stack has room for."""
        names = self._names
        if len(names) <= _OUTER_LEVELS + _INNER_LEVELS:
            return names
        inner = islice(reversed(names.items()), _INNER_LEVELS + 2)
        return dict(islice(names.items(), _OUTER_LEVELS)) | dict(inner)


def stack_from(*numbered: Mapping[int, str]) -> Stack:
    """The ranges of a thread and those of its process, in the order in which they opened."""
    stack: Stack = ()
    for _, name in sorted(pair for names in numbered for pair in names.items()):
        stack = pushed(stack, name)
    return stack


def stack_of(names: Sequence[str]) -> str:
    """A value of the column range_stack."""
    return json.dumps(names, ensure_ascii=False)


def ranges_in(stack: str | None) -> list[str]:
    """The names in a value of the column range_stack."""
    return json.loads(stack) if stack else []


def range_columns(stacks: Iterable[Stack]) -> pl.DataFrame:
    """A row for each stack. That of an empty one is null."""
    rows = [(own[-1], RANGE_SEPARATOR.join(own), stack_of(own)) if own else (None,) * 3 for own in stacks]
    schema = dict.fromkeys(("range_name", "range_path", "range_stack"), pl.String)
    return pl.DataFrame(rows, schema, orient="row").cast(pl.Categorical)
