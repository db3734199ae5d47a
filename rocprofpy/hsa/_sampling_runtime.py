"""Finds out, before a program starts, whether its runtime is too old for PC sampling."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from rocprofpy.hsa._libraries import first_library, rocm_roots, usual_folders
from rocprofpy.hsa.pyhsa._pc_sampling import FUNCTION_OF_ROCM_7

_RUNTIME = "libhsa-runtime64.so"
_IN_WHEELS = f"lib*/python3*/*-packages/*/lib/{_RUNTIME}*"  # PyTorch brings its own


def runtime_too_old(program: str, environment: Mapping[str, str]) -> tuple[Path, bool] | None:
    """The runtime, and whether the program is linked to it. None if it may get one that can sample."""
    program = shutil.which(program, path=environment.get("PATH")) or program
    if linked := _linked_runtime(program, environment):
        return None if _can_sample(linked) else (linked, True)
    installed = list(_installed_runtimes(program, environment))
    return (installed[0], False) if installed and not any(map(_can_sample, installed)) else None


def _linked_runtime(program: str, environment: Mapping[str, str]) -> Path | None:
    with suppress(OSError):
        listing = subprocess.run(["ldd", Path(program).absolute()], env=environment, capture_output=True)
        if found := re.search(rb"libhsa-runtime64\S* => (/.*) \(0x", listing.stdout):
            return Path(os.fsdecode(found[1])).resolve()
    return None


def _installed_runtimes(program: str, environment: Mapping[str, str]) -> Iterator[Path]:
    roots = [*rocm_roots(environment, program), *Path("/opt").glob("rocm-*")]
    folders = [*(root / name for root in roots for name in ("lib", "lib64")), *usual_folders(environment)]
    yield from (found.resolve() for folder in folders if (found := first_library(_RUNTIME, [folder])))
    programs = [Path(program).absolute().parent, *map(Path, environment.get("PATH", "").split(":"))]
    prefixes = {
        Path(sys.prefix),
        Path(environment.get("HOME", ""), ".local"),
        *(own.parent for own in programs),
    }
    yield from (path for prefix in prefixes for path in prefix.glob(_IN_WHEELS))


def _can_sample(runtime: Path) -> bool:
    """One that cannot be read is left for the probe to judge."""
    with suppress(OSError):
        return FUNCTION_OF_ROCM_7.encode() in runtime.read_bytes()
    return True
