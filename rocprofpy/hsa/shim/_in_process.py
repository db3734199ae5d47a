"""The probe and the runtime, as a Python program sees them from inside."""

import ctypes
import os
import re
from pathlib import Path

from rocprofpy.hsa.pyhsa import _session
from rocprofpy.hsa.pyhsa._core import hsa_system_info_t
from rocprofpy.hsa.pyhsa._declare import bind
from rocprofpy.hsa.shim._environment import PROBE


def load_probe() -> ctypes.CDLL:
    probe = ctypes.CDLL(str(PROBE))
    bind(probe, _session.FUNCTIONS)
    return probe


def runtime_is_started() -> bool:
    """Merely importing PyTorch loads the runtime, and does not start it."""
    loaded = set(re.findall(rb" (/.*/libhsa-runtime64[^/\n]*)\n", Path("/proc/self/maps").read_bytes()))
    attribute, answer = hsa_system_info_t.HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, ctypes.c_uint64()
    runtimes = (ctypes.CDLL(os.fsdecode(path), os.RTLD_NOLOAD) for path in loaded)
    return any(runtime.hsa_system_get_info(attribute, ctypes.byref(answer)) == 0 for runtime in runtimes)
