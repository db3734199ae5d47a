"""Rules that find waste in a kernel's use of memory, the caches and LDS."""

from rocprofpy.analysis._figures import (
    SECTOR_BYTES,
    l1_fill_bytes,
    lookups_per_access,
    memory_bytes,
    spread_over,
)
from rocprofpy.analysis._flops import LANES
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._waste import JudgedKernel, Waste

# Contiguous lanes look L1 up once for 16 lanes of up to 4 bytes, and once for 4 wider ones.
NARROW_LOOKUPS, WIDE_LOOKUPS = 4, 16
_MOST_EXCESS_LOOKUPS = 2.1  # misalignment alone doubles them
_MOST_EXCESS_BYTES = 1.6  # and can stretch a wave's two lines to three
_MOST_WASTED_LDS_SHARE = 0.2
_LEAST_SHARE_OF_FLOOR = 0.25  # for a unit's waste to matter
_MOST_UPDATES_PER_WORKGROUP = 1.5  # of one line. A reduction needs one.
_MOST_IMBALANCE = 2
_FEWEST_PER_CHANNEL = 1000  # below which fetching the code can make a channel stand out


def coalescing(kernel: JudgedKernel) -> Waste | None:
    group = kernel.group
    lookups, instructions = lookups_per_access(group), group.quantity("vector_memory")
    # An array in scratch scatters accesses too, and has its own finding.
    if not (lookups and instructions) or (group.launch["scratch_bytes"] and group.code.spilled_vgprs == 0):
        return None
    needed = _needed_lookups(group)
    asked, fetched = _bytes_asked_and_fetched(group)
    has_gaps = fetched > _MOST_EXCESS_BYTES * asked and lookups > 1.25 * NARROW_LOOKUPS
    is_scattered = lookups > _MOST_EXCESS_LOOKUPS * needed
    if not (has_gaps or is_scattered):
        return None

    facts, numbers = [], {"l1_lookups_per_access": lookups, "needed_lookups_per_access": needed}
    if has_gaps and group.code.instructions:
        width = group.code.instructions.widest("load")
        facts.append(f"it uses {width} of every {width * fetched / asked:.0f} bytes that it fetches")
        numbers |= {"used_bytes": asked, "fetched_bytes": fetched}
    if is_scattered:
        facts.append(
            f"{lookups:.1f} L1 lookups per memory instruction, where contiguous lanes need {needed:.0f}"
        )
    needed_bytes = SECTOR_BYTES * needed * instructions
    traffic, requests = memory_bytes(group), group.quantity("l2_requests")
    if has_gaps and traffic:
        needed_bytes = min(needed_bytes, traffic - fetched + asked)
    speedup = kernel.speedup(
        l1=needed / lookups,
        l2=needed_bytes / SECTOR_BYTES / requests if requests else 1,
        memory=needed_bytes / traffic if traffic else 1,
    )
    advice = (
        "Store the values that it reads side by side, as one array for each field, so that neighbouring "
        "work-items read neighbouring addresses."
        if has_gaps
        else "Let threadIdx.x run along the array's contiguous axis, or pass the data through a tile in LDS."
    )
    return Waste("coalescing", "Poor coalescing", "; ".join(facts), numbers, advice, speedup)


def _needed_lookups(group: DispatchGroup) -> float:
    """For each instruction. Counters take narrow scattered accesses for wide ones, and only code tells."""
    code = group.code.instructions
    if code and max(code.widest("load"), code.widest("store")) == 4 and not code.of("atomic", "call"):
        return NARROW_LOOKUPS
    accesses = group.ratio("l1_accesses", "vector_memory")
    return WIDE_LOOKUPS if accesses is None else max(accesses / 4, NARROW_LOOKUPS)


def _bytes_asked_and_fetched(group: DispatchGroup) -> tuple[float, float]:
    """The most that its loads can have asked for, and what came from memory for them. Zeros if unknown."""
    code, loads = group.code.instructions, group.quantity("vector_loads")
    filled, read = l1_fill_bytes(group), group.quantity("read_bytes")
    if not (code and code.widest("load") and loads and filled and read) or code.of("call"):
        return 0, 0
    return loads * LANES * code.widest("load"), min(filled, read)


def atomics(kernel: JudgedKernel) -> Waste | None:
    group = kernel.group
    requests, lines = group.quantity("l2_atomics"), _lines_updated(group)
    workgroups, clock = group.workgroups, group.rates.cycles_per_ns
    if not (requests and lines and workgroups):
        return None
    updates = requests / lines
    if updates <= _MOST_UPDATES_PER_WORKGROUP * workgroups:
        return None
    # One L2 channel holds a line, and takes a cycle or more for each request.
    in_turn_ns = updates / clock if clock else None
    if in_turn_ns and in_turn_ns < _LEAST_SHARE_OF_FLOOR * kernel.floor_ns:
        return None
    speedup = None
    if in_turn_ns and kernel.floor_ns:
        mended_ns = max(kernel.floor_ns, in_turn_ns * workgroups / updates)
        speedup = max(in_turn_ns, kernel.cost_ns or 0, mended_ns) / mended_ns
    return Waste(
        "atomics",
        "Contended atomics",
        f"{requests:,.0f} atomic requests queue for {lines * SECTOR_BYTES:,.0f} bytes, "
        f"{updates / workgroups:,.0f} from each workgroup for the same 64",
        {"atomic_requests": requests, "updated_bytes": lines * SECTOR_BYTES, "workgroups": workgroups},
        "Combine a workgroup's updates in LDS first, and let it make one atomic for each address.",
        speedup,
    )


def _lines_updated(group: DispatchGroup) -> float | None:
    """The 64-byte lines that atomics reach: those that memory saw and no load or store accounts for."""
    written, stores = group.quantity("written_bytes"), group.quantity("l2_writes")
    read, filled = group.quantity("read_bytes"), l1_fill_bytes(group)
    if written is None or stores is None or read is None or filled is None:
        return None
    # On silicon, updated lines may stay in L2 past the kernel's end. They were fetched, in pairs at most.
    on_all_dies = max(written / SECTOR_BYTES - stores, (read - filled) / SECTOR_BYTES / 2)
    return max(on_all_dies / group.rates.dies, 1)


def uneven_channels(kernel: JudgedKernel) -> Waste | None:
    spread = spread_over(kernel.group, "channels")
    if spread is None or spread.imbalance <= _MOST_IMBALANCE or atomics(kernel):
        return None
    means, clock = spread.per_instance, kernel.group.rates.cycles_per_ns
    if sum(means) < _FEWEST_PER_CHANNEL * len(means):
        return None
    speedup = max(means) / clock / kernel.floor_ns if clock and kernel.floor_ns else None
    if speedup is not None and speedup < 1:
        return None  # the busiest channel is done before another unit is
    return Waste(
        "l2-channels",
        "Uneven L2 channels",
        f"channel {means.index(max(means))} has {spread.imbalance:.1f} times the mean of {spread.counter}",
        {"imbalance": spread.imbalance},
        "A power-of-two pitch, or one hot address, loads few channels. Pad each row by 128 bytes.",
        speedup,
    )


def lds_conflicts(kernel: JudgedKernel) -> Waste | None:
    if not kernel.group.quantity("lds_conflict_cycles"):
        return None
    code = kernel.group.code.instructions
    advice = (
        "Spread the atomics over several copies of the array in LDS, and add those up at the end."
        if code and code.of("lds_atomic")
        else f"Pad each row of the shared array by {_widest_lds_access(kernel)}."
    )
    return _lds_waste(kernel, "lds-conflicts", "LDS bank conflicts", "conflict", "conflicts", advice)


def lds_unaligned(kernel: JudgedKernel) -> Waste | None:
    if not kernel.group.quantity("lds_unaligned_cycles"):
        return None
    advice = f"Align the shared array, and pad its rows, to a multiple of {_widest_lds_access(kernel)}."
    return _lds_waste(
        kernel, "lds-unaligned", "Unaligned LDS accesses", "unaligned", "unaligned accesses", advice
    )


def _lds_waste(kernel: JudgedKernel, id: str, title: str, kind: str, cause: str, advice: str) -> Waste | None:
    wasted, cycles = kernel.group.quantity(f"lds_{kind}_cycles"), kernel.group.quantity("lds_cycles")
    if not (wasted and cycles) or wasted <= _MOST_WASTED_LDS_SHARE * cycles:
        return None
    if kernel.floors.get("lds", kernel.floor_ns) < _LEAST_SHARE_OF_FLOOR * kernel.floor_ns:
        return None
    share = min(wasted / cycles, 1)
    evidence = f"{share:.0%} of LDS cycles go to {cause} ({wasted:,.0f} of {cycles:,.0f})"
    numbers = {"wasted_percent": 100 * share, "wasted_cycles": wasted, "lds_cycles": cycles}
    return Waste(id, title, evidence, numbers, advice, kernel.speedup(lds=1 - share))


def _widest_lds_access(kernel: JudgedKernel) -> str:
    code = kernel.group.code.instructions
    width = code.widest("lds") if code else 0
    return f"{width} bytes, the width of its widest access" if width else "the width of its widest access"


def scratch(kernel: JudgedKernel) -> Waste | None:
    group = kernel.group
    if not (size := group.launch["scratch_bytes"]):
        return None
    spills, code, vgprs = group.code.spilled_vgprs, group.code.instructions, group.launch["vgpr_count"]
    evidence = f"{size:,} bytes of scratch memory per work-item"
    title = "Spills to scratch"
    if spills:
        evidence += f", {vgprs} VGPRs in use, {spills} spilled"
        advice = "Give __launch_bounds__ the real workgroup size, which frees registers, or unroll less."
    elif spills is None:
        advice = "Index private arrays by constants only. If it has none, keep fewer values live."
    elif code and not code.of("scratch", "buffer"):
        return None  # the stack of a function that it may never call, such as a failed assert's
    else:
        title, evidence = "Array in scratch", f"{evidence}, for a private array that is indexed at run time"
        advice = "Unroll the loops over the array so that each index is a constant, or move it to LDS."
    speedup = None
    if code and (
        accesses := sum(own for kind, own in code.by_kind.items() if kind.startswith(("load", "store")))
    ):
        others = 1 - min(code.of("scratch", "buffer") / accesses, 1)
        speedup = kernel.speedup(l1=others, l2=others, memory=others)
    numbers = {"scratch_bytes": size, "spilled_vgprs": spills}
    return Waste("scratch", title, evidence, numbers, advice, speedup, is_beyond_floor=True)
