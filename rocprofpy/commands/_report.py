"""rocprofpy report"""

from pathlib import Path
from typing import Any

import click

from rocprofpy.commands._inputs import Reader, selection_options
from rocprofpy.commands._output_options import output_options


@click.command(cls=Reader)
@click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
@selection_options
@click.option("-d", "--output-directory", metavar="DIR", help="Where to write.  [default: .]")
@click.option("-o", "--output-file", metavar="PREFIX", help="How file names start.  [default: report]")
@click.option("--force", is_flag=True, help="Replace files that exist, instead of numbering the prefix.")
@output_options
def report(inputs: tuple[Path, ...], **options: Any) -> None:
    """Show or convert stored results.

    An INPUT is a capture or a folder that holds captures. Several are taken for the ranks of one job.
    """
    from rocprofpy.commands._reporting import make_report

    raise SystemExit(make_report(inputs, options))
