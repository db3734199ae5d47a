"""The place of the one session that a process can have active."""

import _thread
import threading
import warnings
import weakref
from contextlib import suppress
from typing import Protocol

from rocprofpy._errors import RocprofpyError

_PATIENCE_WITH_ITS_KERNELS = 5.0


class _Pass(Protocol):
    def collect(self, wanted: bool) -> None: ...

    def end(self, timeout: float, *, failed: bool = False) -> None: ...


class Occupant(Protocol):
    _is_scoped: bool  # a `with` block or a replay is going to end it

    def stop(self, timeout: float) -> None: ...


class SessionSlot:
    """Its lock is held while a session begins or ends a pass, and never in between."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.open_pass: _Pass | None = None
        self._occupant: weakref.ref[Occupant] | None = None

    @property
    def occupant(self) -> Occupant | None:
        return self._occupant() if self._occupant else None

    def take(self, session: Occupant) -> None:
        """Ends a session that was started and left, as by a notebook's cell that failed."""
        if other := self.occupant:
            if other._is_scoped:
                raise RocprofpyError(
                    "Another session is active, and only one can be. Leave its `with` block first, or end it "
                    "with rocprofpy.active_session().stop()."
                )
            with suppress(RocprofpyError):  # its result tells of that
                other.stop(_PATIENCE_WITH_ITS_KERNELS)
            warnings.warn("An earlier session was still active. It has been stopped.", stacklevel=5)
        self._end_dropped()
        self._occupant = weakref.ref(session, self._note_drop)

    def release(self) -> None:
        self._occupant = None

    def _note_drop(self, _: object) -> None:
        """The collector may call this under any lock, so a bare thread does the ending."""
        if self.open_pass and not self.occupant:
            self.open_pass.collect(False)
            with suppress(RuntimeError):  # the interpreter is ending
                _thread.start_new_thread(self._end_dropped, ())

    def _end_dropped(self) -> None:
        with self.lock, suppress(RocprofpyError):
            if self.open_pass and not self.occupant:
                dropped, self.open_pass = self.open_pass, None
                dropped.end(_PATIENCE_WITH_ITS_KERNELS, failed=True)
