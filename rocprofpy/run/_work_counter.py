"""One counter in every pass, by which passes that did not do the same work are found out."""

from collections.abc import Sequence
from dataclasses import replace

from rocprofpy.metrics._blocks import slots_per_pass
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._grouping import CounterGroup

# Counts of instructions, which follow the work and repeat exactly. The best first.
_CANDIDATES = ("SQ_INSTS", "SQ_INSTS_VALU", "SQ_INSTS_SALU")


def choose_work_counter(catalogue: Catalogue, groups: Sequence[CounterGroup]) -> str | None:
    """The counter that most groups have or have room for. It never costs a further pass."""

    def reach(name: str) -> int:
        [slot] = catalogue.slots(name)
        return sum(slot in with_counter(catalogue, group, name).slots for group in groups)

    known = [name for name in _CANDIDATES if name in catalogue and catalogue[name].block]
    best = max(known, key=reach, default=None)
    return best if best and reach(best) > 1 else None


def with_counter(catalogue: Catalogue, group: CounterGroup, name: str) -> CounterGroup:
    """The group with that counter last, if its block has room."""
    [slot] = catalogue.slots(name)
    used = sum(own.block == slot.block for own in group.slots)
    if slot in group.slots or used >= slots_per_pass(catalogue.architecture, slot.block):
        return group
    return replace(group, slots=(*group.slots, slot))
