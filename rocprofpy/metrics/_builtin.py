"""The catalogue that ships with rocprofpy, read from the three tables in data/."""

import itertools
import re
from collections.abc import Iterator
from functools import cache

from rocprofpy.gpus import _architectures
from rocprofpy.metrics._blocks import find_block
from rocprofpy.metrics._counter_table import COUNTER_SETS, COUNTERS, counter_set_of, data_lines
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._expressions import is_level_counter
from rocprofpy.metrics._generated_names import (
    CONSTANTS,
    accumulation_of,
    implied_definition,
    reduction_of,
    split_suffix,
)

_COMMONEST_SET = "gfx90a"
_ALTERNATIVES = re.compile(r"\{(.*?)\}")

ARCHITECTURES = tuple(name for name, row in _architectures.ARCHITECTURES.items() if row.counter_set)


def built_in_definitions(architecture: str) -> tuple[Definition, ...]:
    """The definitions for an architecture, which are none unless it is built in."""
    counter_set = counter_set_of(architecture)
    return _definitions(counter_set) if counter_set else ()


def is_built_in(architecture: str) -> bool:
    return counter_set_of(architecture) is not None


def architectures_with(name: str) -> list[str]:
    return [
        architecture
        for architecture in ARCHITECTURES
        if name.lower() in _spellings(counter_set_of(architecture))
    ]


def any_definition(name: str, architecture: str | None = None) -> Definition | None:
    """The meaning of a name in another tool's results, in any case, and from any architecture if need be."""
    stem, suffix = split_suffix(name)
    for counter_set in (counter_set_of(architecture or "") or _COMMONEST_SET, *COUNTER_SETS):
        spellings = _spellings(counter_set)
        if found := spellings.get(name) or spellings.get(name.lower()):
            return found
        if suffix and (counter := spellings.get(stem.lower())):
            return implied_definition(counter.name + suffix, spellings)
    return None


@cache
def _spellings(counter_set: str) -> dict[str, Definition]:
    definitions = _definitions(counter_set)
    return {entry.name.lower(): entry for entry in definitions} | {entry.name: entry for entry in definitions}


@cache
def _definitions(counter_set: str) -> tuple[Definition, ...]:
    return (*_counters(counter_set), *_metrics(counter_set), *CONSTANTS.values())


def _counters(counter_set: str) -> Iterator[Definition]:
    blocks = {row.block for row in COUNTERS.values() if counter_set in row.events}
    with_instances = {block for block in blocks if find_block(counter_set, block).instances > 1}
    for name, row in COUNTERS.items():
        if counter_set in row.events:
            counter = Definition(name, _descriptions()[name], row.unit, row.block, row.events[counter_set])
            yield counter
            if row.block in with_instances:
                yield reduction_of(counter, "sum")
            if row.block == "SQ" and is_level_counter(name):
                yield accumulation_of(counter, "HIGH_RES")


def _metrics(counter_set: str) -> Iterator[Definition]:
    for line in data_lines("metrics.txt"):
        if not line.startswith(" "):
            name, unit, description = line.split(maxsplit=2)
            continue
        counter_sets, expression = line.split()
        if counter_sets == "all" or counter_set in counter_sets.split(","):
            yield Definition(name, description, unit, expression=expression)


@cache
def _descriptions() -> dict[str, str]:
    descriptions = {}
    for line in data_lines("descriptions.txt"):
        pattern, description = line.split(maxsplit=1)
        template = _ALTERNATIVES.sub("{}", pattern)
        for choice in itertools.product(*(found.split(",") for found in _ALTERNATIVES.findall(pattern))):
            descriptions[template.format(*choice)] = description.format(*choice)
    return descriptions
