"""What limits a group of dispatches: the busiest unit, or else why none is busy."""

from collections.abc import Callable, Mapping

from rocprofpy.analysis._columns import TIME_WITH_FLOOR
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._report import Limit, Verdict
from rocprofpy.analysis._wording import counted

# Each unit, and the quantities that its share comes from.
_UNITS: Mapping[Limit, tuple[str, ...]] = {
    "valu": ("vector_alu",),
    "matrix": ("matrix_cycles",),
    "salu": ("scalar_alu",),
    "lds": ("lds_cycles",),
    "l1": ("l1_lookups",),
    "l2": ("l2_requests",),
    "memory": ("read_bytes", "written_bytes"),
}
_BUSY_PERCENT = 60
# A unit this near the most that it can sustain is the limit whatever the uncounted ones do. Memory sustains
# about 86% of its published peak.
_SATURATED_PERCENT = 80
_SATURATED_MEMORY_PERCENT = 69
_TOO_SHORT_NS = 25_000  # filling and draining the GPU takes 4 to 12 us
_BUSY_ADDRESS_PERCENT = 70
_BUSY_CACHE_PERCENT = 30
LEAST_UNITS_PERCENT = 50
# On a Radeon, waves of 64 and the LDS can be twice as busy as their counts show.
_SURELY_IDLE_PERCENT = _BUSY_PERCENT / 2
_MOST_CYCLES_OF_WAVE_STATES = 2**32 // 64  # its counters have 32 bits, and each adds up 64 waves
_WITHOUT_COUNTERS = {"matrix": "a counter for the matrix cores", "l1": "a counter for L0 lookups"}

_ADVICE: Mapping[Limit, str] = {
    "valu": "Do less arithmetic: use cheaper functions, packed types or the matrix cores.",
    "matrix": "Only fewer matrix operations, or a narrower type, make it faster.",
    "salu": "Unroll loops, and move uniform arithmetic and branches out of them.",
    "lds": "Use wider LDS accesses, or keep reused values in registers.",
    "l1": "Let neighbouring lanes touch neighbouring addresses, and keep reused values in LDS or registers.",
    "l2": "Keep reused values in LDS or registers.",
    "memory": "Move fewer bytes: fuse it with its neighbours, or use narrower types.",
    "cache-path": "Use wider loads, or keep reused values in LDS or registers.",
    "too-short": "It ends before the GPU fills. Fuse launches, or give each one more work.",
    "too-little-work": "Give each launch more work, or fuse it with its neighbours.",
    "latency": "No unit is busy. Keep more waves, or more independent loads, in flight.",
}


def verdict_of(group: DispatchGroup, has_real_times: bool, lacking: Callable[[str], list[str]]) -> Verdict:
    """Without real times, shares are those of a dispatch that took no longer than its floor.

    `lacking` gives the counters that a quantity needs and the results do not have.
    """
    time_ns = group.mean_of(TIME_WITH_FLOOR) if has_real_times else group.floor_ns
    busy = group.by_unit("busy")
    for idle in ("matrix", "lds"):
        if busy and idle not in busy and group.lacks(idle):
            busy[idle] = 0
    shares = {unit: 100 * own / time_ns for unit, own in busy.items()} if time_ns else {}
    if (address := group.quantity("address_percent")) is not None and shares and has_real_times:
        shares.setdefault("address", address)
    ranked = sorted((unit for unit in _UNITS if unit in shares), key=shares.__getitem__, reverse=True)

    missing = list(group.rates.lacking)
    if busy and not time_ns and has_real_times:
        missing.append("times")
    unknown = [unit for unit in _UNITS if unit not in busy and not _is_ruled_out(group, unit)]
    for unit in (unit for unit in unknown if unit not in _uncounted_units(group)):
        names = _UNITS[unit] if has_real_times or unit != "matrix" else ("matrix_f16",)
        missing += [name for own in names if group.quantity(own) is None for name in lacking(own)]
    missing += [_WITHOUT_COUNTERS[unit] for unit in _uncounted_units(group) if unit in unknown]

    limit = None
    if _is_gated_off(group):
        missing = ["counts above 0, for which this GPU needs a stable power state"]
    elif ranked and time_ns:
        rule = _measured_limit if has_real_times else _limit_of_floor
        limit = rule(group, shares, ranked, time_ns)
    first, second = [*ranked, None, None][:2] if limit else (None, None)
    following = second if limit == first else first
    return Verdict(
        limit=limit,
        share_percent=shares.get("address" if limit == "cache-path" else limit or ""),
        next_limit=following,
        next_share_percent=shares[following] if following else None,
        shares=shares,
        evidence=limit and _evidence(group, limit, shares),
        advice=limit and _ADVICE[limit],
        missing=list(dict.fromkeys(missing)),
    )


def _uncounted_units(group: DispatchGroup) -> tuple[str, ...]:
    return group.architecture.uncounted_units if group.architecture else ()


def _is_gated_off(group: DispatchGroup) -> bool:
    instructions = {group.quantity(name) for name in ("vector_alu", "scalar_alu")} - {None}
    return bool(group.architecture and group.architecture.needs_stable_power_state) and instructions == {0}


def _is_ruled_out(group: DispatchGroup, unit: str) -> bool:
    return unit in ("matrix", "lds") and group.quantity(unit) == 0


def _measured_limit(
    group: DispatchGroup, shares: Mapping[str, float], ranked: list[Limit], time_ns: float
) -> Limit | None:
    busiest, left_out = ranked[0], _UNITS.keys() - ranked - set(_uncounted_units(group))
    saturated = _SATURATED_MEMORY_PERCENT if busiest == "memory" else _SATURATED_PERCENT
    if shares[busiest] >= _BUSY_PERCENT:
        has_the_usual = {"valu", "memory"} <= shares.keys()
        return busiest if has_the_usual or shares[busiest] >= saturated else None
    if time_ns < _TOO_SHORT_NS:
        return "too-short" if left_out <= {"matrix"} else None  # gfx908 cannot count that
    caches = max(shares.get("l1", 0), shares.get("l2", 0))
    if shares.get("address", 0) > _BUSY_ADDRESS_PERCENT and caches > _BUSY_CACHE_PERCENT:
        return "cache-path" if {"valu", "memory"} <= shares.keys() else None
    if left_out:
        return None
    in_use = shares.get("compute_units", units_with_work_percent(group))
    if in_use < LEAST_UNITS_PERCENT:
        return "too-little-work"
    return "latency" if not _uncounted_units(group) or _surely_waits(group, shares, time_ns) else None


def _surely_waits(group: DispatchGroup, shares: Mapping[str, float], time_ns: float) -> bool:
    """Where some units have no counter, only the waves' states show that none of those is the limit."""
    waiting, stalled = (group.ratio(own, "wave_cycles") for own in ("waiting_cycles", "issue_wait_cycles"))
    if waiting is None or stalled is None or not {"matrix", "address"} <= shares.keys():
        return False
    may_have_wrapped = time_ns * (group.rates.cycles_per_ns or 0) > _MOST_CYCLES_OF_WAVE_STATES
    return max(shares.values()) < _SURELY_IDLE_PERCENT and waiting - stalled > 0.5 and not may_have_wrapped


def _limit_of_floor(
    group: DispatchGroup, shares: Mapping[str, float], ranked: list[Limit], floor_ns: float
) -> Limit | None:
    # What misses a cache that has no counter still shows in L2. Matrix work would not show at all.
    if _UNITS.keys() - ranked - ({"l1"} & set(_uncounted_units(group))):
        return None
    if shares[ranked[0]] >= _BUSY_PERCENT:
        return ranked[0]
    if units_with_work_percent(group) < LEAST_UNITS_PERCENT:
        return "too-little-work"
    floors = group.by_unit("floor")
    return "latency" if max(floors, key=floors.__getitem__) == "issue" else ranked[0]


def units_with_work_percent(group: DispatchGroup) -> float:
    workgroups, units = group.workgroups, group.rates.compute_units
    return 100 * min(workgroups * group.rates.cus_per_workgroup / units, 1) if workgroups and units else 100


def _evidence(group: DispatchGroup, limit: Limit, shares: Mapping[str, float]) -> str | None:
    """The figure that says most about this limit, beyond the shares."""
    if limit == "valu" and (each := group.ratio("vector_alu", "vector_loads")):
        return f"{each:,.0f} vector instructions for each load"
    if limit == "too-little-work" and "compute_units" in shares:
        return f"{shares['compute_units']:.0f}% of the compute units are in use"
    if limit == "too-little-work" and group.workgroups:
        return f"{counted(group.workgroups, 'workgroup')} for {group.rates.compute_units} compute units"
    waves = group.ratio("wave_cycles", "busy_unit_cycles")
    waiting, stalled = (group.ratio(own, "wave_cycles") for own in ("waiting_cycles", "issue_wait_cycles"))
    if limit == "latency" and waves and waiting is not None and stalled is not None:
        return (
            f"{waves:.1f} waves per SIMD, which spend {waiting:.0%} of their time waiting for data or "
            f"barriers, and {stalled:.0%} waiting to issue"
        )
    return None
