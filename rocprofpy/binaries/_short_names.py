"""C++ kernel names, cut down to what tells them apart."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from rocprofpy.textfiles._printable import printable

_LONGEST = 20_000
_DEEPEST_SHOWN = 3
_NAMESPACE = re.compile(r"\(anonymous namespace\)::|(?<!\w)\w+::(?!operator|\{lambda)")
_LAMBDA = re.compile(r"::(operator\(\)\(\)( const)?|\{lambda[^{}]*\}|'lambda\d*'\(\))")


def short_names(names: Sequence[str], width: int) -> list[str]:
    """Where two would look the same, they keep their namespaces and parameters if those fit."""
    short = {name: short_name(name, width) for name in names}
    uses = Counter(short.values())
    return [
        fit(printable(name), width) if uses[short[name]] > 1 and len(name) <= width else short[name]
        for name in names
    ]


def short_name(name: str, width: int) -> str:
    text = printable(name[:_LONGEST])
    if "(" not in text and "<" not in text:
        return fit(text, width)
    text = _LAMBDA.sub("", _NAMESPACE.sub("", text.removeprefix("void ")))
    outlines = [_outline(text, depth) for depth in range(_DEEPEST_SHOWN, 0, -1)]
    return next((own for own in outlines if cell_len(own) <= width), None) or fit(outlines[-1] or text, width)


def fit(text: str, width: int) -> str:
    """Without its middle, since names tend to differ at either end."""
    if cell_len(text) <= width:
        return text
    tail = "".join(_within(text[::-1], (width - 3) // 3))[::-1]
    return "".join(_within(text, width - 3 - cell_len(tail))) + "..." + tail


def _within(text: str, width: int) -> Iterator[str]:
    for character in text:
        if (width := width - cell_len(character)) < 0:
            return
        yield character


def _outline(text: str, deepest: int) -> str:
    """Without parameters, and with template arguments only so deep."""
    kept, depth, in_parentheses = [], 0, 0
    for piece in re.split(r"([<>()])", text):
        in_parentheses += piece == "("
        depth += piece == "<" and not in_parentheses
        if not in_parentheses and depth <= deepest:
            kept.append(piece)
        depth -= piece == ">" and not in_parentheses and depth > 0
        in_parentheses -= piece == ")" and in_parentheses > 0
    return re.sub(r"(?<=,) | (?=>)", "", "".join(kept)).strip()
