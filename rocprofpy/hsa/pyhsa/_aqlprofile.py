"""hsa_ven_amd_aqlprofile.h: AMD's builder of counter packets."""

from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from enum import IntEnum

from ._core import enum, hsa_agent_t, hsa_signal_t, status
from ._declare import function


class hsa_ven_amd_aqlprofile_event_type_t(IntEnum):
    HSA_VEN_AMD_AQLPROFILE_EVENT_TYPE_PMC = 0


class hsa_ven_amd_aqlprofile_info_type_t(IntEnum):
    HSA_VEN_AMD_AQLPROFILE_INFO_BLOCK_COUNTERS = 4
    HSA_VEN_AMD_AQLPROFILE_INFO_BLOCK_ID = 5
    HSA_VEN_AMD_AQLPROFILE_INFO_ENABLE_CMD = 6


class hsa_ext_amd_aql_pm4_packet_t(Structure):
    _fields_ = (("header", c_uint16), ("pm4_command", c_uint16 * 27), ("completion_signal", hsa_signal_t))


class hsa_ven_amd_aqlprofile_event_t(Structure):
    _fields_ = (("block_name", enum), ("block_index", c_uint32), ("counter_id", c_uint32))


class hsa_ven_amd_aqlprofile_descriptor_t(Structure):
    _fields_ = (("ptr", pointer), ("size", c_uint32))


class hsa_ven_amd_aqlprofile_profile_t(Structure):
    _fields_ = (
        ("agent", hsa_agent_t),
        ("type", enum),
        ("events", POINTER(hsa_ven_amd_aqlprofile_event_t)),
        ("event_count", c_uint32),
        ("parameters", pointer),
        ("parameter_count", c_uint32),
        ("output_buffer", hsa_ven_amd_aqlprofile_descriptor_t),
        ("command_buffer", hsa_ven_amd_aqlprofile_descriptor_t),
    )


class _pmc_data(Structure):
    _fields_ = (("event", hsa_ven_amd_aqlprofile_event_t), ("result", c_uint64))


class hsa_ven_amd_aqlprofile_info_data_t(Structure):
    _fields_ = (("sample_id", c_uint32), ("pmc_data", _pmc_data))


class hsa_ven_amd_aqlprofile_id_query_t(Structure):
    _fields_ = (("name", c_char_p), ("id", c_uint32), ("instance_count", c_uint32))


_profile = POINTER(hsa_ven_amd_aqlprofile_profile_t)
_packet = POINTER(hsa_ext_amd_aql_pm4_packet_t)
data_callback = CFUNCTYPE(status, enum, POINTER(hsa_ven_amd_aqlprofile_info_data_t), pointer)

FUNCTIONS = [
    function("hsa_ven_amd_aqlprofile_error_string", status, POINTER(c_char_p)),
    function("hsa_ven_amd_aqlprofile_get_info", status, _profile, enum, pointer),
    function("hsa_ven_amd_aqlprofile_start", status, _profile, _packet),
    function("hsa_ven_amd_aqlprofile_stop", status, _profile, _packet),
    function("hsa_ven_amd_aqlprofile_read", status, _profile, _packet),
    function("hsa_ven_amd_aqlprofile_iterate_data", status, _profile, data_callback, pointer),
]
