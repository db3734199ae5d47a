"""Each kind of record besides kernels, as tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import polars as pl

from rocprofpy.binaries._names import function_name
from rocprofpy.capture import _format
from rocprofpy.capture._arguments import RecordedArguments
from rocprofpy.capture._hip_activity import EventBarriers, GraphLaunches
from rocprofpy.capture._kfd_events import kfd_table
from rocprofpy.capture._process_files import ProcessFiles
from rocprofpy.hsa.pyhsa._functions import function_domain
from rocprofpy.hsa.pyhsa._records import NO_AGENT, allocation_kind_t, marker_kind_t
from rocprofpy.hsa.pyhsa._trace_records import scratch_kind_t
from rocprofpy.results._arguments import CallArguments
from rocprofpy.results._profile import Agent
from rocprofpy.results._record_kinds import RECORD_KINDS, RecordKind
from rocprofpy.results._schemas import EVENT_SCHEMAS, conform

_MARKER_OPERATIONS = {
    marker_kind_t.MARKER_MARK: ("MARKER_CORE_RANGE_API", "roctxMarkA"),
    marker_kind_t.MARKER_THREAD_RANGE: ("MARKER_CORE_RANGE_API", "roctxThreadRangeA"),
    marker_kind_t.MARKER_PROCESS_RANGE: ("MARKER_CORE_RANGE_API", "roctxProcessRangeA"),
    marker_kind_t.MARKER_PAUSE: ("MARKER_CONTROL_API", "roctxProfilerPause"),
    marker_kind_t.MARKER_RESUME: ("MARKER_CONTROL_API", "roctxProfilerResume"),
}


class RecordedEvents:
    def __init__(self, files: ProcessFiles, manifest: _format.Manifest, agents: Sequence[Agent]) -> None:
        self._files = files
        self._agents = agents
        self._functions = manifest["functions"]
        self._signatures = manifest.get("signatures", [])
        self._domains = manifest.get("domains", [])
        self._arguments = RecordedArguments(files.arguments, files.arguments_span, self._signatures)
        self._gpus = [agent.agent_id for agent in agents if agent.gpu_index is not None]
        self.events: dict[str, Callable[[], Iterator[pl.DataFrame]]] = {
            kind: partial(self._tables, kind)
            for kind in manifest["traces"]
            if kind not in manifest.get("implied_traces", ()) or self._has_records(RECORD_KINDS[kind])
        }

    def arguments(self, correlation_ids: pl.Series) -> CallArguments:
        return self._arguments.arguments(*self._files.calls_of(correlation_ids))

    def _has_records(self, kind: RecordKind) -> bool:
        if kind.stream == "calls":
            return bool(len(self._named(kind, self._files.called_functions)))
        return any(len(table) for table in self._files.event_tables(kind.stream))

    def _tables(self, name: str) -> Iterator[pl.DataFrame]:
        kind = RECORD_KINDS[name]
        stored: Iterable[pl.DataFrame] = self._files.event_tables(kind.stream)
        if name == "kfd":  # whose starts and ends may lie in different windows
            tables: Iterable[pl.DataFrame] = [
                kfd_table(stored, self._agents).filter(pl.col("domain").is_in(self._domains))
            ]
        else:
            tables = map(self._reader(kind), stored)
        for table in tables:
            if len(table):
                yield conform(
                    table.with_columns(process_id=self._files.description["pid"]), EVENT_SCHEMAS[name]
                )

    def _reader(self, kind: RecordKind) -> Callable[[pl.DataFrame], pl.DataFrame]:
        if kind.name == "hip_graph":
            return GraphLaunches(self._files, self._arguments, self._signatures)
        if kind.name == "hip_event":
            return EventBarriers(self._files, self._arguments, self._signatures)
        readers: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
            "calls": partial(self._calls, kind),
            "markers": self._markers,
            "copies": self._copies,
            "allocations": self._allocations,
            "scratch": self._scratch,
        }
        return readers[kind.stream]

    def _named(self, kind: RecordKind, numbers: Iterable[int]) -> pl.DataFrame:
        """Those of these functions that are of this kind, and were asked for."""
        symbols = [(number, self._functions[number]) for number in numbers if number < len(self._functions)]
        return pl.DataFrame(
            [
                (number, function_name(symbol), function_domain(symbol))
                for number, symbol in symbols
                if symbol
            ],
            {"function": pl.UInt16, "name": pl.Categorical, "domain": pl.Categorical},
            orient="row",
        ).filter(pl.col("domain").cast(pl.String).is_in(kind.domains))

    def _calls(self, kind: RecordKind, records: pl.DataFrame) -> pl.DataFrame:
        calls = records.join(
            self._named(kind, records["function"].unique()), "function", maintain_order="left"
        )
        if not kind.has_arguments:
            return calls
        outcomes = self._arguments.outcomes(calls["id"].to_numpy(), calls["function"].to_numpy())
        return calls.hstack(outcomes).with_columns(pl.when(pl.col("end_ns").is_not_null()).then("result"))

    def _scratch(self, records: pl.DataFrame) -> pl.DataFrame:
        return records.with_columns(
            pl.col("bytes", "queue_id").replace(0, None),
            name=pl.col("kind").replace_strict(
                {int(kind): kind.name for kind in scratch_kind_t}, default=None
            ),
            agent_id=pl.col("agent_id").replace(NO_AGENT, None),
        ).drop_nulls("name")

    def _markers(self, records: pl.DataFrame) -> pl.DataFrame:
        kinds = pl.DataFrame(
            [(int(kind), *names) for kind, names in _MARKER_OPERATIONS.items()],
            {"kind": pl.UInt32, "domain": pl.Categorical, "operation": pl.Categorical},
            orient="row",
        )
        named = records.with_columns(name=self._files.markers.messages(records["id"].to_numpy()))
        return named.filter(hidden=0).join(kinds, "kind", maintain_order="left")

    def _copies(self, records: pl.DataFrame) -> pl.DataFrame:
        ends = [
            pl.when(pl.col(f"{end}_agent_id").is_in(self._gpus))
            .then(pl.lit("DEVICE"))
            .otherwise(pl.lit("HOST"))
            for end in ("source", "destination")
        ]
        return records.with_columns(
            pl.col("source_agent_id", "destination_agent_id").replace(NO_AGENT, None),
            name=pl.format("MEMORY_COPY_{}_TO_{}", *ends),
        )

    def _allocations(self, records: pl.DataFrame) -> pl.DataFrame:
        return records.with_columns(
            name=pl.col("kind").replace_strict(
                {int(kind): kind.name for kind in allocation_kind_t}, default=None
            ),
            agent_id=pl.col("agent_id").replace(NO_AGENT, None),
            bytes=pl.col("bytes").replace(0, None),
        ).drop_nulls("name")
