"""Adds our libraries to LD_PRELOAD."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rocprofpy._errors import RocprofpyError

_SEPARATORS = re.compile("[ :]")


@contextmanager
def preloading(libraries: Sequence[Path], environment: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """The environment with these libraries preloaded. It holds until the block ends."""
    names = [library.name for library in libraries]
    # The user's libraries stay first, as sanitizers demand. An enclosing run's copies of ours go.
    entries = [entry for entry in _SEPARATORS.split(environment.get("LD_PRELOAD", "")) if entry]
    entries = [entry for entry in entries if Path(entry).name not in names]
    with ExitStack() as links:
        for library in libraries:
            if not library.exists():
                raise RocprofpyError(f"The library {library} is missing: reinstall rocprofpy.")
            entries.append(str(_plain_path(library, links)))
        # A program built with ASan would refuse to start behind a preloaded library.
        sanitizer = "verify_asan_link_order=0:" + environment.get("ASAN_OPTIONS", "")
        yield {**environment, "LD_PRELOAD": ":".join(entries), "ASAN_OPTIONS": sanitizer.rstrip(":")}


def _plain_path(library: Path, links: ExitStack) -> Path:
    """A path to the library without spaces or colons, for which LD_PRELOAD has no quoting."""
    if not _SEPARATORS.search(str(library)):
        return library
    parent = "/tmp" if _SEPARATORS.search(tempfile.gettempdir()) else None
    link = Path(
        links.enter_context(tempfile.TemporaryDirectory(prefix="rocprofpy-", dir=parent)), library.name
    )
    link.symlink_to(library)
    return link
