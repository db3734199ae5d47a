"""Tables, paragraphs and colour."""

import os
import textwrap
from collections.abc import Iterable, Sequence

import click
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Column, Table

from rocprofpy.textfiles._printable import printable

GAP = "  "
_NARROWEST, _WIDEST = 80, 160


def terminal_width(*, err: bool = False) -> int:
    """The columns to fill. A pipe gets the same text wherever it leads."""
    descriptor = 2 if err else 1
    columns = os.get_terminal_size(descriptor).columns if os.isatty(descriptor) else 0
    return min(max(columns, _NARROWEST), _WIDEST)


def show(lines: Iterable[str], *, err: bool = False) -> None:
    """Prints lines. Click leaves their colour out where the stream is no terminal."""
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


def table(
    rows: Sequence[Sequence[str]], alignments: str, width: int | None = None, *, keep_empty: bool = False
) -> list[str]:
    """The lines of a table whose first row is its heading. Empty columns go, unless `keep_empty`.

    `alignments` has < or > for each column. A first cell that would make a line wider than `width` gets a
    line of its own.
    """
    columns = [
        (list(map(printable, cells)), alignment)
        for at, (cells, alignment) in enumerate(zip(zip(*rows, strict=True), alignments, strict=True))
        if at == 0 or keep_empty or any(cells[1:])
    ]
    first = columns[0][0]
    widths = [max(map(cell_len, cells)) for cells, _ in columns]
    if width is not None:
        widths[0] = max(min(widths[0], width - sum(own + len(GAP) for own in widths[1:])), 1)
    set_apart = {at: cell for at, cell in enumerate(first) if cell_len(cell) > widths[0]}
    for at in set_apart:
        first[at] = ""

    # A column is one cell of many lines. That is far quicker, and a library has thousands of kernels.
    drawn = Table.grid(*(Column(width=own + len(GAP)) for own in widths))
    drawn.add_row(*(_column(*column, own) for column, own in zip(columns, widths, strict=True)))
    console = Console(width=sum(widths) + len(GAP) * len(widths), height=len(rows), color_system=None)
    lines = []
    for at, segments in enumerate(console.render_lines(drawn, pad=False)):
        if at in set_apart:
            lines.append(set_apart[at])
        lines.append("".join(segment.text for segment in segments).rstrip())
    return [bold(lines[0]), *lines[1:]]


def _column(cells: Iterable[str], alignment: str, width: int) -> Segments:
    lines = cells if alignment == "<" else (" " * (width - cell_len(cell)) + cell for cell in cells)
    return Segments(map(Segment, lines), new_lines=True)
