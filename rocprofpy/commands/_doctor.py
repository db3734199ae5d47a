"""rocprofpy doctor"""

from pathlib import Path

import click

from rocprofpy.commands._common import device_option


@click.command()
@device_option
@click.option("--runtime", type=Path, metavar="PATH", help="The libhsa-runtime64 to check, or its folder.")
def doctor(device: str, runtime: Path | None) -> None:
    """Check that this machine can count, and name what to put right."""
    from rocprofpy.run._doctor import check_up
    from rocprofpy.run._process import own_environment
    from rocprofpy.views.terminal._layout import show
    from rocprofpy.views.terminal._listings import doctor_lines

    failed = False
    for status, subject, text in check_up(device, runtime, own_environment()):
        show(doctor_lines(status, subject, text))
        failed |= status == "FAIL"
    raise SystemExit(int(failed))
