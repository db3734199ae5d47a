"""Where a writer puts its files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rocprofpy._atomic import atomic_write


class OutputFiles:
    """The files of one output. Each is named `<prefix>_<kind>`, and appears only once it is whole."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.written: list[Path] = []

    @contextmanager
    def path(self, kind: str) -> Iterator[Path]:
        """A temporary path, for libraries that open the file themselves."""
        final = self._final(kind)
        with atomic_write(final) as temporary:
            yield temporary
        self.written.append(final)

    @contextmanager
    def open(self, kind: str) -> Iterator[BinaryIO]:
        with self.path(kind) as temporary, temporary.open("wb") as file:
            yield file

    def has(self, kind: str) -> bool:
        """Whether this or another writer has written this file already."""
        return self._final(kind) in self.written

    def _final(self, kind: str) -> Path:
        return self.prefix.with_name(f"{self.prefix.name}_{kind}")
