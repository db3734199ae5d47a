"""Sorts the names that a user asks for into groups that the hardware can count at once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._blocks import slots_per_pass
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.metrics._entries import Slot, SlotChain
from rocprofpy.metrics._expressions import ACCUMULATORS, is_level_counter
from rocprofpy.metrics._generated_names import ACCUMULATION_SUFFIXES
from rocprofpy.metrics._packing import Capacity, check_pass_count, fits, pack


@dataclass(frozen=True)
class CounterGroup:
    slots: tuple[Slot, ...]  # in programming order; none if only constants such as CU_NUM were asked for
    names: tuple[str, ...]  # computed from this group alone; a name on two lines is in a group of each


@dataclass(frozen=True)
class Grouping:
    names: tuple[str, ...]
    groups: tuple[CounterGroup, ...]
    split: tuple[str, ...]  # names whose inputs cannot share a group
    warnings: tuple[str, ...] = ()


def resolve_names(catalogue: Catalogue, names: Iterable[str]) -> tuple[str, ...]:
    """The canonical names of one line. `SQ_ACCUM_PREV_HIRES` after a level counter X becomes `X_ACCUM`."""
    resolved = []
    strays = []
    level_counter = None
    for typed in names:
        name = catalogue.resolve(typed)
        # Names of other blocks may stand between the two, since they take no slot of SQ's.
        if catalogue.describe(name).block == "SQ":
            [slot] = catalogue.slots(name)
            if slot.key not in ACCUMULATORS:
                level_counter = slot.key if is_level_counter(slot.key) else None
            elif level_counter:
                name = catalogue.resolve(level_counter + ACCUMULATION_SUFFIXES[ACCUMULATORS[slot.key]])
            else:
                strays.append(name)
        resolved.append(name)
    # An accumulator that follows nothing goes first, where dropping other names cannot give it a partner.
    return tuple(dict.fromkeys(strays + resolved))


def group_counters(
    catalogue: Catalogue, lines: Sequence[Sequence[str]], *, single_pass: bool = False
) -> Grouping:
    """A group for each line of names that fits one, and as few as possible for each that does not."""
    if not single_pass:
        check_pass_count(len(lines))
    resolved = [resolve_names(catalogue, line) for line in lines if line]
    names = tuple(dict.fromkeys(name for line in resolved for name in line))
    if single_pass and names:
        _require_one_pass(catalogue, names)
        resolved = [names]
    groups: list[CounterGroup] = []
    split: list[str] = []
    for line in resolved:
        own = _groups_of_line(catalogue, line)
        whole = {name for group in own for name in group.names}
        split += [name for name in line if name not in whole]
        groups += own
        check_pass_count(len(groups))
    warnings = tuple(filter(None, (_stray_accumulator_warning(catalogue, name) for name in names)))
    return Grouping(names, tuple(groups), tuple(dict.fromkeys(split)), warnings)


def _groups_of_line(catalogue: Catalogue, names: Sequence[str]) -> list[CounterGroup]:
    chains = _chains_of(catalogue, names)
    if not chains:
        return [CounterGroup((), tuple(names))]
    slots = dict.fromkeys(slot for chain in chains for slot in chain)
    bits = {slot: 1 << position for position, slot in enumerate(slots)}
    capacities = _capacities(catalogue.architecture, chains, bits)
    chain_masks = {chain: sum(bits[slot] for slot in chain) for chain in chains}
    name_masks = {name: sum(bits[slot] for slot in catalogue.slots(name)) for name in names}

    bundles = []
    for name, mask in name_masks.items():
        if not fits(mask, capacities):
            bundles += [chain_masks[chain] for chain in catalogue.chains(name)]
        elif mask:
            bundles.append(mask)
    packed = pack(bundles, capacities)
    packed.sort(key=lambda held: held & -held)  # what was asked for first is collected first

    members: list[list[str]] = [[] for _ in packed]
    for name, mask in name_masks.items():
        index = next((index for index, held in enumerate(packed) if held & mask == mask), None)
        if index is not None:
            members[index].append(name)
    return [
        CounterGroup(
            _lay_out([chain for chain, mask in chain_masks.items() if held & mask == mask]), tuple(computed)
        )
        for held, computed in zip(packed, members, strict=True)
    ]


def _chains_of(catalogue: Catalogue, names: Iterable[str]) -> list[SlotChain]:
    return list(dict.fromkeys(chain for name in names for chain in catalogue.chains(name)))


def _capacities(architecture: str, chains: Sequence[SlotChain], bits: dict[Slot, int]) -> list[Capacity]:
    masks: Counter[str] = Counter()
    for slot, bit in bits.items():
        masks[slot.block] += bit
    accumulators: Counter[Slot] = Counter()
    for level, accumulator in (chain for chain in chains if len(chain) > 1):
        accumulators[level] += bits[accumulator]
    rivals = [pair for pair in accumulators.values() if pair.bit_count() > 1]
    return [
        Capacity(mask, slots_per_pass(architecture, block), tuple(pair for pair in rivals if pair & mask))
        for block, mask in masks.items()
    ]


def _lay_out(chains: Sequence[SlotChain]) -> tuple[Slot, ...]:
    """The slots of one pass, each accumulator right after its level counter and each key once."""
    accumulated = {chain[0] for chain in chains if len(chain) > 1}
    slots: list[Slot] = []
    for first, *accumulator in chains:
        if accumulator and first in slots:
            slots += [Slot(f"{first.key}#2", first.block, first.event), *accumulator]
        elif accumulator or first not in accumulated:
            slots += [first, *accumulator]
    return tuple(slots)


def _require_one_pass(catalogue: Catalogue, names: Sequence[str]) -> None:
    keys: dict[str, list[str]] = {}
    for slot in _lay_out(_chains_of(catalogue, names)):
        keys.setdefault(slot.block, []).append(slot.key)
    full = [
        f"block {block} holds {limit} counters and {len(needed)} are needed ({', '.join(needed)})"
        for block, needed in keys.items()
        if len(needed) > (limit := slots_per_pass(catalogue.architecture, block))
    ]
    if full:
        raise RocprofpyError(
            f"These counters do not fit one pass on {catalogue.architecture}: {'; '.join(full)}. "
            "Ask for fewer, or allow several passes."
        )


def _stray_accumulator_warning(catalogue: Catalogue, name: str) -> str | None:
    for slot in catalogue.slots(name):
        if slot.key in ACCUMULATORS:
            return (
                f"{name} will be empty: {slot.key} adds up the level counter just before it, and none is. "
                "Ask for a name such as SQ_LEVEL_WAVES_ACCUM, or write accumulate(SQ_LEVEL_WAVES,HIGH_RES)."
            )
    return None
