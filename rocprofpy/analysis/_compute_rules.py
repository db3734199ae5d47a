"""Rules that find waste in how a kernel fills the GPU's compute units, waves and lanes."""

from bisect import bisect_left

from rocprofpy.analysis._figures import active_lanes_percent
from rocprofpy.analysis._groups import DEMAND, DispatchGroup, occupancy_of
from rocprofpy.analysis._quantities import FLOPS_OF_OPERATION
from rocprofpy.analysis._verdict import LEAST_UNITS_PERCENT, units_with_work_percent
from rocprofpy.analysis._waste import NOTABLE_SPEEDUP, JudgedKernel, Waste
from rocprofpy.analysis._wording import counted
from rocprofpy.gpus._occupancy import SIMDS, Limiter

# A kernel this brief costs what its launch does, however it is written. The floor leaves that cost out.
_BRIEF_TIME_NS, _BRIEF_FLOOR_NS = 10_000, 1000
_LEAST_OCCUPANCY = 0.5
_LEAST_FILL = 0.76  # one and a half waves leave a quarter of the lanes idle
_LEAST_ACTIVE_LANES = 0.65  # two equal branches leave just over half
_LEAST_DOUBLE_SHARE = 0.1
_LEAST_CONVERSION_SHARE = 0.05
_FOR_EACH_WAVE = (
    "valu",
    "salu",
    "issue",
)  # the units whose work does not depend on how many lanes are active
_SHRINKING: dict[Limiter, tuple[str, str]] = {
    "VGPRs": ("vgpr_count", "VGPRs"),
    "SGPRs": ("sgpr_count", "SGPRs"),
    "LDS": ("group_segment_bytes", "bytes of LDS"),
}


def small_grid(kernel: JudgedKernel) -> Waste | None:
    workgroups, units = kernel.group.workgroups, kernel.group.rates.compute_units
    in_use = units_with_work_percent(kernel.group) / 100
    if 100 * in_use >= LEAST_UNITS_PERCENT or not workgroups or _is_brief(kernel):
        return None
    speedup = kernel.speedup(**dict.fromkeys((*_FOR_EACH_WAVE, "matrix", "lds", "l1"), in_use))
    if speedup is not None and speedup < NOTABLE_SPEEDUP:
        return None  # they keep memory busy as it is
    return Waste(
        "small-grid",
        "Grid too small",
        f"{counted(workgroups, 'workgroup')} for {units} compute units",
        {"workgroups": workgroups, "compute_units": units},
        f"Share the work of each workgroup among several, for {units} or more in all.",
        speedup or 1 / in_use,
    )


def _is_brief(kernel: JudgedKernel) -> bool:
    least_ns = _BRIEF_TIME_NS if kernel.has_real_times else _BRIEF_FLOOR_NS
    return kernel.cost_ns is not None and kernel.cost_ns < least_ns


def small_workgroup(kernel: JudgedKernel) -> Waste | None:
    group = kernel.group
    fill, size, lanes = _fill(group), group.launch["workgroup_size"], _wave_size(group)
    # Fewer, larger workgroups would leave compute units idle.
    if fill >= _LEAST_FILL or (group.workgroups or 0) * fill < (group.rates.compute_units or 1):
        return None
    return Waste(
        "small-workgroup",
        "Partly filled waves",
        f"workgroups of {size} fill {fill:.0%} of the lanes of their {lanes}-lane waves",
        {"workgroup_size": size, "wave_size": lanes, "filled_percent": 100 * fill},
        f"Make the workgroup size a multiple of {lanes}, such as 256.",
        kernel.speedup(**dict.fromkeys(_FOR_EACH_WAVE, fill)),
    )


def _wave_size(group: DispatchGroup) -> int | None:
    gpu = group.architecture
    return group.launch["wave_size"] or (gpu.wave_size if gpu else None)


def _fill(group: DispatchGroup) -> float:
    """The share of its waves' lanes that have a work-item."""
    size, lanes = group.launch["workgroup_size"], _wave_size(group)
    return size / (size + -size % lanes) if size and lanes else 1


def divergence(kernel: JudgedKernel) -> Waste | None:
    group = kernel.group
    percent, lanes = active_lanes_percent(group), _wave_size(group) or 64
    if not percent or (active := percent / 100 / _fill(group)) >= _LEAST_ACTIVE_LANES:
        return None
    speedup = kernel.speedup(**dict.fromkeys(_FOR_EACH_WAVE, active))
    # Bounds and the last steps of a reduction idle lanes in sound kernels too, so it must cost something.
    if speedup is not None and speedup < NOTABLE_SPEEDUP:
        return None
    if _is_brief(kernel) and (group.workgroups or 0) < (group.rates.compute_units or 0):
        return None
    return Waste(
        "divergence",
        "Divergent lanes",
        f"{percent * lanes / 100:.1f} of {lanes} lanes are active in the mean vector instruction",
        {"active_lanes": percent * lanes / 100, "wave_size": lanes},
        f"Order the work so that each {lanes} neighbouring work-items branch and loop alike.",
        speedup,
    )


def stray_doubles(kernel: JudgedKernel) -> Waste | None:
    doubles, conversions = _double_shares(kernel.group) or (0, 0)
    if not doubles or doubles + conversions < _LEAST_DOUBLE_SHARE:
        return None
    remaining = max(1 - conversions - doubles / 2, 0.1)  # two floats pack into one instruction
    return Waste(
        "fp64",
        "Float code computes in double",
        f"{doubles:.0%} of its vector instructions are FP64, and {conversions:.0%} convert to it and back",
        {"fp64_percent": 100 * doubles, "conversion_percent": 100 * conversions},
        "Unless it needs the precision, write literals as 0.5f and call float functions, such as expf.",
        kernel.speedup(valu=remaining, issue=remaining),
    )


def _double_shares(group: DispatchGroup) -> tuple[float, float] | None:
    """FP64 arithmetic and conversions as shares of the vector instructions, if floats go there and back."""
    counts = [group.ratio(f"{operation}_f64", "vector_alu") for operation in FLOPS_OF_OPERATION]
    counted_share = None if None in counts else sum(filter(None, counts))
    if not group.quantity("vector_alu"):
        return None
    if (code := group.code.instructions) is None:
        conversions, accesses = (
            group.ratio("conversions", "vector_alu"),
            group.ratio("l1_accesses", "vector_memory"),
        )
        has_narrow_data = accesses is not None and accesses <= 16
        is_stray = has_narrow_data and counted_share and conversions and conversions >= counted_share / 4
        return (counted_share or 0, conversions or 0) if is_stray else None
    widened, narrowed = code.of("to_double"), code.of("to_float")
    # A sum that is kept in double widens many values and narrows one, and is meant.
    if not widened or narrowed < widened / 4:
        return None
    share = (widened + narrowed) / code.of("vector")
    if share < _LEAST_CONVERSION_SHARE and max(code.widest("load"), code.widest("store")) > 4:
        return None
    return code.of("f64") / code.of("vector") if counted_share is None else counted_share, share


def low_occupancy(kernel: JudgedKernel) -> Waste | None:
    group = kernel.group
    allowed, launch = group.occupancy, group.launch
    if allowed is None or not 0 < allowed.waves_per_simd < _LEAST_OCCUPANCY * allowed.most_waves_per_simd:
        return None
    if not _needs_more_waves(kernel) or _all_fit_at_once(group, allowed.waves_per_simd):
        return None
    causes = {
        "VGPRs": f"{launch['vgpr_count']} VGPRs"
        + (f" and {launch['agpr_count']} AGPRs" if launch["agpr_count"] else ""),
        "SGPRs": f"{launch['sgpr_count']} SGPRs",
        "LDS": f"{launch['group_segment_bytes']:,} bytes of LDS per workgroup",
        "workgroup size": f"workgroups of {launch['workgroup_size']}",
    }
    waves = f"{allowed.waves_per_simd:g} of {allowed.most_waves_per_simd} waves per SIMD"
    named = ", and ".join(causes[limiter] for limiter in allowed.limiters)
    room = allowed.most_waves_per_simd / allowed.waves_per_simd
    if kernel.has_real_times and kernel.cost_ns and kernel.floor_ns:
        speedup: float | None = min(room, kernel.cost_ns / kernel.floor_ns)
    else:
        speedup = kernel.speedup(issue=1 / room)
    return Waste(
        "occupancy",
        "Low occupancy",
        f"{named}, each allow {waves}" if len(allowed.limiters) > 1 else f"{named} allow {waves}",
        {"waves_per_simd": allowed.waves_per_simd, "most_waves_per_simd": allowed.most_waves_per_simd},
        _next_step(group, allowed.limiters, allowed.waves_per_simd),
        speedup,
        is_beyond_floor=True,
    )


def _needs_more_waves(kernel: JudgedKernel) -> bool:
    """More waves only hide latency. A kernel that keeps a unit busy would just lose registers or LDS."""
    if kernel.has_real_times:
        return kernel.verdict.limit == "latency"
    # The floor takes latency for hidden, which holds only where a wave has work of its own while it waits.
    code, floors = kernel.group.code.instructions, kernel.floors
    if code and code.of("matrix"):
        return False
    return not floors or max(floors.get(unit, 0) for unit in ("valu", "matrix", "lds")) < kernel.floor_ns / 2


def _all_fit_at_once(group: DispatchGroup, waves_per_simd: float) -> bool:
    items, units, lanes = group.launch["grid_size"], group.rates.compute_units, _wave_size(group)
    waves_per_unit = waves_per_simd * SIMDS / group.rates.cus_per_workgroup
    return bool(items and units and lanes and items / _fill(group) <= waves_per_unit * units * lanes)


def _next_step(group: DispatchGroup, limiters: tuple[Limiter, ...], waves_now: float) -> str:
    """The least that each limiting resource must shrink by for more waves to fit."""
    smaller = {name: group.launch[name] for name in DEMAND}
    changes = []
    for column, noun in (_SHRINKING[limiter] for limiter in limiters if limiter in _SHRINKING):
        alone = smaller | {other: 0 for other, _ in _SHRINKING.values() if other != column}
        smaller[column] = (
            bisect_left(
                range(group.launch[column]),
                True,
                key=lambda amount: _waves_with(group, alone | {column: amount}) <= waves_now,
            )
            - 1
        )
        changes.append(f"{smaller[column]:,} {noun}")
    if not changes or min(own or 0 for own in smaller.values()) < 0:
        return "Use smaller workgroups or tiles."
    advice = (
        f"Use at most {' and '.join(changes)}, which allows {_waves_with(group, smaller):g} waves per SIMD"
    )
    return advice + (", if that spills nothing." if "VGPRs" in limiters else ".")


def _waves_with(group: DispatchGroup, launch: dict[str, int | None]) -> float:
    allowed = occupancy_of(launch, group.agent)
    return allowed.waves_per_simd if allowed else 0
