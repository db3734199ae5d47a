"""The probe and the runtime, as a Python program sees them from inside."""

import ctypes
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from rocprofpy.hsa.pyhsa import _session
from rocprofpy.hsa.pyhsa._core import hsa_system_info_t
from rocprofpy.hsa.pyhsa._declare import bind
from rocprofpy.hsa.shim._environment import INTERPOSER, PROBE


@cache
def load_probe() -> ctypes.CDLL:
    probe = ctypes.CDLL(str(PROBE))
    bind(probe, _session.FUNCTIONS)
    return probe


def load_interposer() -> Callable[[], object]:
    """Puts the interposer in front of HIP and ROCTx. What it returns does so for later libraries."""
    ctypes.CDLL(str(PROBE), os.RTLD_GLOBAL)
    interpose = ctypes.PyDLL(str(INTERPOSER), os.RTLD_GLOBAL).rocprofpy_interpose  # the GIL is its lock
    interpose()
    return interpose


def range_function(*, enters: bool) -> Callable[[bytes], object]:
    """The probe's function that enters or leaves a range, as a built-in one."""
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
    make = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    function: Callable[[bytes], object] = make(load_probe().rocprofpy_range_method(enters), None, None)
    return function


def runtime_is_started() -> bool:
    """Merely importing PyTorch loads the runtime, and does not start it."""
    loaded = set(re.findall(rb" (/.*/libhsa-runtime64[^/\n]*)\n", Path("/proc/self/maps").read_bytes()))
    attribute, answer = hsa_system_info_t.HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, ctypes.c_uint64()
    runtimes = (ctypes.CDLL(os.fsdecode(path), os.RTLD_NOLOAD) for path in loaded)
    return any(runtime.hsa_system_get_info(attribute, ctypes.byref(answer)) == 0 for runtime in runtimes)
