"""The optional binary files for arguments, scratch memory, HIP's events and the driver's events."""

from ctypes import Structure, c_int32, c_uint32, c_uint64
from enum import IntEnum

WORDS_IN_A_RECORD = 3


class argument_record_t(Structure):
    """A call's words, which _signatures.py describes, fill consecutive records."""

    _fields_ = (
        ("call", c_uint32),  # its id, in the first of them alone
        ("record_count", c_uint32),
        ("words", c_uint64 * WORDS_IN_A_RECORD),
    )


class scratch_kind_t(IntEnum):
    """In rocprofv3's order."""

    SCRATCH_MEMORY_ALLOC = 1
    SCRATCH_MEMORY_FREE = 2
    SCRATCH_MEMORY_ASYNC_RECLAIM = 3


class scratch_record_t(Structure):
    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("bytes", c_uint64),  # known only for an allocation
        ("thread_id", c_uint32),
        ("agent_id", c_uint32),
        ("queue_id", c_uint32),  # zero for a queue of the runtime's own
        ("flags", c_uint32),
        ("kind", c_uint32),
    )


class barrier_record_t(Structure):
    """A packet that HIP wrote to record an event or to wait for one, with the GPU's times."""

    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("correlation_id", c_uint32),
        ("thread_id", c_uint32),
        ("agent_id", c_uint32),
        ("queue_id", c_uint32),
    )


class kfd_event_t(IntEnum):
    """The kernel driver's numbers."""

    KFD_MIGRATE_START = 5
    KFD_MIGRATE_END = 6
    KFD_PAGE_FAULT_START = 7
    KFD_PAGE_FAULT_END = 8
    KFD_QUEUE_EVICTION = 9
    KFD_QUEUE_RESTORE = 10
    KFD_UNMAP_FROM_GPU = 11
    KFD_DROPPED_EVENTS = 14


class kfd_record_t(Structure):
    """One line of the driver's. It names a GPU by its gpu_id, and the host's memory by zero."""

    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),  # the same
        ("page", c_uint64),
        ("pages", c_uint64),
        ("thread_id", c_uint32),  # the process's first thread, as the driver names no other
        ("event", c_uint32),
        ("gpu", c_uint32),  # for a migration, where it goes
        ("source_gpu", c_uint32),
        ("cause", c_int32),  # a trigger's number, a letter, or how many events were dropped
    )
