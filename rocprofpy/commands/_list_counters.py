"""rocprofpy list-counters"""

import fnmatch
import json
import shutil
import textwrap
from typing import TYPE_CHECKING, Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import definition_options, device_option, say
from rocprofpy.metrics._sources import Definitions

if TYPE_CHECKING:
    from rocprofpy.metrics._definitions import Catalogue


@click.command("list-counters")
@click.argument("pattern", default="")
@click.option("--arch", metavar="ARCH", help="Such as gfx90a.  [default: this machine's first GPU]")
@click.option("--block", metavar="BLOCK", help="Only counters of this block, and metrics that use it.")
@click.option("--explain", metavar="NAME", help="Show a metric's formula down to its hardware counters.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@device_option
@definition_options
def list_counters(
    pattern: str,
    block: str | None,
    explain: str | None,
    as_json: bool,
    arch: str | None,
    device: str,
    definitions: Definitions,
) -> None:
    """List counters and metrics. PATTERN is text in a name or description, or a name with * and ?."""
    from rocprofpy.metrics._blocks import find_block
    from rocprofpy.run._listing import describe_counters
    from rocprofpy.run._machine import first_architecture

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
    if not entries:
        raise RocprofpyError(
            f"No counter of {catalogue.architecture} matches. Try a shorter pattern, or none."
        )
    if explain:
        entries[0]["explanation"] = catalogue.explain(explain)
    click.echo(json.dumps(entries, indent=2) if as_json else "\n".join(map(_format, entries)))


def _matches(catalogue: "Catalogue", name: str, pattern: str) -> bool:
    text = f"{name} {catalogue[name].description}"
    return pattern.lower() in text.lower() or fnmatch.fnmatchcase(name.lower(), pattern.lower())


def _format(entry: dict[str, Any]) -> str:
    per = ", ".join(name.removeprefix("DIMENSION_") for name in entry["dimensions"])
    facts = [(entry["block"] or "derived") + (per and f" per {per}"), entry["unit"]]
    facts.append(entry["virtual_gpu"] and f"virtual GPU: {entry['virtual_gpu']}")
    width = shutil.get_terminal_size().columns
    lines = [f"{click.style(entry['name'], bold=True)}  ({'; '.join(filter(None, facts))})"]
    lines += textwrap.wrap(entry["description"], width, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines + textwrap.indent(entry.get("explanation", ""), "    ").splitlines())
