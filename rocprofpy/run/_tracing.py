"""What is traced besides kernels, and when anything is collected at all."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.pyhsa._functions import TRACED_FUNCTIONS, function_domain
from rocprofpy.hsa.pyhsa._messages import MAX_PERIODS, trace_t
from rocprofpy.hsa.shim._orders import Period, Settings

_HIP_RUNTIME, _HIP_COMPILER = "HIP_RUNTIME_API_EXT", "HIP_COMPILER_API_EXT"
_HSA_CORE, _HSA_AMD = "HSA_CORE_API", "HSA_AMD_EXT_API"
_AROUND_KERNELS = ("kernel", "marker_api", "memory_copy", "memory_allocation")

# rocprofv3's switches, each with the kinds of event and the domains of API functions that it turns on.
SWITCHES = {
    "kernel_trace": ("kernel",),
    "hip_trace": (_HIP_RUNTIME, _HIP_COMPILER),
    "hip_runtime_trace": (_HIP_RUNTIME,),
    "hip_compiler_trace": (_HIP_COMPILER,),
    "hsa_trace": (_HSA_CORE, _HSA_AMD),
    "hsa_core_trace": (_HSA_CORE,),
    "hsa_amd_trace": (_HSA_AMD,),
    "marker_trace": ("marker_api",),
    "memory_copy_trace": ("memory_copy",),
    "memory_allocation_trace": ("memory_allocation",),
    "runtime_trace": (_HIP_RUNTIME, *_AROUND_KERNELS),
    "sys_trace": (_HIP_RUNTIME, _HIP_COMPILER, _HSA_CORE, _HSA_AMD, *_AROUND_KERNELS),
}
PERIOD_UNITS = {"hour": 3600e9, "min": 60e9, "sec": 1e9, "msec": 1e6, "usec": 1e3, "nsec": 1.0}
_POLL_UNITS = {"min": 60e9, "s": 1e9, "ms": 1e6, "us": 1e3}
_SHORTEST_POLL, _LONGEST_POLL = 100e3, 3600e9


@dataclass(frozen=True)
class Tracing:
    parts: frozenset[str] = frozenset()
    needs_markers: bool = False  # for ranges or pauses, though markers were not asked for
    start_paused: bool = False
    periods: Sequence[Period] = ()

    @property
    def kernels(self) -> bool:
        return "kernel" in self.parts

    @property
    def kinds(self) -> list[str]:
        """The kinds of event that the results hold."""
        kinds = {part[:3].lower() + "_api" if part.isupper() else part for part in self.parts}
        return [kind for trace in trace_t if (kind := trace.name.removeprefix("TRACE_").lower()) in kinds]

    @property
    def functions(self) -> list[str | None]:
        """The name of each function that the probe numbers, or None for one that is left out."""
        names = [name if function_domain(name) in self.parts else None for name in TRACED_FUNCTIONS]
        return names if any(names) else []

    def settings(self, is_first_pass: bool) -> Settings:
        """The timeline is the first pass's. Markers go on, since they pause and name the kernels."""
        bits: int = sum(trace_t[f"TRACE_{kind.upper()}"] for kind in self.kinds)
        bits |= trace_t.TRACE_MARKER_API if self.needs_markers else 0
        bits &= -1 if is_first_pass else trace_t.TRACE_MARKER_API
        return Settings(bits, self.start_paused, self.periods)


def traced_parts(switches: Iterable[str]) -> frozenset[str]:
    return frozenset(part for switch in switches for part in SWITCHES[switch])


def parse_periods(words: Sequence[str], unit: str) -> list[Period]:
    if len(words) > MAX_PERIODS:
        raise RocprofpyError(f"There may be {MAX_PERIODS} collection periods, not {len(words)}.")
    if unit not in PERIOD_UNITS:
        raise RocprofpyError(
            f"The unit of a collection period is one of {', '.join(PERIOD_UNITS)}, not {unit!r}."
        )
    return [_parse_period(word, PERIOD_UNITS[unit]) for word in words]


def _parse_period(word: str, unit_ns: float) -> Period:
    try:
        delay, length, repeats = word.split(":")
        period = Period(round(float(delay) * unit_ns), round(float(length) * unit_ns), int(repeats))
        if period.length_ns > 0 and all(0 <= number < 2**62 for number in period):
            return period
    except (ValueError, OverflowError):
        pass
    raise RocprofpyError(f"{word!r} is not a collection period. Write DELAY:LENGTH:REPEATS, such as 10:2:1.")


def poll_interval(text: str) -> int:
    """In nanoseconds, from such as 10ms."""
    found = re.fullmatch(r"([\d.]+(?:e[-+]?\d+)?)\s*(min|s|ms|us)(?:ec)?", text.strip().lower())
    with suppress(ValueError):
        if found and _SHORTEST_POLL <= (length := float(found[1]) * _POLL_UNITS[found[2]]) <= _LONGEST_POLL:
            return round(length)
    raise RocprofpyError(f"{text!r} is not an interval from 100us to 60min. Write it as 500us, 10ms or 1s.")
