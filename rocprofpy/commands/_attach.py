"""rocprofpy attach"""

import shlex
from contextlib import closing
from typing import TYPE_CHECKING

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import say
from rocprofpy.commands._foreign_options import PID_OPTIONS
from rocprofpy.commands._parsing import Attacher
from rocprofpy.commands._request_options import request_options
from rocprofpy.commands._results_process import ResultsProcess

if TYPE_CHECKING:
    from rocprofpy.run._request import Request

_SECONDS_FOR_A_START = 60.0


@click.command(cls=Attacher)
@click.argument("pid", type=click.IntRange(1), required=False)
@click.option("--duration", metavar="TIME", help="How long to collect, such as 10s.  [default: until Ctrl-C]")
@click.option(
    "--environment", "prints_environment", is_flag=True, help="Print what makes a program attachable, for sh."
)
@request_options
@click.option("--require-kernels", is_flag=True, help="Exit with 1 if no kernel is seen.")
@click.option(*PID_OPTIONS, "named_pid", type=click.IntRange(1), hidden=True)
@click.option("--attach-duration-msec", hidden=True)
def attach(
    pid: int | None,
    duration: str | None,
    prints_environment: bool,
    request: "Request",
    require_kernels: bool,
    named_pid: int | None,
    attach_duration_msec: str | None,
) -> None:
    """Collect from a running program, and from those that it has started.

    It has to have been started with `rocprofpy run --attachable`, or in the environment that --environment
    prints. It runs on afterwards.
    """
    from rocprofpy.run._tracing import collection_seconds

    if prints_environment:
        _print_environment()
        return
    if not (pid := pid or named_pid):
        raise RocprofpyError("Name the process, as in: rocprofpy attach 1234 --pmc SQ_WAVES --duration 10s")
    duration = f"{attach_duration_msec}ms" if attach_duration_msec else duration
    seconds = None if duration is None else collection_seconds(duration)
    raise SystemExit(_attach(pid, seconds, request, require_kernels))


def _print_environment() -> None:
    import os

    from rocprofpy.hsa.shim._environment import attachable_variables

    for name, value in attachable_variables(os.environ).items():
        click.echo(f"export {name}={shlex.quote(value)}")


def _attach(pid: int, seconds: float | None, request: "Request", require_kernels: bool) -> int:
    from rocprofpy.commands._run_action import say_warnings, show_results, with_rocm_of
    from rocprofpy.commands._writing import writers_for
    from rocprofpy.run._attach_targets import Targets
    from rocprofpy.run._attachment import Attachment, check_request, plan_attachment
    from rocprofpy.run._machine import open_machine
    from rocprofpy.run._process import supervising

    check_request(request)
    targets = Targets(pid)
    with closing(ResultsProcess()) as results, supervising() as supervisor:
        supervisor.watch(results.pid)
        with closing(targets):
            targets.wait_for_one(supervisor, _SECONDS_FOR_A_START if seconds else float("inf"), say)
            with open_machine("auto", targets.environment, say) as machine:
                plan = plan_attachment(with_rocm_of(request, targets.command, targets.environment), machine)
                attachment = Attachment(targets, machine, plan, supervisor, say)
                say_warnings(plan, machine)
                results.note_launch()
                outcome = attachment.execute(seconds)
        results.hand_over(outcome, writers_for(outcome.output.formats))
        return show_results(outcome, results, supervisor, require_kernels)
