"""What `rocprofpy run` does, from the checks before the launch to the table at the end."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import EntryPoint

from rocprofpy.commands._common import say
from rocprofpy.commands._request import Request
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import find_writers, write_all
from rocprofpy.run._destination import Destination, capture_folder
from rocprofpy.run._machine import open_machine
from rocprofpy.run._passes import Outcome, Run
from rocprofpy.run._process import check_program, own_environment
from rocprofpy.run._schedule import Schedule

_NEEDED_AFTERWARDS = ("rocprofpy.capture._reader", "rocprofpy.output._summary", "rich.console")


def profile_program(command: Sequence[str], request: Request) -> int:
    """Returns the program's exit status, or 1 if it succeeded and we did not."""
    check_program(command)
    writers = find_writers(request.formats)
    environment = own_environment()
    with open_machine(request.device, environment, say) as machine:
        schedule = request.schedule([gpu.architecture for gpu in machine.gpus], machine.kind == "virtual")
        destination = Destination(request.directory, request.prefix, command, environment)
        run = Run(command, machine, schedule, destination, request.serialize, say)
        outcome = run.execute(meanwhile=lambda: _import_ahead(writers))
    succeeded = _report(outcome, schedule, writers, request.require_kernels)
    return outcome.exit_status or int(outcome.failed or not succeeded)


def _import_ahead(writers: Mapping[str, EntryPoint]) -> None:
    """These imports take longer than a short program runs. A broken writer is reported when it is used."""
    for module in (*_NEEDED_AFTERWARDS, *(entry.module for entry in writers.values())):
        with suppress(Exception):
            import_module(module)


def _report(
    outcome: Outcome, schedule: Schedule, writers: Mapping[str, EntryPoint], require_kernels: bool
) -> bool:
    from rich.console import Console

    from rocprofpy.capture._reader import read_capture
    from rocprofpy.output._summary import summary_table
    from rocprofpy.run._diagnosis import counter_warnings, why_empty

    capture = capture_folder(outcome.prefix)
    profile = read_capture(capture)
    files = OutputFiles(outcome.prefix)
    failures = write_all(profile, writers, files) if profile.processes else []
    if profile.dispatch_count:
        Console(stderr=True).print(summary_table(profile))
    if profile.processes:
        say("Wrote " + " ".join(map(str, [*files.written, capture])))
    elif not outcome.failed:
        shutil.rmtree(capture)
    emptiness = why_empty(profile, outcome.exit_status)
    for message in filter(
        None, (*profile.warnings, *counter_warnings(profile, schedule), emptiness, *failures)
    ):
        say(message)
    return not failures and not (emptiness and require_kernels)
