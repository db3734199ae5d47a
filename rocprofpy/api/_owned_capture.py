"""A session's records, which are deleted once nothing refers to them."""

import os
import shutil
import weakref
from pathlib import Path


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
        shutil.rmtree(folder, ignore_errors=True)
        _mark(folder).unlink(missing_ok=True)


def _mark(folder: Path) -> Path:
    return folder.with_suffix(".written")
