"""Definition files in the XML dialect of rocprof, rocprofv2 and early rocprofv3."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._entries import Definition
from rocprofpy.metrics._file_entries import by_name, make_definition
from rocprofpy.textfiles._xml_dialect import Tag, read_document

MAX_INCLUDE_DEPTH = 16
MAX_BASE_DEPTH = 64
GLOBAL = "global"

_FIELD_NAMES = {"descr": "description", "expr": "expression"}


@dataclass
class _Scope:
    bases: dict[str, str] = field(default_factory=dict)  # each name, and the place that names it
    definitions: list[Definition] = field(default_factory=list)


class XmlDefinitions:
    def __init__(self, path: Path) -> None:
        self._scopes: dict[str, _Scope] = {}
        self._files: set[Path] = set()
        self._read(path, depth=0)
        # rocprofv3 ships these two as a pair, with no #include between them.
        basic = path.with_name("basic_counters.xml")
        if path.name == "derived_counters.xml" and basic.is_file():
            self._read(basic, depth=0)

    def scopes(self) -> list[str]:
        return list(self._scopes)

    def definitions(self, scope: str) -> dict[str, Definition]:
        """The definitions of a scope and its bases. The scope's own entry of a name wins."""
        found: dict[str, Definition] = {}
        for name in self._ancestry(scope, (), set()):
            found |= by_name(self._scopes[name].definitions, name)
        return found

    def _ancestry(self, name: str, heirs: tuple[str, ...], seen: set[str]) -> Iterator[str]:
        seen.add(name)
        lineage = (*heirs, name)
        for base, place in self._scopes[name].bases.items():
            if base not in self._scopes:
                raise RocprofpyError(f"{place}: <{name}> has base {base!r}, which no tag defines.")
            if base in lineage:
                raise RocprofpyError(f"{place}: the bases form a cycle, {' -> '.join((*lineage, base))}.")
            if len(lineage) > MAX_BASE_DEPTH:
                raise RocprofpyError(f"{place}: bases go more than {MAX_BASE_DEPTH} deep. Flatten them.")
            if base not in seen:
                yield from self._ancestry(base, lineage, seen)
        yield name

    def _read(self, path: Path, depth: int) -> None:
        if path.resolve() in self._files:
            return
        self._files.add(path.resolve())
        document = read_document(path)
        for name, line in document.includes:
            included = path.parent / name
            if depth >= MAX_INCLUDE_DEPTH:
                raise RocprofpyError(f"{path}:{line}: includes go more than {MAX_INCLUDE_DEPTH} deep.")
            if not os.path.isfile(included):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                raise RocprofpyError(f"{path}:{line}: the included file {included} does not exist.")
            self._read(included, depth + 1)
        for tag in document.tags:
            self._add(path, tag, GLOBAL)

    def _add(self, path: Path, tag: Tag, scope: str) -> None:
        if tag.name == "metric":
            if tag.children:
                raise RocprofpyError(f"{path}:{tag.line}: <metric> holds another tag. Close it first.")
            fields = {_FIELD_NAMES.get(key, key): value for key, value in tag.attributes.items()}
            definition = make_definition(fields.get("name", ""), fields, str(path), tag.line)
            self._scopes.setdefault(scope, _Scope()).definitions.append(definition)
            return
        if "name" in tag.attributes and not tag.children:
            raise RocprofpyError(f"{path}:{tag.line}: <{tag.name}> is not an entry. Write <metric>.")
        own = self._scopes.setdefault(tag.name, _Scope())
        base = tag.attributes.get("base", "").strip().lower()
        if base not in ("", tag.name):
            own.bases[base] = f"{path}:{tag.line}"
        for child in tag.children:
            self._add(path, child, tag.name)
