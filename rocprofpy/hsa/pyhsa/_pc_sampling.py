"""hsa_ven_amd_pc_sampling.h, and what hsa_api_trace.h has for it. ROCm 5 has neither."""

from ctypes import CFUNCTYPE, POINTER, Structure, c_size_t, c_uint8, c_uint16, c_uint64
from ctypes import c_void_p as pointer
from enum import IntEnum

from ._core import enum, hsa_agent_t, queue, status
from ._table import ApiTableVersion

AMD_AQL_FORMAT_INTERCEPT_MARKER = 0xFE
PC_SAMPLING_TABLE_OFFSET = 56  # of its pointer, in the root table
# ROCr has no version to ask for. Before the release with this function, sampling overwrites other memory.
FUNCTION_OF_ROCM_7 = "hsa_amd_portable_export_dmabuf_v2"


class hsa_ven_amd_pcs_method_kind_t(IntEnum):
    HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1 = 0
    HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1 = 1


class hsa_ven_amd_pcs_units_t(IntEnum):
    HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS = 0
    HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES = 1


class hsa_ven_amd_pcs_t(Structure):
    _fields_ = (("handle", c_uint64),)


class amd_aql_intercept_marker_t(Structure):
    """A packet that an intercept queue takes out. It calls back with the next packet's hardware index."""

    _fields_ = (
        ("header", c_uint16),
        ("format", c_uint8),
        ("reserved", c_uint8 * 5),
        ("callback", CFUNCTYPE(None, pointer, queue, c_uint64)),
        ("user_data", c_uint64 * 6),
    )


_copy_callback = CFUNCTYPE(status, pointer, c_size_t, pointer)
_ready_callback = CFUNCTYPE(None, pointer, c_size_t, c_size_t, _copy_callback, pointer)
_of_session = CFUNCTYPE(status, hsa_ven_amd_pcs_t)


class PcSamplingExtTable(Structure):
    _fields_ = (
        ("version", ApiTableVersion),
        (
            "hsa_ven_amd_pcs_iterate_configuration_fn",
            CFUNCTYPE(status, hsa_agent_t, CFUNCTYPE(status, pointer, pointer), pointer),
        ),
        (
            "hsa_ven_amd_pcs_create_fn",
            CFUNCTYPE(
                status,
                *(hsa_agent_t, enum, enum),  # method, units
                *(c_size_t, c_size_t, c_size_t),  # interval, latency, bytes of the buffer
                *(_ready_callback, pointer, POINTER(hsa_ven_amd_pcs_t)),
            ),
        ),
        ("hsa_ven_amd_pcs_create_from_id_fn", pointer),
        ("hsa_ven_amd_pcs_destroy_fn", _of_session),
        ("hsa_ven_amd_pcs_start_fn", _of_session),
        ("hsa_ven_amd_pcs_stop_fn", _of_session),
        ("hsa_ven_amd_pcs_flush_fn", _of_session),
    )
