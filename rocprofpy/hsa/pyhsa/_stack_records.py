"""The files of launch stacks, as the probe writes them. docs/capture.md describes them."""

from ctypes import Structure, c_uint32, c_uint64

from ._records import text_t

LAUNCH_STACKS_FILE = "launch_stacks.bin"
STACK_FRAMES_FILE = "stack_frames.bin"
STACK_TEXTS_FILE = "stack_texts.bin"


class launch_stack_record_t(Structure):
    _fields_ = (("dispatch_id", c_uint32), ("frame_id", c_uint32))  # the innermost frame


class stack_frame_record_t(Structure):
    """A frame's id is its position, counted from 1, and is greater than its caller's."""

    _fields_ = (
        ("caller_id", c_uint32),  # zero for the outermost
        ("line", c_uint32),  # of a Python frame
        ("address", c_uint64),  # of a native frame's call, as its binary numbers it; zero for Python
        ("modified_ns", c_uint64),  # the binary's time of change, or zero if its file was gone
        ("file", text_t),  # the binary, or Python's source
        ("function", text_t),  # of a Python frame
    )
