"""Runs a function with each of several configurations, and says which is best."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from rocprofpy._atomic import atomic_write
from rocprofpy._errors import RocprofpyError
from rocprofpy._loading import Location
from rocprofpy.analysis._ranking import Ranking, Trial, judge, rank
from rocprofpy.api import _ranges
from rocprofpy.api._arguments import Names
from rocprofpy.api._configurations import Configuration, Configurations, configure
from rocprofpy.api._display import plain_text
from rocprofpy.api._entry_points import profile
from rocprofpy.api._probe_client import get_client
from rocprofpy.api._result import Result
from rocprofpy.api._sessions import Session
from rocprofpy.results._range_names import messages_test
from rocprofpy.results._ranges import ranges_in
from rocprofpy.results._schemas import DURATION_NS
from rocprofpy.views._ranking import value_text
from rocprofpy.views.html._ranking import ranking_html, ranking_plot
from rocprofpy.views.terminal._layout import terminal_width
from rocprofpy.views.terminal._ranking import ranking_lines

_REPEAT = "rocprofpy.sweep repeat "
_ERROR_START, _ERROR_END = 100, 200  # characters that are kept
_COLUMNS: dict[str, tuple[type[pl.DataType], Callable[[Trial], object]]] = {
    "time_ns": (pl.Float64, lambda own: own.time_ns),
    "floor_ns": (pl.Float64, lambda own: own.floor_ns),
    "relative": (pl.Float64, lambda own: own.relative),
    "verdict": (pl.String, lambda own: own.verdict and own.verdict.limit),
    "waves_per_simd": (pl.Float64, lambda own: own.occupancy and own.occupancy.waves_per_simd),
    "occupancy_limiter": (pl.String, lambda own: own.occupancy and own.occupancy.limiter),
    "finding": (pl.String, lambda own: own.findings[0].title if own.findings else None),
    "kernel_name": (pl.String, lambda own: own.kernel_name),
    "error": (pl.String, lambda own: own.error),
}


class Sweep:
    """The configurations of a sweep, the best first. It prints as a table, and in Jupyter with its plot."""

    def __init__(self, ranking: Ranking, results: Sequence[Result | None]) -> None:
        self._ranking = ranking
        self.trials: Sequence[Trial] = ranking.trials
        self.results = results  # of one call, for each of the trials
        self.ranked_by = "time" if ranking.has_real_times else "floor"

    @property
    def best(self) -> Mapping[str, Any]:
        """The parameters of the best configuration."""
        if self.trials[0].relative is None:
            raise RocprofpyError('No configuration has a floor to be ranked by. Add preset="verdict".')
        return self.trials[0].parameters

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each configuration: its parameters, its figures and its counters."""
        trials = self.trials
        figures = [pl.Series(name, list(map(read, trials)), kind) for name, (kind, read) in _COLUMNS.items()]
        for name in dict.fromkeys(name for trial in trials for name in trial.counters):
            figures.append(pl.Series(name, [own.counters.get(name) for own in trials], pl.Float64))
        taken = {column.name for column in figures}
        parameters = [
            _parameter_column(
                name + "_parameter" * (name in taken), [own.parameters.get(name) for own in trials]
            )
            for name in dict.fromkeys(name for trial in trials for name in trial.parameters)
        ]
        return pl.DataFrame([*parameters, *figures])

    def plot(self, path: Location | None = None) -> str:
        """The plot as SVG, which is also written to `path` if that is given."""
        picture = ranking_plot(self._ranking)
        if path is not None:
            if Path(path).suffix.lower() != ".svg":
                raise RocprofpyError(f"The plot is SVG, so name it {Path(path).stem}.svg.")
            try:
                with atomic_write(Path(path)) as temporary:
                    temporary.write_text(picture, "utf-8")
            except OSError as error:
                raise RocprofpyError(f"Cannot write {path}: {error.strerror}.") from None
        return picture

    def __repr__(self) -> str:
        return plain_text(ranking_lines(self._ranking, terminal_width()))

    def _repr_html_(self) -> str:
        return ranking_html(self._ranking)


def sweep(
    function: Callable[..., object],
    configurations: Configurations,
    pmc: Names = (),
    *,
    warmup: int = 1,
    repeats: int = 5,
    **options: Any,
) -> Sweep:
    """Calls `function` with each configuration, and ranks them: by time, or with no GPU by the floor.

    A configuration is a mapping of keyword arguments, a triton.Config, a tuple or a single value. A mapping
    of lists stands for all their combinations. Each is called `warmup` times unseen, `repeats` times to be
    timed, and once for each pass of counters. `pmc` and `options` are those of `profile`, with the preset
    "verdict" unless another is named. One that raises an exception gets a row that says so.
    """
    if warmup < 0 or repeats < 1:
        raise RocprofpyError(f"warmup is 0 or more and repeats 1 or more, not {warmup} and {repeats}.")
    make_session = partial(profile, pmc, **options)
    if "preset" not in options:
        with suppress(RocprofpyError):  # not every GPU has it. Other mistakes are raised again below
            make_session(preset="verdict")
            make_session = partial(make_session, preset="verdict")
    trials, results, errors = [], {}, []
    for configuration in configure(function, configurations):
        counting = make_session()
        try:
            trial, results[id(configuration.parameters)] = _try(
                configuration, counting, warmup, repeats, options
            )
        except Exception as error:
            if type(error) is RocprofpyError:  # ours, and no fault of the configuration's
                raise
            errors.append(error)
            trial = Trial(configuration.parameters, error=_in_brief(error))
        trials.append(trial)
    if len(errors) == len(trials):
        raise errors[0]
    ranking = rank(trials, has_real_times=not get_client().machine.is_virtual)
    return Sweep(ranking, [results.get(id(trial.parameters)) for trial in ranking.trials])


class _NoKernel(RocprofpyError):
    """A configuration launched nothing to be ranked by."""


def _in_brief(error: Exception) -> str:
    """Both ends of a long message and its causes, since Triton's reason follows a dozen lines of source."""
    text = f"{type(error).__name__}: {error}".removeprefix("_NoKernel: ")
    cause, seen = error.__cause__, {id(error)}
    while cause and id(cause) not in seen:
        seen.add(id(cause))
        text += "" if str(cause) in text else f" {type(cause).__name__}: {cause}"
        cause = cause.__cause__
    text = " ".join(text.split())
    is_long = len(text) > _ERROR_START + _ERROR_END
    return f"{text[:_ERROR_START]} ... {text[-_ERROR_END:]}" if is_long else text


def _try(
    configuration: Configuration, counting: Session, warmup: int, repeats: int, options: Mapping[str, Any]
) -> tuple[Trial, Result]:
    for _ in range(warmup):
        configuration.call()
    # Counters serialize kernels and flush caches, so the times come from a session without them.
    with profile() as timing:
        for repeat in range(repeats):
            with _ranges.range(f"{_REPEAT}{repeat}", all_threads=True):
                configuration.call()
    filters = {name: options.get(name) for name in ("kernels", "exclude", "gpus")}
    try:
        times = _time_of_each_repeat(timing.result.select(**filters), options.get("ranges"))
    except RocprofpyError:  # the filters match nothing
        times = []
    if not times:
        raise _NoKernel(
            "The function launched no kernel" + " that the filters choose" * any(filters.values())
        )
    result = counting.replay(configuration.call).select(**filters)
    by_kernel = result.report()
    whole = by_kernel if by_kernel.group_count == 1 else result.report("gpu")
    counters = result.counter_names if options.get("preset") else by_kernel.named_counters
    return judge(configuration.parameters, statistics.median(times), by_kernel, whole, counters), result


def _time_of_each_repeat(result: Result, ranges: str | None) -> list[int]:
    times: dict[str, int] = {}
    for stack, time_ns in result.dispatches.group_by("range_stack").agg(DURATION_NS.sum()).iter_rows():
        names = ranges_in(stack)
        own = [name for name in names if not name.startswith(_REPEAT)]
        if ranges is None or (own and messages_test(ranges)(own)):
            for repeat in set(names) - set(own):
                times[repeat] = times.get(repeat, 0) + time_ns
    return list(times.values())


def _parameter_column(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers, switches and words stay as they are. Anything else becomes text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds in ({bool}, {str}):
        return pl.Series(name, values, strict=False)
    return pl.Series(name, [None if value is None else value_text(value) for value in values], pl.String)
