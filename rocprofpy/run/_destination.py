"""Claims the names that a run writes under, without ever taking another run's."""

import itertools
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.run._placeholders import expand, rank_and_size

DEFAULT_PREFIX = "%hostname%/%pid%"
CAPTURE_SUFFIX = "_capture"
# What follows the prefix in our names, and in the first rocprof's.
ROCPROF_ENDINGS = {
    "_results.csv": ".csv",
    "_kernel_stats.csv": ".stats.csv",
    "_hip_api_stats.csv": ".hip_stats.csv",
    "_hsa_api_stats.csv": ".hsa_stats.csv",
    "_memory_copy_stats.csv": ".copy_stats.csv",
}
_LONGEST_NAME = 200  # leaves room for the kind of file in the 255 bytes that a name may have
_LEAST_ROOM = 64 << 10
_SIGNS_OF_A_RUN = re.compile(r"_(capture|results\.\w+|(agent_info|kernel_trace|counter_collection)\.csv)")


def capture_folder(prefix: Path) -> Path:
    return prefix.with_name(prefix.name + CAPTURE_SUFFIX)


class Destination(NamedTuple):
    """Where a run's files go, before the placeholders in -d and -o are filled in."""

    directory: str | None
    prefix: str | None
    command: Sequence[str]
    environment: Mapping[str, str]
    rocprof_names: bool = False

    def check(self) -> None:
        """Tries writing there before the launch, when the program's pid is unknown. Leaves nothing behind."""
        wanted = self.wanted(os.getpid())
        if len(os.fsencode(wanted.name)) > _LONGEST_NAME:
            raise RocprofpyError(f"The output prefix is over {_LONGEST_NAME} bytes long. Give a shorter -o.")
        try:
            existing = next(folder for folder in wanted.absolute().parents if os.path.lexists(folder))
            with tempfile.TemporaryDirectory(dir=existing) as trial:
                Path(trial, "room").write_bytes(os.urandom(_LEAST_ROOM))
        except OSError as error:
            raise _unwritable(wanted, error) from None

    def claim(self, pid: int) -> Path:
        """Returns the prefix, numbered if a run has it already. Making the capture's folder claims it."""
        wanted = self.wanted(pid)
        try:
            wanted.parent.mkdir(parents=True, exist_ok=True)
            present = [path.name for path in wanted.parent.iterdir()]
            numbered = (wanted.with_name(f"{wanted.name}-{number}") for number in itertools.count(2))
            return next(
                prefix for prefix in itertools.chain([wanted], numbered) if self._take(prefix, present)
            )
        except OSError as error:
            raise _unwritable(wanted, error) from None

    def wanted(self, pid: int) -> Path:
        directory, prefix = self.directory or ".", self.prefix or DEFAULT_PREFIX
        if prefix.endswith("/") or Path(prefix).name in ("", ".."):
            prefix += "/%pid%"
        place = rank_and_size(self.environment)
        if place and place[1] > 1 and not re.search(r"%(p|r|nid)|RANK|PROCID", directory + prefix):
            prefix += "-rank%rank%"
        return Path(
            *(expand(part, self.command, self.environment, pid) for part in (directory, prefix))
        ).expanduser()

    def _take(self, prefix: Path, present: Sequence[str]) -> bool:
        endings = {name.removeprefix(prefix.name) for name in present if name.startswith(prefix.name)}
        if any(map(_SIGNS_OF_A_RUN.fullmatch, endings)):
            return False
        if self.rocprof_names and not endings.isdisjoint(ROCPROF_ENDINGS.values()):
            return False
        try:
            capture_folder(prefix).mkdir(mode=0o700)
        except FileExistsError:
            return False
        return True


def _unwritable(prefix: Path, error: OSError) -> RocprofpyError:
    return RocprofpyError(
        f"Cannot write to the folder {prefix.parent} ({error.strerror}). Choose another with -d."
    )
