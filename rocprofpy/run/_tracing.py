"""What is traced besides kernels, and when anything is collected at all."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.pyhsa._functions import TRACED_FUNCTIONS, function_domain, recorded_signatures
from rocprofpy.hsa.pyhsa._messages import MAX_PERIODS, trace_t
from rocprofpy.hsa.shim._pass_config import Period, Settings
from rocprofpy.results._range_names import messages_test, path_test
from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.run._options import TraceOptions
from rocprofpy.run._switches import BUNDLES, KERNELS, SWITCHES

PERIOD_UNITS = {"hour": 3600e9, "min": 60e9, "sec": 1e9, "msec": 1e6, "usec": 1e3, "nsec": 1.0}
_TIME_UNITS = {"h": 3600e9, "min": 60e9, "s": 1e9, "ms": 1e6, "us": 1e3}
_SHORTEST_POLL, _LONGEST_POLL = 100e3, 3600e9


class Tracing(NamedTuple):
    """What a request traces, and when it collects."""

    kernels: bool
    kinds: tuple[str, ...]  # of record, besides kernels, that the results hold
    domains: frozenset[str]  # of API functions
    needs_markers: bool  # for ranges or pauses, though markers were not asked for
    start_paused: bool
    periods: tuple[Period, ...]
    range_regex: str | None
    implied_kinds: tuple[str, ...] = ()  # the rare ones that only a bundle asked for
    no_arguments: bool = False

    @property
    def functions(self) -> list[str | None]:
        """The name of each function that the probe numbers, or None for one that is left out."""
        names = [name if function_domain(name) in self.domains else None for name in TRACED_FUNCTIONS]
        return names if any(names) else []

    @property
    def signatures(self) -> list[str | None]:
        return recorded_signatures(self.settings(is_first_pass=True).traces)

    def settings(self, is_first_pass: bool) -> Settings:
        """The probe's settings. Later passes trace only markers, which pause and name the kernels."""
        names = {f"TRACE_{name.upper()}" for name in (*self.kinds, *self.domains)}
        bits: int = sum(bit for bit in trace_t if bit.name in names)
        if self.no_arguments:
            bits |= trace_t.TRACE_NO_ARGUMENTS
        if bits & trace_t.TRACE_SCRATCH_MEMORY and "scratch_memory" not in self.implied_kinds:
            bits |= trace_t.TRACE_SCRATCH_BY_NAME
        if self.needs_markers:
            bits |= trace_t.TRACE_MARKER_API
        if not is_first_pass:
            bits &= trace_t.TRACE_MARKER_API | trace_t.TRACE_KOKKOS
        selects_ranges = None if self.range_regex is None else messages_test(self.range_regex)
        return Settings(bits, self.start_paused, self.periods, selects_ranges=selects_ranges)


def make_tracing(traces: TraceOptions, *, counts_dispatches: bool, by_range: bool) -> Tracing:
    """Resolves the switches, of which --kernel-trace is the default. `by_range` is --kernel-rename."""
    names = traces.switches or (() if counts_dispatches else ["kernel_trace"])
    kinds = {kind for name in names for kind in SWITCHES[name].kinds}
    named = {kind for name in names if name not in BUNDLES for kind in SWITCHES[name].kinds}
    if traces.range_regex is not None:
        path_test(traces.range_regex)  # refuses a bad pattern before anything runs
    return Tracing(
        kernels=KERNELS in kinds,
        kinds=tuple(kind for kind in RECORD_KINDS if kind in kinds),
        domains=frozenset(domain for name in names for domain in SWITCHES[name].domains),
        needs_markers=traces.selected_regions or by_range or traces.range_regex is not None,
        range_regex=traces.range_regex,
        implied_kinds=tuple(
            name for name, kind in RECORD_KINDS.items() if kind.is_rare and name in kinds - named
        ),
        no_arguments=traces.no_arguments,
        start_paused=traces.selected_regions,
        periods=tuple(_parse_periods(traces.periods, traces.period_unit or "sec")),
    )


def _parse_periods(words: Sequence[str], unit: str) -> list[Period]:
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


def _nanoseconds(text: str) -> float:
    """Those in a time such as 10ms, or zero if it is none."""
    found = re.fullmatch(r"([\d.]+(?:e[-+]?\d+)?)\s*(h|min|s|ms|us)(?:ec)?", text.strip().lower())
    with suppress(ValueError):
        return float(found[1]) * _TIME_UNITS[found[2]] if found else 0
    return 0


def collection_seconds(text: str) -> float:
    """The seconds in a time such as 500ms, or in a plain number."""
    if length := _nanoseconds(text) or _nanoseconds(f"{text}s" if text[-1:].isdigit() else ""):
        return length / 1e9
    raise RocprofpyError(f"{text!r} is not a duration. Write it as 500ms, 10s, 2min or 1h.")


def poll_interval(text: str) -> int:
    """The nanoseconds in a time such as 10ms."""
    if _SHORTEST_POLL <= (length := _nanoseconds(text)) <= _LONGEST_POLL:
        return round(length)
    raise RocprofpyError(f"{text!r} is not an interval from 100us to 60min. Write it as 500us, 10ms or 1s.")
