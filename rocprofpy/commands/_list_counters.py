"""rocprofpy list-counters"""

import fnmatch
import json
from typing import TYPE_CHECKING

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import definition_options, device_option, say
from rocprofpy.commands._parsing import accepted
from rocprofpy.metrics._sources import Definitions

if TYPE_CHECKING:
    from rocprofpy.metrics._definitions import Catalogue


@click.command("list-counters")
@click.argument("pattern", default="")
@click.option("--arch", metavar="ARCH", help="Such as gfx90a.  [default: this machine's first GPU]")
@click.option("--block", metavar="BLOCK", help="Only counters of this block, and metrics that use it.")
@click.option("--explain", metavar="NAME", help="Show a metric's formula down to its hardware counters.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--list-basic", is_flag=True, hidden=True)
@click.option("--list-derived", is_flag=True, hidden=True)
@accepted("-L", "--list-avail", "--list-counters", is_flag=True)
@device_option
@definition_options
def list_counters(
    pattern: str,
    block: str | None,
    explain: str | None,
    as_json: bool,
    list_basic: bool,
    list_derived: bool,
    arch: str | None,
    device: str,
    definitions: Definitions,
) -> None:
    """List counters and metrics. PATTERN is text in a name or description, or a name with * and ?."""
    from rocprofpy.metrics._blocks import find_block
    from rocprofpy.run._listing import describe_counters
    from rocprofpy.run._machine import first_architecture
    from rocprofpy.views.terminal._layout import show, terminal_width
    from rocprofpy.views.terminal._listings import counter_lines

    catalogue = definitions.load(arch or first_architecture(device, say))
    for warning in catalogue.warnings:
        say(warning)
    if block:
        find_block(catalogue.architecture, block.upper())
    names = (
        [catalogue.resolve(explain)]
        if explain
        else [name for name in catalogue if _matches(catalogue, name, pattern)]
    )
    entries = describe_counters(catalogue, names)
    entries = [entry for entry in entries if not block or block.upper() in entry["blocks"]]
    if list_basic != list_derived:
        entries = [entry for entry in entries if bool(entry["block"]) == list_basic]
    if not entries:
        raise RocprofpyError(
            f"No counter of {catalogue.architecture} matches. Try a shorter pattern, or none."
        )
    if explain:
        entries[0]["explanation"] = catalogue.explain(explain)
    if as_json:
        click.echo(json.dumps(entries, indent=2))
    else:
        show(counter_lines(entries, terminal_width()))


def _matches(catalogue: "Catalogue", name: str, pattern: str) -> bool:
    text = f"{name} {catalogue[name].description}"
    return pattern.lower() in text.lower() or fnmatch.fnmatchcase(name.lower(), pattern.lower())
