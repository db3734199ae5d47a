"""The options of `run` that say what to collect, which reach the command as one Request."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import parse_indices
from rocprofpy.commands._common import definition_options
from rocprofpy.commands._completion import complete_counters, complete_presets
from rocprofpy.commands._output_options import output_options
from rocprofpy.commands._parsing import Switch, WordList, accepted, bundled
from rocprofpy.commands._rocprof_options import RocprofOptions, rocprof_options
from rocprofpy.commands._sampling_options import sampling_options
from rocprofpy.commands._writing import writers_for
from rocprofpy.metrics._sources import Definitions
from rocprofpy.output._writers import DEFAULT_FORMATS
from rocprofpy.results._record_kinds import OMPT_CATEGORIES
from rocprofpy.run._filters import Filters, parse_dispatch_range, parse_iteration_ranges
from rocprofpy.run._kernel_replay import REPLAY_MODES
from rocprofpy.run._options import OutputOptions, TraceOptions
from rocprofpy.run._sampling_options import SamplingOptions
from rocprofpy.run._switches import SWITCHES

if TYPE_CHECKING:
    from rocprofpy.run._request import Request

_SHORT_SWITCHES = {"runtime_trace": ["-r"], "sys_trace": ["-s"]}


def _read_traces(
    range_regex: str | None,
    selected_regions: bool,
    collection_period: Sequence[str],
    collection_period_unit: str | None,
    no_call_arguments: bool,
    **on: bool,
) -> TraceOptions:
    return TraceOptions(
        switches=frozenset(switch for switch in SWITCHES if on[switch]),
        no_arguments=no_call_arguments,
        selected_regions=selected_regions,
        periods=tuple(" ".join(collection_period).split()),
        period_unit=collection_period_unit,
        range_regex=range_regex,
    )


_trace_options = bundled(
    "traces",
    _read_traces,
    *(
        click.option(
            *_SHORT_SWITCHES.get(name, ()),
            "--" + name.replace("_", "-"),
            cls=Switch,
            parts=OMPT_CATEGORIES if name == "ompt_trace" else (),
            help=switch.help,
            hidden=not switch.help,
        )
        for name, switch in SWITCHES.items()
    ),
    click.option(
        "--range",
        "range_regex",
        metavar="REGEX",
        help="Trace and count only kernels launched inside a range that matches, as in 'outer > inner'.",
    ),
    accepted("--hsa-finalizer-trace", is_flag=True),  # ROCr loads no finalizer
    click.option(
        "--no-call-arguments", is_flag=True, help="Trace calls without their arguments and results."
    ),
    click.option("--selected-regions", is_flag=True, help="Collect nothing until roctxProfilerResume."),
    click.option(
        "-P",
        "--collection-period",
        cls=WordList,
        metavar="DELAY:LENGTH:REPEATS...",
        help="Collect only during these periods. 0 repeats is for ever.",
    ),
    click.option(
        "--collection-period-unit", metavar="UNIT", help="hour, min, sec, msec, usec or nsec.  [default: sec]"
    ),
    further=SWITCHES,
)


def _read_filters(
    kernel_include_regex: str | None,
    kernel_exclude_regex: str | None,
    kernel_iteration_range: Sequence[str],
    dispatch_range: str | None,
    gpu: Sequence[str],
) -> Filters:
    return Filters(
        include_regex=kernel_include_regex or None,
        exclude_regex=kernel_exclude_regex or None,
        iterations=parse_iteration_ranges(kernel_iteration_range),
        dispatches=parse_dispatch_range(dispatch_range or ""),
        gpus=parse_indices("--gpu", gpu),
    )


_filter_options = bundled(
    "filters",
    _read_filters,
    click.option("--kernel-include-regex", metavar="REGEX", help="Count only kernels whose names match."),
    click.option("--kernel-exclude-regex", metavar="REGEX", help="Do not count kernels whose names match."),
    click.option(
        "--kernel-iteration-range",
        cls=WordList,
        metavar="RANGE...",
        help="Count only these launches of each kernel, from 1, such as [1-2] 5.",
    ),
    click.option(
        "--dispatch-range", metavar="FIRST:END", help="Count only these dispatches, from 0, END left out."
    ),
    click.option("--gpu", cls=WordList, metavar="INDEX...", help="Count only on these GPUs, from 0."),
)


def _read_request(
    *,
    pmc: Sequence[str],
    preset: Sequence[str],
    device_pmc: Sequence[str],
    interval: str | None,
    traces: TraceOptions,
    input_file: Path | None,
    output_directory: str | None,
    output_file: str | None,
    output: OutputOptions,
    definitions: Definitions,
    filters: Filters,
    single_pass: bool,
    rotate: bool,
    replay_mode: str,
    replay_budget: str | None,
    no_serialize: bool,
    launch_stacks: bool,
    sampling: SamplingOptions,
    by_line: bool,
    rocprof: RocprofOptions,
) -> "Request":
    from rocprofpy.run._request import make_request
    from rocprofpy.run._tracing import poll_interval

    if device_pmc and pmc:
        raise RocprofpyError("--device-pmc counts the whole GPU all the time, so leave out --pmc.")
    if interval and not device_pmc:
        raise RocprofpyError("--interval goes with --device-pmc.")
    traces, output, prefix = rocprof.applied_to(traces, output, output_file, input_file)
    request = make_request(
        pmc=[" ".join(device_pmc)] if device_pmc else pmc,
        presets=preset,
        input_file=input_file,
        definitions=definitions,
        filters=filters,
        traces=traces,
        output=output,
        directory=output_directory,
        prefix=prefix,
        rotate=rotate,
        replay_mode=replay_mode,
        replay_budget=replay_budget,
        single_pass=single_pass,
        launch_stacks=launch_stacks,
        sampling=sampling,
        by_line=by_line,
        serialize=rocprof.serialize and not no_serialize,
        poll_interval_ns=poll_interval(interval or "10ms") if device_pmc else None,
    )
    for job in () if output.formats else request.jobs:
        try:
            writers_for(job.output.formats)
        except RocprofpyError as error:
            raise RocprofpyError(f"{job.key_origins['output_format']}: {error}") from None
    return request._replace(output=request.output._replace(formats=request.output.formats or DEFAULT_FORMATS))


request_options = bundled(
    "request",
    _read_request,
    click.option(
        "--pmc",
        cls=WordList,
        shell_complete=complete_counters,
        metavar="NAME...",
        help="Counters and metrics, any number.",
    ),
    click.option(
        "--preset",
        cls=WordList,
        shell_complete=complete_presets,
        metavar="NAME...",
        help="The counters for a question: instructions, memory, lds, roofline or full.",
    ),
    click.option(
        "--by-line", is_flag=True, help="Give the counters for each line of source. Virtual GPU only."
    ),
    sampling_options,
    click.option(
        "--device-pmc",
        cls=WordList,
        shell_complete=complete_counters,
        metavar="NAME...",
        help="Counters to read over time for the whole GPU, without serializing kernels.",
    ),
    click.option("--interval", metavar="TIME", help="How often --device-pmc is read.  [default: 10ms]"),
    _trace_options,
    click.option("--launch-stacks", is_flag=True, help="Record where each kernel is launched from."),
    click.option(
        "-i",
        "--input",
        "input_file",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A rocprof or rocprofv3 input file.",
    ),
    click.option(
        "-d", "--output-directory", type=click.Path(), metavar="DIR", help="Where to write.  [default: .]"
    ),
    click.option(
        "-o", "--output-file", metavar="PREFIX", help="How file names start.  [default: %hostname%/%pid%]"
    ),
    output_options,
    definition_options,
    _filter_options,
    click.option("--single-pass", is_flag=True, help="Refuse counters that need the program to run again."),
    click.option(
        "--rotate", is_flag=True, help="Run once, and give each kernel's launches the groups in turn."
    ),
    click.option(
        "--replay-mode",
        type=click.Choice(REPLAY_MODES, case_sensitive=False),
        default="application",
        help="What runs again for each pass: the program, or in one run each kernel.  [default: application]",
    ),
    click.option(
        "--replay-budget",
        metavar="SIZE",
        help="The most memory that kernel replay saves for a launch.  [default: 4GiB, less on a small host]",
    ),
    accepted("--kernel-replay-beta-enabled", is_flag=True),
    click.option(
        "--no-serialize", is_flag=True, help="Let counted kernels overlap. Those that do get no counts."
    ),
    rocprof_options,
)
