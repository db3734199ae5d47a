"""The Chrome trace that torch.profiler exports. Its operators and annotations become ranges."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import polars as pl

from rocprofpy.gpus._architectures import ARCHITECTURES
from rocprofpy.gpus._products import PRODUCTS
from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.importers._json_shapes import Int63, JsonObject, UInt32, decode
from rocprofpy.importers._other_formats import NoResultsError
from rocprofpy.results._profile import Agent
from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.results._schemas import DISPATCH_SCHEMA, EVENT_SCHEMAS

_Microseconds = Annotated[float, msgspec.Meta(ge=0, lt=4e15)]
_Extent = tuple[UInt32, UInt32, UInt32]
_Own = TypeVar("_Own", bound="_Span")

_KERNELS = ("kernel", "Kernel")
_CALLS = ("cuda_runtime", "cuda_driver", "Runtime")
_RANGES = ("cpu_op", "user_annotation", "Operator")
_COPIES = ("gpu_memcpy", "Memcpy")
_GRID_IN_WORK_ITEMS = ("hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel")  # the others count workgroups
_SIDES = {"H": "HOST", "D": "DEVICE", "P": "DEVICE"}
_SIMDS_PER_UNIT = 4  # on every product of the table


class _Event(JsonObject):
    """Any event. The rest is decoded only for those that are used."""

    cat: str = ""
    ph: str = ""


class _Arguments(JsonObject):
    correlation: Int63 | None = None
    device: int | None = None
    stream: int | str | None = None
    grid: _Extent | None = None
    block: _Extent | None = None
    bytes: Int63 | str | None = None  # text in a call


class _Span(JsonObject):
    """A slice without its arguments, which for an operator may be anything."""

    name: str
    ts: _Microseconds
    dur: _Microseconds
    pid: int | str = 0
    tid: int | str = 0


class _Slice(_Span):
    args: _Arguments = msgspec.field(default_factory=_Arguments)


class _Device(JsonObject):
    name: str
    units: UInt32 = msgspec.field(name="numSms", default=0)


class _Job(JsonObject):
    rank: UInt32 | None = None
    world_size: UInt32 | None = None


class _Trace(JsonObject, rename="camel"):
    trace_events: list[msgspec.Raw]
    device_properties: Sequence[_Device] = ()
    distributed_info: _Job = msgspec.field(default_factory=_Job)
    base_time_nanoseconds: Annotated[int, msgspec.Meta(ge=0, lt=2**62)] = 0


def read_trace(path: Path, content: bytes) -> ImportedProcess:
    trace = decode(content, _Trace)
    if any("NVIDIA" in device.name for device in trace.device_properties):
        raise NoResultsError(
            f"{path} is torch.profiler's trace of an NVIDIA GPU, and rocprofpy knows only AMD's."
        )
    by_category = _by_category(trace.trace_events)
    kernels, calls, copies = (_slices(by_category, own, _Slice) for own in (_KERNELS, _CALLS, _COPIES))
    ranges = _slices(by_category, _RANGES, _Span)
    job = trace.distributed_info
    process = ImportedProcess(path, rank=job.rank, job_size=job.world_size)
    if not (kernels or copies):
        return process
    process.pid = next(filter(None, (_id(own.pid) for own in (*calls, *ranges))), 0)
    process.typical_gpu = _gpu(trace.device_properties[0]) if trace.device_properties else None
    launches = {call.args.correlation: call for call in calls}

    def timed(own: _Span, thread: _Span | None) -> dict[str, Any]:
        start = trace.base_time_nanoseconds + round(own.ts * 1000)
        return {
            "name": own.name,
            "thread_id": thread and _id(thread.tid),
            "start_ns": start,
            "end_ns": start + round(own.dur * 1000),
        }

    def common(own: _Slice, thread: _Span | None) -> dict[str, Any]:
        return timed(own, thread) | {
            "correlation_id": own.args.correlation,
            "stream_id": _id(own.args.stream),
        }

    def dispatch(own: _Slice) -> dict[str, Any]:
        call = launches.get(own.args.correlation)
        return (
            common(own, call)
            | _shape(own, call)
            | {"kernel_name": own.name, "agent_id": _id(own.args.device)}
        )

    def copy(own: _Slice) -> dict[str, Any]:
        size = own.args.bytes if isinstance(own.args.bytes, int) else None
        found = re.search(r"\b([HDP])to([HDP])\b", own.name)
        name = f"MEMORY_COPY_{_SIDES[found[1]]}_TO_{_SIDES[found[2]]}" if found else own.name
        return common(own, launches.get(own.args.correlation)) | {"name": name, "bytes": size}

    table = pl.DataFrame(map(dispatch, sorted(kernels, key=lambda own: own.ts)), DISPATCH_SCHEMA)
    process.dispatches = table.select(column for column in table if column.count())
    rows = {
        "hip_api": [common(own, own) for own in calls],
        "marker_api": [timed(own, own) for own in ranges],
        "memory_copy": list(map(copy, copies)),
    }
    for kind, own in rows.items():
        if own:
            domain = pl.lit(RECORD_KINDS[kind].usual_domain)
            process.events[kind] = pl.DataFrame(own, EVENT_SCHEMAS[kind]).with_columns(domain=domain)
    return process


def _by_category(events: Sequence[msgspec.Raw]) -> dict[str, list[msgspec.Raw]]:
    """The events that have a duration, by category."""
    found: dict[str, list[msgspec.Raw]] = {}
    decoder = msgspec.json.Decoder(_Event)
    for text in events:
        if (event := decoder.decode(text)).ph == "X":
            found.setdefault(event.cat, []).append(text)
    return found


def _slices(
    events: Mapping[str, list[msgspec.Raw]], categories: Sequence[str], shape: type[_Own]
) -> list[_Own]:
    decoder = msgspec.json.Decoder(shape)
    return [decoder.decode(text) for category in categories for text in events.get(category, ())]


def _shape(kernel: _Slice, call: _Slice | None) -> dict[str, int]:
    """A kernel's grid and workgroup. Only the launching call tells what the grid counts."""
    if call is None:
        return {}
    grid, block = kernel.args.grid or call.args.grid, kernel.args.block or call.args.block
    if not (grid and block and all(grid) and all(block)):
        return {}
    factors = (1, 1, 1) if call.name in _GRID_IN_WORK_ITEMS else block
    sizes = {f"grid_{axis}": size * factor for axis, size, factor in zip("xyz", grid, factors, strict=True)}
    sizes |= {f"workgroup_{axis}": size for axis, size in zip("xyz", block, strict=True)}
    return sizes if max(sizes.values()) < 2**32 else {}


def _gpu(device: _Device) -> Agent:
    product = next((own for own in PRODUCTS.values() if own.name in device.name), None)
    if product is None:
        return Agent(0, 0, 0, None, device.name, "", {}, {})
    # On a Radeon, the units that HIP counts are pairs of compute units.
    simds_per_cu = ARCHITECTURES[product.architecture].simds_per_cu
    shape = {"simd_count": device.units * _SIMDS_PER_UNIT, "simd_per_cu": simds_per_cu}
    return Agent(0, 0, 0, product.architecture, device.name, "", shape, {})


def _id(given: int | str | None) -> int | None:
    """A number of a process, thread, device or stream, unless the trace gives a label or an address."""
    return given if isinstance(given, int) and 0 <= given < 2**32 else None
