"""The binary files of a capture, as the probe writes them. Changing one needs a new capture version.

Times are nanoseconds on CLOCK_BOOTTIME, and zero stands for never.
"""

from ctypes import Structure, c_char, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from enum import IntEnum

from ._loader import kernel_descriptor_t

CAPTURE_VERSION = 1
NO_AGENT = 0xFFFFFFFF
STREAM_MAGIC = "RPYSTRM1"
# Bits in the dispatch id that opens a record of samples, which say that another kernel ran meanwhile.
OVERLAPPED = 1 << 63
GPU_SHARED = 1 << 62  # that kernel was another process's


class stream_header_t(Structure):
    """Opens every binary file. Records follow; one that was reserved but never filled in is all zero."""

    _fields_ = (
        ("magic", c_char * 8),
        ("version", c_uint32),
        ("record_bytes", c_uint32),
        ("reserved_records", c_uint64),
        ("dropped_records", c_uint64),
        ("opened_at", c_uint64),
        ("closed_at", c_uint64),  # zero if the process died first
        ("unused", c_uint64 * 2),
    )


class text_t(Structure):
    """A piece of the strings file."""

    _fields_ = (("offset", c_uint32), ("length", c_uint32))


class dispatch_state_t(IntEnum):
    DISPATCH_UNWRITTEN = 0
    DISPATCH_SUBMITTED = 1
    DISPATCH_FINISHED = 2


class dispatch_record_t(Structure):
    """Like kernels and code objects, a dispatch has its position in the file, counted from 1, as its id."""

    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("correlation_id", c_uint32),
        ("range_id", c_uint32),
        ("kernel_id", c_uint32),  # zero if the kernel did not come from ROCr's loader
        ("queue_id", c_uint32),
        ("thread_id", c_uint32),
        ("grid_x", c_uint32),
        ("grid_y", c_uint32),
        ("grid_z", c_uint32),
        ("group_segment_size", c_uint32),
        ("private_segment_size", c_uint32),
        ("workgroup_x", c_uint16),
        ("workgroup_y", c_uint16),
        ("workgroup_z", c_uint16),
        ("agent_id", c_uint8),
        ("state", c_uint8),
    )


class kernel_record_t(Structure):
    _fields_ = (
        ("kernel_object", c_uint64),
        ("name", text_t),
        ("code_object_id", c_uint32),
        ("agent_id", c_uint32),
        ("kernarg_segment_size", c_uint32),
        ("kernarg_segment_alignment", c_uint32),
        ("descriptor", kernel_descriptor_t),
    )


class code_object_record_t(Structure):
    _fields_ = (
        ("loaded_at", c_uint64),
        ("unloaded_at", c_uint64),
        ("load_base", c_uint64),
        ("load_size", c_uint64),
        ("load_delta", c_int64),
        ("memory_base", c_uint64),
        ("memory_size", c_uint64),
        ("uri", text_t),
        ("agent_id", c_uint32),
        ("storage_type", c_uint32),
    )


class call_record_t(Structure):
    """A call's id is the correlation id of what it launched."""

    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("thread_id", c_uint32),
        ("function", c_uint16),
        ("stream", c_uint16),  # one more than the HIP stream's number, or zero if that is unknown
    )


class marker_kind_t(IntEnum):
    MARKER_MARK = 1
    MARKER_THREAD_RANGE = 2
    MARKER_PROCESS_RANGE = 3
    MARKER_PAUSE = 4
    MARKER_RESUME = 5
    MARKER_LAUNCH = 6  # hidden; the moment of launches that were made while a started range was open


class marker_record_t(Structure):
    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("message", text_t),
        ("thread_id", c_uint32),
        ("enclosing_id", c_uint32),
        ("kind", c_uint32),
        ("hidden", c_uint32),  # begun while nothing was collected; kept to name the kernels inside it
    )


class copy_record_t(Structure):
    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("bytes", c_uint64),
        ("correlation_id", c_uint32),
        ("thread_id", c_uint32),
        ("source_agent_id", c_uint32),
        ("destination_agent_id", c_uint32),
    )


class allocation_kind_t(IntEnum):
    """In rocprofv3's order."""

    MEMORY_ALLOCATION_ALLOCATE = 1
    MEMORY_ALLOCATION_VMEM_ALLOCATE = 2
    MEMORY_ALLOCATION_FREE = 3
    MEMORY_ALLOCATION_VMEM_FREE = 4


class allocation_record_t(Structure):
    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("address", c_uint64),
        ("bytes", c_uint64),  # this and the agent are not known for a free
        ("correlation_id", c_uint32),
        ("thread_id", c_uint32),
        ("agent_id", c_uint32),
        ("kind", c_uint32),
    )


class packet_key_record_t(Structure):
    """Says which dispatch a slot of a hardware ring holds, from `sent_at` on."""

    _fields_ = (
        ("key", c_uint64),  # the doorbell in the upper half, and the slot in the lower
        ("sent_at", c_uint64),
        ("dispatch_id", c_uint64),  # zero for one that is not recorded
        ("group", c_uint64),  # one more than the number in its samples file's name, or zero if not counted
    )


class pc_sample_record_t(Structure):
    """A PC sample as ROCr delivers it. Only stochastic ones fill the snapshot."""

    _fields_ = (
        ("pc", c_uint64),
        ("exec_mask", c_uint64),
        ("workgroup_x", c_uint32),
        ("workgroup_y", c_uint32),
        ("workgroup_z", c_uint32),
        ("wave_and_chiplet", c_uint32),
        ("hardware_ids", c_uint32),
        ("snapshot", c_uint32),
        ("snapshot_1", c_uint32),
        ("snapshot_2", c_uint32),
        ("time", c_uint64),
        ("key", c_uint64),
    )
