"""YAML or JSON, as a tree in which every value knows its line and every scalar is still text."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from rocprofpy._errors import RocprofpyError
from rocprofpy.textfiles._json_nodes import compose_json
from rocprofpy.textfiles._reading import read_text

MAX_NESTING = 32
MAX_VALUES = 1_000_000  # with aliases expanded

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Item:
    """A value. Asking it for a shape that it lacks raises an error with its place and `what` it is."""

    path: Path
    node: yaml.Node
    line: int  # of its key, if it has one

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_empty(self) -> bool:
        return self.node.tag.endswith(":null") or not self.node.value

    def error(self, message: str) -> RocprofpyError:
        return RocprofpyError(f"{self.place}: {message}")

    def text(self, what: str) -> str:
        if self.is_empty:
            return ""
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(f"{what} must be a single value. If it starts with [ or {{, put it in quotes.")
        return str(self.node.value)

    def elements(self, what: str) -> list[Item]:
        """The elements of a list. A single value is a list of one."""
        if self.is_empty:
            return []
        if self.is_mapping:
            raise self.error(f"{what} must be a list. Start each of its entries with '- '.")
        if not self.is_list:
            return [self]
        return [Item(self.path, node, node.start_mark.line + 1) for node in self.node.value]

    def fields(self, what: str) -> dict[str, Item]:
        if self.is_empty:
            return {}
        if not self.is_mapping:
            raise self.error(f"{what} must hold 'key: value' pairs, with a space after each colon.")
        own: dict[str, Item] = {}
        merged: dict[str, Item] = {}
        for key_node, node in self.node.value:
            line = key_node.start_mark.line + 1
            key, item = Item(self.path, key_node, line).text("a key"), Item(self.path, node, line)
            if key_node.tag.endswith(":merge"):
                for source in item.elements(what) if item.is_list else [item]:
                    merged = source.fields(what) | merged
            elif key in own:
                raise item.error(f"{key} is defined twice, here and on line {own[key].line}. Remove one.")
            else:
                own[key] = item
        return merged | own


def read_tree(path: Path) -> Item:
    text = read_text(path)
    if path.suffix.lower() == ".json" and text.strip():
        root = compose_json(path, text, MAX_NESTING, MAX_VALUES)
        return Item(path, root, root.start_mark.line + 1)
    try:
        _check_size(path, text)
        node = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from None
    except yaml.YAMLError as error:
        raise RocprofpyError(f"{path}: {str(error).splitlines()[0]}. Remove that character.") from None
    if node is None:
        raise RocprofpyError(f"{path} is empty, or holds only comments.")
    return Item(path, node, node.start_mark.line + 1)


def _check_size(path: Path, text: str) -> None:
    """Measure the tree from the parser's events, before building it can overflow a stack."""
    count = 0
    anchors: dict[str | None, tuple[int, int]] = {}  # the size and height of each anchored collection
    opened: list[tuple[str | None, int]] = []  # the anchor, and the count at the start
    deepest = [0]  # reached inside each open collection
    for event in yaml.parse(text, _LOADER):
        size = height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            deepest.append(0)
            anchors[event.anchor] = (MAX_VALUES, 0)  # an alias inside its own anchor never ends
            size = 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            height = deepest.pop() - len(opened)
            anchors[anchor] = (count - start, height)
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
        elif isinstance(event, yaml.ScalarEvent):
            size = 1
        count += size
        deepest[-1] = max(deepest[-1], len(opened) + height)
        if count > MAX_VALUES or deepest[-1] > MAX_NESTING:
            line = event.start_mark.line + 1 if event.start_mark else 1
            excess = f"{MAX_VALUES:,} values" if count > MAX_VALUES else f"{MAX_NESTING} levels of nesting"
            raise RocprofpyError(f"{path}:{line}: the file has more than {excess}. Is it the right file?")


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> RocprofpyError:
    lines = text.split("\n")
    index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    cause = str(error.problem)
    if error.context and error.context_mark:
        cause += f" ({error.context}, line {error.context_mark.line + 1})"
    # The parser often notices a fault only on the line after it.
    nearby = "\n".join(lines[max(0, index - 1) : index + 1])
    if "\N{NO-BREAK SPACE}" in nearby:
        cause += ". Replace the no-break spaces, which come from copying a web page, with plain ones"
    elif "\t" in nearby:
        cause += ". YAML is indented with spaces: replace the tabs"
    elif re.search(r"\w\[\d", lines[index]):
        cause += ". Inside [ ], put a name such as TCC_HIT[3] in quotes"
    return RocprofpyError(f"{path}:{index + 1}: syntax error at {lines[index].strip()[:40]!r}: {cause}.")
