"""Kernel replay as it is asked for: the mode, and how much memory may be saved."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError

REPLAY_MODES = ("application", "kernel")
_DEFAULT_BUDGET = 4 << 30
_LARGEST_BUDGET = 1 << 42
_SHARE_OF_HOST_MEMORY = 4
_SIZE = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?(?:([kmgt])i?)?b?", re.IGNORECASE)
_CGROUPS = Path("/sys/fs/cgroup")


class KernelReplay(NamedTuple):
    """Every pass in one run of the program."""

    budget_bytes: int | None = None  # None leaves it to the machine

    def budget_for(self, gpu_count: int) -> int:
        """The most that is saved for one launch. By default, all GPUs' copies fit well into the host."""
        share = min(_memory_limits()) // _SHARE_OF_HOST_MEMORY // max(gpu_count, 1)
        return self.budget_bytes or min(_DEFAULT_BUDGET, share)


def kernel_replay(mode: str, budget: str | int | None) -> KernelReplay | None:
    """None where the program runs again for each pass."""
    if mode not in REPLAY_MODES:
        raise RocprofpyError(f"The replay mode is {' or '.join(REPLAY_MODES)}, not {str(mode)[:40]!r}.")
    if mode == "kernel":
        return KernelReplay(None if budget is None else _bytes_in(str(budget)))
    if budget is not None:
        raise RocprofpyError("A replay budget goes with the replay mode `kernel`.")
    return None


def _bytes_in(text: str) -> int:
    found = _SIZE.fullmatch(text.strip())
    size = int(float(found[1]) * 1024 ** " kmgt".index((found[2] or " ").lower())) if found else 0
    if not 0 < size <= _LARGEST_BUDGET:
        raise RocprofpyError(
            f"The replay budget is a size up to {_LARGEST_BUDGET >> 40}TiB, such as 512MiB or 16GiB, "
            f"not {text[:40]!r}."
        )
    return size


def _memory_limits() -> Iterator[int]:
    """The host's memory, and the limits that a container or a batch system has set for us."""
    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text(errors="replace").splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            own = Path(group.lstrip("/"))
            for folder in own, *own.parents:
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((_CGROUPS / controllers / folder / name).read_text())
