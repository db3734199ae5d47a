"""rocprofpy check"""

from pathlib import Path

import click

from rocprofpy.commands._inputs import ReadOptions, read_options
from rocprofpy.commands._parsing import Reader


@click.command(cls=Reader)
@click.argument("runs", nargs=-1, required=True, type=Path, metavar="RUN...")
@click.option("--baseline", type=Path, metavar="RUN_OR_FILE", help="What the run may not be worse than.")
@click.option("--budget", type=Path, metavar="FILE", help="Limits and allowed changes, in TOML.")
@click.option(
    "--save-baseline", type=Path, metavar="FILE", help="Keep the run as a baseline, unless it fails."
)
@click.option("--junit", type=Path, metavar="FILE", help="Write the result as JUnit XML.")
@click.option("--markdown", type=Path, metavar="FILE", help="Write the result as Markdown.")
@read_options
def check(runs: tuple[Path, ...], reading: ReadOptions, **files: Path | None) -> None:
    """Hold a run to a baseline and a budget.

    Exits with 0 for a pass, 1 for a breach, and 2 if anything could not be checked.
    """
    from rocprofpy.commands._check_action import CheckFiles, run_check

    raise SystemExit(run_check(runs, CheckFiles(**files), reading))
