"""Kernel names, from the symbol that the loader knows to what people read."""

import sys
from collections.abc import Callable
from functools import cache


@cache
def _demangler() -> Callable[[str], str | None]:
    """Loaded late: it brings the system's libstdc++ into a script, whose ROCm may need its own newer one."""
    # Both wrap LLVM's demangler. GCC's, which the system has, cannot read half-precision templates.
    if sys.version_info >= (3, 11):
        from pycxxfilt import demangle
    else:
        from pydemumble import demangle
    return demangle


def as_text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def demangle(symbol: str) -> str:
    """The kernel's C++ name, without the descriptor's `.kd`. Other names stay as they are."""
    name = symbol.removesuffix(".kd")
    # The demangler also takes bare types, and would turn a kernel called `f` into `float`.
    if not name.startswith("_Z"):
        return name
    try:
        return _demangler()(name) or name
    except ValueError:
        return name


def base_name(name: str) -> str:
    """The function's own name: no return type, namespace, template arguments or parameters."""
    depth, end = 0, len(name)
    for position in reversed(range(len(name))):
        character = name[position]
        depth += (character in ")>]") - (character in "(<[")
        if depth > 0 or character in "(<[" or (character == " " and position + 1 == end):
            end = position
        elif character in " :":
            return name[position + 1 : end] or name
    return name[:end] or name


def function_name(symbol: str) -> str:
    """An API function's plain name. Few are mangled."""
    return base_name(demangle(symbol)) if symbol.startswith("_Z") else symbol
