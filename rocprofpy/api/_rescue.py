"""Keeps the records of sessions whose process has died before it wrote them."""

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._session_copies import copy_session
from rocprofpy.run._destination import Destination, capture_folder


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
            copy_session(session, kept)
        except (OSError, RocprofpyError):
            kept, all_saved = session, False
        say(f"Process {pid} ended before it wrote a session. `rocprofpy report {kept}` shows its records.")
    return all_saved


def _mark(session: Path) -> Path:
    return session.with_suffix(".written")
