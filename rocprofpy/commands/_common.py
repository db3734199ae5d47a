"""What the commands share: messages, options, and rocprofv3's way of parsing lists."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._completion import OPEN_LIST, complete_devices, complete_program
from rocprofpy.commands._foreign_options import advice_for
from rocprofpy.textfiles._printable import printable

if TYPE_CHECKING:
    from rocprofpy.run._schedule import Definitions

_TRUTH = {
    "true": True,
    "on": True,
    "yes": True,
    "1": True,
    "false": False,
    "off": False,
    "no": False,
    "0": False,
}

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def say(message: str) -> None:
    """On stderr, since stdout is the target's."""
    click.echo(f"rocprofpy: {printable(message)}", err=True)


def say_written(paths: Sequence[Path]) -> None:
    """Each on a line of its own, to be copied."""
    click.echo("\n  ".join(["rocprofpy: Wrote", *(printable(str(path)) for path in paths)]), err=True)


class WordList(click.Option):
    """Takes every word up to the next option or `--`, and gives them as one string for each use."""


def words_of(given: Sequence[str]) -> list[str]:
    """Of every use of a WordList, parted by spaces or commas."""
    return " ".join(given).replace(",", " ").split()


def defined_names(options: dict[str, Any]) -> list[str]:
    """Those that --metric defines."""
    return [text.partition("=")[0].strip() for text in options["metric"]]


class Launcher(click.Command):
    """A command whose options are followed by a program and that program's own arguments."""

    allow_interspersed_args = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name: option for option in self.params if isinstance(option, click.Option) for name in option.opts
        }
        parsed: list[str] = []
        rest = args[::-1]
        while rest and rest[-1].startswith("-") and rest[-1] != "--":
            word = rest.pop()
            option = options.get(word)
            name = word.partition("=")[0]
            if name not in options and not ctx.resilient_parsing and (advice := advice_for(name)):
                raise RocprofpyError(f"{name} is not supported. {advice}")
            if isinstance(option, WordList):
                words = []
                while rest and not rest[-1].startswith("-"):
                    words.append(rest.pop())
                parsed += [word, " ".join(words)]
                ctx.meta[OPEN_LIST] = None if rest else option
            elif option and option.is_flag:
                # As with rocprofv3, a switch may be followed by true or false.
                has_value = rest and rest[-1].lower() in _TRUTH and "--" in rest
                parsed += [word] if not has_value or _TRUTH[rest.pop().lower()] else []
            else:
                parsed += [word, rest.pop()] if option and rest else [word]
        return super().parse_args(ctx, parsed + rest[::-1])


def combined(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


program_argument = click.argument(
    "command",
    nargs=-1,
    type=click.UNPROCESSED,
    shell_complete=complete_program,
    metavar="PROGRAM [ARGUMENTS]...",
)


def device_option() -> Decorator:
    return click.option(
        "--device",
        default="auto",
        show_default=True,
        shell_complete=complete_devices,
        metavar="auto|hardware|virtual[:ARCH,...]",
        help="auto simulates a GPU only on a machine that has no AMD GPU at all.",
    )


definition_options = combined(
    click.option(
        "-m",
        "--metrics-file",
        type=click.Path(path_type=Path),
        envvar="ROCP_METRICS",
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


def definitions_from(options: dict[str, Any], more_extras: tuple[Path, ...] = ()) -> "Definitions":
    import os

    from rocprofpy.hsa._libraries import rocm_roots
    from rocprofpy.run._schedule import Definitions

    extras = (*more_extras, *options["extra_counters"])
    return Definitions(options["metrics_file"], extras, options["metric"], rocm_roots(os.environ))
