"""rocprofpy diff"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rocprofpy.commands._common import say
from rocprofpy.commands._inputs import (
    ReadOptions,
    open_baseline,
    open_inputs,
    read_options,
)
from rocprofpy.commands._parsing import Reader

if TYPE_CHECKING:
    from rocprofpy.analysis._kernel_means import KernelMeans


@click.command(cls=Reader)
@click.argument("before", type=Path)
@click.argument("after", type=Path)
@read_options
@click.option("--all", "everything", is_flag=True, help="Show every metric of every kernel, changed or not.")
@click.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(["terminal", "markdown", "json"], case_sensitive=False),
    default="terminal",
    show_default=True,
    help="What to print.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as -f json.")
def diff(before: Path, after: Path, everything: bool, form: str, as_json: bool, reading: ReadOptions) -> None:
    """Say whether a run is better or worse than another, and why.

    BEFORE and AFTER are anything that `report` reads, or baseline files. To fail on a change, use `check`.
    """
    from rocprofpy.analysis._difference import difference
    from rocprofpy.views._json import diff_json
    from rocprofpy.views._markdown import diff_markdown
    from rocprofpy.views.terminal._comparisons import diff_lines
    from rocprofpy.views.terminal._layout import show, terminal_width

    comparison, warnings = difference(_means(before, reading), _means(after, reading), (before, after))
    for warning in warnings:
        say(warning)
    if as_json or form == "json":
        click.echo(diff_json(comparison))
    elif form == "markdown":
        click.echo(diff_markdown(comparison, everything=everything), nl=False)
    else:
        show(diff_lines(comparison, terminal_width(), everything=everything))


def _means(path: Path, reading: ReadOptions) -> "KernelMeans":
    """The means of one side. Nothing else is kept of a run, so that two are never in memory at once."""
    from rocprofpy.analysis._kernel_means import kernel_means

    means = open_baseline(path, reading) or kernel_means(open_inputs([path], reading))
    return means.of_metrics(reading.metric_names) if reading.only else means
