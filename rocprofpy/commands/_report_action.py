"""What `rocprofpy report` does."""

import itertools
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words
from rocprofpy.analysis._groups import GROUPINGS
from rocprofpy.commands._common import say, say_written
from rocprofpy.commands._inputs import open_inputs
from rocprofpy.commands._output_options import renamed, write_outputs
from rocprofpy.output._writers import DEFAULT_FORMATS
from rocprofpy.results._profile import Profile
from rocprofpy.run._destination import Destination
from rocprofpy.run._options import OutputOptions
from rocprofpy.views._groups_json import groups_json
from rocprofpy.views.terminal._layout import show, terminal_width
from rocprofpy.views.terminal._report import report_lines


def make_report(inputs: Sequence[Path], options: dict[str, Any]) -> int:
    placed = options["output_directory"] or options["output_file"]
    output: OutputOptions = options["output"]
    if placed and not (output.formats or output.stats or output.summary_file):
        output = output._replace(formats=DEFAULT_FORMATS)
    groupings = _groupings(options["group_by"])
    profile = open_inputs(inputs, options)
    failures = []
    if output.formats or output.stats or output.has_summary:
        failures = _write(profile, output, options)
    named = renamed(profile, output)
    if options["as_json"]:
        click.echo(groups_json(named, groupings, options["top"] or None))
    elif profile.dispatch_count:
        show(report_lines(named, terminal_width(), groupings, options["top"], chosen=bool(options["pmc"])))
    elif not output.has_summary:
        say("These results hold no kernels. --summary shows what else was traced.")
    for failure in failures:
        say(failure)
    return int(bool(failures))


def _groupings(given: Sequence[str]) -> list[str]:
    words = [word.lower() for word in split_words(given)]
    for word in words:
        if word not in GROUPINGS:
            raise RocprofpyError(f"--group-by takes {', '.join(GROUPINGS)}, not {word!r}.")
    return words or ["kernel"]


def _write(profile: Profile, output: OutputOptions, options: dict[str, Any]) -> list[str]:
    """Into a folder of its own first, since only the writers know which files they make."""
    if not (output.formats or output.stats) and output.summary_file in (None, "stdout", "stderr"):
        return write_outputs(profile, output, Path("report"))[1]
    destination = Destination(
        options["output_directory"], options["output_file"] or "report", profile.command or [""], os.environ
    )
    destination.check()
    wanted = destination.wanted(os.getpid())
    try:
        wanted.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rocprofpy-", dir=wanted.parent) as staging:
            written, failures = write_outputs(profile, output, Path(staging, wanted.name))
            endings = [path.name.removeprefix(wanted.name) for path in dict.fromkeys(written)]
            prefix = wanted if options["force"] else _free_prefix(wanted, endings)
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
