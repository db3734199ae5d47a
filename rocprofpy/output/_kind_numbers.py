"""rocprofiler-sdk's numbers for kinds of record and their operations, which JSON and Perfetto carry."""

import polars as pl

from rocprofpy.binaries._names import function_name
from rocprofpy.hsa.pyhsa._functions import TRACED_FUNCTIONS, function_domain
from rocprofpy.hsa.pyhsa._records import allocation_kind_t
from rocprofpy.hsa.pyhsa._trace_records import scratch_kind_t
from rocprofpy.results._record_kinds import RECORD_KINDS

_KINDS = """
    NONE HSA_CORE_API HSA_AMD_EXT_API HSA_IMAGE_EXT_API HSA_FINALIZE_EXT_API HIP_RUNTIME_API HIP_COMPILER_API
    MARKER_CORE_API MARKER_CONTROL_API MARKER_NAME_API MEMORY_COPY KERNEL_DISPATCH SCRATCH_MEMORY
    CORRELATION_ID_RETIREMENT RCCL_API OMPT MEMORY_ALLOCATION RUNTIME_INITIALIZATION ROCDECODE_API ROCJPEG_API
    HIP_STREAM HIP_RUNTIME_API_EXT HIP_COMPILER_API_EXT ROCDECODE_API_EXT KFD_EVENT_PAGE_MIGRATE
    KFD_EVENT_PAGE_FAULT KFD_EVENT_QUEUE KFD_EVENT_UNMAP_FROM_GPU KFD_EVENT_DROPPED_EVENTS KFD_PAGE_MIGRATE
    KFD_PAGE_FAULT KFD_QUEUE MARKER_CORE_RANGE_API
"""
_SIDES = ("HOST", "DEVICE")
_OPERATIONS = {
    "KERNEL_DISPATCH": [f"KERNEL_DISPATCH_{stage}" for stage in ("NONE", "ENQUEUE", "COMPLETE")],
    "MEMORY_COPY": ["MEMORY_COPY_NONE", *(f"MEMORY_COPY_{a}_TO_{b}" for a in _SIDES for b in _SIDES)],
    "MEMORY_ALLOCATION": ["MEMORY_ALLOCATION_NONE", *(kind.name for kind in allocation_kind_t)],
    "SCRATCH_MEMORY": ["SCRATCH_MEMORY_NONE", *(kind.name for kind in scratch_kind_t)],
    "MARKER_CONTROL_API": ["roctxProfilerPause", "roctxProfilerResume"],
    "MARKER_CORE_RANGE_API": ["roctxMarkA", "roctxThreadRangeA", "roctxProcessRangeA"],
}


def with_operations(kind: str, events: pl.DataFrame) -> pl.DataFrame:
    """Gives any kind of event a domain and an operation."""
    domain = pl.col("domain") if "domain" in events.columns else pl.lit(None, pl.Categorical)
    operation = pl.col("operation").fill_null("roctxThreadRangeA") if kind == "marker_api" else pl.col("name")
    return events.with_columns(
        domain=domain.fill_null(RECORD_KINDS[kind].usual_domain), operation=operation.fill_null("")
    )


class KindNumbers:
    """Numbers that are positions in lists of names. A name from another tool's file joins its list."""

    def __init__(self) -> None:
        self._operations: dict[str, dict[str, int]] = {kind: {} for kind in _KINDS.split()}
        for symbol in TRACED_FUNCTIONS:
            if (domain := function_domain(symbol)) in self._operations:
                self.codes(domain, function_name(symbol))
        for kind, operations in _OPERATIONS.items():
            self._operations[kind] = {name: number for number, name in enumerate(operations)}

    def codes(self, domain: str, operation: str) -> tuple[int, int]:
        operations = self._operations.setdefault(domain, {})
        return list(self._operations).index(domain), operations.setdefault(operation, len(operations))

    def numbered(self, kind: str, events: pl.DataFrame) -> pl.DataFrame:
        """Adds the columns kind_code and operation_code."""
        events = with_operations(kind, events)
        pairs = events.select("domain", "operation").unique(maintain_order=True)
        codes = [self.codes(*pair) for pair in pairs.iter_rows()]
        table = pl.DataFrame(codes, {"kind_code": pl.UInt32, "operation_code": pl.UInt32}, orient="row")
        return events.join(pairs.hstack(table), pairs.columns, maintain_order="left")

    def names(self) -> list[dict[str, object]]:
        return [{"kind": kind, "operations": list(names)} for kind, names in self._operations.items()]
