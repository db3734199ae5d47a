"""Opens whatever the user names: captures, other tools' results, or the folders that hold them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture import _format
from rocprofpy.capture._reader import read_captures
from rocprofpy.importers._assembly import import_files
from rocprofpy.importers._csv_runs import WORKLOAD_FILE
from rocprofpy.importers._files import FORMATS, SUFFIXES
from rocprofpy.results._profile import Profile

MOST_ENTRIES = 200_000

Location = str | PathLike[str]


def load(paths: Location | Sequence[Location], *, architecture: str | None = None) -> Profile:
    """Everything that is named, as one profile: the passes of a run are joined, and its ranks merged.

    `architecture`, such as gfx90a, is for files that do not say which GPU they are from.
    """
    named = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
    captures: list[Path] = []
    files: dict[Path, bool] = {}
    for path in named:
        found = list(_find(path))
        if not found:
            raise RocprofpyError(f"{path} holds no results. {FORMATS}.")
        # The files beside a capture were made from it.
        own = [file.parent.resolve() for file in found if file.name == _format.MANIFEST]
        captures += own
        files |= {} if own else {file: file == path for file in found}
    if captures and files:
        raise RocprofpyError(f"{captures[0]} is a capture and {next(iter(files))} is not. Read them apart.")
    if captures:
        return _read_captures(list(dict.fromkeys(captures)))
    profile = import_files(files, architecture and architecture.partition(":")[0].strip().lower())
    if profile is None:
        raise RocprofpyError(f"There are no kernels or traces in {', '.join(map(str, named))}. {FORMATS}.")
    return profile


def _read_captures(folders: Sequence[Path]) -> Profile:
    profile = read_captures(folders)
    if len(folders) > len({process.rank for process in profile.processes}) > 0 and len(folders) > 1:
        warning = (
            f"These {len(folders)} captures are not all of different ranks, yet are added up. "
            f"For one run alone, name its capture, such as {folders[0]}."
        )
        return replace(profile, warnings=[*profile.warnings, warning])
    return profile


def _find(path: Path) -> Iterator[Path]:
    if os.path.isfile(path):  # noqa: PTH113 - false, and no error, for a name that is too long
        yield path
    elif os.path.isdir(path):  # noqa: PTH112
        yield from _walk(path)
    elif os.path.isdir(capture := f"{path}_capture"):  # noqa: PTH112 - the prefix that a run was given
        yield from _walk(Path(capture))
    else:
        problem = "is not a file or a folder" if os.path.lexists(path) else "does not exist"
        raise RocprofpyError(f"{path} {problem}.")


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise RocprofpyError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    entries = 0
    for folder, subfolders, names in os.walk(top, onerror=refuse):
        if (entries := entries + len(subfolders) + len(names)) > MOST_ENTRIES:
            raise RocprofpyError(f"{top} holds over {MOST_ENTRIES:,} files. Name the folder of one run.")
        # One file stands for the whole of a capture, or of rocprof-compute's folder.
        whole = [name for name in (_format.MANIFEST, WORKLOAD_FILE) if name in names]
        subfolders[:] = [] if whole else sorted(name for name in subfolders if not name.startswith("."))
        wanted = whole or sorted(name for name in names if name.lower().endswith(SUFFIXES) and name[0] != ".")
        yield from (file for name in wanted if (file := Path(folder, name)).is_file())
