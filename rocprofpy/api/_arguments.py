"""Turns the arguments of `profile` and `count_device` into what a Request holds."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words
from rocprofpy.metrics._sources import Definitions
from rocprofpy.run._filters import Interval
from rocprofpy.run._options import TraceOptions, gather_definitions
from rocprofpy.run._sampling_options import SamplingOptions
from rocprofpy.run._switches import SWITCHES

Names = str | Iterable[str]
Numbers = int | Iterable[int]
File = str | os.PathLike[str]
Files = File | Iterable[File]


def as_groups(pmc: Names, metrics: Mapping[str, str] | None) -> list[str]:
    """One group of all the names, or none."""
    names = (*split_words(pmc), *(metrics or ()))
    return [" ".join(names)] if names else []


def as_definitions(
    metrics: Mapping[str, str] | None, metrics_file: File | None, extras: Files
) -> Definitions:
    return _gathered(
        Path(metrics_file) if metrics_file else None,
        tuple(map(Path, [extras] if isinstance(extras, str | os.PathLike) else extras)),
        tuple(f"{name}={formula}" for name, formula in (metrics or {}).items()),
        tuple(map(os.environ.get, ("ROCP_METRICS", "ROCM_PATH", "PATH", "LD_LIBRARY_PATH"))),
    )


@lru_cache(maxsize=64)
def _gathered(
    file: Path | None, extras: tuple[Path, ...], inline: tuple[str, ...], _environment: object
) -> Definitions:
    """Kept, since it searches for installations of ROCm."""
    return gather_definitions(file, extras, inline)


def as_traces(
    trace: Names,
    ranges: str | None = None,
    start_paused: bool = False,
    periods: Iterable[tuple[float, float, int]] = (),
) -> TraceOptions:
    """The switches are those of `run`, with or without their last word."""
    switches = {"kernel_trace", "marker_trace"}
    for word in split_words(trace):
        switch = word.lower().strip("-").replace("-", "_").removesuffix("_trace") + "_trace"
        if switch not in SWITCHES:
            known = ", ".join(name.removesuffix("_trace") for name, own in SWITCHES.items() if own.help)
            raise RocprofpyError(f"There is no trace {word!r}. Choose from {known}.")
        switches.add(switch)
    try:
        spelt = tuple(f"{delay}:{length}:{repeats}" for delay, length, repeats in periods)
    except (TypeError, ValueError):
        raise RocprofpyError("periods is a list of (delay, length, repeats), such as [(10, 2, 1)].") from None
    return TraceOptions(frozenset(switches), start_paused, spelt, range_regex=ranges)


def as_sampling(method: bool | str, interval: int | None) -> SamplingOptions:
    if interval is not None and not isinstance(method, str):
        raise RocprofpyError(
            'An interval needs its method: pc_sampling="host_trap" for microseconds, or "stochastic" '
            "for cycles."
        )
    return SamplingOptions(bool(method), method if isinstance(method, str) else None, interval=interval)


def as_tuple(numbers: Numbers | None) -> tuple[int, ...]:
    return () if numbers is None else (numbers,) if isinstance(numbers, int) else tuple(numbers)


def as_intervals(what: str, indices: Numbers | None) -> tuple[Interval, ...]:
    """The probe's intervals, which count from 1, for Python's indices."""
    if isinstance(indices, range) and indices.step == 1:
        runs = [indices]
    else:
        runs = [range(n, n + 1) for n in as_tuple(indices)]
    if indices is not None and not (runs and all(run and run.start >= 0 for run in runs)):
        raise RocprofpyError(f"{what}={indices!r} selects nothing. Give numbers from 0, such as range(2, 5).")
    return tuple(Interval(run.start + 1, min(run.stop, 2**63)) for run in runs)
