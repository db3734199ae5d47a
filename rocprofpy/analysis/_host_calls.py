"""The HIP calls that hold the host up, and how much of such work a run has."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal

import polars as pl

from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._record_kinds import RECORD_KINDS

CallKind = Literal["blocking copy", "copy", "allocation", "free", "wait"]

# The first that matches holds. hipMallocAsync and hipFreeAsync use a pool, and are meant for loops.
_KINDS: Mapping[CallKind, str] = {
    "copy": r"hip(Drv)?Memcpy\w*Async\w*|hipMemcpy(DtoD|Peer)\w*",
    "blocking copy": r"hip(Drv)?Memcpy\w*",
    "allocation": r"hip(Ext)?(Host)?(Malloc|Alloc)(?!\w*Async)\w*|hipMem(Alloc\w+|Create)|hipHostRegister",
    "free": r"hip(Host)?Free(?!Async)\w*|hipMemRelease|hipHostUnregister",
    "wait": r"hip(Ctx|Device|Event|Stream)Synchronize\w*",
}


# Each count of the host's work, with the kind of record that it is counted in.
HOST_FIGURES = {
    "copies": "memory_copy",
    "copied_bytes": "memory_copy",
    "allocations": "memory_allocation",
    "allocated_bytes": "memory_allocation",
    "copy_calls": "hip_api",
    "allocation_calls": "hip_api",
    "waits": "hip_api",
}


def option_for(figure: str) -> str:
    """The option of `run` that gives one of HOST_FIGURES."""
    return "--" + next(iter(RECORD_KINDS[HOST_FIGURES[figure]].switches)).replace("_", "-")


@cache
def kind_of_call(function: str) -> CallKind | None:
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, function)), None)


def calls_by_kind(calls: pl.DataFrame) -> Iterator[tuple[CallKind, str, pl.DataFrame]]:
    """Each function of a table of HIP calls that has a kind, with its finished calls."""
    kinds = {name: kind for name in calls["name"].drop_nulls().unique() if (kind := kind_of_call(name))}
    chosen = calls.select("name", "start_ns", "end_ns").filter(pl.col("name").is_in(list(kinds))).drop_nulls()
    for (name,), own in chosen.partition_by("name", as_dict=True).items():
        yield kinds[name], name, own


def gpu_allocations(process: Process) -> Iterator[pl.DataFrame]:
    """The allocations of GPU memory. The runtime takes host memory for itself as timing demands."""
    gpus = [agent.agent_id for agent in process.agents if agent.gpu_index is not None]
    for table in process.event_batches("memory_allocation"):
        is_allocation = pl.col("name").cast(pl.String).str.ends_with("ALLOCATE")
        yield table.filter(is_allocation, pl.col("agent_id").is_in(gpus))


def host_work(profile: Profile) -> dict[str, int]:
    """Those of HOST_FIGURES that the profile's traces give, over all its processes."""
    if profile.omits_kernels:  # which of the copies belong to the others is not known
        return {}
    found: Counter[str] = Counter()
    unknown = set()
    for process in profile.processes:
        for count, size, tables in (
            ("copies", "copied_bytes", process.event_batches("memory_copy")),
            ("allocations", "allocated_bytes", gpu_allocations(process)),
        ):
            for table in tables:
                found.update({count: len(table), size: int(table["bytes"].sum())})
                unknown |= {size} if len(table) and table["bytes"].null_count() == len(table) else set()
        for table in process.event_batches("hip_api"):
            for kind, _, calls in calls_by_kind(table):
                found["copy_calls"] += len(calls) * (kind in ("copy", "blocking copy"))
                found["allocation_calls"] += len(calls) * (kind == "allocation")
                found["waits"] += len(calls) * (kind in ("wait", "blocking copy"))
    return {
        name: found[name]
        for name, trace in HOST_FIGURES.items()
        if trace in profile.traces and name not in unknown
    }
