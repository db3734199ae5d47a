"""The catalogue that ships with rocprofpy, read from the three tables in data/."""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from rocprofpy.metrics._blocks import find_block
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._expressions import is_level_counter
from rocprofpy.metrics._generated_names import (
    CONSTANTS,
    accumulation_of,
    implied_definition,
    reduction_of,
    split_suffix,
)

# Each column of the tables, and the chips that count alike.
_COLUMNS = {
    "gfx908": ("gfx908",),
    "gfx90a": ("gfx90a",),
    "gfx942": ("gfx940", "gfx941", "gfx942"),
    "gfx950": ("gfx950",),
    "gfx10": ("gfx1010", "gfx1030", "gfx1031", "gfx1032"),
    "gfx11": ("gfx1100", "gfx1101", "gfx1102"),
    "gfx12": ("gfx1200", "gfx1201"),
}
_COLUMN_OF = {name: column for column, chips in _COLUMNS.items() for name in (column, *chips)}
_DATA = Path(__file__).with_name("data")
_ALTERNATIVES = re.compile(r"\{(.*?)\}")

ARCHITECTURES = tuple(chip for chips in _COLUMNS.values() for chip in chips)


def is_built_in(architecture: str) -> bool:
    return architecture in _COLUMN_OF


def built_in_definitions(architecture: str) -> tuple[Definition, ...]:
    return _column_definitions(_COLUMN_OF[architecture])


def architectures_with(name: str) -> list[str]:
    wanted = name.lower()
    return [
        chip
        for column, chips in _COLUMNS.items()
        if any(definition.name.lower() == wanted for definition in _column_definitions(column))
        for chip in chips
    ]


def any_definition(name: str, architecture: str | None = None) -> Definition | None:
    """For a name in another tool's results: in any case, and from any architecture if this one lacks it."""
    stem, suffix = split_suffix(name)
    for column in (_COLUMN_OF.get(architecture or "", "gfx90a"), *_COLUMNS):
        spellings = _spellings(column)
        if found := spellings.get(name) or spellings.get(name.lower()):
            return found
        if suffix and (counter := spellings.get(stem.lower())):
            return implied_definition(counter.name + suffix, spellings)
    return None


@cache
def _spellings(column: str) -> dict[str, Definition]:
    definitions = _column_definitions(column)
    return {entry.name.lower(): entry for entry in definitions} | {entry.name: entry for entry in definitions}


@cache
def _column_definitions(column: str) -> tuple[Definition, ...]:
    texts = _descriptions()
    position = list(_COLUMNS).index(column)
    definitions = []
    for name, block, *events in _rows("counters.txt"):
        if events[position] == "-":
            continue
        counter = Definition(name, *texts[name], block, int(events[position]))
        definitions.append(counter)
        if find_block(column, block).instances > 1:
            definitions.append(reduction_of(counter, "sum"))
        if is_level_counter(name):
            definitions.append(accumulation_of(counter, "HIGH_RES"))
    for name, columns, expression in _rows("metrics.txt", fields=3):
        if column in columns.split(","):
            definitions.append(Definition(name, *texts[name], expression=expression))
    return (*definitions, *CONSTANTS.values())


@cache
def _descriptions() -> dict[str, tuple[str, str]]:
    texts = {}
    for pattern, unit, description in _rows("descriptions.txt", fields=3):
        if "{" not in pattern:
            texts[pattern] = (description, unit)
            continue
        template = _ALTERNATIVES.sub("{}", pattern)
        for choice in itertools.product(*(found.split(",") for found in _ALTERNATIVES.findall(pattern))):
            texts[template.format(*choice)] = (description.format(*choice), unit)
    return texts


def _rows(file_name: str, fields: int = 0) -> Iterator[list[str]]:
    for line in (_DATA / file_name).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            yield line.split(maxsplit=fields - 1)
