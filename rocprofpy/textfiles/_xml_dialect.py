"""rocprof's near-XML, rewritten as XML and parsed by lxml.

The dialect has no root element, `#` comments (between attributes too), unquoted values, backslashes before
quotes and no entities. Proper XML passes through as well.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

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
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LINE = "source-line"  # an attribute that carries the line through the rewriting


@dataclass(frozen=True)
class Tag:
    name: str  # in lower case, as the keys of the attributes are
    attributes: dict[str, str]
    children: tuple["Tag", ...]
    line: int


@dataclass(frozen=True)
class Document:
    tags: tuple[Tag, ...]
    includes: tuple[tuple[str, int], ...]  # each file name and its line


def read_document(path: Path) -> Document:
    rewriter = _Rewriter(path, _NOT_IN_XML.sub(" ", read_text(path)))
    xml = f"<file>{''.join(rewriter.pieces())}</file>"
    try:
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise RocprofpyError(f"{path} cannot be read as XML: {error.msg}.") from None
    return Document(tuple(map(_tag, root)), tuple(rewriter.includes))


def _tag(element: etree._Element) -> Tag:
    attributes = {str(key): str(value) for key, value in element.items()}
    line = int(attributes.pop(_LINE))
    return Tag(element.tag, attributes, tuple(map(_tag, element)), line)


class _Rewriter:
    def __init__(self, path: Path, text: str) -> None:
        self.includes: list[tuple[str, int]] = []
        self._path = path
        self._text = text
        self._position = 0
        self._line = 1
        self._open: list[tuple[str, int]] = []

    def pieces(self) -> Iterator[str]:
        while self._position < len(self._text):
            line = self._line
            token = self._match(_BETWEEN_TAGS, "expected a tag such as <metric ...> or a # comment")
            if token["opening"]:
                yield self._opening(token["opening"].lower(), line)
            elif token["closing"]:
                yield self._closing(token["closing"].lower())
            elif token["include"] is not None:
                self.includes.append((token["include"], line))
        if self._open:
            name, line = self._open[-1]
            raise RocprofpyError(f"{self._path}:{line}: <{name}> is never closed. Add </{name}>.")

    def _opening(self, name: str, line: int) -> str:
        attributes = {_LINE: str(line)}
        advice = f"expected key=value or > in <{name}> (a value with spaces needs quotes at both ends)"
        while not (token := self._match(_INSIDE_TAG, advice))["end"]:
            if token["key"]:
                key = token["key"].lower()
                if key in attributes:
                    raise self._error(f"<{name}> has {key}= twice. Remove one.")
                unescaped = (token["double"] or "").replace('\\"', '"')
                attributes[key] = unescaped or token["single"] or token["bare"] or ""
        if token["end"] == ">":
            self._open.append((name, line))
            if len(self._open) > MAX_NESTING:
                raise self._error(f"tags nest more than {MAX_NESTING} deep. Are closing tags missing?")
        quoted = " ".join(f'{key}="{html.escape(value)}"' for key, value in attributes.items())
        return f"<{name} {quoted}{token['end']}"

    def _closing(self, name: str) -> str:
        if not self._open:
            raise self._error(f"</{name}> closes nothing. Remove it.")
        opened, line = self._open.pop()
        if opened != name:
            raise self._error(f"found </{name}>, but <{opened}> of line {line} is open. Add </{opened}>.")
        return f"</{name}>"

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
