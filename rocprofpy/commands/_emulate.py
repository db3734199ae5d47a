"""rocprofpy emulate"""

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import program_argument
from rocprofpy.commands._parsing import Launcher


@click.command(cls=Launcher, options_metavar="[OPTIONS] --")
@click.option(
    "--device", default="virtual", metavar="virtual[:ARCH,...]", help="The GPUs.  [default: one gfx90a]"
)
@program_argument
def emulate(device: str, command: tuple[str, ...]) -> None:
    """Run a program on the virtual GPU, without profiling it."""
    from rocprofpy.commands._unprofiled import run_unprofiled
    from rocprofpy.run._process import own_environment

    if not device.lower().startswith("virtual"):
        raise RocprofpyError(f"emulate takes --device virtual or like virtual:gfx942, not {device!r}.")
    raise SystemExit(run_unprofiled(command, device, own_environment()))
