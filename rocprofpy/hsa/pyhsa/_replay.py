"""Kernel replay: what the controller tells the probe about a kernel, and the record of one that ran once."""

from ctypes import Structure, c_uint32, c_uint64
from enum import IntEnum


class once_reason_t(IntEnum):
    """Why a dispatch was not run for every group. Captures hold these numbers."""

    ONCE_HOST_MEMORY = 1
    ONCE_HOST_CALL = 2
    ONCE_COOPERATIVE = 3
    ONCE_COLLECTIVE = 4
    ONCE_OVER_BUDGET = 5
    ONCE_PEER_MEMORY = 6
    ONCE_SHARED_MEMORY = 7
    ONCE_FINE_GRAINED = 8
    ONCE_UNKNOWN_MEMORY = 9
    ONCE_HIDDEN_ADDRESS = 10
    ONCE_HOST_WRITES = 11
    ONCE_NOT_ALONE = 12
    ONCE_COPY_WAITING = 13
    ONCE_UNKNOWN_CODE = 14
    ONCE_NOT_SAVED = 15
    ONCE_CUT_SHORT = 16
    ONCE_UNSEEN_WORK = 17


class unreplayed_record_t(Structure):
    _fields_ = (
        ("dispatch_id", c_uint64),
        ("bytes", c_uint64),  # as much of its reach as had been found
        ("reason", c_uint32),
        ("unused", c_uint32),
    )


class root_kind_t(IntEnum):
    """The ways in which a kernel gets at memory."""

    ROOT_END = 0  # closes the list, so that only an unknown kernel has an empty one
    ROOT_COLLECTIVE = 1
    # At an address in its code object.
    ROOT_VARIABLE = 2
    ROOT_WRITABLE_SEGMENT = 3
    # The rest are at an offset in its arguments.
    ROOT_POINTER = 4
    ROOT_TARGET = 5  # a pointer that it only writes through, and its only one
    ROOT_VALUE = 6  # which may hold pointers anywhere
    ROOT_HOSTCALL_BUFFER = 7
    ROOT_PRINTF_BUFFER = 8


class root_t(Structure):
    _fields_ = (("offset", c_uint64), ("bytes", c_uint64), ("kind", c_uint32), ("unused", c_uint32))
