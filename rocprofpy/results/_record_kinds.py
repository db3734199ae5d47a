"""The kinds of record that are traced besides kernels. A new kind is a row here, and a reader in capture/.

Options are checked against this table before polars is imported, so it only names the columns' types.
"""

from collections.abc import Mapping
from ctypes import Structure
from typing import Literal, NamedTuple

from rocprofpy.hsa.pyhsa import _records, _trace_records

_HIP_RUNTIME, _HIP_COMPILER = "HIP_RUNTIME_API_EXT", "HIP_COMPILER_API_EXT"
_HSA_CORE, _HSA_AMD = "HSA_CORE_API", "HSA_AMD_EXT_API"
OMPT_CATEGORIES = ("thread", "parallel", "task", "sync", "mutex", "target", "device", "error")
_KFD_PARTS = {
    "kfd_page_migration_trace": ("KFD_PAGE_MIGRATE",),
    "kfd_page_mapping_trace": ("KFD_PAGE_FAULT", "KFD_EVENT_UNMAP_FROM_GPU"),
    "kfd_queue_trace": ("KFD_QUEUE",),
    "kfd_dropped_events_trace": ("KFD_EVENT_DROPPED_EVENTS",),
}
# What a library's calls have: what each returned, and the bytes that it was asked to move or to allocate.
_OF_A_CALL = {"domain": "Categorical", "result": "Int64", "bytes": "UInt64"}


class RecordKind(NamedTuple):
    name: str  # in a Profile, and in rocprofv3's files
    label: str  # for people
    switches: Mapping[str, tuple[str, ...]]  # each with the domains that it traces; the first has all
    stream: str  # its file in a capture, less the .bin
    record: type[Structure]
    columns: Mapping[str, str]  # beyond those of every event, with the names of their polars types
    usual_domain: str  # rocprofiler-sdk's, for records that name none
    bundle: Literal["runtime_trace", "sys_trace"] | None = "runtime_trace"  # the smaller one that has it
    is_rare: bool = False  # then a bundle brings its files only if there are records
    has_arguments: bool = False

    @property
    def file_stem(self) -> str:
        return f"{self.name}_trace"

    @property
    def domains(self) -> tuple[str, ...]:
        return next(iter(self.switches.values())) or (self.usual_domain,)

    @property
    def details(self) -> list[str]:
        """Its own columns, for formats that show them by their names here."""
        return [name for name in self.columns if name != "domain"]

    @property
    def stats_domain(self) -> str:
        return self.name.upper()


def _library(name: str, label: str, switch: str) -> RecordKind:
    """The calls of a library that has a list in hsa/pyhsa/signatures."""
    domain = name.upper()
    layout = "calls", _records.call_record_t, _OF_A_CALL
    return RecordKind(name, label, {switch: (domain,)}, *layout, domain, is_rare=True, has_arguments=True)


_ROWS = (
    RecordKind(
        name="hip_api",
        label="HIP calls",
        switches={
            "hip_trace": (_HIP_RUNTIME, _HIP_COMPILER),
            "hip_runtime_trace": (_HIP_RUNTIME,),
            "hip_compiler_trace": (_HIP_COMPILER,),
        },
        stream="calls",
        record=_records.call_record_t,
        columns=_OF_A_CALL,
        usual_domain=_HIP_RUNTIME,
        has_arguments=True,
    ),
    RecordKind(
        name="hsa_api",
        label="HSA calls",
        switches={
            "hsa_trace": (_HSA_CORE, _HSA_AMD),
            "hsa_core_trace": (_HSA_CORE,),
            "hsa_amd_trace": (_HSA_AMD,),
        },
        stream="calls",
        record=_records.call_record_t,
        columns={"domain": "Categorical"},
        usual_domain=_HSA_CORE,
        bundle="sys_trace",
    ),
    RecordKind(
        name="marker_api",
        label="ROCTx marks and ranges",
        switches={"marker_trace": (), "kokkos_trace": ("KOKKOS",)},
        stream="markers",
        record=_records.marker_record_t,
        columns={"domain": "Categorical", "operation": "Categorical"},
        usual_domain="MARKER_CORE_RANGE_API",
    ),
    RecordKind(
        name="memory_copy",
        label="memory copies",
        switches={"memory_copy_trace": ()},
        stream="copies",
        record=_records.copy_record_t,
        columns={
            "source_agent_id": "UInt32",
            "destination_agent_id": "UInt32",
            "stream_id": "UInt32",
            "bytes": "UInt64",
        },
        usual_domain="MEMORY_COPY",
    ),
    RecordKind(
        name="memory_allocation",
        label="allocations",
        switches={"memory_allocation_trace": ()},
        stream="allocations",
        record=_records.allocation_record_t,
        columns={"agent_id": "UInt32", "bytes": "UInt64", "address": "UInt64"},
        usual_domain="MEMORY_ALLOCATION",
    ),
    RecordKind(
        name="scratch_memory",
        label="scratch memory",
        switches={"scratch_memory_trace": ()},
        stream="scratch",
        record=_trace_records.scratch_record_t,
        columns={"agent_id": "UInt32", "queue_id": "UInt32", "flags": "UInt32", "bytes": "UInt64"},
        usual_domain="SCRATCH_MEMORY",
        is_rare=True,
    ),
    _library("rccl_api", "RCCL calls", "rccl_trace"),
    _library("rocshmem_api", "rocSHMEM calls", "rocshmem_trace"),
    _library("hipfile_api", "hipFile calls", "hipfile_trace"),
    _library("ompt", "OpenMP", "ompt_trace")._replace(
        switches={"ompt_trace": ("OMPT",)}
        | {f"ompt_{part}_trace": ("OMPT", f"OMPT_{part.upper()}") for part in OMPT_CATEGORIES},
        columns={"domain": "Categorical", "bytes": "UInt64"},
    ),
    RecordKind(
        name="hip_graph",
        label="launches of HIP graphs",
        switches={"hip_graph_trace": ()},
        stream="calls",
        record=_records.call_record_t,
        columns={
            "domain": "Categorical",
            "stream_id": "UInt32",
            "graph_exec_id": "UInt64",
            "kernel_dispatch_count": "UInt64",
        },
        usual_domain="HIP_GRAPH",
        bundle=None,
    ),
    RecordKind(
        name="hip_event",
        label="HIP events on the GPU",
        switches={"hip_event_trace": ()},
        stream="barriers",
        record=_trace_records.barrier_record_t,
        columns={
            "domain": "Categorical",
            "agent_id": "UInt32",
            "queue_id": "UInt32",
            "stream_id": "UInt32",
            "event_handle": "UInt64",
            "source_queue_id": "UInt32",
        },
        usual_domain="HIP_EVENT",
        bundle=None,
    ),
    RecordKind(
        name="kfd",
        label="the driver's page faults, migrations and evictions",
        switches={"kfd_trace": tuple(domain for part in _KFD_PARTS.values() for domain in part)} | _KFD_PARTS,
        stream="kfd",
        record=_trace_records.kfd_record_t,
        columns={
            "domain": "Categorical",
            "agent_id": "UInt32",
            "source_agent_id": "UInt32",
            "address": "UInt64",
            "bytes": "UInt64",
            "dropped_count": "UInt64",
        },
        usual_domain="KFD_PAGE_MIGRATE",
        bundle=None,
    ),
)
RECORD_KINDS = {kind.name: kind for kind in _ROWS}
