"""Likely causes of a slow kernel, each with the figures that show it."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from rocprofpy.analysis._figures import lookups_per_access, spread_over
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._rates import compute_units
from rocprofpy.analysis._report import Finding
from rocprofpy.analysis._wording import counted

_RUNTIME_KERNELS = "__amd_rocclr_"
_LEAST_TIME_PERCENT = 1
# Contiguous lanes make one L1 lookup for every four accesses, or two if they are not aligned.
_MOST_LOOKUPS_PER_ACCESS = 0.55
_FEWEST_LOOKUPS = 8  # below which an instruction is cheap, whatever its pattern
_MOST_LOOKUPS = 24  # for when the accesses were not counted: eight bytes a lane, misaligned
_MOST_CONFLICT_PERCENT = 20
_LEAST_OCCUPANCY = 0.5
_MOST_IMBALANCE = 2
_FEWEST_PER_CHANNEL = 1000  # below which fetching the code can make a channel stand out


class FindingRule(NamedTuple):
    title: str
    advice: str
    evidence: Callable[[DispatchGroup], str | None]


def findings_of(kernel: DispatchGroup, time_percent: float | None) -> list[Finding]:
    """A kernel's findings. The runtime's own copy and fill kernels are not the user's to change."""
    if kernel.name.startswith(_RUNTIME_KERNELS):
        return []
    is_minor = time_percent is not None and time_percent < _LEAST_TIME_PERCENT
    return [Finding(rule.title, evidence, is_minor) for rule in RULES if (evidence := rule.evidence(kernel))]


def _scratch(kernel: DispatchGroup) -> str | None:
    scratch, vgprs = kernel.launch["scratch_bytes"], kernel.launch["vgpr_count"]
    if not scratch:
        return None
    figures = [f"{scratch:,} bytes of scratch memory per work-item"]
    figures += [f"{vgprs} VGPRs in use"] if vgprs else []
    figures += [f"{spills} spilled"] if (spills := _spilled_vgprs(kernel)) is not None else []
    return ", ".join(figures)


def _spilled_vgprs(kernel: DispatchGroup) -> int | None:
    """The compiler's own count of spills, from the capture's copy of the binary."""
    for process in kernel.processes:
        same_code = pl.col("kernel_code").eq_missing(kernel.launch["kernel_code"])
        loaded = process.kernels.filter(same_code, kernel_name=kernel.name)
        loaded = loaded.join(process.code_objects, "code_object_id")
        for symbol, path in loaded.select("symbol", "path").drop_nulls().head(1).iter_rows():
            return _spills_in(Path(os.fsdecode(path))).get(symbol)
    return None


@lru_cache(maxsize=16)
def _spills_in(path: Path) -> dict[str, int | None]:
    from rocprofpy.binaries._code_objects import read_kernels  # slow to import, and seldom needed

    return {own.symbol: own.vgpr_spills for own in read_kernels(path, [])} if path.is_file() else {}


def _coalescing(kernel: DispatchGroup) -> str | None:
    lookups, per_access = lookups_per_access(kernel), kernel.ratio("l1_lookups", "l1_accesses")
    if lookups is None or lookups <= _FEWEST_LOOKUPS:
        return None
    if lookups <= _MOST_LOOKUPS if per_access is None else per_access <= _MOST_LOOKUPS_PER_ACCESS:
        return None
    return f"{lookups:.1f} L1 lookups per memory instruction, where contiguous lanes need 4 to 16"


def _bank_conflicts(kernel: DispatchGroup) -> str | None:
    share = 100 * (kernel.ratio("lds_conflict_cycles", "lds_cycles") or 0)
    if share is None or share <= _MOST_CONFLICT_PERCENT:
        return None
    conflicts, cycles = kernel.quantity("lds_conflict_cycles"), kernel.quantity("lds_cycles")
    return f"{share:.0f}% of LDS cycles go to conflicts ({conflicts:,.0f} of {cycles:,.0f})"


def _occupancy(kernel: DispatchGroup) -> str | None:
    found, launch = kernel.occupancy, kernel.launch
    if found is None or found.waves_per_simd >= _LEAST_OCCUPANCY * found.most_waves_per_simd:
        return None
    causes = {
        "VGPRs": f"{launch['vgpr_count']} VGPRs"
        + (f" and {launch['agpr_count']} AGPRs" if launch["agpr_count"] else ""),
        "SGPRs": f"{launch['sgpr_count']} SGPRs",
        "LDS": f"{launch['group_segment_bytes']:,} bytes of LDS per workgroup",
        "workgroup size": f"workgroups of {launch['workgroup_size']}",
    }
    waves = f"{found.waves_per_simd:g} of {found.most_waves_per_simd} waves per SIMD"
    named = ", and ".join(causes[limiter] for limiter in found.limiters)
    return f"{named}, each allow {waves}" if len(found.limiters) > 1 else f"{named} allow {waves}"


def _grid(kernel: DispatchGroup) -> str | None:
    workgroups, units = kernel.workgroups, compute_units(kernel.agent)
    if workgroups is None or units is None or workgroups >= units:
        return None
    return f"{counted(workgroups, 'workgroup')} for {units} compute units"


def _channels(kernel: DispatchGroup) -> str | None:
    spread = spread_over(kernel, "channels")
    if spread is None or spread.imbalance <= _MOST_IMBALANCE:
        return None
    means = spread.per_instance
    if sum(means) < _FEWEST_PER_CHANNEL * len(means):
        return None
    return f"channel {means.index(max(means))} has {spread.imbalance:.1f} times the mean of {spread.counter}"


RULES = (
    FindingRule(
        "Poor coalescing",
        "Let neighbouring work-items touch neighbouring addresses, or stage the data through LDS.",
        _coalescing,
    ),
    FindingRule(
        "Spills to scratch",
        "Registers have spilled, or a private array is indexed at run time. Keep fewer values live, or set "
        "__launch_bounds__.",
        _scratch,
    ),
    FindingRule(
        "LDS bank conflicts",
        "Pad each row of the shared array by one element, or change its stride.",
        _bank_conflicts,
    ),
    FindingRule(
        "Low occupancy",
        "Few waves are left to hide memory latency. Use less of what limits them.",
        _occupancy,
    ),
    FindingRule(
        "Grid too small", "Some compute units get no work. Launch more workgroups, or fuse launches.", _grid
    ),
    FindingRule(
        "Uneven L2 channels",
        "A power-of-two stride, or one hot address, loads few channels. Pad the array.",
        _channels,
    ),
)
