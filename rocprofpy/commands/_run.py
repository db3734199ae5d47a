"""rocprofpy run"""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import device_option, program_argument
from rocprofpy.commands._parsing import Launcher, WordList, accepted
from rocprofpy.commands._request_options import request_options
from rocprofpy.commands._results_process import ResultsProcess

if TYPE_CHECKING:
    from rocprofpy.run._request import Request


@click.command(cls=Launcher, options_metavar="[OPTIONS] --")
@request_options
@device_option
@click.option(
    "--require-kernels", is_flag=True, help="Exit with 1 if the program succeeds but no kernel is seen."
)
@click.option("--attachable", is_flag=True, help="Collect nothing, until `rocprofpy attach` does.")
@click.option("--dry-run", is_flag=True, help="Print the passes and run nothing.")
@click.option("--arch", metavar="ARCH", help="With --dry-run: plan for this GPU, such as gfx942.")
@click.option("--json", "as_json", is_flag=True, help="With --dry-run: print JSON.")
@click.option("--preload", cls=WordList, hidden=True)
# rocprofv3's options for what we do anyway, and those whose value changes no result.
@click.option("-A", "--agent-index", type=click.Choice(["relative"]), hidden=True, expose_value=False)
@accepted("--disable-signal-handlers", "--group-by-queue", is_flag=True)
@accepted("--log-level", "--perfetto-backend", "--perfetto-buffer-fill-policy")
@accepted("--perfetto-buffer-size", "--perfetto-shmem-size-hint")
@program_argument
def run(
    command: Sequence[str],
    request: "Request",
    device: str,
    require_kernels: bool,
    attachable: bool,
    dry_run: bool,
    arch: str | None,
    as_json: bool,
    preload: Sequence[str],
) -> None:
    """Profile a program.

    Its arguments, input, output and exit status pass through. Our own messages go to stderr.
    """
    if attachable:
        raise SystemExit(_run_attachable(command, device, preload))
    if dry_run:
        from rocprofpy.commands._dry_run import print_plan

        print_plan(request, device, arch, as_json)
        return
    if arch or as_json:
        raise RocprofpyError(
            "--arch and --json go with --dry-run. For a run, use --device virtual:ARCH and -f json."
        )
    # The entry point has started it already, unless it could not tell from the words that this is a run.
    with closing(click.get_current_context().obj or ResultsProcess()) as results:
        from rocprofpy.commands._run_action import profile_program

        raise SystemExit(
            profile_program(
                command, request, results, device=device, preload=preload, require_kernels=require_kernels
            )
        )


def _run_attachable(command: Sequence[str], device: str, preload: Sequence[str]) -> int:
    from rocprofpy.commands._unprofiled import run_unprofiled
    from rocprofpy.run._process import program_environment

    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(option.name or "") == ParameterSource.COMMANDLINE
        if is_given and option.name not in ("command", "attachable", "device", "preload"):
            raise RocprofpyError(
                f"--attachable collects nothing itself, so leave out {option.opts[-1]}. What to collect, and "
                "where to write it, goes with each `rocprofpy attach`."
            )
    return run_unprofiled(command, device, program_environment(preload), attachable=True)
