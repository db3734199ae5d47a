"""The options of rocprof and rocprofv2 that have an equivalent, and what they make of a request."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import truth
from rocprofpy.commands._parsing import accepted, bundled
from rocprofpy.run._options import OutputOptions, TraceOptions

_TRACES = {
    "roctx_trace": ("marker_trace",),
    "hip_api": ("hip_runtime_trace",),
    "hsa_api": ("hsa_trace",),
    "hip_activity": ("hip_runtime_trace", "kernel_trace", "memory_copy_trace"),
    "hsa_activity": ("hsa_trace", "memory_copy_trace"),
}
# These need nothing here. Only the first rocprof has them, so they tell that its files are wanted.
_NEEDLESS = ("timestamp", "obj_tracking", "cmd_qts", "ctx_limit", "ctx_wait", "heartbeat", "flush_rate")
_PLUGIN_FORMATS = {"file": "csv", "perfetto": "pftrace"}
_MICROSECONDS = {"m": 60_000_000, "s": 1_000_000, "ms": 1000, "us": 1}


class RocprofOptions(NamedTuple):
    """What those options ask for, in our terms."""

    is_first_rocprof: bool
    switches: frozenset[str]
    periods: tuple[str, ...]  # in microseconds
    formats: tuple[str, ...]
    prefix: str | None
    truncate_kernels: bool
    kernel_rename: bool
    serialize: bool

    def applied_to(
        self, traces: TraceOptions, output: OutputOptions, prefix: str | None, input_file: Path | None
    ) -> tuple[TraceOptions, OutputOptions, str | None]:
        traces = traces._replace(switches=traces.switches | self.switches)
        if self.periods:
            if traces.periods:
                raise RocprofpyError("Give --trace-period or --collection-period, not both.")
            traces = traces._replace(periods=self.periods, period_unit="usec")
        output = output._replace(
            formats=output.formats or self.formats,
            truncate_kernels=output.truncate_kernels or self.truncate_kernels,
            kernel_rename=output.kernel_rename or self.kernel_rename,
        )
        prefix = prefix or self.prefix
        if output.formats or not (self.is_first_rocprof or (prefix or "").endswith(".csv")):
            return traces, output, prefix
        return *_as_the_first_rocprof(traces, output), _base_name(prefix, input_file)


def _as_the_first_rocprof(traces: TraceOptions, output: OutputOptions) -> tuple[TraceOptions, OutputOptions]:
    """A trace of calls brought copies, statistics and a timeline with it, and kernels were always traced."""
    has_timeline = bool(traces.switches - {"kernel_trace"})
    has_calls = bool(traces.switches & {"hip_trace", "hsa_trace"})
    switches = traces.switches | {"kernel_trace", *(["memory_copy_trace"] if has_calls else [])}
    formats = ("csv-legacy", "pftrace") if has_timeline else ("csv-legacy",)
    return (
        traces._replace(switches=switches),
        output._replace(formats=formats, stats=output.stats or has_timeline, rocprof_names=True),
    )


def _base_name(prefix: str | None, input_file: Path | None) -> str:
    return prefix.removesuffix(".csv") if prefix else input_file.stem if input_file else "results"


def _periods(text: str) -> tuple[str, ...]:
    """DELAY:LENGTH:RATE collects for LENGTH at the start of every RATE, once DELAY has passed."""
    times = [re.fullmatch(r"([0-9]{1,12})(m|s|ms|us)", part) for part in text.split(":")]
    if len(times) == 3 and all(times):
        delay, length, rate = (int(time[1]) * _MICROSECONDS[time[2]] for time in filter(None, times))
        if 0 < length <= rate:
            return f"{delay}:{length}:1", f"{rate - length}:{length}:0"
    raise RocprofpyError(
        f"--trace-period takes DELAY:LENGTH:RATE, with LENGTH at most RATE, such as 1s:10ms:1s, not {text!r}."
    )


def _read_options(
    basenames: bool,
    roctx_rename: bool,
    parallel_kernels: bool,
    no_serialization: bool,
    trace_start: str | None,
    trace_period: str | None,
    plugin: Sequence[str],
    output_file_name: str | None,
    **others: object,
) -> RocprofOptions:
    if trace_start is not None and not truth(trace_start):
        raise RocprofpyError(
            "--trace-start off is not supported. Use --selected-regions, and call roctxProfilerResume in "
            "place of roctracer_start."
        )
    if unknown := [name for name in plugin if name not in _PLUGIN_FORMATS]:
        raise RocprofpyError(f"--plugin {unknown[0]} is not supported. Use file or perfetto, or -f.")
    own = [roctx_rename, parallel_kernels, trace_start, trace_period, *(others[name] for name in _NEEDLESS)]
    return RocprofOptions(
        is_first_rocprof=any(own),
        switches=frozenset(switch for name in _TRACES if others[name] for switch in _TRACES[name]),
        periods=_periods(trace_period) if trace_period else (),
        formats=tuple(_PLUGIN_FORMATS[name] for name in plugin),
        prefix=output_file_name,
        truncate_kernels=basenames,
        kernel_rename=roctx_rename,
        serialize=not (parallel_kernels or no_serialization),
    )


def _spelt(name: str) -> str:
    return "--" + name.replace("_", "-")


rocprof_options = bundled(
    "rocprof",
    _read_options,
    *(
        click.option(_spelt(name), is_flag=True, hidden=True)
        for name in (*_TRACES, "basenames", "roctx_rename", "parallel_kernels")
    ),
    *(
        click.option(_spelt(name), hidden=True)
        for name in (*_NEEDLESS, "trace_start", "trace_period", "output_file_name")
    ),
    click.option("-ns", "--no-serialization", is_flag=True, hidden=True),
    click.option("--plugin", multiple=True, hidden=True),
    accepted("-t", "-fi", "--flush-interval", "--tool-version", "--plugin-version"),
    accepted("--disable-json-data-flows", is_flag=True),
    further=(*_TRACES, *_NEEDLESS),
)
