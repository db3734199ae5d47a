"""Columns, paragraphs and colour."""

import os
import textwrap
from collections.abc import Iterable, Sequence

import click
from rich.cells import cell_len

from rocprofpy.textfiles._printable import printable

GAP = "  "
_NARROWEST, _WIDEST = 80, 160


def terminal_width(*, err: bool = False) -> int:
    """A pipe gets the same text wherever it leads."""
    descriptor = 2 if err else 1
    columns = os.get_terminal_size(descriptor).columns if os.isatty(descriptor) else 0
    return min(max(columns, _NARROWEST), _WIDEST)


def show(lines: Iterable[str], *, err: bool = False) -> None:
    """Click leaves colour out where the stream is no terminal."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo("\n".join(lines), err=err, color=False if is_plain else None)


def bold(text: str, colour: str | None = None) -> str:
    return click.style(text, bold=True, fg=colour)


def paragraph(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
    # textwrap counts characters, so each wide one is given a filler.
    padded = "".join(character.ljust(cell_len(character), "\0") for character in printable(text))
    lines = textwrap.wrap(
        padded, width, initial_indent=indent, subsequent_indent=indent + hanging, break_on_hyphens=False
    )
    return [line.replace("\0", "") for line in lines]


def table(rows: Sequence[Sequence[str]], alignments: str, width: int) -> list[str]:
    """The first row is the heading. A first cell that crowds out the others gets a line of its own."""
    used = [at for at in range(len(alignments)) if at == 0 or any(row[at] for row in rows[1:])]
    widths = {at: max(cell_len(row[at]) for row in rows) for at in used}
    room = width - sum(widths[at] + len(GAP) for at in used[1:])
    widths[0] = max(min(widths[0], room), 0)
    lines = []
    for row in rows:
        cells = list(row)
        if cell_len(row[0]) > widths[0]:
            lines.append(row[0])
            cells[0] = ""
        lines.append(GAP.join(_padded(cells[at], widths[at], alignments[at]) for at in used).rstrip())
    return [bold(lines[0]), *lines[1:]]


def _padded(text: str, width: int, alignment: str) -> str:
    padding = " " * (width - cell_len(text))
    return text + padding if alignment == "<" else padding + text
