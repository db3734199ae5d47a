"""Times, sizes and launches as they are shown to people. What is unknown is empty."""

from collections.abc import Mapping
from typing import Any

from rocprofpy.analysis._groups import Group, compute_units
from rocprofpy.analysis._summary import Summary
from rocprofpy.analysis._wording import counted
from rocprofpy.results._profile import Agent


def duration(nanoseconds: float | None) -> str:
    return _scaled(nanoseconds, {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1})


def size(byte_count: float | None) -> str:
    return _scaled(byte_count, {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1})


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}%"


def axes(launch: Mapping[str, Any], kind: str) -> str:
    """Such as 16x16, for `kind` grid or workgroup."""
    extents = [launch[f"{kind}_{axis}"] for axis in "xyz"]
    while len(extents) > 1 and extents[-1] == 1:
        extents.pop()
    return "" if None in extents else "x".join(map(str, extents))


def occupancy(group: Group) -> str:
    found = group.occupancy
    if found is None:
        return ""
    limiters = "+".join(limiter.removeprefix("workgroup ") for limiter in found.limiters)
    return f"{found.waves_per_simd:g}/{found.most_waves_per_simd} {limiters}".rstrip()


def title(summary: Summary) -> str:
    gpus = dict.fromkeys(map(_gpu, summary.used_agents)) or ["an unknown GPU"]
    dispatches = counted(int(summary.groups["calls"].sum()), "dispatch")
    return (
        f"{dispatches} of {counted(summary.groups['kernel_name'].n_unique(), 'kernel')} on {', '.join(gpus)}"
    )


def _gpu(agent: Agent) -> str:
    units = compute_units(agent)
    details = ", ".join(filter(None, (agent.architecture, f"{units} CUs" if units else None)))
    return (
        f"{agent.product_name} ({details})" if agent.product_name and details else details or "an unknown GPU"
    )


def _scaled(value: float | None, units: Mapping[str, float]) -> str:
    if value is None:
        return ""
    unit, scale = next((pair for pair in units.items() if abs(value) >= pair[1]), list(units.items())[-1])
    return f"{value / scale:,.{int(scale > 1)}f} {unit}"
