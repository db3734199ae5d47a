"""The probe's functions for the Python API."""

from ctypes import POINTER, c_bool, c_char_p, c_uint32, c_uint64, c_void_p

from ._declare import function
from ._messages import queue_report_t, settings_t

FUNCTIONS = [
    function("rocprofpy_enable", c_bool, c_char_p),
    function("rocprofpy_is_attached", c_bool),
    function("rocprofpy_begin", c_bool, POINTER(settings_t)),
    function("rocprofpy_collect", None, c_bool),
    function("rocprofpy_end", c_uint64),
    function("rocprofpy_set_fence", None),
    function("rocprofpy_queues_behind_fence", c_uint32),
    function("rocprofpy_queues", c_uint32, POINTER(queue_report_t), c_uint32),
    function("rocprofpy_poll", c_bool),
    function("rocprofpy_keep_markers", None, c_bool),
    function("rocprofpy_has_ranges", c_bool),
    function("rocprofpy_range_method", c_void_p, c_bool),
    function("rocprofpy_range_start", c_uint64, c_char_p),
    function("rocprofpy_range_stop", None, c_uint64),
    function("rocprofpy_ranges", c_uint64),
    function("rocprofpy_set_ranges", None, c_uint64),
]
