"""Finds AMD's libraries on this machine."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path


def rocm_roots(environment: Mapping[str, str]) -> list[Path]:
    return [Path(root) for root in (environment.get("ROCM_PATH"), "/opt/rocm") if root]


def usual_folders(environment: Mapping[str, str]) -> Iterator[Path]:
    yield from (root / "lib" for root in rocm_roots(environment))
    yield from (Path(folder) for folder in environment.get("LD_LIBRARY_PATH", "").split(":") if folder)
    with suppress(OSError):
        cache = os.fsdecode(subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True).stdout)
        yield from map(Path, re.findall(r"=> (.*)/libhsa", cache))


def first_library(unversioned: str, places: Iterable[Path]) -> Path | None:
    """Each place is a folder to look in, or the library itself."""
    names = f"{unversioned}.1", unversioned
    candidates = (place if os.path.isfile(place) else place / name for place in places for name in names)  # noqa: PTH113
    return next((path.absolute() for path in candidates if os.access(path, os.R_OK)), None)
