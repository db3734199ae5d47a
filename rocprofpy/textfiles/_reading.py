"""Reading a file that a user wrote, within a limit of size."""

import io
from pathlib import Path

from rocprofpy._errors import RocprofpyError

MAX_FILE_BYTES = 8 << 20


def read_text(path: Path) -> str:
    """The text with plain line ends. A byte that is not UTF-8, harmless in a comment, is replaced."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise RocprofpyError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise RocprofpyError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB. Is it the right file?")
    if b"\0" in content:
        raise RocprofpyError(f"{path} is binary or UTF-16. Save it as UTF-8 text.")
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace").read()
