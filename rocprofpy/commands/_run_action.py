"""What `rocprofpy run` does, from the checks before the launch to the table at the end."""

import gc
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import EntryPoint

from rocprofpy.commands._common import say, say_written
from rocprofpy.commands._output_options import renamed, write_outputs
from rocprofpy.commands._request import Request
from rocprofpy.output._writers import find_writers
from rocprofpy.run._destination import Destination, capture_folder
from rocprofpy.run._machine import open_machine
from rocprofpy.run._passes import Outcome, Run
from rocprofpy.run._process import check_program, own_environment
from rocprofpy.run._schedule import Schedule

_NEEDED_AFTERWARDS = ("rocprofpy.capture._reader", "rocprofpy.views.terminal._report")


def profile_program(command: Sequence[str], request: Request) -> int:
    """Returns the program's exit status, or 1 if it succeeded and we did not."""
    check_program(command)
    environment = own_environment()
    if request.preload:
        environment["LD_PRELOAD"] = " ".join([*request.preload, environment.get("LD_PRELOAD", "")])
    with open_machine(request.device, environment, say) as machine:
        schedule = request.schedule([gpu.architecture for gpu in machine.gpus], machine.kind == "virtual")
        destination = Destination(request.directory, request.prefix, command, environment)
        run = Run(command, machine, schedule, destination, say)
        outcome = run.execute(meanwhile=lambda: _import_ahead(find_writers(request.output.formats)))
    succeeded = _report(outcome, schedule, request)
    return outcome.exit_status or int(outcome.failed or not succeeded)


def _import_ahead(writers: Mapping[str, EntryPoint]) -> None:
    """These imports take longer than a short program runs. A broken writer is reported when it is used."""
    # Nothing here multiplies matrices, and idle BLAS threads spin. The program has its environment already.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.disable()  # what is imported lasts, so looking for garbage in it, now or at exit, is time lost
    for module in (*_NEEDED_AFTERWARDS, *(entry.module for entry in writers.values())):
        with suppress(Exception):
            import_module(module)
    gc.freeze()
    gc.enable()


def _report(outcome: Outcome, schedule: Schedule, request: Request) -> bool:
    from rocprofpy.capture._reader import read_capture
    from rocprofpy.run._diagnosis import counter_warnings, why_empty
    from rocprofpy.views.terminal._layout import show, terminal_width
    from rocprofpy.views.terminal._report import report_lines

    capture = capture_folder(outcome.prefix)
    profile = read_capture(capture)
    written, failures = (
        write_outputs(profile, request.output, outcome.prefix) if profile.processes else ([], [])
    )
    if profile.dispatch_count:
        show(report_lines(renamed(profile, request.output), terminal_width(err=True)), err=True)
    if profile.processes:
        say_written([*written, capture])
    elif not outcome.failed:
        shutil.rmtree(capture)
    new_warnings = [warning for warning in profile.warnings if warning not in outcome.warnings_given]
    emptiness = why_empty(profile, schedule, outcome.exit_status)
    for message in filter(
        None, (*new_warnings, *counter_warnings(profile, schedule.passes), emptiness, *failures)
    ):
        say(message)
    if failures:
        say(f"The capture is kept. `rocprofpy report {capture} -d DIR` writes the files from it.")
    return not failures and not (emptiness and request.require_kernels)
