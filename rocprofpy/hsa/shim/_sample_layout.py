"""Where each counter's samples lie in the output, and along which dimensions.

This goes by the order of the samples alone. The coordinates that aqlprofile reports are scrambled.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.shim._packet_builder import BlockEvent, InstanceEvent, SamplePlace


class SlotLayout(NamedTuple):
    extents: dict[str, int]  # by aqlprofile's names for the dimensions, slowest first
    positions: list[int]


def lay_out(
    counters: Sequence[BlockEvent],
    samples: Sequence[SamplePlace],
    engines_per_xcc: int,
    arrays_per_engine: int,
) -> list[SlotLayout]:
    by_event: dict[InstanceEvent, list[list[int]]] = defaultdict(list)
    for reading in readings(samples):
        by_event[reading[0].event].append([sample.position for sample in reading])
    layouts, in_order = [], sorted(by_event.items())
    for index, counter in enumerate(counters):
        # An event may hold several slots. Its readings then take turns.
        turn, turns = counters[:index].count(counter), counters.count(counter)
        instances = [found[turn::turns] for event, found in in_order if (event.block, event.event) == counter]
        shapes = {(len(by_xcc), len(reading)) for by_xcc in instances for reading in by_xcc}
        if len(shapes) != 1:
            raise RocprofpyError(f"The samples of {counter.block}:{counter.event} are missing or uneven.")
        [(xccs, per_reading)] = shapes
        extents = {"XCD": xccs} if xccs > 1 else {}
        extents["INSTANCE"] = len(instances)
        extents |= _within_instance(per_reading, engines_per_xcc, arrays_per_engine)
        positions = [position for xcc in range(xccs) for by_xcc in instances for position in by_xcc[xcc]]
        layouts.append(SlotLayout(extents, positions))
    return layouts


def readings(samples: Sequence[SamplePlace]) -> list[list[SamplePlace]]:
    """The samples, cut into a list for each time that an event was read on an XCC."""
    found: list[list[SamplePlace]] = []
    previous = None
    for sample in samples:
        if previous is None or previous.event != sample.event or previous.sample_id >= sample.sample_id:
            found.append([])
        found[-1].append(sample)
        previous = sample
    return found


def _within_instance(count: int, engines: int, arrays: int) -> dict[str, int]:
    if count == 1:
        return {}
    if count == engines or count % (engines * arrays):
        return {"SE": count}
    if count == engines * arrays:
        return {"SE": engines, "SA": arrays}
    return {"SE": engines, "SA": arrays, "WGP": count // (engines * arrays)}
