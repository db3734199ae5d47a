"""The arguments of calls in rocprofv3's JSON and rocpd, and in ours."""

from collections.abc import Mapping, Sequence
from functools import cache

import polars as pl

from rocprofpy.binaries._names import demangle
from rocprofpy.results._arguments import Argument, CallArguments

ArgumentsById = Mapping[int | None, tuple[Argument, ...]]  # by correlation id


@cache
def readable_type(mangled: str) -> str:
    """A type from the name that C++'s typeid gives it."""
    function = demangle(f"_Z1f{mangled}")
    return function[2:-1] if function.startswith("f(") else mangled


def size_among(arguments: Sequence[Argument]) -> int | None:
    """The bytes of a plain copy, for files that do not have them apart."""
    sizes = (own.value for own in arguments if own.name == "sizeBytes")
    return next((int(size) for size in sizes if size.isdecimal() and len(size) < 19), None)


def arguments_among(known: ArgumentsById, correlation_ids: pl.Series) -> CallArguments:
    lists: dict[tuple[Argument, ...], int] = {}
    numbers = [lists.setdefault(known.get(own, ()), len(lists)) for own in correlation_ids]
    return CallArguments(list(lists), pl.Series(numbers, dtype=pl.UInt32))
