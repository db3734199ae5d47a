"""JSON as a tree of YAML's nodes, which know their lines. YAML's own parser refuses some valid JSON."""

import json
import re
from pathlib import Path

import yaml

from rocprofpy._errors import RocprofpyError

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}\n]|[^\s"\[\]{},:]+')


def compose_json(path: Path, text: str, most_levels: int, most_values: int) -> yaml.Node:
    """`json` checks the syntax, so the tokens need no second grammar."""
    try:
        json.loads(text, parse_int=str, strict=False)
    except RecursionError:
        raise _too_large(path, 0, f"{most_levels} levels of nesting") from None
    except json.JSONDecodeError as error:
        shown = text[error.pos :].partition("\n")[0].strip()[:40]
        raise RocprofpyError(
            f"{path}:{error.lineno}: syntax error at {shown!r}: {error.msg}. JSON has no comments, "
            "single quotes or commas after the last entry."
        ) from None
    opened: list[yaml.Node] = [yaml.SequenceNode("", [])]
    line = values = 0
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token in "]}":
            closed = opened.pop()
            if token == "}":
                closed.value = list(zip(closed.value[::2], closed.value[1::2], strict=True))
        elif token != "\n":
            node = _node(token)
            node.start_mark = yaml.Mark(str(path), 0, line, 0, None, 0)
            opened[-1].value.append(node)
            opened += [] if isinstance(node, yaml.ScalarNode) else [node]
            if (values := values + 1) > most_values:
                raise _too_large(path, line, f"{most_values:,} values")
            if len(opened) > most_levels + 1:
                raise _too_large(path, line, f"{most_levels} levels of nesting")
        line += token.count("\n")
    root: yaml.Node = opened[0].value[0]
    return root


def _node(token: str) -> yaml.Node:
    if token == "[":
        return yaml.SequenceNode(":seq", [])
    if token == "{":
        return yaml.MappingNode(":map", [])
    if not token.startswith('"'):
        return yaml.ScalarNode(":null" if token == "null" else ":str", token)
    # Half of a surrogate pair can be neither printed nor part of a file's name.
    return yaml.ScalarNode(":str", json.loads(token, strict=False).encode(errors="replace").decode())


def _too_large(path: Path, line: int, excess: str) -> RocprofpyError:
    return RocprofpyError(f"{path}:{line + 1}: the file has more than {excess}. Is it the right file?")
