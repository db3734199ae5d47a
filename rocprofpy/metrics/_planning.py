"""From the names that a user asks for to the passes that collect them."""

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
class Pass:
    slots: tuple[Slot, ...]  # in programming order; none if only constants such as CU_NUM were asked for
    names: tuple[str, ...]  # computed from this pass alone; a name in two groups is in a pass of each


@dataclass(frozen=True)
class Plan:
    names: tuple[str, ...]
    passes: tuple[Pass, ...]
    split: tuple[str, ...]  # names whose inputs cannot share a pass
    warnings: tuple[str, ...] = ()


def resolve_group(catalogue: Catalogue, names: Iterable[str]) -> tuple[str, ...]:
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


def plan_passes(catalogue: Catalogue, groups: Sequence[Sequence[str]], *, single_pass: bool = False) -> Plan:
    """A pass for each group that fits one, and as few as possible for each that does not."""
    if not single_pass:
        check_pass_count(len(groups))
    resolved = [resolve_group(catalogue, group) for group in groups if group]
    names = tuple(dict.fromkeys(name for group in resolved for name in group))
    if single_pass and names:
        _require_one_pass(catalogue, names)
        resolved = [names]
    passes: list[Pass] = []
    split: list[str] = []
    for group in resolved:
        planned = _plan_group(catalogue, group)
        whole = {name for planned_pass in planned for name in planned_pass.names}
        split += [name for name in group if name not in whole]
        passes += planned
        check_pass_count(len(passes))
    warnings = tuple(filter(None, (_stray_accumulator_warning(catalogue, name) for name in names)))
    return Plan(names, tuple(passes), tuple(dict.fromkeys(split)), warnings)


def _plan_group(catalogue: Catalogue, names: Sequence[str]) -> list[Pass]:
    chains = _chains_of(catalogue, names)
    if not chains:
        return [Pass((), tuple(names))]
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
        Pass(_lay_out([chain for chain, mask in chain_masks.items() if held & mask == mask]), tuple(computed))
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
