"""rocprofpy doctor"""

import textwrap
from pathlib import Path

import click

from rocprofpy.commands._common import device_option

_INDENT = 19


@click.command()
@device_option
@click.option("--runtime", type=Path, metavar="PATH", help="The libhsa-runtime64 to check, or its folder.")
def doctor(device: str, runtime: Path | None) -> None:
    """Check that this machine can count, and name what to put right."""
    from rocprofpy.run._doctor import check_up
    from rocprofpy.run._process import own_environment

    failed = False
    for status, subject, text in check_up(device, runtime, own_environment()):
        lines = textwrap.wrap(text, 80 - _INDENT, break_long_words=False, break_on_hyphens=False)
        click.echo(f"{status:<6}{subject}".ljust(_INDENT) + ("\n" + " " * _INDENT).join(lines))
        failed |= status == "FAIL"
    raise SystemExit(int(failed))
