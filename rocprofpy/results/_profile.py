"""The one data model that every writer and report works from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy._errors import RocprofpyError
from rocprofpy._secrets import masked
from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.results._arguments import ARGUMENT_SCHEMA, CallArguments
from rocprofpy.results._instruction_counts import (
    INSTRUCTION_COUNT_SCHEMA,
    Sampling,
    summed_by_dispatch_columns,
)
from rocprofpy.results._schemas import (
    DEVICE_SCHEMA,
    DISPATCH_KEYS,
    DISPATCH_SCHEMA,
    EVENT_SCHEMAS,
    PROCESS_KEY,
)


@dataclass(frozen=True)
class Agent:
    """A CPU or a GPU. `properties` and `parts` are the kernel driver's, under its names."""

    agent_id: int
    node_id: int
    gpu_index: int | None
    architecture: str | None
    product_name: str | None
    model_name: str
    properties: Mapping[str, int]
    parts: Mapping[str, Sequence[Mapping[str, int]]]
    # By the column names of rocprof-compute's roofline.csv, in GB/s and GFLOP/s.
    measured_peaks: Mapping[str, float] = field(repr=False, default_factory=dict)


@dataclass(frozen=True)
class Counter:
    """A counter or metric on one agent."""

    name: str
    agent_id: int
    description: str
    unit: str
    block: str | None
    expression: str | None
    dimensions: Mapping[str, int]  # each one's extent, slowest first
    fidelity: str | None  # on the virtual GPU: exact, modelled or unavailable


@dataclass(frozen=True)
class Samples:
    """A counter's value on each instance, for some rows of a batch. NaN is unknown."""

    counter: Counter
    rows: NDArray[np.intp]
    values: NDArray[np.float64]  # of the shape (rows, *extents)


@dataclass(frozen=True)
class Counts:
    """The counters of a batch, in the order of its dispatches."""

    counted: pl.Series  # false where the filters left a dispatch out
    totals: pl.DataFrame  # a column for each of the profile's counter names
    samples: Sequence[Samples]
    inputs: Sequence[Samples] = field(repr=False, default=())  # the hardware counters behind the metrics


@dataclass(frozen=True)
class Batch:
    """Consecutive dispatches of one process, few enough to hold in memory."""

    dispatches: pl.DataFrame
    _count: Callable[[], Counts] = field(repr=False)

    @cached_property
    def counts(self) -> Counts:
        return self._count()


class DeviceSeries(Protocol):
    """Device-wide counters of one GPU over time."""

    counters: list[Counter]

    def intervals(self) -> Iterator[pl.DataFrame]: ...

    def so_far(self) -> pl.DataFrame: ...


@dataclass(frozen=True)
class Process:
    """One process through all passes. Its readers leave the column process_key to it."""

    pid: int
    command: Sequence[str]
    host: Mapping[str, str]
    start_ns: int | None
    end_ns: int | None
    agents: Sequence[Agent]
    counters: Sequence[Counter]
    kernels: pl.DataFrame
    code_objects: pl.DataFrame
    dispatch_count: int
    read_batches: Callable[[], Iterator[Batch]] = field(repr=False)
    read_events: Mapping[str, Callable[[], Iterator[pl.DataFrame]]] = field(repr=False, default_factory=dict)
    # Of calls, by their correlation ids.
    read_arguments: Callable[[pl.Series], CallArguments] | None = field(
        repr=False, default=None, kw_only=True
    )
    rank: int | None = None
    job_size: int | None = None  # how many ranks there are
    namesakes_before: int = 0  # processes of the profile with the same host name and pid
    inputs: Sequence[Counter] = field(repr=False, default=())  # the hardware counters behind the metrics
    # What the run's counters meant, by architecture.
    definitions: Mapping[str, Sequence[Mapping[str, Any]]] = field(repr=False, default_factory=dict)
    device_series: Sequence[DeviceSeries] = field(repr=False, default=())
    # Where only statistics were kept of a run. Its dispatches are then counted, but are in no batch.
    kernel_statistics: pl.DataFrame | None = field(repr=False, default=None)
    read_instruction_counts: Callable[[], Iterable[pl.DataFrame]] = field(repr=False, default=tuple)
    read_pc_samples: Callable[[], Iterable[pl.DataFrame]] = field(repr=False, default=tuple)
    sampling: Sampling | None = None

    @property
    def key(self) -> str:
        """The name that only this process has in its profile, such as node7:1234."""
        key = f"{host}:{self.pid}" if (host := self.host.get("hostname")) else str(self.pid)
        return f"{key}#{self.namesakes_before + 1}" if self.namesakes_before else key

    def code_paths(self) -> dict[int, bytes]:
        """By id, the files of the code objects that were kept."""
        return dict(self.code_objects.select("code_object_id", "path").drop_nulls().iter_rows())

    def __post_init__(self) -> None:
        _mask_command(self)

    def batches(self) -> Iterator[Batch]:
        return (replace(batch, dispatches=self._keyed(batch.dispatches)) for batch in self.read_batches())

    def event_batches(self, kind: str) -> Iterator[pl.DataFrame]:
        """Tables of API calls, markers, copies or allocations. `kind` is one of the profile's `traces`."""
        return map(self._keyed, self.read_events[kind]() if kind in self.read_events else ())

    def instruction_batches(self) -> Iterator[pl.DataFrame]:
        """Tables of counts by dispatch and instruction."""
        return map(self._keyed, self.read_instruction_counts())

    def instruction_totals(self, by: Sequence[str] = ("kernel_name",)) -> pl.DataFrame:
        """Those counts, summed over the dispatches that agree in these columns. No dispatch gives nulls."""
        labels = (batch.dispatches.select("dispatch_id", *by) for batch in self.batches())
        dispatches = pl.concat([DISPATCH_SCHEMA.to_frame().select("dispatch_id", *by), *labels])
        return summed_by_dispatch_columns(self.read_instruction_counts(), dispatches, by)

    def pc_sample_batches(self) -> Iterator[pl.DataFrame]:
        """Tables with a row for each PC sample."""
        return map(self._keyed, self.read_pc_samples())

    def arguments_of(self, calls: pl.DataFrame) -> CallArguments:
        """The arguments of some rows of `event_batches`."""
        read = self.read_arguments
        return read(calls["correlation_id"]) if read else CallArguments.unknown(len(calls))

    def device_batches(self) -> Iterator[pl.DataFrame]:
        """Tables of device-wide counters, each of one GPU."""
        return (self._with_pid(table) for series in self.device_series for table in series.intervals())

    def device_totals(self) -> Iterator[pl.DataFrame]:
        """Tables like those, each with one row from the first poll to the last."""
        return (self._with_pid(series.so_far()) for series in self.device_series)

    def _keyed(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(process_key=pl.lit(self.key, pl.Categorical))

    def _with_pid(self, table: pl.DataFrame) -> pl.DataFrame:
        return self._keyed(table.select(pl.lit(self.pid, pl.UInt32).alias("process_id"), pl.all()))


def with_distinct_keys(processes: Iterable[Process]) -> list[Process]:
    """Containers on several hosts can share both a host name and a pid."""
    seen: dict[tuple[str | None, int], int] = {}
    numbered = []
    for process in processes:
        name = process.host.get("hostname"), process.pid
        seen[name] = seen.get(name, -1) + 1
        numbered.append(replace(process, namesakes_before=seen[name]))
    return numbered


@dataclass(frozen=True)
class Profile:
    """The results of a run. `dispatches` and `counters` hold all of it in memory; `batches` does not."""

    command: Sequence[str]
    device: DeviceKind
    kernel_trace: bool
    counter_names: Sequence[str]
    processes: Sequence[Process]
    partial: bool = False
    warnings: Sequence[str] = ()
    traces: Sequence[str] = ()  # the kinds of event that were traced besides kernels
    device_counter_names: Sequence[str] = ()
    losses: Sequence[str] = ()  # those of the warnings that make it partial
    run_count: int = 1  # more where the user named several runs, which are then added up
    named_counters: Sequence[str] | None = None  # those that no preset alone asked for, if that is known
    omits_kernels: bool = False  # a filter by name or range has left out kernels that ran among these
    instruction_counter_names: Sequence[str] = ()  # the counters that instruction_counts may hold

    def __post_init__(self) -> None:
        _mask_command(self)

    @property
    def agents(self) -> Sequence[Agent]:
        found = {
            (process.host.get("hostname"), agent.agent_id): agent
            for process in reversed(self.processes)
            for agent in process.agents
        }
        return list(found.values())

    @property
    def dispatch_count(self) -> int:
        return sum(process.dispatch_count for process in self.processes)

    def require_dispatches(self) -> None:
        """Refuses statistics, for work that needs each dispatch."""
        if any(process.kernel_statistics is not None for process in self.processes):
            raise RocprofpyError(
                "These results are statistics, without the single dispatches that this needs. "
                "Name the run's kernel trace, or use `report` to print them."
            )

    def batches(self) -> Iterator[Batch]:
        for process in self.processes:
            yield from process.batches()

    def events(self, kind: str) -> pl.DataFrame:
        """A row for each event of a kind, such as hip_api, rccl_api, marker_api or memory_copy."""
        tables = (table for process in self.processes for table in process.event_batches(kind))
        return pl.concat([EVENT_SCHEMAS[kind].to_frame(), *tables])

    def arguments(self, kind: str = "hip_api") -> pl.DataFrame:
        """A row for each argument of each call of a kind."""
        keys = {name: EVENT_SCHEMAS[kind][name] for name in ("process_id", "correlation_id")}
        schema = pl.Schema(keys | ARGUMENT_SCHEMA | PROCESS_KEY)
        tables = (
            process.arguments_of(calls).beside(calls.select(*keys, *PROCESS_KEY)).select(schema.names())
            for process in self.processes
            for calls in process.event_batches(kind)
        )
        return pl.concat([schema.to_frame(), *tables])

    @cached_property
    def dispatches(self) -> pl.DataFrame:
        """A row for each dispatch. The times of one that never finished are null."""
        return pl.concat([DISPATCH_SCHEMA.to_frame(), *(batch.dispatches for batch in self.batches())])

    @cached_property
    def counters(self) -> pl.DataFrame:
        """A row for each counted dispatch, and a column for each counter. Unknown values are null."""
        return pl.concat([self.counter_schema.to_frame(), *self.counter_batches()])

    @cached_property
    def instruction_counts(self) -> pl.DataFrame:
        """PC samples or exact counts, in rows of dispatch, instruction, counter and value."""
        tables = (table for process in self.processes for table in process.instruction_batches())
        return pl.concat([INSTRUCTION_COUNT_SCHEMA.to_frame(), *tables])

    @property
    def counter_schema(self) -> pl.Schema:
        keys = {key: DISPATCH_SCHEMA[key] for key in DISPATCH_KEYS}
        return pl.Schema(keys | dict.fromkeys(self.counter_names, pl.Float64()) | PROCESS_KEY)

    def counter_batches(self) -> Iterator[pl.DataFrame]:
        """The table `counters`, in pieces."""
        for batch in self.batches():
            table, counts = batch.dispatches, batch.counts
            columns = [*table.select(DISPATCH_KEYS), *counts.totals, *table.select(*PROCESS_KEY)]
            yield pl.DataFrame(columns).filter(counts.counted)

    @cached_property
    def device_counters(self) -> pl.DataFrame:
        """A row for each GPU and interval between two polls, and a column for each device-wide counter."""
        return self._device_table(table for process in self.processes for table in process.device_batches())

    @cached_property
    def device_totals(self) -> pl.DataFrame:
        """The same with one row for each GPU, from its first poll to its last."""
        return self._device_table(table for process in self.processes for table in process.device_totals())

    def _device_table(self, tables: Iterator[pl.DataFrame]) -> pl.DataFrame:
        schema = DEVICE_SCHEMA | dict.fromkeys(self.device_counter_names, pl.Float64()) | PROCESS_KEY
        return pl.concat([pl.DataFrame(schema=schema), *tables])


def _mask_command(holder: Process | Profile) -> None:
    """Keeps secrets out of all that is made from a profile. Only the capture has the whole command."""
    object.__setattr__(holder, "command", masked(holder.command))
