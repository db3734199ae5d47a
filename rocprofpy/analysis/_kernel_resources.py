"""What each kernel of a file or a run takes from the GPU, and the occupancy that leaves."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from rocprofpy.analysis._code_marks import KernelIdentity, code_marks
from rocprofpy.binaries._code_objects import CompiledKernel, read_kernels
from rocprofpy.binaries._names import demangle
from rocprofpy.gpus._architectures import architectures_running
from rocprofpy.gpus._occupancy import Demand, occupancy
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._schemas import WORKGROUP_SIZE

USUAL_WORKGROUP_SIZE = 256
_IDENTITY = (
    "kernel_id",
    "kernel_name",
    "kernel_code",
    "agent_id",
    "vgpr_count",
    "agpr_count",
    "sgpr_count",
    "wave_size",
)


class Kernel(NamedTuple):
    """A kernel as compiled, and for a run as most often launched. LDS then includes the dynamic part."""

    compiled: CompiledKernel
    calls: int | None = None
    workgroup_size: int | None = None
    code_mark: str | None = None  # digits that tell it from other kernels of its name
    path: bytes | None = None  # of a capture's copy of its code object


def describe(kernel: Kernel, workgroup_size: int | None, gpu: str | None = None) -> dict[str, Any]:
    """A kernel's row, with its occupancy on `gpu` if that is given, as it must be for most generic code.

    A workgroup size that the kernel was not compiled for gives way to the nearest that it was.
    """
    compiled = kernel.compiled
    wanted = workgroup_size or kernel.workgroup_size or USUAL_WORKGROUP_SIZE
    size = compiled.required_workgroup_size or min(wanted, compiled.most_workgroup_size or wanted)
    agprs = compiled.agpr_count
    if agprs is None and compiled.most_workgroup_size:  # an older compiler, whose VGPR count includes them
        agprs = 0
    registers = compiled.allocated or (compiled.vgpr_count, agprs, compiled.sgpr_count)
    demand = Demand(*registers, compiled.lds_bytes, size, compiled.wave_size)
    allowed = occupancy(gpu or compiled.architecture, demand)
    return {
        "name": demangle(compiled.symbol),
        **{name: value for name, value in compiled._asdict().items() if name != "allocated"},
        "code_mark": kernel.code_mark,
        "calls": kernel.calls,
        "workgroup_size": size,
        "waves_per_simd": allowed and allowed.waves_per_simd,
        "most_waves_per_simd": allowed and allowed.most_waves_per_simd,
        "limiter": allowed.limiters[0] if allowed and allowed.limiters else None,
        "limiters": list(allowed.limiters) if allowed else [],
    }


def runs_on(kernel: Kernel, gpu: str) -> bool:
    """Whether a kernel was built for this target, or for a generic one that covers it."""
    target = kernel.compiled.architecture
    covered = [row.name for row in architectures_running(target)]
    return f"{target}:".startswith(f"{gpu.lower()}:") or gpu.lower() in covered


def kernels_of_run(profile: Profile, problems: list[str], *, unused_too: bool) -> list[Kernel]:
    """A run's kernels, the most launched first. What several processes or GPUs loaded is listed once."""

    @cache
    def stored(path: bytes) -> dict[str, CompiledKernel]:
        return {kernel.symbol: kernel for kernel in read_kernels(Path(os.fsdecode(path)), problems)}

    shapes: dict[tuple[CompiledKernel, KernelIdentity], dict[tuple[int | None, ...], int]] = {}
    homes: dict[tuple[CompiledKernel, KernelIdentity], bytes | None] = {}
    for process in profile.processes:
        paths = process.code_paths()
        architectures = {agent.agent_id: agent.architecture for agent in process.agents}
        for row in _launches(process, unused_too):
            path = paths.get(row["code_object_id"])
            compiled = (stored(path).get(row["symbol"]) if path else None) or _from_run(row)
            architecture = compiled.architecture
            if not architecture or "generic" in architecture:
                compiled = compiled._replace(architecture=architectures.get(row["agent_id"]))
            key = compiled, (row["kernel_name"], row["kernel_code"])
            calls, homes[key] = shapes.setdefault(key, {}), homes.get(key) or path
            shape = row["workgroup_size"], row["lds"], row["scratch_bytes"]
            calls[shape] = calls.get(shape, 0) + (row["calls"] or 0)

    kernels, marks = [], code_marks({identity for _, identity in shapes})
    for (compiled, identity), calls in shapes.items():
        size, lds, scratch = max(calls, key=calls.__getitem__)
        launched: dict[str, Any] = {
            name: value
            for name, value in (("lds_bytes", lds), ("scratch_bytes", scratch))
            if value is not None
        }
        kernels.append(
            Kernel(
                compiled._replace(**launched),
                sum(calls.values()),
                size,
                marks.get(identity),
                homes[compiled, identity],
            )
        )
    return sorted(kernels, key=lambda kernel: -(kernel.calls or 0))


def _launches(process: Process, unused_too: bool) -> Iterator[dict[str, Any]]:
    """A row for each kernel and way of launching it."""
    shape = {"workgroup_size": WORKGROUP_SIZE, "lds": pl.coalesce("group_segment_bytes", "lds_bytes")}
    counts = [
        batch.dispatches.group_by(*_IDENTITY, "scratch_bytes", **shape, maintain_order=True).len("calls")
        for batch in process.batches()
    ]
    loaded = {row["kernel_id"]: row for row in process.kernels.iter_rows(named=True)}
    unknown = dict.fromkeys([*process.kernels.columns, *shape, "scratch_bytes", "calls"])
    if counts:
        table = pl.concat(counts).group_by(pl.exclude("calls"), maintain_order=True).sum()
        yield from (loaded.get(row["kernel_id"], unknown) | row for row in table.iter_rows(named=True))
    if unused_too:
        yield from (unknown | row for row in loaded.values())


def _from_run(row: dict[str, Any]) -> CompiledKernel:
    """A kernel whose binary is not at hand: registers are known as allocated, and spills not at all."""
    return CompiledKernel(
        row["symbol"] or row["kernel_name"] or "",
        None,
        row["vgpr_count"],
        row["agpr_count"],
        row["sgpr_count"],
        row["static_lds_bytes"],
        row["static_scratch_bytes"],
        wave_size=row["wave_size"],
    )
