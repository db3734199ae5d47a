"""What `rocprofpy run` does, from the checks before the launch to the table at the end."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from rocprofpy.commands._common import say, say_written
from rocprofpy.commands._output_options import as_words, renamed, write_outputs, writers_for
from rocprofpy.commands._results_process import ResultsProcess
from rocprofpy.hsa._libraries import rocm_roots
from rocprofpy.run._process import Supervisor, check_program, own_environment, supervising
from rocprofpy.run._request import Request

if TYPE_CHECKING:
    from rocprofpy.run._outcome import Outcome

_NEEDED_FOR_RESULTS = (
    *("rocprofpy.capture._reader", "rocprofpy.views.terminal._report"),
    *("rocprofpy.run._outcome", "rocprofpy.run._diagnosis"),
    *("msgspec", "numpy.ma"),  # which the reader and polars import at their first use
)


def profile_program(
    command: Sequence[str], request: Request, *, device: str, preload: Sequence[str], require_kernels: bool
) -> int:
    """Returns the program's exit status, or 1 if it succeeded and we did not."""
    check_program(command)
    modules = [
        *_NEEDED_FOR_RESULTS,
        *(entry.module for entry in writers_for(request.output.formats).values()),
    ]
    finish = partial(_write_results, require_kernels=require_kernels)
    with supervising() as supervisor, closing(ResultsProcess(supervisor, modules, finish)) as results:
        with _collected(command, request, supervisor, device, preload) as outcome:
            results.hand_over(outcome)
        status = results.wait()
        if status >= 128:
            say(f"The writing was cut short. {_how_to_write(outcome)}")
    return outcome.exit_status or status or int(outcome.failed)


@contextmanager
def _collected(
    command: Sequence[str], request: Request, supervisor: Supervisor, device: str, preload: Sequence[str]
) -> Iterator["Outcome"]:
    """Runs the passes. The imports before them, and the clearing up after them, overlap the fork's work."""
    from rocprofpy.run._machine import open_machine
    from rocprofpy.run._pass_config import counting_gpus
    from rocprofpy.run._passes import Run
    from rocprofpy.run._plan import make_plan

    environment = own_environment()
    if preload:
        environment["LD_PRELOAD"] = " ".join([*preload, environment.get("LD_PRELOAD", "")])
    roots = tuple(rocm_roots(environment, shutil.which(command[0])))
    request = request._replace(definitions=request.definitions._replace(rocm_roots=roots))
    with open_machine(device, environment, say) as machine:
        plan = make_plan(request, machine.architectures, virtual=machine.is_virtual)
        run = Run(command, machine, plan, supervisor, say)
        for warning in *plan.warnings, *machine.power_state_warnings(counting_gpus(plan, machine.gpus)):
            say(warning)
        yield run.execute()


def _write_results(outcome: "Outcome", require_kernels: bool) -> int:
    from rocprofpy.capture._reader import read_capture
    from rocprofpy.run._diagnosis import counter_warnings, why_empty, why_no_virtual_gpu
    from rocprofpy.views.terminal._report import show_report

    profile, output = read_capture(outcome.capture), outcome.plan.request.output
    written, failures = write_outputs(profile, output, outcome.prefix) if profile.processes else ([], [])
    if profile.dispatch_count:
        show_report(renamed(profile, output), err=True)
    if profile.processes:
        say_written([*written, outcome.capture])
    elif not outcome.failed:
        shutil.rmtree(outcome.capture)
    said = [*outcome.warnings_given, *(() if profile.processes else profile.losses)]
    new_warnings = [warning for warning in profile.warnings if warning not in said]
    emptiness = why_empty(profile, outcome.plan, outcome.exit_status)
    lost_gpu = why_no_virtual_gpu(profile, outcome.exit_status)
    for message in filter(
        None, (*new_warnings, *counter_warnings(profile, outcome.plan), emptiness, lost_gpu, *failures)
    ):
        say(message)
    if failures:
        say(_how_to_write(outcome))
    return int(bool(failures or (emptiness and require_kernels)))


def _how_to_write(outcome: "Outcome") -> str:
    places = ["-d", str(outcome.prefix.parent), "-o", outcome.prefix.name, "--force"]
    words = ["rocprofpy", "report", str(outcome.capture), *places, *as_words(outcome.plan.request.output)]
    return f"The capture is kept, and this writes the files from it: {shlex.join(words)}"
