"""The processes that a program has left running, as /proc shows them."""

import ctypes
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_PR_SET_CHILD_SUBREAPER = 36
_NAMES_SHOWN = 5


class Descendant(NamedTuple):
    pid: int
    name: str
    cpu_seconds: float
    uses_gpu: bool  # it has loaded the GPU runtime


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """Makes us the parent of whatever the program leaves behind, so that nothing is lost from sight."""
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


def children(pid: int) -> set[int]:
    found: set[int] = set()
    with suppress(OSError):  # the process, or one of its threads, may end meanwhile
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                found.update(map(int, (thread / "children").read_text().split()))
    return found


def family(roots: Iterable[int]) -> list[int]:
    """These processes, and all below them."""
    found = sorted(roots)
    for pid in found:
        found += sorted(children(pid))
    return found


def descendants(roots: Iterable[int]) -> list[Descendant]:
    found = []
    for pid in family(roots):
        with suppress(OSError):
            name, _, rest = Path(f"/proc/{pid}/stat").read_bytes().partition(b"(")[2].rpartition(b")")
            ticks = sum(map(int, rest.split()[11:13]))
            uses_gpu = has_loaded(pid, "libhsa-runtime64")
            found.append(Descendant(pid, os.fsdecode(name), ticks / os.sysconf("SC_CLK_TCK"), uses_gpu))
    return found


def has_loaded(pid: int, library: str) -> bool:
    with suppress(OSError):
        return os.fsencode(library) in Path(f"/proc/{pid}/maps").read_bytes()
    return False


def listed(processes: Sequence[Descendant]) -> str:
    more = len(processes) - _NAMES_SHOWN
    names = ", ".join(f"{process.name} ({process.pid})" for process in processes[:_NAMES_SHOWN])
    return f"{names} and {more} more" if more > 0 else names
