"""What the readers of definition files share: turning an entry's text into a checked Definition."""

import re
from collections.abc import Iterable, Mapping

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._entries import Definition

_NAME = re.compile(r"[A-Za-z_]\w*(?:\[\d+\])?", re.ASCII)
_EVENT = re.compile(r"[0-9]{1,9}|0[xX][0-9a-fA-F]{1,8}")


def make_definition(name: str, fields: Mapping[str, str], file: str, line: int | None) -> Definition:
    """A checked definition from `fields`, which may hold description, unit, block, event and expression."""
    name = name.strip()
    block, event, expression = (fields.get(key, "").strip() for key in ("block", "event", "expression"))
    label = Definition(name[:100] or "an entry", file=file, line=line).label
    if not _NAME.fullmatch(name):
        raise RocprofpyError(f"{label}: it needs a name made of letters, digits and underscores.")
    if expression and (block or event):
        raise RocprofpyError(f"{label}: it has both a formula and a block or event. Keep one of them.")
    if not expression and not (block and event):
        raise RocprofpyError(f"{label}: it needs either a formula, or a block and an event.")
    if event and not _EVENT.fullmatch(event):
        raise RocprofpyError(f"{label}: the event must be a whole number, not {event[:40]!r}.")
    return Definition(
        name,
        " ".join(fields.get("description", "").split()),
        fields.get("unit", ""),
        block.upper() or None,
        int(event, 16 if "x" in event.lower() else 10) if event else None,
        expression or None,
        file,
        line,
    )


def by_name(definitions: Iterable[Definition], scope: str) -> dict[str, Definition]:
    """The definitions of one scope, in which no name may have two meanings."""
    named: dict[str, Definition] = {}
    for definition in definitions:
        first = named.setdefault(definition.name, definition)
        if first is not definition:
            where = "" if first.line is None else f", here and at {first.file}:{first.line}"
            raise RocprofpyError(f"{definition.label}: it is defined twice for {scope}{where}. Remove one.")
    return named
