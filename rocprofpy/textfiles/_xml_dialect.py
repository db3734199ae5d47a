"""A parser of rocprof's near-XML, which XML libraries refuse.

The dialect has no root element, `#` comments (between attributes too), unquoted values, backslashes before
quotes and no entities. Proper XML passes through as well.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.textfiles._reading import read_text

MAX_NESTING = 32

_BETWEEN_TAGS = re.compile(
    r"""
      \s+ | <!--.*?--> | <\?.*?\?>
    | \#include[ \t]*"(?P<include>[^"\n]*)"
    | \#[^\n]*
    | </\s*(?P<closing>[A-Za-z_][\w.-]*)\s*>
    | <\s*(?P<opening>[A-Za-z_][\w.-]*)
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
# No possessive quantifiers: Debian 12's Python 3.11.2 gets them wrong on groups.
_INSIDE_TAG = re.compile(
    r"""
      \s+ | \#[^\n]*
    | (?P<end>/?>)
    | (?P<key>[A-Za-z_][\w.-]*)\s*=[ \t]*
      (?: "(?P<double>[^"\\]*(?:\\.[^"\\]*)*)" | '(?P<single>[^']*)'
        | (?P<bare>[^\s"<>\#/]*(?:/(?!>)[^\s"<>\#/]*)*) )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LINE_BREAK_OR_TAB = re.compile(r"\r\n|[\t\r\n]")


@dataclass(frozen=True)
class Tag:
    name: str  # in lower case, as the keys of the attributes are
    attributes: dict[str, str]
    children: list["Tag"]
    line: int


@dataclass(frozen=True)
class Document:
    tags: list[Tag]
    includes: list[tuple[str, int]]  # each file name and its line


def read_document(path: Path) -> Document:
    return _Parser(path, _CONTROL_CHARACTERS.sub(" ", read_text(path))).document()


class _Parser:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text
        self._position = 0
        self._line = 1
        self._open = [Tag("", {}, [], 0)]  # the file, then each tag that is not closed yet

    def document(self) -> Document:
        includes = []
        while self._position < len(self._text):
            line = self._line
            token = self._match(_BETWEEN_TAGS, "expected a tag such as <metric ...> or a # comment")
            if token["opening"]:
                self._opening(token["opening"].lower(), line)
            elif token["closing"]:
                self._closing(token["closing"].lower())
            elif token["include"] is not None:
                includes.append((token["include"], line))
        last = self._open.pop()
        if self._open:
            raise RocprofpyError(
                f"{self._path}:{last.line}: <{last.name}> is never closed. Add </{last.name}>."
            )
        return Document(last.children, includes)

    def _opening(self, name: str, line: int) -> None:
        tag = Tag(name, {}, [], line)
        advice = f"expected key=value or > in <{name}> (a value with spaces needs quotes at both ends)"
        while not (token := self._match(_INSIDE_TAG, advice))["end"]:
            if token["key"]:
                key = token["key"].lower()
                if key in tag.attributes:
                    raise self._error(f"<{name}> has {key}= twice. Remove one.")
                value = (token["double"] or "").replace('\\"', '"') or token["single"] or token["bare"] or ""
                tag.attributes[key] = _LINE_BREAK_OR_TAB.sub(" ", value)
        self._open[-1].children.append(tag)
        if token["end"] == ">":
            if len(self._open) > MAX_NESTING:
                raise self._error(f"tags nest more than {MAX_NESTING} deep. Are closing tags missing?")
            self._open.append(tag)

    def _closing(self, name: str) -> None:
        opened = self._open.pop()
        if not self._open:
            raise self._error(f"</{name}> closes nothing. Remove it.")
        if opened.name != name:
            raise self._error(
                f"found </{name}>, but <{opened.name}> of line {opened.line} is open. Add </{opened.name}>."
            )

    def _match(self, pattern: re.Pattern[str], advice: str) -> re.Match[str]:
        token = pattern.match(self._text, self._position)
        if token is None:
            found = self._text[self._position : self._position + 30].partition("\n")[0]
            raise self._error(f"{advice}, found {repr(found) if found else 'the end of the file'}.")
        self._position = token.end()
        self._line += token[0].count("\n")
        return token

    def _error(self, message: str) -> RocprofpyError:
        return RocprofpyError(f"{self._path}:{self._line}: {message}")
