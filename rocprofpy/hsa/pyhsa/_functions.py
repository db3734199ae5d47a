"""The API functions that can be traced. A call's record holds a position in TRACED_FUNCTIONS."""

from pathlib import Path
from typing import NamedTuple

from ._messages import HIP_CALLS, trace_t
from ._table import AMD_EXT_SLOTS, CORE_SLOTS


class TracedLibrary(NamedTuple):
    name: str  # of its list of signatures
    traces: int  # any of these makes the probe record its calls
    file: str | None  # a part of its file's name, unless it calls us and needs no wrappers
    missing_status: int = 0  # what a function returns that this release of the library lacks

    @property
    def signatures(self) -> list[str]:
        lines = (Path(__file__).with_name("signatures") / f"{self.name}.txt").read_text().splitlines()
        return [line for line in lines if not line.startswith("#")]

    @property
    def functions(self) -> tuple[str, ...]:
        return tuple(line.partition("(")[0].rpartition(" ")[2] for line in self.signatures)


LIBRARIES = (
    TracedLibrary("hip", HIP_CALLS, "libamdhip64", 801),  # hipErrorNotSupported
    TracedLibrary("rccl", trace_t.TRACE_RCCL_API, "librccl", 5),  # ncclInvalidUsage
    TracedLibrary("rocshmem", trace_t.TRACE_ROCSHMEM_API, "librocshmem"),
    TracedLibrary("hipfile", trace_t.TRACE_HIPFILE_API, "libhipfile", -1),
    TracedLibrary("ompt", trace_t.TRACE_OMPT, None),
)
HIP_FUNCTIONS = LIBRARIES[0].functions
HSA_FUNCTIONS = (*CORE_SLOTS, *AMD_EXT_SLOTS)
TRACED_FUNCTIONS = (*(name for library in LIBRARIES for name in library.functions), *HSA_FUNCTIONS)

# By the start of a function's name, as rocprofv3 calls them.
_DOMAINS = {
    "hsa_amd_": "HSA_AMD_EXT_API",
    "hsa_": "HSA_CORE_API",
    "__hip": "HIP_COMPILER_API_EXT",
    "hipFile": "HIPFILE_API",
    "nccl": "RCCL_API",
    "msccl": "RCCL_API",
    "_ZN8rocshmem": "ROCSHMEM_API",
    "omp_": "OMPT",
}


def function_domain(symbol: str) -> str:
    return next(
        (domain for start, domain in _DOMAINS.items() if symbol.startswith(start)), "HIP_RUNTIME_API_EXT"
    )


def recorded_signatures(traces: int) -> list[str | None]:
    """By a function's number, its signature if the probe records its calls under these traces."""
    lines = [
        line if library.traces & traces else None for library in LIBRARIES for line in library.signatures
    ]
    return lines if any(lines) else []
