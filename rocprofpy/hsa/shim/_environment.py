"""The environment that makes ROCr load the probe."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy._preload import preloading
from rocprofpy.hsa.pyhsa._attach import ATTACHABLE_VARIABLE
from rocprofpy.hsa.pyhsa._messages import CONTROLLER_VARIABLE, KOKKOS_VARIABLE, LIBRARY_CALLS, trace_t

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


def kokkos_variables(environment: Mapping[str, str]) -> dict[str, str]:
    for name in KOKKOS_VARIABLE, "KOKKOS_PROFILE_LIBRARY":
        if (tool := environment.get(name)) and Path(tool).name != INTERPOSER.name:
            raise RocprofpyError(
                f"{name} names {tool}, and Kokkos loads only one tool. Unset it, or leave out --kokkos-trace."
            )
    return {KOKKOS_VARIABLE: str(INTERPOSER)}


def attachable_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """With these, only a program that starts the GPU runtime loads the probe, so they suit a whole shell."""
    return tool_variables(environment) | {ATTACHABLE_VARIABLE: "1"}


@contextmanager
def as_attachable(environment: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
    with preloading([PROBE], environment) as preloaded:
        yield preloaded | attachable_variables(environment)


@contextmanager
def with_probe(
    environment: Mapping[str, str], controller_address: str, traces: int
) -> Iterator[dict[str, str]]:
    interposed = traces & (LIBRARY_CALLS | trace_t.TRACE_MARKER_API)
    kokkos = kokkos_variables(environment) if traces & trace_t.TRACE_KOKKOS else {}
    with preloading([PROBE, INTERPOSER] if interposed else [PROBE], environment) as preloaded:
        yield preloaded | kokkos | tool_variables(environment) | {CONTROLLER_VARIABLE: controller_address}
