"""What `rocprofpy report` does."""

import itertools
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._profile import Profile
from rocprofpy.commands._common import say
from rocprofpy.commands._inputs import open_inputs
from rocprofpy.commands._output_options import OutputRequest, read_output_options, write_outputs
from rocprofpy.output._summary import summary_table
from rocprofpy.output._writers import DEFAULT_FORMATS
from rocprofpy.run._destination import Destination


def make_report(inputs: Sequence[Path], options: dict[str, Any]) -> int:
    placed = options["output_directory"] or options["output_file"]
    has_other_output = options["stats"] or options["summary_output_file"]
    request = read_output_options(options, DEFAULT_FORMATS if placed and not has_other_output else ())
    profile = open_inputs(inputs, options)
    failures = []
    if request.writers or request.stats or request.has_summary:
        failures = _write(profile, request, options)
    if profile.dispatch_count:
        Console().print(summary_table(request.named(profile)))
    for failure in failures:
        say(failure)
    return int(bool(failures))


def _write(profile: Profile, request: OutputRequest, options: dict[str, Any]) -> list[str]:
    """Into a folder of its own first, since only the writers know which files they make."""
    if not (request.writers or request.stats) and request.summary_file in ("stdout", "stderr"):
        return write_outputs(profile, request, Path("report"))[1]
    destination = Destination(
        options["output_directory"], options["output_file"] or "report", profile.command or [""], os.environ
    )
    destination.check()
    wanted = destination.wanted(os.getpid())
    try:
        wanted.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rocprofpy-", dir=wanted.parent) as staging:
            written, failures = write_outputs(profile, request, Path(staging, wanted.name))
            endings = [path.name.removeprefix(wanted.name) for path in dict.fromkeys(written)]
            prefix = wanted if options["force"] else _free_prefix(wanted, endings)
            moved = [Path(staging, wanted.name + end).replace(f"{prefix}{end}") for end in endings]
    except OSError as error:
        raise RocprofpyError(f"Cannot write to {wanted.parent}: {error}. Choose another with -d.") from None
    if prefix != wanted:
        say(f"Files that start with {wanted} exist, so these start with {prefix}. --force replaces files.")
    if moved:
        say("Wrote " + " ".join(map(str, moved)))
    return failures


def _free_prefix(wanted: Path, endings: Sequence[str]) -> Path:
    numbered = (wanted.with_name(f"{wanted.name}-{number}") for number in itertools.count(2))
    return next(
        prefix
        for prefix in itertools.chain([wanted], numbered)
        if not any(os.path.lexists(f"{prefix}{end}") for end in endings)
    )
