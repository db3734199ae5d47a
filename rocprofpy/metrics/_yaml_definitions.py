"""rocprofv3's definition files: the form of ROCm 6 (a mapping of names) and that of ROCm 7 (a list)."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._file_entries import by_name, make_definition
from rocprofpy.textfiles._yaml_tree import Item, read_tree

_TEXT_FIELDS = ("description", "unit", "block", "event", "expression")


class YamlDefinitions:
    def __init__(self, path: Path) -> None:
        self._scopes: dict[str, list[Definition]] = {}
        top = read_tree(path).fields("a definitions file")
        if "rocprofiler-sdk" in top:
            self._read_list(top["rocprofiler-sdk"])
        else:
            self._read_mapping(top)

    def scopes(self) -> list[str]:
        return list(self._scopes)

    def definitions(self, scope: str) -> dict[str, Definition]:
        return by_name(self._scopes[scope], scope)

    def _read_list(self, root: Item) -> None:
        counters = _required(root, root.fields("rocprofiler-sdk"), "counters", "rocprofiler-sdk")
        for counter in counters.elements("counters"):
            shared = counter.fields("a counter")
            name = _required(counter, shared, "name", "a counter").text("name")
            for entry in _required(counter, shared, "definitions", name).elements(f"{name}: definitions"):
                own = entry.fields(f"{name}: a definition")
                listed = _required(entry, own, "architectures", name).elements(f"{name}: architectures")
                architectures = [item.text(f"{name}: an architecture") for item in listed]
                self._add(name, architectures, shared | own, entry)

    def _read_mapping(self, top: Mapping[str, Item]) -> None:
        for name, counter in top.items():
            if name == "schema-version":
                continue
            if not counter.is_mapping:
                raise counter.error(f"{name} is not a definition. ROCm 7's form starts 'rocprofiler-sdk:'.")
            shared = counter.fields(name)
            entries = _required(counter, shared, "architectures", name).fields(f"{name}: architectures")
            for architectures, entry in entries.items():
                self._add(name, [architectures], shared | entry.fields(f"{name}: {architectures}"), entry)

    def _add(self, name: str, architectures: Iterable[str], fields: Mapping[str, Item], entry: Item) -> None:
        texts = {key: fields[key].text(f"{name}: {key}") for key in _TEXT_FIELDS if key in fields}
        line = (fields.get("expression") or fields.get("block") or entry).line
        definition = make_definition(name, texts, str(entry.path), line)
        joined = " ".join(architectures).lower().replace("/", " ").replace(",", " ")
        for architecture in dict.fromkeys(joined.split()):
            self._scopes.setdefault(architecture, []).append(definition)


def _required(owner: Item, fields: Mapping[str, Item], key: str, what: str) -> Item:
    if key not in fields or fields[key].is_empty:
        raise owner.error(f"{what} has no '{key}'. Add it, or check its spelling and indentation.")
    return fields[key]
