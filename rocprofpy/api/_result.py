"""A profile that can write itself, and hold itself to a budget."""

import os
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from rocprofpy import _loading
from rocprofpy._errors import RocprofpyError
from rocprofpy._loading import Location
from rocprofpy._notation import split_words
from rocprofpy.api._rescue import forget, mark_as_written
from rocprofpy.capture._reader import read_capture
from rocprofpy.capture._session_copies import copy_session
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import DEFAULT_FORMATS, find_writers, write_all
from rocprofpy.results._profile import Profile
from rocprofpy.run._destination import Destination, capture_folder
from rocprofpy.run._diagnosis import counter_warnings
from rocprofpy.run._outcome import planned_gaps
from rocprofpy.run._plan import Plan


class OwnedCapture:
    """A session's records, which are deleted once nothing refers to them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        weakref.finalize(self, _remove, folder, os.getpid()).atexit = False


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        forget(folder)


@dataclass(frozen=True)
class Result(Profile):
    """What a session recorded, or what `load` read."""

    _capture: OwnedCapture | None = field(repr=False, default=None)

    def write(
        self,
        directory: Location = ".",
        formats: str | Iterable[str] = DEFAULT_FORMATS,
        prefix: str = "profile",
    ) -> list[Path]:
        """Writes files named `prefix_...`, and a session's capture. A prefix that is taken gets a number."""
        self.require_dispatches()
        writers = find_writers(split_words(formats))
        destination = Destination(os.fspath(directory), prefix, self.command or [""], os.environ)
        destination.check()
        files = OutputFiles(destination.claim(os.getpid()))
        capture = capture_folder(files.prefix)
        failures = write_all(self, writers, files)
        if self._capture:
            copy_session(self._capture.folder, capture)
            mark_as_written(self._capture.folder)
        else:
            capture.rmdir()
        if failures:
            raise RocprofpyError(" ".join(failures))
        return [*files.written, capture] if self._capture else files.written

    def check(
        self,
        budget: Location | Mapping[str, object] | None = None,
        baseline: Location | Profile | None = None,
    ) -> None:
        """Holds it to limits. A breach is an AssertionError; what cannot be checked, a RocprofpyError."""
        from rocprofpy.analysis._check import check

        __tracebackhide__ = True
        outcome = check(self, baseline, budget)
        if not outcome.passed:
            raise (AssertionError if outcome.verdict == "breach" else RocprofpyError)(outcome.text)


def load(paths: Location | Sequence[Location], *, architecture: str | None = None) -> Result:
    """Opens whatever `rocprofpy report` reads. `architecture` is for files that do not name their GPU."""
    return _as_result(_loading.load(paths, architecture=architecture))


def read_session(capture: OwnedCapture, plan: Plan, *, is_live: bool) -> Result:
    profile = read_capture(capture.folder)
    if is_live:
        return _as_result(profile, _capture=capture, partial=True, warnings=["The session is still active."])
    found = [*profile.warnings, *counter_warnings(profile, planned_gaps(plan))]
    for warning in found:
        warnings.warn(warning, stacklevel=3)
    return _as_result(profile, _capture=capture, warnings=found)


def _as_result(profile: Profile, **changes: Any) -> Result:
    return Result(**{own.name: getattr(profile, own.name) for own in fields(profile)} | changes)
