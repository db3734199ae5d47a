"""Opens a file of results, which may be compressed."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import zstandard

ERRORS = (EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError)  # besides OSError


def _open_zstandard(path: Path) -> IO[bytes]:
    stream: Any = zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True)
    return io.BufferedReader(stream)


_METHODS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    ".gz": (b"\x1f\x8b", gzip.open),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ\0", lzma.open),
    ".zst": (b"\x28\xb5\x2f\xfd", _open_zstandard),
}


def open_content(path: Path) -> IO[bytes]:
    opener = _opener(path)
    content: IO[bytes] = opener(path) if opener else path.open("rb")
    return content


def is_compressed(path: Path) -> bool:
    return _opener(path) is not None


def plain_name(path: Path) -> str:
    """Without the suffix that compressing added."""
    return path.stem if path.suffix.lower() in _METHODS else path.name


def existing(path: str | Path) -> Path | None:
    """That file, or a compressed copy of it."""
    return next((own for suffix in ("", *_METHODS) if (own := Path(f"{path}{suffix}")).is_file()), None)


def _opener(path: Path) -> Callable[[Path], Any] | None:
    with path.open("rb") as file:
        start = file.read(8)
    return next((opener for magic, opener in _METHODS.values() if start.startswith(magic)), None)
