"""What `rocprofpy report` does."""

import itertools
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
from msgspec import structs

from rocprofpy._errors import RocprofpyError
from rocprofpy.analysis._groups import parse_groupings
from rocprofpy.analysis._reporting import brief_report, build_report
from rocprofpy.commands._common import say, say_written
from rocprofpy.commands._inputs import ReadOptions, open_inputs
from rocprofpy.commands._writing import renamed, write_outputs
from rocprofpy.output._writers import DEFAULT_FORMATS
from rocprofpy.results._profile import Profile
from rocprofpy.run._destination import Destination
from rocprofpy.run._options import OutputOptions
from rocprofpy.views._json import report_json
from rocprofpy.views.terminal._report import show_report


class View(NamedTuple):
    """What is printed."""

    group_by: Sequence[str]
    top: int | None
    as_json: bool
    all_counters: bool


class Placement(NamedTuple):
    """Where files are written."""

    directory: str | None
    prefix: str | None
    may_replace: bool


def make_report(
    inputs: Sequence[Path], reading: ReadOptions, view: View, output: OutputOptions, placement: Placement
) -> int:
    if (placement.directory or placement.prefix) and not (
        output.formats or output.stats or output.summary_file
    ):
        output = output._replace(formats=DEFAULT_FORMATS)
    groupings = parse_groupings("--group-by", view.group_by)
    selection = replace(reading.selection, in_symbols=output.mangled_kernels)
    profile = open_inputs(inputs, reading._replace(selection=selection))
    failures = []
    if output.formats or output.stats or output.has_summary:
        profile.require_dispatches()
        failures = _write(profile, output, placement)
    named = renamed(profile, output)
    if view.as_json:
        click.echo(report_json(build_report(named, groupings, view.top or None)))
    elif profile.dispatch_count:
        report = brief_report(named, groupings, view.top)
        wanted = {*report.named_counters, *reading.definitions.inline_names}
        names = [name for name in report.counter_names if view.all_counters or name in wanted]
        show_report(
            structs.replace(report, named_counters=names),
            in_full=view.top is not None,
            only_counters=bool(reading.only),
        )
    elif not output.has_summary:
        say("These results hold no kernels. --summary shows what else was traced.")
    for failure in failures:
        say(failure)
    return int(bool(failures))


def _write(profile: Profile, output: OutputOptions, placement: Placement) -> list[str]:
    """Writes the files, at first into a folder of their own, since only the writers know their names."""
    if not (output.formats or output.stats) and output.summary_file in (None, "stdout", "stderr"):
        return write_outputs(profile, output, Path("report"))[1]
    destination = Destination(
        placement.directory, placement.prefix or "report", profile.command or [""], os.environ
    )
    destination.check()
    wanted = destination.wanted(os.getpid())
    try:
        wanted.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rocprofpy-", dir=wanted.parent) as staging:
            written, failures = write_outputs(profile, output, Path(staging, wanted.name))
            endings = [path.name.removeprefix(wanted.name) for path in dict.fromkeys(written)]
            prefix = wanted if placement.may_replace else _free_prefix(wanted, endings)
            moved = [Path(staging, wanted.name + end).replace(f"{prefix}{end}") for end in endings]
    except OSError as error:
        raise RocprofpyError(f"Cannot write to {wanted.parent}: {error}. Choose another with -d.") from None
    if prefix != wanted:
        say(f"Files that start with {wanted} exist, so these start with {prefix}. --force replaces files.")
    if moved:
        say_written(moved)
    return failures


def _free_prefix(wanted: Path, endings: Sequence[str]) -> Path:
    numbered = (wanted.with_name(f"{wanted.name}-{number}") for number in itertools.count(2))
    return next(
        prefix
        for prefix in itertools.chain([wanted], numbered)
        if not any(os.path.lexists(f"{prefix}{end}") for end in endings)
    )
