"""What the probe and the controller say to each other. Both ends always come from one installation."""

from ctypes import Structure, c_char, c_uint8, c_uint32, c_uint64
from enum import IntEnum

from ._aqlprofile import hsa_ext_amd_aql_pm4_packet_t

CONTROLLER_VARIABLE = "ROCPROFPY_CONTROLLER"
KOKKOS_VARIABLE = "KOKKOS_TOOLS_LIBS"
MAX_AGENTS = 256
MAX_INTERVALS = 256
MAX_PERIODS = 64
MAX_PATH_BYTES = 4096


class question_t(IntEnum):
    ASK_SETTINGS = 1  # nothing -> settings_t
    ASK_AGENTS = 2  # runtime_report_t -> a byte for each of its agents, that agent's id
    ASK_SELECTION = 3  # kernel names, each ended by a NUL -> a byte each, non-zero if it is to be counted
    ASK_SIZES = 4  # nothing -> a group_sizes_t for each group of counters
    ASK_PACKETS = 5  # group_addresses_t -> a set_packets_t for each buffer set, then all their commands
    ASK_RANGES = 7  # the messages of a launch's ranges, each ended by a NUL -> a byte, non-zero to record it
    ASK_TRITON_SCRIPT = 8  # nothing -> the Python source that labels Triton's kernels
    TELL_SAMPLING_FAILED = 9  # sampling_failure_t -> nothing
    ASK_ROOTS = 10  # a code object's id, then a kernel's name -> each root_t of that kernel


class trace_t(IntEnum):
    """Bits, for what is recorded besides kernels."""

    TRACE_HIP_API = 1
    TRACE_HSA_API = 2
    TRACE_MARKER_API = 4
    TRACE_MEMORY_COPY = 8
    TRACE_MEMORY_ALLOCATION = 16
    TRACE_RCCL_API = 1 << 5
    TRACE_ROCSHMEM_API = 1 << 6
    TRACE_HIPFILE_API = 1 << 7
    TRACE_OMPT = 1 << 8
    TRACE_HIP_GRAPH = 1 << 9
    TRACE_HIP_EVENT = 1 << 10
    TRACE_SCRATCH_MEMORY = 1 << 11
    TRACE_KFD = 1 << 12
    # The rest adjust those. With none of OpenMP's categories, all are recorded.
    TRACE_NO_ARGUMENTS = 1 << 13
    TRACE_SCRATCH_BY_NAME = 1 << 14  # so that a runtime which cannot report it is worth a message
    TRACE_KOKKOS = 1 << 15
    TRACE_OMPT_THREAD = 1 << 16
    TRACE_OMPT_PARALLEL = 1 << 17
    TRACE_OMPT_TASK = 1 << 18
    TRACE_OMPT_SYNC = 1 << 19
    TRACE_OMPT_MUTEX = 1 << 20
    TRACE_OMPT_TARGET = 1 << 21
    TRACE_OMPT_DEVICE = 1 << 22
    TRACE_OMPT_ERROR = 1 << 23


# The traces that are made from HIP's calls, and from those of any library that the interposer serves.
HIP_CALLS = trace_t.TRACE_HIP_API | trace_t.TRACE_HIP_GRAPH | trace_t.TRACE_HIP_EVENT
LIBRARY_CALLS = (
    HIP_CALLS
    | trace_t.TRACE_RCCL_API
    | trace_t.TRACE_ROCSHMEM_API
    | trace_t.TRACE_HIPFILE_API
    | trace_t.TRACE_OMPT
)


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


class runtime_report_t(Structure):
    _fields_ = (
        ("runtime_path", c_char * MAX_PATH_BYTES),
        ("agent_count", c_uint32),
        ("agents", agent_report_t * MAX_AGENTS),
    )


class period_t(Structure):
    """Nanoseconds off, then on, `repeats` times or for ever if that is zero."""

    _fields_ = (("delay", c_uint64), ("length", c_uint64), ("repeats", c_uint64))


class interval_t(Structure):
    _fields_ = (("first", c_uint64), ("last", c_uint64))


class intervals_t(Structure):
    """Inclusive, counted from 1. With no interval, everything is inside."""

    _fields_ = (("count", c_uint32), ("items", interval_t * MAX_INTERVALS))


class pc_sampling_config_t(Structure):
    """The method and units are ROCr's."""

    _fields_ = (
        ("interval", c_uint64),
        ("method", c_uint32),
        ("units", c_uint32),
        ("on_agent", c_uint8 * MAX_AGENTS),
    )


class sampling_step_t(IntEnum):
    SAMPLING_RUNTIME_IS_OLD = 1
    SAMPLING_IS_NOT_OFFERED = 2
    SAMPLING_HAS_NO_ROOM = 3
    SAMPLING_WAS_REFUSED = 4


class sampling_failure_t(Structure):
    _fields_ = (("step", c_uint32), ("status", c_uint32))


class pass_config_t(Structure):
    """What is counted, and where dispatches and counts go. Each session has its own."""

    _fields_ = (
        ("folder", c_char * MAX_PATH_BYTES),
        ("serialize", c_uint8),
        ("gpus_are_shared", c_uint8),
        ("select_kernels", c_uint64),  # a number that stands for the filter, or zero without one
        ("device_wide", c_uint8),
        ("launch_stacks", c_uint8),
        ("poll_interval", c_uint64),  # for device-wide counters, in nanoseconds; zero is only when asked
        ("launches_per_group", c_uint32),
        ("replay_budget", c_uint64),  # in bytes; zero if kernels are not replayed
        ("iterations", intervals_t),
        ("dispatches", intervals_t),
        ("records_keys", c_uint8),
        ("pc_sampling", pc_sampling_config_t),
    )


class settings_t(Structure):
    """What holds for a process's whole life, or for one session of it."""

    _fields_ = (
        ("process", c_uint32),
        ("folder", c_char * MAX_PATH_BYTES),
        ("traces", c_uint32),
        ("period_count", c_uint32),
        ("periods", period_t * MAX_PERIODS),
        ("start_paused", c_uint8),
        ("select_ranges", c_uint8),
        ("in_sessions", c_uint8),  # then the config is empty until one begins
        ("config", pass_config_t),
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
    """`stop` reads the counters before it stops them. The last two are for device-wide counting alone."""

    _fields_ = (
        ("start", hsa_ext_amd_aql_pm4_packet_t),
        ("stop", hsa_ext_amd_aql_pm4_packet_t),
        ("read", hsa_ext_amd_aql_pm4_packet_t),
        ("enable", hsa_ext_amd_aql_pm4_packet_t),  # makes the waves of the queue that runs it count
    )


class queue_report_t(Structure):
    _fields_ = (("queue_id", c_uint32), ("agent_id", c_uint32), ("size", c_uint32), ("type", c_uint32))
