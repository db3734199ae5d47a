"""rocprofpy completion, and what the shell is offered."""

from collections.abc import Iterable
from contextlib import suppress

import click
from click.shell_completion import CompletionItem, get_completion_class

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._parsing import OPEN_LIST


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a script for tab completion.

    For example, put this in ~/.bashrc: eval "$(rocprofpy completion bash)"
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(ctx.find_root().command, {}, "rocprofpy", "_ROCPROFPY_COMPLETE").source())


def complete_program(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    option: click.Option | None = ctx.meta.get(OPEN_LIST)
    return option.shell_complete(ctx, typed) if option else [CompletionItem(typed, type="file")]


def complete_counters(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from rocprofpy.metrics._catalogue import load_catalogue
    from rocprofpy.run._machine import first_architecture

    with suppress(RocprofpyError):
        architecture = ctx.params.get("arch") or first_architecture(ctx.params.get("device") or "auto")
        return _starting(typed, load_catalogue(architecture))
    return []


def complete_presets(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from rocprofpy.run._presets import PRESETS

    return _starting(typed, PRESETS)


def complete_formats(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from importlib.metadata import entry_points

    from rocprofpy.output._writers import ENTRY_POINT_GROUP

    return _starting(typed, entry_points(group=ENTRY_POINT_GROUP).names)


def complete_devices(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    return _starting(typed, ["auto", "hardware", "virtual"])


def _starting(typed: str, names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if name.lower().startswith(typed.lower()))
