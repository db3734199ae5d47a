"""The controller's part of a session's capture.

A session has to start and stop at once, and most are never read. So its files are written when it is.
"""

import ctypes
import mmap
import os
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from rocprofpy.capture import _format
from rocprofpy.capture._code_files import INDEX, shared_folder
from rocprofpy.capture._recording import PassRecorder, Recording, count_records
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._records import stream_header_t
from rocprofpy.hsa.shim._pass_config import GroupSetup
from rocprofpy.hsa.shim._triton_script import LABELS
from rocprofpy.metrics._grouping import CounterGroup

_HEADER_BYTES = ctypes.sizeof(stream_header_t)
# Of the process's other files of records, a session has only a span.
_SHARED_WHOLE = (
    _format.PROCESS,
    INDEX,
    LABELS,
    "strings.bin",
    "kernels.bin",
    "code_objects.bin",
    "markers.bin",
)


class SessionRecording(Recording):
    has_checksums = False  # the files that it shares go on growing, and its copies leave pieces out

    def __init__(self, folder: Path, manifest: Callable[[], _format.Manifest], nodes: Sequence[Node]) -> None:
        self.folder = folder
        self.spans: list[tuple[Path, list[int]]] = []  # of the process's files, in each pass
        self._noted: set[str] = set()
        self._lock = threading.RLock()
        self._chores: deque[Callable[[], object]] = deque()
        self.later(lambda: Recording.__init__(self, folder, manifest(), nodes))

    def later(self, chore: Callable[[], object]) -> None:
        self._chores.append(chore)

    def catch_up(self) -> None:
        """Writes what has been put off. On a full disk, the rest waits for the next time."""
        with self._lock:
            while self._chores:
                self._chores[0]()
                self._chores.popleft()

    def discard(self) -> None:
        """Makes holes of its records in the process's files, once nothing is going to read them."""
        self._chores.clear()
        for path, span in self.spans:
            with suppress(OSError, ValueError), path.open("r+b") as file:
                size = stream_header_t.from_buffer_copy(file.read(_HEADER_BYTES)).record_bytes
                first, end = (_HEADER_BYTES + position * size for position in span)
                first, end = first + -first % mmap.PAGESIZE, end - end % mmap.PAGESIZE
                if first < end:
                    with mmap.mmap(file.fileno(), end - first, offset=first) as pages:
                        pages.madvise(mmap.MADV_REMOVE)

    def note(self, warning: str) -> bool:
        if is_new := warning not in self._noted:
            self._noted.add(warning)
            self.later(partial(super().note, warning))
        return is_new

    def note_loss(self, loss: str) -> None:
        self.later(partial(super().note_loss, loss))


class SessionRecorder(PassRecorder):
    """A session has its own dispatches and counts. For all else it links to the files of its process."""

    def __init__(
        self,
        recording: SessionRecording,
        number: int,
        groups: Mapping[int, Sequence[CounterGroup]],
        say: Callable[[str], None],
        process_wide: Path,
        session: _format.SessionFile,
    ) -> None:
        super().__init__(recording, number, groups, say)
        self._later, self._spans = recording.later, recording.spans
        self._process_wide = process_wide
        self._own = self._folder / process_wide.name
        self._session = session
        self._pids: list[int] = []

    def add_process(self, pid: int) -> Path:
        self._folder.mkdir()
        self._own.mkdir()
        self._later(self._describe)
        self._pids.append(pid)
        return self._own

    def process_folders(self) -> list[tuple[Path, int]]:
        return [(self._own, pid) for pid in self._pids]

    def add_group(self, folder: Path, group: GroupSetup) -> None:
        self._later(partial(super().add_group, folder, group))

    def mark_crowded(self, until_ns: int) -> None:
        self._session["crowded_until_ns"] = until_ns
        self._later(self._describe)

    def mark_start(self) -> None:
        """Notes the lengths of the files of further traces, which are open by now."""
        names = os.listdir(self._process_wide)  # noqa: PTH208 - it holds a file for each new code object
        further = {name for name in names if name.endswith(".bin")} - {"dispatches.bin", *_SHARED_WHOLE}
        if further:
            self._session["spans"] = {name: [] for name in sorted(further)}
            self._spans += [
                (self._process_wide / name, span) for name, span in self._session["spans"].items()
            ]
            self.mark_end()

    def mark_end(self) -> None:
        for name, span in self._session.get("spans", {}).items():
            span.append(count_records(self._process_wide / name))
        self._later(self._describe)

    def _describe(self) -> None:
        links = {self._own / name: self._process_wide / name for name in _SHARED_WHOLE}
        links |= {self._own / name: self._process_wide / name for name in self._session.get("spans", ())}
        for link, target in (links | {shared_folder(self._own): shared_folder(self._process_wide)}).items():
            with suppress(FileExistsError):
                link.symlink_to(target)
        _format.write_json(self._own / _format.SESSION, self._session)
