"""What there is to say about each counter and metric of a catalogue."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._blocks import block_dimensions
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._evaluation import Values, evaluate
from rocprofpy.run._fidelity import name_fidelity
from rocprofpy.vgpu._devices import DEVICES

_ANY_EXTENT = 64  # as many as a record's id can tell apart


def describe_counters(catalogue: Catalogue, names: Iterable[str]) -> list[dict[str, Any]]:
    entries = []
    for name in names:
        with suppress(RocprofpyError):  # the catalogue's warnings have named it
            entries.append(_describe(catalogue, name))
    return entries


def _describe(catalogue: Catalogue, name: str) -> dict[str, Any]:
    definition = catalogue.describe(name)
    return {
        "name": name,
        "architecture": catalogue.architecture,
        "description": definition.description,
        "unit": definition.unit,
        "block": definition.block,
        "event": definition.event,
        "expression": definition.expression,
        "blocks": list(dict.fromkeys(slot.block for slot in catalogue.slots(name))),
        "dimensions": list(_dimensions(catalogue, name)),
        "virtual_gpu": name_fidelity(catalogue, name) if catalogue.architecture in DEVICES else None,
    }


def _dimensions(catalogue: Catalogue, name: str) -> Sequence[str]:
    """A name's dimensions: those that are left when its formula is worked out for no dispatch at all."""
    samples = {}
    for slot in catalogue.slots(name):
        own = tuple(block_dimensions(catalogue.architecture, slot.block))
        samples[slot.key] = Values(own, np.empty((0, *[_ANY_EXTENT] * len(own))))
    return evaluate(catalogue, name, samples, {}, dispatches=0).dimensions
