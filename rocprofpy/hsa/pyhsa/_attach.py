"""What `rocprofpy attach` and an attachable probe say to each other. They may be of different releases.

The probe greets. If it is ready, it is sent a controller's address, and answers with a byte of its state once
it collects. A byte, or the end of the connection, stops that. The probe then waits for the recorded kernels,
unless another byte comes, and hangs up.
"""

from ctypes import Structure, c_char, c_uint32
from enum import IntEnum

ATTACHABLE_VARIABLE = "ROCPROFPY_ATTACHABLE"
ATTACH_ADDRESS_START = (
    "rocprofpy-attach"  # then the inode of the pid namespace and the pid there, with dashes
)


class attach_state_t(IntEnum):
    ATTACH_READY = 1
    ATTACH_BUSY = 2
    ATTACH_PROFILED = 3  # by `run`, or by itself
    ATTACH_NO_RUNTIME = 4  # it has shut HSA down
    ATTACH_FAILED = 5
    ATTACH_COLLECTING = 6
    ATTACH_CROWDED = 7  # collecting, but not counting until kernels from before have ended


class attach_greeting_t(Structure):
    """The process's environment follows, each variable ended by a NUL. This layout never changes."""

    _fields_ = (
        ("abi_checksum", c_uint32),
        ("state", c_uint32),
        ("attached_pid", c_uint32),  # if it is busy
        ("environment_bytes", c_uint32),
    )


class attach_request_t(Structure):
    _fields_ = (("controller", c_char * 108),)
