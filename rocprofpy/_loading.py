"""Opens whatever the user names: captures, other tools' results, or the folders that hold them."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.capture._several_captures import read_captures
from rocprofpy.gpus._architectures import bare_name
from rocprofpy.importers._assembly import import_files
from rocprofpy.importers._files import may_hold_results, worth_reading
from rocprofpy.importers._other_formats import FORMATS, other_format
from rocprofpy.results._plausibility import doubts
from rocprofpy.results._profile import Profile

MOST_ENTRIES = 200_000

Location = str | PathLike[str]


def load(
    paths: Location | Sequence[Location], *, architecture: str | None = None, ranks: Collection[int] = ()
) -> Profile:
    """Everything that is named, as one profile: the passes of a run are joined, and its ranks merged.

    Each path may hold only one run. `architecture`, such as gfx90a, is for files that do not say which GPU
    they are from. If `ranks` are given, a job is whole without its other ranks.
    """
    named = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
    captures: list[tuple[Path, list[Path]]] = []
    files: list[tuple[Path, list[Path]]] = []
    private: list[Path] = []
    for path in named:
        found = list(_find(path, private))
        # The files beside a capture were made from it.
        own = [] if private else [file.parent for file in found if file.name == _format.MANIFEST]
        others = [file for file in found if file.name != _format.MANIFEST]
        if own:
            captures.append((path, own))
        elif others:
            files.append((path, others))
        elif private:
            raise RocprofpyError(f"Cannot read {private[0]}, which only its owner may open.")
        else:
            raise RocprofpyError(f"{path} holds no results. {_other_contents(path)}")
    if captures and files:
        first, other = captures[0][1][0], files[0][1][0]
        raise RocprofpyError(f"{first} is a capture and {other} is not. Read them apart.")
    if captures:
        profile: Profile | None = read_captures(captures, ranks)
    else:
        profile = import_files(files, architecture and bare_name(architecture), ranks)
    if profile is None:
        raise RocprofpyError(f"There are no kernels or traces in {', '.join(map(str, named))}. {FORMATS}.")
    notes = [f"Only its owner may open {folder}, so the files beside it were read." for folder in private[:1]]
    return replace(profile, warnings=list(dict.fromkeys([*notes, *profile.warnings, *doubts(profile)])))


def _find(path: Path, private: list[Path]) -> Iterator[Path]:
    """The files that may hold results. Captures that we may not open go to `private`."""
    if os.path.isfile(path):  # noqa: PTH113 - false, and no error, for a name that is too long
        yield path
    elif os.path.isdir(path):  # noqa: PTH112
        yield from _walk(path, private)
    elif os.path.isdir(capture := f"{path}_capture"):  # noqa: PTH112 - the prefix that a run was given
        yield from _walk(Path(capture), private)
    elif beside := sorted(filter(may_hold_results, _with_prefix(path))):
        yield from beside
    else:
        problem = "is not a file or a folder" if os.path.lexists(path) else "does not exist"
        raise RocprofpyError(f"{path} {problem}.")


def _with_prefix(prefix: Path) -> list[Path]:
    with suppress(OSError):
        return [path for path in prefix.parent.iterdir() if path.name.startswith(f"{prefix.name}_")]
    return []


def _other_contents(folder: Path) -> str:
    sentences = (other_format(Path(own, name)) for own, _, names in os.walk(folder) for name in sorted(names))
    return next(filter(None, sentences), f"{FORMATS}.")


def _walk(top: Path, private: list[Path]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        if not (isinstance(error, PermissionError) and error.filename.endswith("_capture")):
            raise RocprofpyError(f"Cannot read the folder {error.filename}: {error.strerror}.")
        private.append(Path(error.filename))

    entries = 0
    for folder, subfolders, names in os.walk(top, onerror=refuse):
        if (entries := entries + len(subfolders) + len(names)) > MOST_ENTRIES:
            raise RocprofpyError(f"{top} holds over {MOST_ENTRIES:,} files. Name the folder of one run.")
        if _format.MANIFEST in names:
            files, is_whole = [Path(folder, _format.MANIFEST)], True
        else:
            files, is_whole = worth_reading(Path(folder), names)
        subfolders[:] = [] if is_whole else sorted(name for name in subfolders if not name.startswith("."))
        yield from filter(Path.is_file, files)
