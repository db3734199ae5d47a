"""The API functions that can be traced. A call's record holds a position in TRACED_FUNCTIONS."""

from pathlib import Path

from ._table import AMD_EXT_SLOTS, CORE_SLOTS

# What libamdhip64 exports in any release from 5.2 to 7.2, less its entry points for tools.
HIP_FUNCTIONS = tuple(Path(__file__).with_name("hip_functions.txt").read_text().split())
TRACED_FUNCTIONS = (*HIP_FUNCTIONS, *CORE_SLOTS, *AMD_EXT_SLOTS)

# By the start of a function's name, as rocprofv3 calls them.
_DOMAINS = {"hsa_amd_": "HSA_AMD_EXT_API", "hsa_": "HSA_CORE_API", "__hip": "HIP_COMPILER_API_EXT"}


def function_domain(symbol: str) -> str:
    return next(
        (domain for start, domain in _DOMAINS.items() if symbol.startswith(start)), "HIP_RUNTIME_API_EXT"
    )
