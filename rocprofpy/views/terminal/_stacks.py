"""The launch stacks that the ranking had to shorten."""

import textwrap
from collections.abc import Sequence

from rocprofpy.analysis._report import Row
from rocprofpy.textfiles._printable import printable

_LINES_OF_A_STACK = 3


def stack_lines(rows: Sequence[Row], ranking: Sequence[str], width: int, in_full: bool) -> list[str]:
    lines = []
    for place, row in enumerate(rows, 1):
        site = printable(str(row.keys.get("launched_from") or ""))
        if not any(site in line for line in ranking):
            lines += textwrap.wrap(
                f"#{place} {site}",
                width,
                subsequent_indent="  ",
                max_lines=None if in_full else _LINES_OF_A_STACK,
                placeholder=" ...",
            )
    return lines
