"""What AMD's development headers add after ROCm 7.2. No runtime that has these has been run."""

from ctypes import POINTER, Structure, c_uint8, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as pointer

from ._core import enum, hsa_agent_t, hsa_signal_t, queue, queue_error_callback, status
from ._declare import function

HSA_AMD_QUEUE_CREATE_DESC_VERSION = 1
HSA_AMD_QUEUE_ENGINE_COMPUTE = 0
HSA_AMD_PACKET_TYPE_EXT_KERNEL_DISPATCH = 3


class hsa_amd_queue_create_desc_t(Structure):
    _fields_ = (
        ("version", c_uint16),
        ("flags", c_uint16),
        ("engine_type", c_uint8),
        ("queue_size_bytes", c_uint32),
        ("priority", enum),
        ("callback", queue_error_callback),
        ("callback_data", pointer),
        ("queue", queue),
        ("cu_mask", pointer),
        ("type", enum),
        ("private_segment_size", c_uint32),
        ("cu_mask_count", c_uint32),
        ("unused", c_uint8 * 36),
    )


class hsa_amd_ext_kernel_dispatch_packet_t(Structure):
    """Where it has a field of the ordinary dispatch packet, the offset is the same."""

    _fields_ = (
        ("header", c_uint16),
        ("amd_format", c_uint8),
        ("setup", c_uint8),
        ("workgroup_size", c_uint16 * 3),
        ("cluster_count_x", c_uint32),
        ("cluster_count_y", c_uint16),
        ("cluster_count_z", c_uint16),
        ("cluster_size", c_uint8 * 3),
        ("private_segment_size", c_uint32),
        ("group_segment_size", c_uint32),
        ("kernel_object", c_uint64),
        ("kernarg_address", pointer),
        ("dep_signal", hsa_signal_t),
        ("completion_signal", hsa_signal_t),
    )


FUNCTIONS = [
    function("hsa_amd_queue_create", status, hsa_agent_t, POINTER(hsa_amd_queue_create_desc_t), c_uint32),
    function("hsa_amd_memory_async_batch_copy", status, pointer, c_uint32, c_uint32, pointer),
    function(
        "hsa_amd_counted_queue_acquire",
        status,
        hsa_agent_t,
        enum,
        enum,
        queue_error_callback,
        pointer,
        c_uint64,
        POINTER(queue),
    ),
]
