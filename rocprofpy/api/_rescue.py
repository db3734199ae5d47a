"""Keeps the records of sessions whose process has died before it wrote them."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.run._destination import Destination, capture_folder


def rescue(sessions: Iterable[Path], command: Sequence[str], pid: int, say: Callable[[str], None]) -> bool:
    """Copies sessions to where `run` would write. Returns False if one had to stay."""
    destination, all_saved = Destination(None, None, command, os.environ), True
    for session in sessions:
        from rocprofpy.capture._session_copies import copy_session  # which loads numpy and polars

        try:
            kept = capture_folder(destination.claim(pid)).absolute()
            copy_session(session, kept)
        except (OSError, ValueError, RocprofpyError):
            kept, all_saved = session, False
        say(f"Process {pid} ended before it wrote a session. `rocprofpy report {kept}` shows its records.")
    return all_saved
