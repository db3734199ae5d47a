"""hsa_ext_amd.h, amd_hsa_signal.h and amd_hsa_queue.h: memory pools, profiling and queues."""

from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_int32, c_int64, c_size_t, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from enum import IntEnum

from ._core import enum, hsa_agent_t, hsa_dim3_t, hsa_queue_t, hsa_signal_t, queue, status
from ._declare import function


class hsa_amd_agent_info_t(IntEnum):
    HSA_AMD_AGENT_INFO_DRIVER_NODE_ID = 0xA004
    HSA_AMD_AGENT_INFO_BDFID = 0xA006
    HSA_AMD_AGENT_INFO_PRODUCT_NAME = 0xA009
    HSA_AMD_AGENT_INFO_DOMAIN = 0xA00F
    HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID = 0xA107
    HSA_AMD_AGENT_INFO_DRIVER_UID = 0xA112


class hsa_queue_info_attribute_t(IntEnum):
    HSA_AMD_QUEUE_INFO_DOORBELL_ID = 1


class amd_signal_kind_t(IntEnum):
    AMD_SIGNAL_KIND_USER = 1


class hsa_amd_signal_attribute_t(IntEnum):
    HSA_AMD_SIGNAL_AMD_GPU_ONLY = 1


class hsa_amd_queue_priority_t(IntEnum):
    HSA_AMD_QUEUE_PRIORITY_HIGH = 2


class hsa_amd_segment_t(IntEnum):
    HSA_AMD_SEGMENT_GLOBAL = 0


class hsa_amd_memory_pool_info_t(IntEnum):
    HSA_AMD_MEMORY_POOL_INFO_SEGMENT = 0
    HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS = 1


class hsa_amd_memory_pool_global_flag_t(IntEnum):
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT = 1
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED = 2
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED = 4


class hsa_amd_memory_pool_flag_t(IntEnum):
    HSA_AMD_MEMORY_POOL_PCIE_FLAG = 1
    HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG = 4
    HSA_AMD_MEMORY_POOL_UNCACHED_FLAG = 8


class hsa_amd_copy_direction_t(IntEnum):
    hsaHostToHost = 0
    hsaHostToDevice = 1
    hsaDeviceToHost = 2
    hsaDeviceToDevice = 3


class hsa_amd_memory_pool_t(Structure):
    _fields_ = (("handle", c_uint64),)


class hsa_amd_profiling_dispatch_time_t(Structure):
    _fields_ = (("start", c_uint64), ("end", c_uint64))


class hsa_amd_memory_access_desc_t(Structure):
    _fields_ = (("permissions", enum), ("agent_handle", hsa_agent_t))


class amd_signal_t(Structure):
    """What a signal's handle points at."""

    _fields_ = (
        ("kind", c_int64),
        ("value", c_int64),
        ("event_mailbox_ptr", c_uint64),
        ("event_id", c_uint32),
        ("reserved1", c_uint32),
        ("start_ts", c_uint64),
        ("end_ts", c_uint64),
        ("queue_ptr", pointer),
        ("reserved3", c_uint32 * 2),
    )


class amd_queue_t(Structure):
    """What a queue's handle points at. Releases differ in the fields that are unused here."""

    _fields_ = (
        ("hsa_queue", hsa_queue_t),
        ("unused0", c_uint32 * 4),
        ("write_dispatch_id", c_uint64),
        ("unused1", c_uint32 * 16),
        ("read_dispatch_id", c_uint64),
        ("unused2", c_uint32 * 30),
    )


pool_callback = CFUNCTYPE(status, hsa_amd_memory_pool_t, pointer)

_COPY_ARGUMENTS = (
    *(pointer, hsa_agent_t, pointer, hsa_agent_t, c_size_t),  # destination, source, bytes
    *(c_uint32, pointer, hsa_signal_t),  # dependencies, completion
)
_LOCK_ARGUMENTS = (pointer, c_size_t, POINTER(hsa_agent_t), c_int32)

FUNCTIONS = [
    function("hsa_amd_profiling_async_copy_enable", status, c_bool),
    function(
        "hsa_amd_profiling_get_async_copy_time",
        status,
        hsa_signal_t,
        POINTER(hsa_amd_profiling_dispatch_time_t),
    ),
    function("hsa_amd_memory_async_copy", status, *_COPY_ARGUMENTS),
    function(
        "hsa_amd_memory_async_copy_rect",
        status,
        *(pointer, pointer, pointer, pointer, POINTER(hsa_dim3_t)),  # destination, source, range
        *(hsa_agent_t, enum, c_uint32, pointer, hsa_signal_t),
    ),
    function("hsa_amd_queue_set_priority", status, queue, enum),
    function("hsa_amd_queue_cu_set_mask", status, queue, c_uint32, pointer),
    function("hsa_amd_queue_cu_get_mask", status, queue, c_uint32, pointer),
    function("hsa_amd_profiling_set_profiler_enabled", status, queue, c_int32),
    function(
        "hsa_amd_profiling_get_dispatch_time",
        status,
        *(hsa_agent_t, hsa_signal_t, POINTER(hsa_amd_profiling_dispatch_time_t)),
    ),
    function("hsa_amd_signal_create", status, c_int64, c_uint32, pointer, c_uint64, POINTER(hsa_signal_t)),
    function("hsa_amd_agent_iterate_memory_pools", status, hsa_agent_t, pool_callback, pointer),
    function("hsa_amd_memory_pool_get_info", status, hsa_amd_memory_pool_t, enum, pointer),
    function(
        "hsa_amd_memory_pool_allocate", status, hsa_amd_memory_pool_t, c_size_t, c_uint32, POINTER(pointer)
    ),
    function("hsa_amd_memory_pool_free", status, pointer),
    function("hsa_amd_agents_allow_access", status, c_uint32, POINTER(hsa_agent_t), pointer, pointer),
    function("hsa_amd_memory_fill", status, pointer, c_uint32, c_size_t),
    function("hsa_amd_memory_lock", status, *_LOCK_ARGUMENTS, POINTER(pointer)),
    function(
        "hsa_amd_memory_lock_to_pool",
        status,
        *_LOCK_ARGUMENTS,
        hsa_amd_memory_pool_t,
        c_uint32,
        POINTER(pointer),
    ),
    function("hsa_amd_memory_unlock", status, pointer),
    function("hsa_amd_svm_attributes_set", status, pointer, c_size_t, pointer, c_size_t),
    function("hsa_amd_ipc_memory_create", status, pointer, c_size_t, pointer),
    function("hsa_amd_ipc_memory_attach", status, pointer, c_size_t, c_uint32, pointer, POINTER(pointer)),
    function("hsa_amd_ipc_memory_detach", status, pointer),
    function(
        "hsa_amd_interop_map_buffer",
        status,
        *(c_uint32, pointer, c_int32, c_uint32),  # agents, file, flags
        *(POINTER(c_size_t), POINTER(pointer), pointer, pointer),  # the memory, its metadata
    ),
    function("hsa_amd_interop_unmap_buffer", status, pointer),
    # In the API table only; the library does not export it.
    function("hsa_amd_queue_intercept_register", status, queue, pointer, pointer),
]

# Newer than ROCm 5.2, so a runtime may lack them.
LATER_FUNCTIONS = [
    function("hsa_amd_queue_get_info", status, queue, enum, pointer),
    function("hsa_amd_memory_async_copy_on_engine", status, *_COPY_ARGUMENTS, enum, c_bool),
    function(
        "hsa_amd_vmem_handle_create",
        status,
        hsa_amd_memory_pool_t,
        c_size_t,
        enum,
        c_uint64,
        POINTER(c_uint64),
    ),
    function("hsa_amd_vmem_handle_release", status, c_uint64),
    function("hsa_amd_vmem_address_reserve", status, POINTER(pointer), c_size_t, c_uint64, c_uint64),
    function("hsa_amd_vmem_address_reserve_align", status, POINTER(pointer), c_size_t, *[c_uint64] * 3),
    function("hsa_amd_vmem_address_free", status, pointer, c_size_t),
    function("hsa_amd_vmem_map", status, pointer, c_size_t, c_size_t, c_uint64, c_uint64),
    function("hsa_amd_vmem_unmap", status, pointer, c_size_t),
    function(
        "hsa_amd_vmem_set_access", status, pointer, c_size_t, POINTER(hsa_amd_memory_access_desc_t), c_size_t
    ),
    function("hsa_amd_vmem_export_shareable_handle", status, pointer, c_uint64, c_uint64),
    function("hsa_amd_vmem_import_shareable_handle", status, c_int32, POINTER(c_uint64)),
    function("hsa_amd_portable_export_dmabuf", status, pointer, c_size_t, pointer, pointer),
    function("hsa_amd_portable_export_dmabuf_v2", status, pointer, c_size_t, pointer, pointer, c_uint64),
    function("hsa_amd_ais_file_read", status, c_uint64, pointer, c_uint64, c_int64, pointer, pointer),
]
