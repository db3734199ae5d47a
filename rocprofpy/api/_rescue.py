"""Keeps the records of sessions whose process has died before it wrote them."""

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.run._destination import Destination, capture_folder


def copy_capture(session: Path, copy: Path) -> None:
    """Copies a session's capture, with the process-wide files to which it only links."""
    shutil.copytree(session, copy, ignore_dangling_symlinks=True, dirs_exist_ok=True)


def mark_as_written(session: Path) -> None:
    _mark(session).touch()


def forget(session: Path) -> None:
    shutil.rmtree(session, ignore_errors=True)
    _mark(session).unlink(missing_ok=True)


def rescue(sessions: Iterable[Path], command: Sequence[str], pid: int, say: Callable[[str], None]) -> bool:
    """Copies unwritten sessions to where `run` would write. Returns False if one had to stay."""
    destination, all_saved = Destination(None, None, command, os.environ), True
    for session in sessions:
        if not session.exists() or _mark(session).exists():
            continue
        try:
            kept = capture_folder(destination.claim(pid)).absolute()
            copy_capture(session, kept)
        except (OSError, RocprofpyError):
            kept, all_saved = session, False
        say(f"Process {pid} ended before it wrote a session. `rocprofpy report {kept}` shows its records.")
    return all_saved


def _mark(session: Path) -> Path:
    return session.with_suffix(".written")
