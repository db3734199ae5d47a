"""A session's records, which are deleted once nothing refers to them."""

import os
import weakref
from contextlib import suppress
from pathlib import Path

DISCARDED = "discarded"  # the folder beside the sessions that the controller empties


class OwnedCapture:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        weakref.finalize(self, _remove, folder, os.getpid()).atexit = False

    def mark_as_written(self) -> None:
        _mark(self.folder).touch()


def is_unwritten(folder: Path) -> bool:
    return folder.exists() and not _mark(folder).exists()


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            folder.rename(folder.parent / DISCARDED / folder.name)
            _mark(folder).unlink()


def _mark(folder: Path) -> Path:
    return folder.with_suffix(".written")
