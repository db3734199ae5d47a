"""Finds the text that a code object was compiled from, and never a later version of it."""

import hashlib
import linecache
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from rocprofpy.binaries._line_tables import SourceFile
from rocprofpy.binaries._names import as_text
from rocprofpy.binaries._source_owners import shown_path

LARGEST_SOURCE = 64 << 20
LONGEST_LINE = 500

_LINE_MARKER = re.compile(rb'#(?: |line )(\d+) "(.*)"( \d)*$')
_TOKEN_START = re.compile(rb"(?<!\w)\w|[^\w\s]")
_JUPYTER_PROCESS = re.compile(r"/ipykernel_\d+/")  # Triton's cache may name one from before a restart
_MOST_STRAY_COLUMNS = 0.1
_FOLDERS_UP = 3
_WORKSPACES = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR")


class KeptSource(Struct, frozen=True, omit_defaults=True):
    lines: dict[int, str] = {}
    lack: Literal["missing", "changed"] | None = None  # why there are none
    repository_path: str | None = None


def lack_sentence(file: str, source: KeptSource) -> str | None:
    if source.lack == "changed":
        return f"{file} has changed since it was compiled, so its text is not shown. Build it again."
    if source.lack == "missing":
        return f"{file} was not found, so its text is not shown. -gembed-source puts it into the code."
    return None


class Build(NamedTuple):
    """What is known of where a code object came from."""

    no_later_than_ns: int  # since 1970
    folders: Sequence[Path]  # near which moved sources may be, the working folder first


def read_source(
    file: SourceFile, wanted: Collection[int], columns: Collection[tuple[int, int]], build: Build
) -> KeptSource:
    """The wanted lines of a file. `columns` are the places in it that the line table names."""
    named, present = Path(os.fsdecode(file.path)), None
    if cell := _notebook_cell(os.fsdecode(file.path)):
        return _kept(cell, wanted, None)
    for path in _candidates(named, build.folders):
        with suppress(OSError, ValueError):
            if path.is_file() and (status := path.stat()).st_size <= LARGEST_SOURCE:
                present, content = present or path, path.read_bytes()
                lines = dict(enumerate(content.splitlines(), 1))
                if file.checksums:
                    is_same = hashlib.md5(content, usedforsecurity=False).digest() in file.checksums
                else:
                    is_same = status.st_mtime_ns <= build.no_later_than_ns and (
                        (file.is_named_twice and path == named) or _fits(lines, columns, path.suffix == ".py")
                    )
                if is_same:
                    return _kept(lines, wanted, repository_path(path, build.folders[0]))
    is_there = present == named
    if file.embedded:
        return _kept(
            _embedded_lines(file), wanted, repository_path(named, build.folders[0]) if is_there else None
        )
    place = repository_path(present, build.folders[0]) if present else None
    return KeptSource(lack="changed" if present else "missing", repository_path=place)


def _notebook_cell(name: str) -> dict[int, bytes]:
    """IPython keeps each cell in memory, with no time, under a name that changes with its text."""
    wanted = _JUPYTER_PROCESS.sub("/", name)
    for known, entry in linecache.cache.copy().items():
        match entry:
            case (_, None, list(lines), _) if _JUPYTER_PROCESS.sub("/", str(known)) == wanted:
                return {number: text.encode(errors="replace") for number, text in enumerate(lines, 1)}
    return {}


def _candidates(named: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """The path itself, and else its endings near the program: for -fdebug-prefix-map and moved trees."""
    if named.is_absolute():
        yield named
        if os.path.exists(named):  # noqa: PTH110 - false, and no error, for a name that is too long
            return
    roots = dict.fromkeys(own for folder in folders for own in (folder, *folder.parents[:_FOLDERS_UP]))
    for skipped in range(named.is_absolute(), len(named.parts)):
        yield from (root.joinpath(*named.parts[skipped:]) for root in roots)


def _fits(lines: dict[int, bytes], columns: Collection[tuple[int, int]], is_python: bool) -> bool:
    """Whether the table's columns still point at the starts of words and operators.

    Triton has counted them from 0 and from 1, and points at the ends of some expressions.
    """

    def is_stray(text: bytes, column: int) -> bool:
        return column > len(text) + 1 if is_python else not _TOKEN_START.match(text, column - 1)

    strays = sum(is_stray(lines.get(line, b""), column) for line, column in columns)
    return strays <= _MOST_STRAY_COLUMNS * len(columns)


def _embedded_lines(file: SourceFile) -> dict[int, bytes]:
    """Text that went through the preprocessor says in markers which file and line each part is from."""
    lines, name = file.embedded.splitlines(), shown_path(file.path)
    if not _LINE_MARKER.match(lines[0]):
        return dict(enumerate(lines, 1))
    found: dict[int, bytes] = {}
    number, is_wanted = 1, False
    for text in lines:
        if marker := _LINE_MARKER.match(text):
            number, is_wanted = int(marker[1]), f"/{name}".endswith(f"/{shown_path(marker[2]).lstrip('./')}")
            continue
        if is_wanted and text.strip():
            found[number] = found.get(number, b"") + text
        number += 1
    return dict.fromkeys(range(1, min(max(found, default=0), len(lines))), b"") | found


def _kept(lines: dict[int, bytes], wanted: Collection[int], place: str | None) -> KeptSource:
    texts = {number: as_text(lines[number]).lstrip("\ufeff") for number in sorted(wanted) if number in lines}
    shown = {number: text[:LONGEST_LINE].expandtabs(4).rstrip() for number, text in texts.items()}
    return KeptSource(shown, repository_path=place)


def repository_path(file: Path, folder: Path) -> str | None:
    """A file's path from the top of the repository that `folder`, or else the file, is in."""
    file, folder = Path(os.path.realpath(file)), Path(os.path.realpath(folder))
    workspaces = [Path(os.path.realpath(os.environ[name])) for name in _WORKSPACES if os.environ.get(name)]
    for top in (*_checkouts_around(folder), *workspaces, *_checkouts_around(file.parent), folder):
        if file.is_relative_to(top):
            return as_text(bytes(file.relative_to(top)))
    return None


def _checkouts_around(folder: Path) -> list[Path]:
    return [own for own in (folder, *folder.parents) if os.path.lexists(own / ".git")]
