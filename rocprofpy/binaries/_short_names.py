"""The shorter forms of a C++ kernel name that tables show, and the way back from one to the name."""

import re
from collections.abc import Iterator

ELISION = "..."
CODE_MARK = " #"  # before the digits that tell two kernels of one name apart

_LONGEST = 20_000
_DEPTHS_SHOWN = (3, 2, 1)
_NAMESPACE = re.compile(r"\(anonymous namespace\)::|(?<!\w)\w+::(?!operator|\{lambda)")
_LAMBDA = re.compile(r"::(operator\(\)\(\)( const)?|\{lambda[^{}]*\}|'lambda\d*'\(\))")
_CODE = re.compile(rf"{CODE_MARK}([0-9a-f]{{4,}})$")


def short_forms(name: str) -> Iterator[str]:
    """A name without namespaces and parameters, with ever fewer levels of template arguments."""
    if "(" not in name and "<" not in name:
        return iter([name])
    text = _simplified(name)
    return (_outline(text, depth) or text or name for depth in _DEPTHS_SHOWN)


def long_forms(name: str) -> Iterator[str]:
    """Three forms of a name: with all template arguments, with lambdas and parameters too, and whole."""
    if "(" in name or "<" in name:
        yield _outline(_simplified(name), _LONGEST) or name
        yield _unqualified(name)
    else:
        yield from (name, name)
    yield name


def split_code(shown: str) -> tuple[str, str]:
    """A shown name without the digits of its code, and those digits, which most names lack."""
    found = _CODE.search(shown)
    return (shown[: found.start()], found[1]) if found else (shown, "")


def is_shown_as(shown: str, name: str) -> bool:
    """Whether a table may show `name` as `shown`, which may be anchored as a regular expression is."""
    pieces = split_code(shown.removeprefix("^").removesuffix("$"))[0].split(ELISION)
    words = re.findall(r"\w+", " ".join(pieces))
    if not words or not all(word in name for word in words):  # far quicker than shortening it
        return False
    return any(_is_elided(form, pieces) for form in (*long_forms(name), *short_forms(name)))


def looks_like_a_name(text: str) -> bool:
    """Whether text that is no regular expression may have been copied from a table, as `k<char**>` is."""
    return bool(re.match(r"\^?\w[\w: ]*(<|\(.*\))", text)) or ELISION in text


def _is_elided(form: str, pieces: list[str]) -> bool:
    if len(pieces) == 1:
        return form == pieces[0]
    first, *middle, last = pieces
    position = len(first)
    for piece in middle:
        if (position := form.find(piece, position)) < 0:
            return False
        position += len(piece)
    return form.startswith(first) and form.endswith(last) and position <= len(form) - len(last)


def _simplified(name: str) -> str:
    return _LAMBDA.sub("", _unqualified(name))


def _unqualified(name: str) -> str:
    return _NAMESPACE.sub("", name[:_LONGEST].removeprefix("void "))


def _outline(text: str, deepest: int) -> str:
    """`text` without parameters, and with template arguments only so deep."""
    kept: list[str] = []
    depth = hidden = 0
    hides: list[bool] = []  # for each open parenthesis
    previous = ""
    for piece in filter(None, re.split(r"([<>()])", text)):
        if piece == "(":
            # `&(f(int))` is a function as a template argument, and its name has to stay.
            hides.append(bool(hidden) or not previous.endswith("&"))
            hidden += hides[-1]
        elif piece == ")" and hides:
            hidden -= hides.pop()
        elif not hidden:
            depth += piece == "<"
            if depth <= deepest:
                kept.append(piece)
            depth -= piece == ">" and depth > 0
        previous = piece
    return re.sub(r"(?<=,) | (?=>)", "", "".join(kept)).strip()
