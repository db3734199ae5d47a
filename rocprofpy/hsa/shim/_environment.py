"""The environment that makes ROCr load the probe."""

import re
from collections.abc import Mapping
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.pyhsa._messages import CONTROLLER_VARIABLE

PROBE = Path(__file__).with_name("librocprofpy_probe.so")


def with_probe(environment: Mapping[str, str], controller_address: str) -> dict[str, str]:
    if not PROBE.exists():
        raise RocprofpyError(f"The probe {PROBE} is missing: reinstall rocprofpy.")
    # ROCr splits the list at spaces, and understands backslashes.
    quoted = re.sub(r'[ "\\]', r"\\\g<0>", str(PROBE))
    return {
        **environment,
        CONTROLLER_VARIABLE: controller_address,
        "HSA_TOOLS_LIB": f"{environment.get('HSA_TOOLS_LIB', '')} {quoted}".lstrip(),
        # Without this, ROCr ignores HSA_TOOLS_LIB when a rocprofiler-sdk client, such as PyTorch, is there.
        "HSA_TOOLS_ROCPROFILER_V1_TOOLS": "1",
        "HSA_TOOLS_REPORT_LOAD_FAILURE": "1",
    }
