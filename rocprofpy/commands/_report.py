"""rocprofpy report"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rocprofpy.commands._imports import quick_imports
from rocprofpy.commands._inputs import ReadOptions, read_options
from rocprofpy.commands._output_options import output_options
from rocprofpy.commands._parsing import Reader, WordList

if TYPE_CHECKING:
    from rocprofpy.run._options import OutputOptions


@click.command(cls=Reader)
@click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
@read_options
@click.option(
    "--group-by",
    cls=WordList,
    metavar="KEY...",
    help="kernel, shape, range, stack, gpu or rank, or several of them.  [default: kernel]",
)
@click.option(
    "--top", type=click.IntRange(0), metavar="N", help="How many rows to show; 0 is all.  [default: 10]"
)
@click.option("--counters", "all_counters", is_flag=True, help="Show every counter that the results hold.")
@click.option("--json", "as_json", is_flag=True, help="Print every row as JSON.")
@click.option("-d", "--output-directory", metavar="DIR", help="Where to write.  [default: .]")
@click.option("-o", "--output-file", metavar="PREFIX", help="How file names start.  [default: report]")
@click.option("--force", is_flag=True, help="Replace files that exist, instead of numbering the prefix.")
@output_options
def report(
    inputs: tuple[Path, ...],
    reading: ReadOptions,
    group_by: tuple[str, ...],
    top: int | None,
    all_counters: bool,
    as_json: bool,
    output_directory: str | None,
    output_file: str | None,
    force: bool,
    output: "OutputOptions",
) -> None:
    """Show or convert stored results.

    An INPUT is a capture, a result of rocprof, rocprofv2, rocprofv3 or rocprof-compute, or a folder that
    holds them. The passes of a run are joined, and its ranks merged.
    """
    with quick_imports():
        from rocprofpy.commands._report_action import Placement, View, make_report

    view = View(group_by, top, as_json, all_counters)
    placement = Placement(output_directory, output_file, force)
    raise SystemExit(make_report(inputs, reading, view, output, placement))
