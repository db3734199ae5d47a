"""The `rocprofpy` command."""

import shlex
import sys
from typing import Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._interruption import Interrupted, interruptible
from rocprofpy._secrets import masked
from rocprofpy._standard_streams import guard_streams, lost_output
from rocprofpy.commands._attach import attach
from rocprofpy.commands._check import check
from rocprofpy.commands._common import say
from rocprofpy.commands._completion import completion
from rocprofpy.commands._diff import diff
from rocprofpy.commands._doctor import doctor
from rocprofpy.commands._emulate import emulate
from rocprofpy.commands._foreign_options import LISTING_OPTIONS, PID_OPTIONS
from rocprofpy.commands._kernels import kernels
from rocprofpy.commands._list_agents import list_agents
from rocprofpy.commands._list_counters import list_counters
from rocprofpy.commands._report import report
from rocprofpy.commands._run import run

__all__ = ["main"]

_REFUSED = 2


class _Commands(click.Group):
    def main(self, *arguments: Any, **settings: Any) -> Any:
        guard_streams()
        try:
            return super().main(*arguments, **settings)
        except SystemExit as ending:
            if error := lost_output():
                say(f"error: Cannot write to standard output: {error.strerror}.")
                raise SystemExit(ending.code or _REFUSED) from None
            raise

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A command line of AMD's tools starts with an option, and means one of our commands."""
        first = args[0] if args else ""
        if first in LISTING_OPTIONS:
            args = ["list-counters", *args]
        elif first.startswith("-") and "--" not in args and not set(PID_OPTIONS).isdisjoint(args):
            args = ["attach", *args]
        elif first.startswith("-") and first not in ("-h", "--help", "-v", "--version"):
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with interruptible():
                return super().invoke(ctx)
        except Interrupted as interruption:
            say(f"{interruption} Nothing is left half written. To start again: {_own_command()}")
            raise SystemExit(interruption.exit_status) from None
        except RocprofpyError as error:
            say(*f"error: {error}".split("\n"))
            raise SystemExit(_REFUSED) from None


def _own_command() -> str:
    return shlex.join(["rocprofpy", *masked(sys.argv[1:])])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        run,
        attach,
        report,
        diff,
        check,
        emulate,
        kernels,
        list_counters,
        list_agents,
        doctor,
        completion,
    ],
)
@click.version_option(None, "-v", "--version", package_name="rocprofpy")
def main() -> None:
    """A profiler for AMD GPUs, with a virtual GPU for machines that have none."""
