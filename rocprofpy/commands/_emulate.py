"""rocprofpy emulate"""

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import program_argument, say
from rocprofpy.commands._parsing import Launcher


@click.command(cls=Launcher, options_metavar="[OPTIONS] --")
@click.option(
    "--device", default="virtual", metavar="virtual[:ARCH,...]", help="The GPUs.  [default: one gfx90a]"
)
@program_argument
def emulate(device: str, command: tuple[str, ...]) -> None:
    """Run a program on the virtual GPU, without profiling it."""
    from rocprofpy.run._descendants import listed
    from rocprofpy.run._late_workers import wait_for_workers
    from rocprofpy.run._lost_preload import virtual_gpu_lost
    from rocprofpy.run._machine import open_machine
    from rocprofpy.run._process import check_program, own_environment, supervising

    if not device.lower().startswith("virtual"):
        raise RocprofpyError(f"emulate takes --device virtual or like virtual:gfx942, not {device!r}.")
    check_program(command)
    with open_machine(device, own_environment(), say) as machine, supervising() as supervisor:
        status = supervisor.run(command, machine.environment)
        if left := wait_for_workers(supervisor, status, say):
            say(f"The program ended before {listed(left)}. Nothing can start to use the virtual GPU now.")
    if status and (cause := virtual_gpu_lost(command)):
        say(cause)
    raise SystemExit(status)
