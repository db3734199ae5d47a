"""Calls' arguments in the shapes that JSON and Perfetto give them."""

import itertools
from collections.abc import Iterable, Iterator
from functools import cache

import polars as pl

from rocprofpy.output._json_rows import compact
from rocprofpy.results._arguments import Argument, CallArguments

# Stands in a row of JSON for its list of arguments, whose lengths differ too much for a column.
ARGUMENTS_GO_HERE = "<arguments>"

_BUILT_IN = {
    **{"void": "v", "bool": "b", "char": "c", "unsigned char": "h", "short": "s", "unsigned short": "t"},
    **{"int": "i", "unsigned int": "j", "long": "l", "unsigned long": "m", "long long": "x"},
    **{"unsigned long long": "y", "float": "f", "double": "d"},
}
# A slice has arguments of these names already.
_RENAMED = {name: f"arg_{name}" for name in ("kind", "tid", "bytes", "result")}
_QUALIFIERS = {"*": "P", " const": "K"}


@cache
def mangled(type_name: str) -> str:
    """A type as C++'s typeid names it, which is what rocprofv3's JSON has."""
    for ending, letter in _QUALIFIERS.items():
        if type_name.endswith(ending):
            return letter + mangled(type_name.removesuffix(ending))
    return _BUILT_IN.get(type_name) or f"{len(type_name)}{type_name}"


@cache
def _opening(type_name: str, name: str) -> str:
    return f'{{"type":{compact(mangled(type_name))},"name":{compact(name)},"value":'


def _json_list(arguments: Iterable[Argument]) -> bytes:
    items = (f"{_opening(own.type, own.name)}{compact(own.value)}}}" for own in arguments)
    return f"[{','.join(items)}]".encode()


def with_json_lists(pieces: Iterable[bytes], arguments: CallArguments) -> Iterator[bytes]:
    """The pieces of a table's rows, with each call's list in the place of ARGUMENTS_GO_HERE."""
    texts = [*map(_json_list, arguments.lists), b"[]"]
    lists = map(texts.__getitem__, arguments.numbers.fill_null(len(arguments.lists)).to_list())
    for piece in pieces:
        between = piece.split(compact(ARGUMENTS_GO_HERE).encode())
        parts = [b""] * (2 * len(between) - 1)
        parts[::2], parts[1::2] = between, itertools.islice(lists, len(between) - 1)
        yield b"".join(parts)


def by_position(arguments: CallArguments) -> pl.DataFrame:
    """Two columns for each position in the lists: the name and the value. Null past a list's end."""
    columns = {}
    for place, own in enumerate(itertools.zip_longest(*arguments.lists)):
        names = [item and _RENAMED.get(item.name, item.name) for item in own]
        columns[f"name {place}"] = pl.Series(names, dtype=pl.Categorical)
        columns[f"value {place}"] = pl.Series([item and item.value for item in own], dtype=pl.Categorical)
    return pl.DataFrame({name: column.gather(arguments.numbers) for name, column in columns.items()})
