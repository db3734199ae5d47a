"""What the user asked for, checked. The command line, input files, sessions and `doctor` all make one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words
from rocprofpy.binaries._kernel_filter import KernelFilter
from rocprofpy.metrics._sources import Definitions
from rocprofpy.run._filters import Filters
from rocprofpy.run._kernel_replay import KernelReplay, kernel_replay
from rocprofpy.run._options import OutputOptions, TraceOptions
from rocprofpy.run._presets import preset_names
from rocprofpy.run._sampling_options import SamplingOptions, checked_sampling
from rocprofpy.run._tracing import Tracing, make_tracing
from rocprofpy.run.inputs._job import InputFile, Job
from rocprofpy.run.inputs._reader import read_input_file

_Settings = TypeVar("_Settings", Filters, TraceOptions, OutputOptions, SamplingOptions)


class Request(NamedTuple):
    """One run or session, before any GPU is known. `make_request` makes it."""

    jobs: tuple[Job, ...]
    definitions: Definitions
    tracing: Tracing
    single_pass: bool
    serialize: bool
    launch_stacks: bool
    sampling: SamplingOptions | None
    by_line: bool
    replay: KernelReplay | None  # None runs the program again for each pass
    poll_interval_ns: int | None  # makes the counting device-wide; zero polls only when asked
    output: OutputOptions
    directory: str | None
    prefix: str | None
    warnings: tuple[str, ...]


def make_request(
    *,
    pmc: Sequence[str] = (),
    presets: Sequence[str] = (),
    input_file: Path | None = None,
    definitions: Definitions = Definitions(),
    filters: Filters = Filters(),
    traces: TraceOptions = TraceOptions(),
    output: OutputOptions = OutputOptions(),
    directory: str | None = None,
    prefix: str | None = None,
    rotate: bool = False,
    single_pass: bool = False,
    serialize: bool = True,
    launch_stacks: bool = False,
    sampling: SamplingOptions = SamplingOptions(),
    by_line: bool = False,
    replay_mode: str = "application",
    replay_budget: str | int | None = None,
    poll_interval_ns: int | None = None,
) -> Request:
    """Merges the arguments with the input file, over which they win. Each text of `pmc` is a group."""
    jobs, file_warnings = read_input_file(input_file) if input_file else InputFile(())
    warnings = list(file_warnings)
    jobs = tuple(
        replace(
            job,
            filters=_overlaid(filters, job.filters),
            rotate_every=job.rotate_every or (1 if rotate else None),
        )
        for job in _with_own_job(jobs, pmc, presets, definitions, poll_interval_ns is not None)
    )
    if replay := kernel_replay(replay_mode, replay_budget):
        _check_kernel_replay(jobs, rotate, serialize, poll_interval_ns is not None)
        jobs = tuple(replace(job, rotate_every=None) for job in jobs)
    counts = any(job.counts for job in jobs)
    if any(filters) and not counts:
        warnings.append(
            "Filters choose which dispatches are counted. Without counters, every kernel is traced."
        )
    for job in jobs:  # refuses a bad pattern before anything runs
        KernelFilter(job.filters.include_regex, job.filters.exclude_regex)

    # Traces and outputs belong to the whole run, whichever job names them.
    switches = traces.switches.union(*(job.traces.switches for job in jobs))
    if samples := checked_sampling(_overlaid(sampling, *(job.sampling for job in jobs))):
        switches |= {"kernel_trace"}  # which names the samples' kernels
        in_one_run = single_pass or replay or poll_interval_ns is not None or rotate
        if counts and in_one_run:
            raise RocprofpyError(
                "A GPU cannot take PC samples while it counts, and these options allow only one run. "
                "Collect the samples and the counters apart."
            )
    if by_line and poll_interval_ns is not None:
        raise RocprofpyError("--by-line counts each kernel by itself, so use --pmc in place of --device-pmc.")
    formats = output.formats or tuple(dict.fromkeys(name for job in jobs for name in job.output.formats))
    traces = _overlaid(traces._replace(switches=switches), *(job.traces for job in jobs))
    output = _overlaid(output._replace(formats=formats), *(job.output for job in jobs))
    output = output._replace(kernel_rename=output.kernel_rename or "kokkos_trace" in switches)
    extras = dict.fromkeys(path for job in jobs for path in job.extra_counters)
    directory = directory or _first("output_directory", [job.directory for job in jobs], warnings)
    prefix = prefix or _first("output_file", [job.prefix for job in jobs], warnings)
    if poll_interval_ns is not None:
        _check_device_wide(jobs, traces, input_file)
    return Request(
        jobs=jobs,
        definitions=definitions._replace(extras=(*extras, *definitions.extras)),
        tracing=make_tracing(
            traces, counts_dispatches=counts and poll_interval_ns is None, by_range=output.kernel_rename
        ),
        single_pass=single_pass,
        serialize=serialize,
        launch_stacks=launch_stacks,
        sampling=samples,
        by_line=by_line,
        replay=replay,
        poll_interval_ns=poll_interval_ns,
        output=output,
        directory=directory,
        prefix=prefix,
        warnings=tuple(warnings),
    )


def _with_own_job(
    jobs: Sequence[Job], pmc: Sequence[str], presets: Sequence[str], definitions: Definitions, whole_gpu: bool
) -> Sequence[Job]:
    """The file's jobs, and after them one for the counters that were named outside it."""
    own = Job(tuple(map(split_words, pmc)), presets=preset_names(presets))
    if not all(own.groups):
        option = "--device-pmc" if whole_gpu else "--pmc"
        raise RocprofpyError(f"{option} needs at least one counter. `rocprofpy list-counters` shows them.")
    if definitions.inline and not any(job.counts for job in (*jobs, own)):
        own = Job((definitions.inline_names,))  # a metric defined on the spot is then the request
    return [*jobs, own] if own.counts or not jobs else jobs


def _overlaid(*layers: _Settings) -> _Settings:
    """Each field from the first layer that sets it."""
    chosen = [next(filter(None, values), values[0]) for values in zip(*layers, strict=True)]
    return type(layers[0])(*chosen)


def _first(key: str, values: Sequence[str | None], warnings: list[str]) -> str | None:
    given = list(dict.fromkeys(filter(None, values)))
    if len(given) > 1:
        warnings.append(f"The jobs differ in {key}. They are merged into one result, under {given[0]}.")
    return given[0] if given else None


def _check_kernel_replay(jobs: Sequence[Job], rotate: bool, serialize: bool, device_wide: bool) -> None:
    conflicts = {
        "gives each launch every pass, so leave out --rotate": rotate,
        "runs each kernel alone, so leave out --no-serialize": not serialize,
        "counts each kernel by itself, so use --pmc in place of --device-pmc": device_wide,
        "has one set of filters, and the input's jobs have several. Give them the same, or run each "
        "by itself": len({job.filters for job in jobs if job.counts}) > 1,
    }
    for conflict, arises in conflicts.items():
        if arises:
            raise RocprofpyError(f"Kernel replay {conflict}.")


def _check_device_wide(jobs: Sequence[Job], traces: TraceOptions, input_file: Path | None) -> None:
    job = jobs[-1]
    only_per_dispatch = {
        "-i": input_file,
        "--preset": job.presets,
        "--rotate": job.rotate_every,
        "--selected-regions": traces.selected_regions,
        "--collection-period": traces.periods,
        "--range": traces.range_regex,
        "--dispatch-range": job.filters.dispatches,
        "--kernel-include-regex": job.filters.include_regex,
        "--kernel-exclude-regex": job.filters.exclude_regex,
        "--kernel-iteration-range": job.filters.iterations,
    }
    for option, given in only_per_dispatch.items():
        if given:
            raise RocprofpyError(f"--device-pmc counts the whole GPU all the time, so leave out {option}.")
    if not job.counts:
        raise RocprofpyError("Name at least one counter. rocprofpy.counters() lists them.")
