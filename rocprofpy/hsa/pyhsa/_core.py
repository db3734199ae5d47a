"""hsa.h: agents, signals, queues, packets and executables."""

from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int64, c_size_t, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from enum import IntEnum

from ._declare import function

status = c_uint32
enum = c_uint32


class hsa_status_t(IntEnum):
    HSA_STATUS_SUCCESS = 0
    HSA_STATUS_INFO_BREAK = 1
    HSA_STATUS_ERROR = 0x1000
    HSA_STATUS_ERROR_INVALID_ARGUMENT = 0x1001
    HSA_STATUS_ERROR_OUT_OF_RESOURCES = 0x1008
    HSA_STATUS_ERROR_NOT_INITIALIZED = 0x100B


class hsa_system_info_t(IntEnum):
    HSA_SYSTEM_INFO_TIMESTAMP = 2
    HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY = 3
    HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT = 0x202


class hsa_extension_t(IntEnum):
    HSA_EXTENSION_AMD_LOADER = 0x201
    HSA_EXTENSION_AMD_AQLPROFILE = 0x202


class hsa_agent_info_t(IntEnum):
    HSA_AGENT_INFO_NAME = 0
    HSA_AGENT_INFO_DEVICE = 17


class hsa_device_type_t(IntEnum):
    HSA_DEVICE_TYPE_CPU = 0
    HSA_DEVICE_TYPE_GPU = 1


class hsa_queue_type_t(IntEnum):
    HSA_QUEUE_TYPE_MULTI = 0
    HSA_QUEUE_TYPE_SINGLE = 1
    HSA_QUEUE_TYPE_COOPERATIVE = 2


class hsa_packet_type_t(IntEnum):
    HSA_PACKET_TYPE_VENDOR_SPECIFIC = 0
    HSA_PACKET_TYPE_INVALID = 1
    HSA_PACKET_TYPE_KERNEL_DISPATCH = 2
    HSA_PACKET_TYPE_BARRIER_AND = 3
    HSA_PACKET_TYPE_AGENT_DISPATCH = 4
    HSA_PACKET_TYPE_BARRIER_OR = 5


class hsa_packet_header_t(IntEnum):
    """Bit positions in a packet's header."""

    HSA_PACKET_HEADER_TYPE = 0
    HSA_PACKET_HEADER_BARRIER = 8
    HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE = 9
    HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE = 11


class hsa_fence_scope_t(IntEnum):
    HSA_FENCE_SCOPE_NONE = 0
    HSA_FENCE_SCOPE_AGENT = 1
    HSA_FENCE_SCOPE_SYSTEM = 2


class hsa_signal_condition_t(IntEnum):
    HSA_SIGNAL_CONDITION_EQ = 0
    HSA_SIGNAL_CONDITION_NE = 1
    HSA_SIGNAL_CONDITION_LT = 2
    HSA_SIGNAL_CONDITION_GTE = 3


class hsa_wait_state_t(IntEnum):
    HSA_WAIT_STATE_BLOCKED = 0
    HSA_WAIT_STATE_ACTIVE = 1


class hsa_symbol_kind_t(IntEnum):
    HSA_SYMBOL_KIND_KERNEL = 1


class hsa_executable_symbol_info_t(IntEnum):
    HSA_EXECUTABLE_SYMBOL_INFO_TYPE = 0
    HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH = 1
    HSA_EXECUTABLE_SYMBOL_INFO_NAME = 2
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE = 11
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT = 12
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE = 13
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE = 14
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT = 22


class hsa_agent_t(Structure):
    _fields_ = (("handle", c_uint64),)


class hsa_signal_t(Structure):
    _fields_ = (("handle", c_uint64),)


class hsa_executable_t(Structure):
    _fields_ = (("handle", c_uint64),)


class hsa_executable_symbol_t(Structure):
    _fields_ = (("handle", c_uint64),)


class hsa_loaded_code_object_t(Structure):
    _fields_ = (("handle", c_uint64),)


class hsa_region_t(Structure):
    _fields_ = (("handle", c_uint64),)


class hsa_dim3_t(Structure):
    _fields_ = (("x", c_uint32), ("y", c_uint32), ("z", c_uint32))


class hsa_queue_t(Structure):
    _fields_ = (
        ("type", c_uint32),
        ("features", c_uint32),
        ("base_address", pointer),
        ("doorbell_signal", hsa_signal_t),
        ("size", c_uint32),
        ("reserved1", c_uint32),
        ("id", c_uint64),
    )


class hsa_kernel_dispatch_packet_t(Structure):
    _fields_ = (
        ("header", c_uint16),
        ("setup", c_uint16),
        ("workgroup_size_x", c_uint16),
        ("workgroup_size_y", c_uint16),
        ("workgroup_size_z", c_uint16),
        ("reserved0", c_uint16),
        ("grid_size_x", c_uint32),
        ("grid_size_y", c_uint32),
        ("grid_size_z", c_uint32),
        ("private_segment_size", c_uint32),
        ("group_segment_size", c_uint32),
        ("kernel_object", c_uint64),
        ("kernarg_address", pointer),
        ("reserved2", c_uint64),
        ("completion_signal", hsa_signal_t),
    )


class hsa_barrier_and_packet_t(Structure):
    _fields_ = (
        ("header", c_uint16),
        ("reserved0", c_uint16),
        ("reserved1", c_uint32),
        ("dep_signal", hsa_signal_t * 5),
        ("reserved2", c_uint64),
        ("completion_signal", hsa_signal_t),
    )


queue = POINTER(hsa_queue_t)
agent_callback = CFUNCTYPE(status, hsa_agent_t, pointer)
queue_error_callback = CFUNCTYPE(None, status, queue, pointer)
symbol_callback = CFUNCTYPE(status, hsa_executable_t, hsa_agent_t, hsa_executable_symbol_t, pointer)
_QUEUE_CREATE_ARGUMENTS = (
    *(hsa_agent_t, c_uint32, enum),  # agent, packets in the ring, type
    *(queue_error_callback, pointer),
    *(c_uint32, c_uint32),  # private and group segment sizes
    POINTER(queue),
)
_ORDERINGS = ("relaxed", "scacquire", "screlease", "scacq_screl")
_LOAD_ORDERINGS = ("relaxed", "scacquire")
_STORE_ORDERINGS = ("relaxed", "screlease")

FUNCTIONS = [
    function("hsa_init", status),
    function("hsa_shut_down", status),
    function("hsa_status_string", status, status, POINTER(c_char_p)),
    function("hsa_system_get_info", status, enum, pointer),
    function("hsa_system_get_major_extension_table", status, c_uint16, c_uint16, c_size_t, pointer),
    function("hsa_iterate_agents", status, agent_callback, pointer),
    function("hsa_agent_get_info", status, hsa_agent_t, enum, pointer),
    function("hsa_queue_create", status, *_QUEUE_CREATE_ARGUMENTS),
    function("hsa_queue_destroy", status, queue),
    function("hsa_queue_inactivate", status, queue),
    *(function(f"hsa_queue_add_write_index_{order}", c_uint64, queue, c_uint64) for order in _ORDERINGS),
    *(
        function(f"hsa_queue_cas_write_index_{order}", c_uint64, queue, c_uint64, c_uint64)
        for order in _ORDERINGS
    ),
    *(
        function(f"hsa_queue_load_{index}_index_{order}", c_uint64, queue)
        for index in ("read", "write")
        for order in _LOAD_ORDERINGS
    ),
    *(
        function(f"hsa_queue_store_{index}_index_{order}", None, queue, c_uint64)
        for index in ("read", "write")
        for order in _STORE_ORDERINGS
    ),
    function("hsa_memory_allocate", status, hsa_region_t, c_size_t, POINTER(pointer)),
    function("hsa_memory_free", status, pointer),
    function("hsa_memory_copy", status, pointer, pointer, c_size_t),
    function("hsa_signal_subtract_screlease", None, hsa_signal_t, c_int64),
    *(function(f"hsa_signal_store_{order}", None, hsa_signal_t, c_int64) for order in _STORE_ORDERINGS),
    function("hsa_signal_create", status, c_int64, c_uint32, pointer, POINTER(hsa_signal_t)),
    function("hsa_signal_destroy", status, hsa_signal_t),
    *(function(f"hsa_signal_load_{order}", c_int64, hsa_signal_t) for order in _LOAD_ORDERINGS),
    *(
        function(f"hsa_signal_wait_{order}", c_int64, hsa_signal_t, enum, c_int64, c_uint64, enum)
        for order in _LOAD_ORDERINGS
    ),
    function("hsa_executable_freeze", status, hsa_executable_t, c_char_p),
    function("hsa_executable_destroy", status, hsa_executable_t),
    function("hsa_executable_symbol_get_info", status, hsa_executable_symbol_t, enum, pointer),
    function(
        "hsa_executable_iterate_agent_symbols",
        status,
        hsa_executable_t,
        hsa_agent_t,
        symbol_callback,
        pointer,
    ),
]
