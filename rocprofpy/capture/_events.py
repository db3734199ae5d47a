"""API calls, markers, copies and allocations, as tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import polars as pl

from rocprofpy.binaries._names import function_name
from rocprofpy.capture import _format
from rocprofpy.capture._process_files import ProcessFiles
from rocprofpy.hsa.pyhsa._functions import function_domain
from rocprofpy.hsa.pyhsa._records import NO_AGENT, allocation_kind_t, marker_kind_t
from rocprofpy.results._profile import Agent
from rocprofpy.results._record_kinds import RECORD_KINDS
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
        self._functions = manifest["functions"]
        self._gpus = [agent.agent_id for agent in agents if agent.gpu_index is not None]
        self.events: dict[str, Callable[[], Iterator[pl.DataFrame]]] = {
            kind: partial(self._tables, kind) for kind in manifest["traces"]
        }

    def _tables(self, kind: str) -> Iterator[pl.DataFrame]:
        readers: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
            "hip_api": partial(self._calls, "HIP"),
            "hsa_api": partial(self._calls, "HSA"),
            "marker_api": self._markers,
            "memory_copy": self._copies,
            "memory_allocation": self._allocations,
        }
        for records in self._files.event_tables(RECORD_KINDS[kind].stream):
            table = readers[kind](records).with_columns(process_id=self._files.description["pid"])
            if len(table):
                yield conform(table, EVENT_SCHEMAS[kind])

    def _calls(self, runtime: str, records: pl.DataFrame) -> pl.DataFrame:
        numbers = [number for number in records["function"].unique() if number < len(self._functions)]
        named = [(number, symbol) for number in numbers if (symbol := self._functions[number])]
        functions = pl.DataFrame(
            [(number, function_name(symbol), function_domain(symbol)) for number, symbol in named],
            {"function": pl.UInt16, "name": pl.Categorical, "domain": pl.String},
            orient="row",
        ).filter(pl.col("domain").str.starts_with(runtime))
        return records.join(functions.cast({"domain": pl.Categorical}), "function", maintain_order="left")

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
