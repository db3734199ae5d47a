"""hsa_ven_amd_loader.h, and the kernel descriptor of the AMDGPU code object format."""

from ctypes import CFUNCTYPE, POINTER, Structure, c_int64, c_uint8, c_uint16, c_uint32
from ctypes import c_void_p as pointer
from enum import IntEnum

from ._core import enum, hsa_executable_t, hsa_loaded_code_object_t, status


class hsa_ven_amd_loader_code_object_storage_type_t(IntEnum):
    HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_FILE = 1
    HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY = 2


class hsa_ven_amd_loader_loaded_code_object_info_t(IntEnum):
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT = 3
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE = 4
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE = 5
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE = 6
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA = 8
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE = 9
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE = 10
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH = 11
    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI = 12


_code_object_callback = CFUNCTYPE(status, hsa_executable_t, hsa_loaded_code_object_t, pointer)


class hsa_ven_amd_loader_1_01_pfn_t(Structure):
    _fields_ = (
        ("hsa_ven_amd_loader_query_host_address", CFUNCTYPE(status, pointer, POINTER(pointer))),
        ("hsa_ven_amd_loader_query_segment_descriptors", CFUNCTYPE(status, pointer, pointer)),
        ("hsa_ven_amd_loader_query_executable", CFUNCTYPE(status, pointer, POINTER(hsa_executable_t))),
        (
            "hsa_ven_amd_loader_executable_iterate_loaded_code_objects",
            CFUNCTYPE(status, hsa_executable_t, _code_object_callback, pointer),
        ),
        (
            "hsa_ven_amd_loader_loaded_code_object_get_info",
            CFUNCTYPE(status, hsa_loaded_code_object_t, enum, pointer),
        ),
    )


class kernel_descriptor_t(Structure):
    """What a kernel object points at. LLVM defines it; no ROCm header does."""

    _fields_ = (
        ("group_segment_fixed_size", c_uint32),
        ("private_segment_fixed_size", c_uint32),
        ("kernarg_size", c_uint32),
        ("reserved0", c_uint8 * 4),
        ("kernel_code_entry_byte_offset", c_int64),
        ("reserved1", c_uint8 * 20),
        ("compute_pgm_rsrc3", c_uint32),
        ("compute_pgm_rsrc1", c_uint32),
        ("compute_pgm_rsrc2", c_uint32),
        ("kernel_code_properties", c_uint16),
        ("reserved2", c_uint8 * 6),
    )
