"""rocprofpy run --dry-run"""

import json
import os
import textwrap
from typing import Any

import click

from rocprofpy.commands._common import say
from rocprofpy.run._filters import Filters
from rocprofpy.run._machine import open_machine
from rocprofpy.run._plan import PlannedPass, make_plan
from rocprofpy.run._request import Request


def print_plan(request: Request, device: str, architecture: str | None, as_json: bool) -> None:
    if architecture:
        plan = make_plan(request, [architecture.lower()], virtual=device.startswith("virtual"))
    else:
        with open_machine(device, os.environ, say) as machine:
            plan = make_plan(request, machine.architectures, virtual=machine.is_virtual)
    for warning in *plan.warnings, *plan.uncounted.values():
        say(warning)
    passes = [_describe(planned) for planned in plan.passes]
    if as_json:
        whole = {
            "architectures": list(plan.architectures),
            "names": plan.names,
            "split": plan.split,
        }
        click.echo(json.dumps(whole | {"passes": passes}, indent=2))
        return
    for number, described in enumerate(passes, 1):
        otherwise = "PC samples" if request.sampling and number == 1 else "no counter of its own"
        click.echo(f"Pass {number} of {len(passes)}: {_wrapped(described['names']) or otherwise}")
        if described["replays"]:
            click.echo("  Each kernel runs once for each of these groups.")
        for turn, group in enumerate(described["groups"], 1):
            several = len(described["groups"]) > 1
            for block, keys in group["blocks"].items():
                label = f"group {turn}, {group['architecture']} {block}" if several else block
                click.echo(f"  {label}: {_wrapped(keys)}")


def _describe(planned: PlannedPass) -> dict[str, Any]:
    groups = []
    for architecture, own in planned.groups.items():
        for group in own:
            blocks: dict[str, list[str]] = {}
            for slot in group.slots:
                blocks.setdefault(slot.block, []).append(slot.key)
            groups.append({"architecture": architecture, "names": group.names, "blocks": blocks})
    counters = [slot.key for own in planned.groups.values() for group in own for slot in group.slots]
    return {
        "names": planned.names,
        "counters": list(dict.fromkeys(counters)),
        "groups": groups,
        "replays": planned.replays,
        "filters": _describe_filters(planned.filters),
    }


def _describe_filters(filters: Filters) -> dict[str, Any]:
    described = filters._asdict()
    for name in "iterations", "dispatches":
        described[name] = [interval._asdict() for interval in described[name]]
    return {name: value for name, value in described.items() if value}


def _wrapped(words: list[str]) -> str:
    return textwrap.fill(" ".join(words), 80, initial_indent=" " * 16, subsequent_indent=" " * 6).lstrip()
