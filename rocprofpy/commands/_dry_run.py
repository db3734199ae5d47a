"""rocprofpy run --dry-run"""

import json
import os
import textwrap
from dataclasses import asdict
from typing import Any

import click

from rocprofpy.commands._common import say
from rocprofpy.commands._request import Request
from rocprofpy.run._machine import open_machine
from rocprofpy.run._schedule import ScheduledPass


def print_plan(request: Request, architecture: str | None, as_json: bool) -> None:
    if architecture:
        schedule = request.schedule([architecture.lower()], virtual=request.device.startswith("virtual"))
    else:
        with open_machine(request.device, os.environ, say) as machine:
            schedule = request.schedule([gpu.architecture for gpu in machine.gpus], machine.kind == "virtual")
    passes = [_describe(scheduled) for scheduled in schedule.passes]
    if as_json:
        plan = {
            "architectures": list(schedule.architectures),
            "names": schedule.names,
            "split": schedule.split,
        }
        click.echo(json.dumps(plan | {"passes": passes}, indent=2))
        return
    for number, described in enumerate(passes, 1):
        click.echo(
            f"Pass {number} of {len(passes)}: {_wrapped(described['names']) or 'no counter of its own'}"
        )
        for turn, group in enumerate(described["groups"], 1):
            several = len(described["groups"]) > 1
            for block, keys in group["blocks"].items():
                label = f"group {turn}, {group['architecture']} {block}" if several else block
                click.echo(f"  {label}: {_wrapped(keys)}")


def _describe(scheduled: ScheduledPass) -> dict[str, Any]:
    groups = []
    for architecture, own in scheduled.groups.items():
        for group in own:
            blocks: dict[str, list[str]] = {}
            for slot in group.slots:
                blocks.setdefault(slot.block, []).append(slot.key)
            groups.append({"architecture": architecture, "names": group.names, "blocks": blocks})
    counters = [slot.key for own in scheduled.groups.values() for group in own for slot in group.slots]
    return {
        "names": scheduled.names,
        "counters": list(dict.fromkeys(counters)),
        "groups": groups,
        "filters": {name: value for name, value in asdict(scheduled.filters).items() if value},
    }


def _wrapped(words: list[str]) -> str:
    return textwrap.fill(" ".join(words), 80, initial_indent=" " * 16, subsequent_indent=" " * 6).lstrip()
