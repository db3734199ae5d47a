"""What `rocprofpy run` does, from the checks before the launch to the table at the end."""

import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from rocprofpy.commands._common import say, say_written
from rocprofpy.commands._imports import forgo_blas_threads
from rocprofpy.commands._output_options import as_words
from rocprofpy.commands._results_process import ResultsProcess
from rocprofpy.commands._writing import writers_for
from rocprofpy.hsa._libraries import rocm_roots
from rocprofpy.run._machine import Machine, open_machine
from rocprofpy.run._outcome import Outcome
from rocprofpy.run._pass_config import counting_gpus
from rocprofpy.run._passes import Run
from rocprofpy.run._plan import Plan, make_plan
from rocprofpy.run._process import Supervisor, check_program, program_environment, supervising
from rocprofpy.run._request import Request


def profile_program(
    command: Sequence[str],
    request: Request,
    results: ResultsProcess,
    *,
    device: str,
    preload: Sequence[str],
    require_kernels: bool,
) -> int:
    """Returns the program's exit status, or 1 if it succeeded and we did not."""
    check_program(command)
    with supervising() as supervisor:
        supervisor.watch(results.pid)
        with _collected(command, request, supervisor, results, device, preload) as outcome:
            results.hand_over(outcome, writers_for(outcome.output.formats))
        return show_results(outcome, results, supervisor, require_kernels)


def show_results(
    outcome: Outcome, results: ResultsProcess, supervisor: Supervisor, require_kernels: bool
) -> int:
    """Waits for the results of an outcome that was handed over, and returns the command's exit status."""
    from rocprofpy.views.terminal._report import show_report  # while the fork is still busy

    printed = results.wait(supervisor)
    if isinstance(printed, int):
        say(f"The writing was cut short. {_how_to_write(outcome)}")
        return outcome.exit_status or printed
    if printed.report:
        show_report(printed.report, err=True)
    if printed.written:
        say_written(printed.written)
    if printed.report and outcome.has_launch_stacks:
        say(f"For the launch stacks: rocprofpy report {shlex.quote(str(outcome.capture))} --group-by stack")
    for message in *printed.warnings, *printed.failures:
        say(message)
    if printed.failures:
        say(_how_to_write(outcome))
    failed = outcome.failed or printed.failures or (printed.is_empty and require_kernels)
    return outcome.exit_status or int(bool(failed))


@contextmanager
def _collected(
    command: Sequence[str],
    request: Request,
    supervisor: Supervisor,
    results: ResultsProcess,
    device: str,
    preload: Sequence[str],
) -> Iterator[Outcome]:
    """Runs the passes. The machine is cleared away after the block, and so while the fork writes."""
    environment = program_environment(preload)
    forgo_blas_threads()  # kernel replay imports numpy here
    request = with_rocm_of(request, command, environment)
    with open_machine(device, environment, say) as machine:
        plan = make_plan(request, machine.architectures, virtual=machine.is_virtual)
        run = Run(command, machine, plan, supervisor, say)
        say_warnings(plan, machine)
        results.note_launch()
        yield run.execute()


def with_rocm_of(request: Request, command: Sequence[str], environment: Mapping[str, str]) -> Request:
    """The request, with the definitions of the ROCm that the program runs on."""
    roots = tuple(rocm_roots(environment, shutil.which(command[0])))
    return request._replace(definitions=request.definitions._replace(rocm_roots=roots))


def say_warnings(plan: Plan, machine: Machine) -> None:
    for warning in *plan.warnings, *machine.power_state_warnings(counting_gpus(plan, machine.gpus)):
        say(warning)


def _how_to_write(outcome: Outcome) -> str:
    places = ["-d", str(outcome.prefix.parent), "-o", outcome.prefix.name, "--force"]
    words = ["rocprofpy", "report", str(outcome.capture), *places, *as_words(outcome.output)]
    return f"The capture is kept, and this writes the files from it: {shlex.join(words)}"
