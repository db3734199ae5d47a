"""The kinds of record that are traced besides kernels. A new kind is a row here, and a reader in capture/.

Options are checked against this table before polars is imported, so it only names the columns' types.
"""

from collections.abc import Mapping
from ctypes import Structure
from typing import NamedTuple

from rocprofpy.hsa.pyhsa import _records

_HIP_RUNTIME, _HIP_COMPILER = "HIP_RUNTIME_API_EXT", "HIP_COMPILER_API_EXT"
_HSA_CORE, _HSA_AMD = "HSA_CORE_API", "HSA_AMD_EXT_API"


class RecordKind(NamedTuple):
    name: str  # in a Profile, and in rocprofv3's files
    label: str  # for people
    switches: Mapping[str, tuple[str, ...]]  # each with the API domains that it traces; the first has all
    stream: str  # its file in a capture, less the .bin
    record: type[Structure]
    columns: Mapping[str, str]  # beyond those of every event, with the names of their polars types
    usual_domain: str  # rocprofiler-sdk's, for records that name none

    @property
    def file_stem(self) -> str:
        return f"{self.name}_trace"

    @property
    def stats_domain(self) -> str:
        return self.name.upper()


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
        columns={"domain": "Categorical"},
        usual_domain=_HIP_RUNTIME,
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
    ),
    RecordKind(
        name="marker_api",
        label="ROCTx marks and ranges",
        switches={"marker_trace": ()},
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
)
RECORD_KINDS = {kind.name: kind for kind in _ROWS}
