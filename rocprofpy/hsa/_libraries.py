"""Finds AMD's libraries on this machine."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

_ROCM_FROM_PIP = "lib/python3*/site-packages/_rocm_sdk_core"


def rocm_roots(environment: Mapping[str, str], program: str | None = None) -> list[Path]:
    """The installations of ROCm that a program may run on, the likeliest first."""
    folders = [Path(program).parent] if program and os.sep in program else []
    folders += _listed(environment, "LD_LIBRARY_PATH") + _listed(environment, "PATH")
    prefixes = [folder.absolute().parent for folder in folders] + [Path(sys.prefix)]
    found = [
        root
        for prefix in dict.fromkeys(prefixes)
        for root in (prefix, *prefix.glob(_ROCM_FROM_PIP))
        if any(root.glob("lib*/libhsa-runtime64.so*"))
    ]
    return list(dict.fromkeys([*_listed(environment, "ROCM_PATH"), *found, Path("/opt/rocm")]))


def _listed(environment: Mapping[str, str], variable: str) -> list[Path]:
    return [Path(folder) for folder in environment.get(variable, "").split(":") if folder]


def usual_folders(environment: Mapping[str, str]) -> Iterator[Path]:
    yield from (root / "lib" for root in (*_listed(environment, "ROCM_PATH"), Path("/opt/rocm")))
    yield from _listed(environment, "LD_LIBRARY_PATH")
    yield from loader_folders()


@cache
def loader_folders() -> Sequence[Path]:
    """Those in which the system's loader knows of an HSA library."""
    with suppress(OSError):
        listing = os.fsdecode(subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True).stdout)
        return [Path(folder) for folder in re.findall(r"=> (.*)/libhsa", listing)]
    return []


def first_library(unversioned: str, places: Iterable[Path]) -> Path | None:
    """The first readable copy of a library. Each place is a folder to look in, or the library itself."""
    names = f"{unversioned}.1", unversioned
    candidates = (place if os.path.isfile(place) else place / name for place in places for name in names)  # noqa: PTH113
    return next((path.absolute() for path in candidates if os.access(path, os.R_OK)), None)
