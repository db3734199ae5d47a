"""What the commands share: messages, and the options for the program, the device and definitions."""

from collections.abc import Sequence
from pathlib import Path

import click

from rocprofpy.commands._completion import complete_devices, complete_program
from rocprofpy.commands._parsing import bundled
from rocprofpy.run._options import gather_definitions
from rocprofpy.textfiles._printable import printable


def say(message: str, *further_lines: str) -> None:
    """Prints a message on stderr, since stdout is the program's."""
    click.echo("\n".join(map(printable, [f"rocprofpy: {message}", *further_lines])), err=True)


def say_written(paths: Sequence[Path]) -> None:
    """Names the files that were written, each on a line of its own, to be copied."""
    say("Wrote", *(f"  {path}" for path in paths))


program_argument = click.argument(
    "command",
    nargs=-1,
    type=click.UNPROCESSED,
    shell_complete=complete_program,
    metavar="PROGRAM [ARGUMENTS]...",
)


device_option = click.option(
    "--device",
    default="auto",
    show_default=True,
    shell_complete=complete_devices,
    metavar="auto|hardware|virtual[:ARCH,...]",
    help="auto simulates a GPU only on a machine that has no AMD GPU at all.",
)

definition_options = bundled(
    "definitions",
    gather_definitions,
    click.option(
        "-m",
        "--metrics-file",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Counter definitions (XML or YAML) to use in place of the built-in ones. Also ROCP_METRICS.",
    ),
    click.option(
        "-E",
        "--extra-counters",
        type=click.Path(path_type=Path),
        multiple=True,
        metavar="FILE",
        help="Definitions to add or override.",
    ),
    click.option("--metric", multiple=True, metavar="NAME=EXPRESSION", help="Define a metric on the spot."),
)
