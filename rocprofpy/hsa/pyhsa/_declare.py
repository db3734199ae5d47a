"""What the binding modules are written with."""

import ctypes
from typing import Any, NamedTuple


class Function(NamedTuple):
    """A C function: its name, result type (None for void) and argument types."""

    name: str
    result: Any
    arguments: tuple[Any, ...]


def function(name: str, result: Any, *arguments: Any) -> Function:
    return Function(name, result, arguments)


def bind(library: ctypes.CDLL, functions: list[Function]) -> None:
    """Give the library's functions their types."""
    for declared in functions:
        entry = getattr(library, declared.name)
        entry.restype = declared.result
        entry.argtypes = declared.arguments
