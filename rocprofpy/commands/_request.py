"""Combines `run`'s options with its input file. Where both give something, the command line wins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import say
from rocprofpy.metrics._sources import Definitions
from rocprofpy.output._writers import DEFAULT_FORMATS, find_writers
from rocprofpy.run._options import OutputOptions
from rocprofpy.run._presets import expand_presets, placeholders
from rocprofpy.run._schedule import Schedule, make_schedule
from rocprofpy.run._tracing import SWITCHES, Tracing, parse_periods, poll_interval, traced_parts
from rocprofpy.run.inputs._job import Job, parse_dispatch_range, parse_iteration_ranges, split_names
from rocprofpy.run.inputs._reader import read_input_file

_ONLY_PER_DISPATCH = {"input_file": "-i"} | {
    name: "--" + name.replace("_", "-")
    for name in (
        *("pmc", "preset", "rotate", "selected_regions", "collection_period", "dispatch_range"),
        *("kernel_include_regex", "kernel_exclude_regex", "kernel_iteration_range"),
    )
}


@dataclass(frozen=True)
class Request:
    jobs: Sequence[Job]
    definitions: Definitions
    device: str
    single_pass: bool
    serialize: bool
    require_kernels: bool
    directory: str | None
    prefix: str | None
    output: OutputOptions
    tracing: Tracing
    poll_interval_ns: int | None
    preload: Sequence[str]

    def schedule(self, architectures: Sequence[str], virtual: bool) -> Schedule:
        planned = make_schedule(
            expand_presets(self.jobs, architectures, self.definitions, virtual),
            architectures,
            self.definitions,
            virtual=virtual,
            single_pass=self.single_pass,
            tracing=self.tracing,
            serialize=self.serialize,
            poll_interval_ns=self.poll_interval_ns,
        )
        for warning in planned.warnings:
            say(warning)
        return planned


def read_request(options: dict[str, Any]) -> Request:
    if not options["dry_run"] and (options["arch"] or options["as_json"]):
        raise RocprofpyError(
            "--arch and --json go with --dry-run. For a run, use --device virtual:ARCH and -f json."
        )
    poll_interval_ns = _device_wide_interval(options)
    jobs = _jobs(options)
    options = _with_settings_of(jobs, options)
    extras = tuple(dict.fromkeys(path for job in jobs for path in job.extra_counters))
    return Request(
        jobs=jobs,
        definitions=options["definitions"]._replace(extras=(*extras, *options["definitions"].extras)),
        device=options["device"],
        single_pass=options["single_pass"],
        serialize=not options["no_serialize"],
        require_kernels=options["require_kernels"],
        directory=options["output_directory"]
        or _first("output_directory", [job.output_directory for job in jobs]),
        prefix=options["output_file"] or _first("output_file", [job.output_file for job in jobs]),
        output=options["output"]._replace(
            formats=options["output"].formats or tuple(_formats(jobs, options))
        ),
        tracing=_tracing(options, counts=any(job.groups for job in jobs) and not poll_interval_ns),
        poll_interval_ns=poll_interval_ns,
        preload=options["preload"],
    )


def _device_wide_interval(options: dict[str, Any]) -> int | None:
    if not options["device_pmc"]:
        if options["interval"]:
            raise RocprofpyError("--interval goes with --device-pmc.")
        return None
    for name, option in _ONLY_PER_DISPATCH.items():
        if options[name]:
            raise RocprofpyError(f"--device-pmc counts the whole GPU all the time, so leave out {option}.")
    return poll_interval(options["interval"] or "10ms")


def _jobs(options: dict[str, Any]) -> list[Job]:
    jobs: list[Job] = []
    if options["input_file"]:
        input_file = read_input_file(Path(options["input_file"]))
        jobs += input_file.jobs
        for warning in input_file.warnings:
            say(warning)
    device_wide = [" ".join(options["device_pmc"])] if options["device_pmc"] else []
    groups = tuple(map(split_names, device_wide or options["pmc"]))
    if not all(groups):
        option = "--device-pmc" if device_wide else "--pmc"
        raise RocprofpyError(f"{option} needs at least one counter. `rocprofpy list-counters` shows them.")
    if presets := placeholders(options["preset"]):
        groups += (presets,)
    if not groups and not any(job.groups for job in jobs):  # a metric defined on the spot is then the request
        groups = tuple(filter(None, [options["definitions"].inline_names]))
    if groups or not jobs:
        jobs.append(Job(groups))
    filters = _filters(options)
    if filters and not any(job.groups for job in jobs):
        say("Filters choose which dispatches are counted. Without counters, every kernel is traced.")
    return [
        replace(
            job,
            filters=replace(job.filters, **filters),
            rotate_every=job.rotate_every or (1 if options["rotate"] else None),
        )
        for job in jobs
    ]


def _with_settings_of(jobs: Sequence[Job], options: dict[str, Any]) -> dict[str, Any]:
    """Traces and the form of the output belong to the whole run, whichever job names them."""
    options = dict(options)
    for job in jobs:
        switches = ("kernel_trace", "stats", "truncate_kernels", "mangled_kernels")
        options |= dict.fromkeys([*job.switches, *(name for name in switches if getattr(job, name))], True)
        for name in "collection_period", "collection_period_unit":
            options[name] = options[name] or getattr(job, name)
    options["output"] = options["output"]._replace(
        **{name: True for name in OutputOptions._fields if options.get(name)}
    )
    return options


def _formats(jobs: Sequence[Job], options: dict[str, Any]) -> Sequence[str]:
    """Those to write unless -f is given."""
    for job in jobs:
        try:
            if job.output_formats and not options["output"].formats:
                find_writers(job.output_formats)
        except RocprofpyError as error:
            raise RocprofpyError(f"{job.key_origins['output_format']}: {error}") from None
    return [name for job in jobs for name in job.output_formats] or DEFAULT_FORMATS


def _tracing(options: dict[str, Any], counts: bool) -> Tracing:
    switches = [name for name in SWITCHES if options[name]]
    periods = " ".join(options["collection_period"]).split()
    return Tracing(
        parts=traced_parts(switches if switches or counts else ["kernel_trace"]),
        needs_markers=options["selected_regions"] or options["output"].kernel_rename,
        start_paused=options["selected_regions"],
        periods=parse_periods(periods, options["collection_period_unit"] or "sec"),
    )


def _filters(options: dict[str, Any]) -> dict[str, Any]:
    gpus = split_names(" ".join(options["gpu"]))
    if not all(word.isdecimal() and len(word) < 10 for word in gpus):
        raise RocprofpyError(
            f"--gpu takes numbers from 0, not {' '.join(gpus)!r}. `rocprofpy list-agents` has them."
        )
    given = {
        "include_regex": options["kernel_include_regex"],
        "exclude_regex": options["kernel_exclude_regex"],
        "iterations": parse_iteration_ranges(options["kernel_iteration_range"]),
        "dispatches": parse_dispatch_range(options["dispatch_range"] or ""),
        "gpus": tuple(map(int, gpus)),
    }
    return {name: value for name, value in given.items() if value}


def _first(key: str, values: Sequence[str | None]) -> str | None:
    given = list(dict.fromkeys(filter(None, values)))
    if len(given) > 1:
        say(f"The jobs differ in {key}. They are merged into one result, under {given[0]}.")
    return given[0] if given else None
