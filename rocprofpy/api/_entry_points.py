"""The functions with which a program turns profiling on and makes its sessions."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

from rocprofpy._notation import split_words
from rocprofpy.api import _probe_client
from rocprofpy.api._arguments import (
    File,
    Files,
    Names,
    Numbers,
    as_definitions,
    as_groups,
    as_intervals,
    as_sampling,
    as_traces,
    as_tuple,
)
from rocprofpy.api._probe_client import get_client
from rocprofpy.api._sessions import DeviceSession, Session, prepare
from rocprofpy.hsa.pyhsa._messages import CONTROLLER_VARIABLE
from rocprofpy.run._filters import Filters
from rocprofpy.run._request import make_request
from rocprofpy.run._tracing import poll_interval


def enable() -> None:
    """Make sure that the shim loads when the GPU runtime starts. Call it at the top of a script.

    It does nothing the second time, or under `rocprofpy run`.
    """
    if CONTROLLER_VARIABLE not in os.environ:
        get_client()


def active_session() -> Session | DeviceSession | None:
    """The session that is running or paused, if there is one."""
    client = _probe_client.current
    return cast(Session | DeviceSession | None, client and client.slot.occupant)


def profile(
    pmc: Names = (),
    *,
    preset: Names = (),
    trace: Names = (),
    input_file: File | None = None,
    metrics: Mapping[str, str] | None = None,
    metrics_file: File | None = None,
    extra_counters: Files = (),
    kernels: str | None = None,
    exclude: str | None = None,
    gpus: Numbers | None = None,
    dispatches: Numbers | None = None,
    iterations: Numbers | None = None,
    ranges: str | None = None,
    start_paused: bool = False,
    periods: Iterable[tuple[float, float, int]] = (),
    call_arguments: bool = True,
    launch_stacks: bool = False,
    by_line: bool = False,
    pc_sampling: bool | Literal["host_trap", "stochastic"] = False,
    pc_sampling_interval: int | None = None,
    replay_mode: Literal["application", "kernel"] | None = None,
    replay_budget: str | int | None = None,
    single_pass: bool = False,
    rotate: bool = False,
    serialize: bool = True,
) -> Session:
    """A session: for a `with` block, as a decorator, or to start and stop. It traces kernels and ranges.

    `pmc` names counters and metrics, `preset` sets of them, and `metrics` defines more by their formulas.
    `metrics_file` and `extra_counters` are files of definitions, as with -m and -E. The filters choose which
    dispatches are counted: `kernels` and `exclude` are regular expressions, and `gpus`, `dispatches` (of the
    session) and `iterations` (of each kernel) count from 0. `rotate` gives the passes to each kernel's
    launches in turn. Without `serialize`, kernels may overlap, and those that do get no counts.

    `trace` names more to trace, such as "hip" or "memory_copy". With `ranges`, only kernels inside a range
    that matches are recorded. Each of `periods` is a delay and a length in seconds, and a number of repeats.
    """
    if callable(pmc):  # @profile, with no parentheses
        return cast(Any, profile()(pmc))
    filters = Filters(
        include_regex=kernels,
        exclude_regex=exclude,
        gpus=as_tuple(gpus),
        dispatches=as_intervals("dispatches", dispatches),
        iterations=as_intervals("iterations", iterations),
    )
    request = partial(
        make_request,
        pmc=as_groups(pmc, metrics),
        presets=split_words(preset),
        definitions=as_definitions(metrics, metrics_file, extra_counters),
        filters=filters,
        traces=as_traces(trace, ranges, start_paused, periods)._replace(no_arguments=not call_arguments),
        input_file=None if input_file is None else Path(input_file),
        launch_stacks=launch_stacks,
        by_line=by_line,
        sampling=as_sampling(pc_sampling, pc_sampling_interval),
        replay_budget=replay_budget,
        single_pass=single_pass,
        rotate=rotate,
        serialize=serialize,
    )
    replayed = None if replay_mode else partial(request, replay_mode="kernel")
    return Session(*prepare(request(replay_mode=replay_mode or "application")), replayed)


def count_device(
    pmc: Names = (),
    *,
    metrics: Mapping[str, str] | None = None,
    metrics_file: File | None = None,
    extra_counters: Files = (),
    trace: Names = (),
    gpu: int = 0,
    interval: float | None = None,
) -> DeviceSession:
    """A session that counts device-wide. It is read at each `poll`, and every `interval` seconds if given."""
    request = make_request(
        pmc=as_groups(pmc, metrics),
        definitions=as_definitions(metrics, metrics_file, extra_counters),
        filters=Filters(gpus=(gpu,)),
        traces=as_traces(trace),
        poll_interval_ns=0 if interval is None else poll_interval(f"{interval}s"),
    )
    return DeviceSession(*prepare(request))
