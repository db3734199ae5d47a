"""The environment that makes ROCr load the probe."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rocprofpy._preload import preloading
from rocprofpy.hsa.pyhsa._messages import CONTROLLER_VARIABLE, trace_t

PROBE = Path(__file__).with_name("librocprofpy_probe.so")
INTERPOSER = Path(__file__).with_name("librocprofpy_interposer.so")


def tool_variables(environment: Mapping[str, str]) -> dict[str, str]:
    # ROCr splits the list at spaces, and understands backslashes.
    quoted = re.sub(r'[ "\\]', r"\\\g<0>", str(PROBE))
    others = environment.get("HSA_TOOLS_LIB", "").replace(quoted, "").strip()
    return {
        "HSA_TOOLS_LIB": f"{others} {quoted}".lstrip(),
        # Without this, ROCr ignores HSA_TOOLS_LIB when a rocprofiler-sdk client, such as PyTorch, is there.
        "HSA_TOOLS_ROCPROFILER_V1_TOOLS": "1",
        "HSA_TOOLS_REPORT_LOAD_FAILURE": "1",
    }


@contextmanager
def with_probe(
    environment: Mapping[str, str], controller_address: str, traces: int
) -> Iterator[dict[str, str]]:
    interposed = traces & (trace_t.TRACE_HIP_API | trace_t.TRACE_MARKER_API)
    with preloading([PROBE, INTERPOSER] if interposed else [PROBE], environment) as preloaded:
        yield preloaded | tool_variables(environment) | {CONTROLLER_VARIABLE: controller_address}
