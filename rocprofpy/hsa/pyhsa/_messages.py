"""What the probe and the controller say to each other. Both ends always come from one installation."""

from ctypes import Structure, c_char, c_uint8, c_uint32, c_uint64
from enum import IntEnum

from ._aqlprofile import hsa_ext_amd_aql_pm4_packet_t

CONTROLLER_VARIABLE = "ROCPROFPY_CONTROLLER"
MAX_AGENTS = 256
MAX_INTERVALS = 256
MAX_PATH_BYTES = 4096


class question_t(IntEnum):
    ASK_SETTINGS = 1  # hello_t -> settings_t
    ASK_SELECTION = 2  # kernel names, each ended by a NUL -> a byte each, non-zero if it is to be counted
    ASK_SIZES = 3  # nothing -> a group_sizes_t for each group of counters
    ASK_PACKETS = 4  # group_addresses_t -> a set_packets_t for each buffer set, then all their commands
    TELL_STALL = 5  # the running kernel's name and the waiting one's, each ended by a NUL -> nothing


class message_t(Structure):
    """Precedes each question and each answer."""

    _fields_ = (("question", c_uint32), ("process", c_uint32), ("agent_id", c_uint32), ("size", c_uint32))


class agent_report_t(Structure):
    _fields_ = (
        ("device_type", c_uint32),
        ("driver_node", c_uint32),
        ("domain", c_uint32),
        ("location_id", c_uint32),
        ("family_id", c_uint32),  # zero if the runtime does not say
        ("product_name", c_char * 64),
    )


class hello_t(Structure):
    _fields_ = (
        ("timestamp_frequency", c_uint64),
        ("runtime_path", c_char * MAX_PATH_BYTES),
        ("agent_count", c_uint32),
        ("agents", agent_report_t * MAX_AGENTS),
    )


class interval_t(Structure):
    _fields_ = (("first", c_uint64), ("last", c_uint64))


class intervals_t(Structure):
    """Inclusive, counted from 1. With no interval, everything is inside."""

    _fields_ = (("count", c_uint32), ("items", interval_t * MAX_INTERVALS))


class settings_t(Structure):
    _fields_ = (
        ("process", c_uint32),
        ("folder", c_char * MAX_PATH_BYTES),
        ("agent_ids", c_uint8 * MAX_AGENTS),  # this and the next follow the order of the hello's agents
        ("counted_agents", c_uint8 * MAX_AGENTS),
        ("serialize", c_uint8),
        ("select_kernels", c_uint8),
        ("launches_per_group", c_uint32),
        ("iterations", intervals_t),
        ("dispatches", intervals_t),
    )


class group_sizes_t(Structure):
    """The memory that one group of counters needs. The strides are per buffer set."""

    _fields_ = (
        ("group", c_uint32),
        ("set_count", c_uint32),
        ("command_stride", c_uint32),
        ("output_stride", c_uint32),
        ("output_bytes", c_uint32),
    )


class group_addresses_t(Structure):
    _fields_ = (("group", c_uint32), ("commands", c_uint64), ("outputs", c_uint64))


class set_packets_t(Structure):
    """`stop` reads the counters before it stops them."""

    _fields_ = (("start", hsa_ext_amd_aql_pm4_packet_t), ("stop", hsa_ext_amd_aql_pm4_packet_t))
