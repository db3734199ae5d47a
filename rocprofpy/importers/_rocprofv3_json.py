"""rocprofv3's results.json, and ours."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl

from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.gpus._pc_sampling import STOCHASTIC, UNITS
from rocprofpy.importers._agents import from_records
from rocprofpy.importers._arguments import readable_type, size_among
from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.importers._json_samples import JsonSample, sample_table, with_kernel_names
from rocprofpy.importers._json_shapes import Int63, JsonObject, UInt32, decode
from rocprofpy.metrics._dimensions import DIMENSION_ALIASES
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._evaluation import Values
from rocprofpy.results._arguments import Argument
from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.results._schemas import DISPATCH_SCHEMA, EVENT_SCHEMAS

ROOT_KEY = "rocprofiler-sdk-tool"
_AS_NAMED = ("flags", "graph_exec_id", "kernel_dispatch_count", "event_handle", "dropped_count")


class _Handle(JsonObject):
    handle: int | None = None


class _Small(JsonObject):
    handle: UInt32 | None = None


class _Correlation(JsonObject):
    internal: Int63 | None


class _Extent(JsonObject):
    x: UInt32 | None
    y: UInt32 | None
    z: UInt32 | None


class _DispatchInfo(JsonObject):
    agent_id: _Handle
    queue_id: _Small
    kernel_id: UInt32
    dispatch_id: Int63
    private_segment_size: UInt32 | None
    group_segment_size: UInt32 | None
    grid_size: _Extent
    workgroup_size: _Extent


class _Dispatch(JsonObject):
    dispatch_info: _DispatchInfo
    correlation_id: _Correlation
    thread_id: UInt32 | None = None
    stream_id: _Small | None = None
    start_timestamp: Int63 | None = None
    end_timestamp: Int63 | None = None


class _Sample(JsonObject):
    counter_id: _Handle
    value: float | None


class _Counted(JsonObject):
    dispatch_data: _Dispatch
    records: list[_Sample]
    thread_id: UInt32 | None = None


class _Argument(JsonObject):
    type: str
    name: str
    value: str


class _Result(JsonObject):
    uint64_t_retval: int | None = None
    int64_t_retval: int | None = None

    @property
    def signed(self) -> int | None:
        value = self.int64_t_retval if self.uint64_t_retval is None else self.uint64_t_retval
        return value and (value + 2**63) % 2**64 - 2**63


class _Event(JsonObject):
    kind: UInt32
    operation: UInt32
    thread_id: UInt32 | None
    correlation_id: _Correlation
    start_timestamp: Int63 | None
    end_timestamp: Int63 | None
    stream_id: _Small | None = None
    bytes: Int63 | None = None
    allocation_size: Int63 | None = None
    address: Int63 | Annotated[str, msgspec.Meta(pattern="^(0x)?[0-9a-fA-F]{1,16}$")] | None = None
    agent_id: _Handle | None = None
    src_agent_id: _Handle | None = None
    dst_agent_id: _Handle | None = None
    queue_id: _Small | None = None
    source_queue_id: _Small | None = None
    args: Sequence[_Argument] = ()
    retval: _Result | None = None
    flags: UInt32 | None = None
    graph_exec_id: Int63 | None = None
    kernel_dispatch_count: Int63 | None = None
    event_handle: Int63 | None = None
    dropped_count: Int63 | None = None

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return tuple(Argument(readable_type(own.type), own.name, own.value) for own in self.args)


class _Symbol(JsonObject):
    kernel_id: UInt32
    kernel_name: str | None
    formatted_kernel_name: str | None
    arch_vgpr_count: UInt32 | None = None
    accum_vgpr_count: UInt32 | None = None
    sgpr_count: UInt32 | None = None
    code_object_id: int | None = None
    kernel_object: int | None = None
    kernel_code_entry_byte_offset: int | None = None


class _CodeObject(JsonObject):
    code_object_id: int | None = None
    load_delta: int | None = None


class _Dimension(JsonObject):
    name: str
    instance_size: UInt32


class _Counter(JsonObject):
    id: _Handle
    name: str
    description: str | None = None
    unit: str | None = None
    expression: str | None = None
    fidelity: str | None = None
    dimensions: Sequence[_Dimension] = ()


class _Domain(JsonObject):
    kind: str
    operations: list[str]


class _Message(JsonObject):
    key: int | None
    value: str | None


class _Strings(JsonObject):
    buffer_records: Sequence[_Domain] = ()
    marker_api: Sequence[_Message] = ()
    pc_sample_instructions: Sequence[str] = ()
    pc_sample_comments: Sequence[str] = ()


class _Metadata(JsonObject):
    pid: UInt32
    command: Sequence[str] = ()
    node: dict[str, Any] = {}  # noqa: RUF012 - msgspec copies it
    # Ours alone.
    rank: UInt32 | None = None
    job_size: UInt32 | None = None
    device: DeviceKind | None = None
    partial: bool = False
    warnings: Sequence[str] = ()


class _CallbackRecords(JsonObject):
    counter_collection: Sequence[_Counted] = ()


_BufferRecords: Any = msgspec.defstruct(
    "_BufferRecords",
    [
        ("kernel_dispatch", Sequence[_Dispatch], ()),
        *((kind, Sequence[_Event], ()) for kind in RECORD_KINDS),
        *((f"pc_sample_{method}", Sequence[JsonSample], ()) for method in UNITS),
    ],
)


class _Process(JsonObject):
    metadata: _Metadata
    agents: list[dict[str, Any]]
    kernel_symbols: list[_Symbol]
    buffer_records: _BufferRecords
    callback_records: _CallbackRecords = msgspec.field(default_factory=_CallbackRecords)
    strings: _Strings = msgspec.field(default_factory=_Strings)
    counters: Sequence[_Counter] = ()
    code_objects: Sequence[_CodeObject] = ()


class _Document(JsonObject):
    processes: list[_Process] = msgspec.field(name=ROOT_KEY)


def read_processes(path: Path, content: bytes) -> list[ImportedProcess]:
    return [_read_process(path, own) for own in decode(content, _Document).processes]


def _read_process(path: Path, stored: _Process) -> ImportedProcess:
    metadata = stored.metadata
    process = ImportedProcess(
        path,
        agents=from_records(stored.agents),
        pid=metadata.pid,
        rank=metadata.rank,
        job_size=metadata.job_size,
        command=list(metadata.command),
        host={key: value for key, value in metadata.node.items() if isinstance(value, str)},
        device=metadata.device,
        partial=metadata.partial,
        warnings=list(metadata.warnings),
    )
    handles = (msgspec.convert(given.get("id"), _Handle).handle for given in stored.agents)
    agents = {handle: own.agent_id for handle, own in zip(handles, process.agents, strict=True)}
    _read_dispatches(process, stored, agents)
    process.samples = _samples(stored)
    for kind in RECORD_KINDS:
        if records := getattr(stored.buffer_records, kind):
            process.events[kind] = _events(kind, records, stored.strings, agents)
            process.arguments |= {own.correlation_id.internal: own.arguments for own in records if own.args}
    return process


def _read_dispatches(process: ImportedProcess, stored: _Process, agents: Mapping[int | None, int]) -> None:
    counted = stored.callback_records.counter_collection
    by_id: dict[int, _Dispatch] = {}
    for own in counted:
        own.dispatch_data.thread_id = own.thread_id
        by_id[own.dispatch_data.dispatch_info.dispatch_id] = own.dispatch_data
    by_id |= {own.dispatch_info.dispatch_id: own for own in stored.buffer_records.kernel_dispatch}
    records, launches = by_id.values(), [own.dispatch_info for own in by_id.values()]
    table = _table(
        dispatch_id=list(by_id),
        thread_id=[own.thread_id for own in records],
        stream_id=[own.stream_id and own.stream_id.handle for own in records],
        correlation_id=[own.correlation_id.internal for own in records],
        start_ns=[own.start_timestamp for own in records],
        end_ns=[own.end_timestamp for own in records],
        agent_id=[agents.get(own.agent_id.handle) for own in launches],
        queue_id=[own.queue_id.handle for own in launches],
        kernel_id=[own.kernel_id for own in launches],
        scratch_bytes=[own.private_segment_size for own in launches],
        group_segment_bytes=[own.group_segment_size for own in launches],
        **{f"grid_{axis}": [getattr(own.grid_size, axis) for own in launches] for axis in "xyz"},
        **{f"workgroup_{axis}": [getattr(own.workgroup_size, axis) for own in launches] for axis in "xyz"},
    )
    symbols = [own for own in stored.kernel_symbols if own.kernel_name or own.kernel_id]
    process.symbols = {own.formatted_kernel_name or "": own.kernel_name or "" for own in symbols}
    kernels = _table(
        kernel_id=[own.kernel_id for own in symbols],
        kernel_name=[own.formatted_kernel_name for own in symbols],
        vgpr_count=[own.arch_vgpr_count for own in symbols],
        agpr_count=[own.accum_vgpr_count for own in symbols],
        sgpr_count=[own.sgpr_count for own in symbols],
    )
    process.dispatches = table.join(kernels.unique("kernel_id"), "kernel_id", "left", maintain_order="left")
    _read_counters(process, stored.counters, counted, {number: row for row, number in enumerate(by_id)})


def _samples(stored: _Process) -> pl.DataFrame | None:
    texts = stored.strings.pc_sample_instructions, stored.strings.pc_sample_comments
    tables = [
        sample_table(records, *texts, is_stochastic=method == STOCHASTIC)
        for method in UNITS
        if (records := getattr(stored.buffer_records, f"pc_sample_{method}"))
    ]
    deltas = {own.code_object_id: own.load_delta for own in stored.code_objects}
    entries = [
        (
            own.code_object_id,
            own.kernel_object + own.kernel_code_entry_byte_offset - delta,
            own.formatted_kernel_name,
        )
        for own in (stored.kernel_symbols if tables else ())
        if own.kernel_object
        and own.kernel_code_entry_byte_offset
        and (delta := deltas.get(own.code_object_id))
    ]
    return with_kernel_names(pl.concat(tables, how="diagonal"), entries) if tables else None


def _table(**columns: list[Any]) -> pl.DataFrame:
    return pl.DataFrame(columns, {name: DISPATCH_SCHEMA[name] for name in columns})


def _read_counters(
    process: ImportedProcess,
    counters: Sequence[_Counter],
    counted: Sequence[_Counted],
    row_of: Mapping[int, int],
) -> None:
    names = {counter.id.handle: counter.name for counter in counters}
    samples: dict[str, dict[int, list[float | None]]] = {}
    for own in counted:
        row = row_of[own.dispatch_data.dispatch_info.dispatch_id]
        for sample in own.records:
            if (name := names.get(sample.counter_id.handle)) is None:
                raise msgspec.ValidationError(f"counter {sample.counter_id.handle} is not among its counters")
            samples.setdefault(name, {}).setdefault(row, []).append(sample.value)
    for name, counter in {counter.name: counter for counter in counters}.items():
        if name in samples:
            process.values[name] = _values(counter, samples[name], len(process.dispatches))
            process.definitions[name] = Definition(name, counter.description or "", counter.unit or "")
            process.fidelity |= {name: counter.fidelity} if counter.fidelity else {}


def _values(counter: _Counter, rows: Mapping[int, Sequence[float | None]], length: int) -> Values:
    extents = {DIMENSION_ALIASES.get(own.name, own.name): own.instance_size for own in counter.dimensions}
    widths = set(map(len, rows.values()))
    if widths == {math.prod(extents.values())}:
        data = np.full((length, *extents.values()), np.nan)
        data[list(rows)] = np.array(list(rows.values()), float).reshape(-1, *extents.values())
    else:  # GPUs of several shapes, or a release that does not describe them
        extents, data = {}, np.full(length, np.nan)
        data[list(rows)] = [np.array(own, float).sum() for own in rows.values()]
    is_ratio = widths != {1} and "/" in (counter.expression or "")  # whose instances do not add up
    return Values(tuple(extents), data, np.full(length, np.nan) if is_ratio else None)


def _events(
    kind: str, records: Sequence[_Event], strings: _Strings, agents: Mapping[int | None, int]
) -> pl.DataFrame:
    messages = {entry.key: entry.value for entry in strings.marker_api} if kind == "marker_api" else {}

    def row(record: _Event) -> dict[str, Any]:
        try:
            domain = strings.buffer_records[record.kind]
            operation = domain.operations[record.operation]
        except IndexError:
            raise msgspec.ValidationError(f"an operation of {kind} is not among its strings") from None
        size = record.allocation_size if record.bytes is None else record.bytes
        return {name: getattr(record, name) for name in _AS_NAMED} | {
            "result": record.retval and record.retval.signed,
            "queue_id": record.queue_id and record.queue_id.handle,
            "source_queue_id": record.source_queue_id and record.source_queue_id.handle,
            "thread_id": record.thread_id,
            "correlation_id": record.correlation_id.internal,
            "name": messages.get(record.correlation_id.internal, operation),
            "start_ns": record.start_timestamp,
            "end_ns": record.end_timestamp,
            "domain": domain.kind,
            "operation": operation,
            "stream_id": record.stream_id and record.stream_id.handle,
            "bytes": size_among(record.arguments) if size is None and record.args else size,
            "address": int(record.address, 16) if isinstance(record.address, str) else record.address,
            "agent_id": record.agent_id and agents.get(record.agent_id.handle),
            "source_agent_id": record.src_agent_id and agents.get(record.src_agent_id.handle),
            "destination_agent_id": record.dst_agent_id and agents.get(record.dst_agent_id.handle),
        }

    return pl.DataFrame(map(row, records), EVENT_SCHEMAS[kind])
