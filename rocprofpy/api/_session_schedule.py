"""Turns the arguments of `profile` and `count_device` into a schedule."""

import warnings
from collections.abc import Iterable, Mapping

from rocprofpy._errors import RocprofpyError
from rocprofpy.run._machine import Machine
from rocprofpy.run._options import gather_definitions
from rocprofpy.run._orders import make_orders
from rocprofpy.run._schedule import Schedule, make_schedule
from rocprofpy.run._tracing import Tracing, traced_parts
from rocprofpy.run.inputs._job import Filters, Interval, Job, split_names

Names = str | Iterable[str]
Numbers = int | Iterable[int]


def plan(
    machine: Machine,
    pmc: Names,
    metrics: Mapping[str, str] | None,
    filters: Filters,
    *,
    rotate: bool = False,
    serialize: bool = True,
    poll_interval_ns: int | None = None,
) -> Schedule:
    names = (*split_names(pmc if isinstance(pmc, str) else " ".join(pmc)), *(metrics or ()))
    if not names and poll_interval_ns is not None:
        raise RocprofpyError("Name at least one counter. rocprofpy.counters() lists them.")
    inline = [f"{name}={expression}" for name, expression in (metrics or {}).items()]
    schedule = make_schedule(
        [Job((names,) if names else (), filters, rotate_every=1 if rotate else None)],
        [gpu.architecture for gpu in machine.gpus],
        gather_definitions(metric=inline),
        virtual=machine.kind == "virtual",
        single_pass=False,
        tracing=Tracing(traced_parts(["kernel_trace", "marker_trace"])),
        serialize=serialize,
        poll_interval_ns=poll_interval_ns,
    )
    make_orders(schedule, schedule.passes[0], machine.gpus)  # refuses a bad filter now
    for warning in schedule.warnings:
        warnings.warn(warning, stacklevel=3)
    return schedule


def as_tuple(numbers: Numbers | None) -> tuple[int, ...]:
    return () if numbers is None else (numbers,) if isinstance(numbers, int) else tuple(numbers)


def as_intervals(what: str, indices: Numbers | None) -> tuple[Interval, ...]:
    """Python counts from 0, and the probe from 1."""
    if isinstance(indices, range) and indices.step == 1:
        runs = [indices]
    else:
        runs = [range(n, n + 1) for n in as_tuple(indices)]
    if indices is not None and not (runs and all(run and run.start >= 0 for run in runs)):
        raise RocprofpyError(f"{what}={indices!r} selects nothing. Give numbers from 0, such as range(2, 5).")
    return tuple(Interval(run.start + 1, min(run.stop, 2**63)) for run in runs)
