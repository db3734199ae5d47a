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
_PACKED_AT_A_TIME = 1 << 12  # which can unpack to 128 MiB


class _ZstandardFile(io.RawIOBase):
    """A reader of zstd that refuses a file cut short, which zstandard's own takes for a shorter one."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._frame: Any = None
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._ready.readinto(buffer)):
            is_between_frames = self._frame is None or self._frame.eof
            packed = (self._frame and self._frame.unused_data) or self._file.read(_PACKED_AT_A_TIME)
            if not packed and is_between_frames:
                return 0
            if not packed:
                raise EOFError("it is cut short")
            if is_between_frames:
                self._frame = zstandard.ZstdDecompressor().decompressobj()
            self._ready = io.BytesIO(self._frame.decompress(packed))
        return size

    def close(self) -> None:
        self._file.close()
        super().close()


_METHODS: dict[str, tuple[bytes | tuple[bytes, ...], Callable[[Path], Any]]] = {
    ".gz": (b"\x1f\x8b", gzip.open),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ\0", lzma.open),
    # pzstd begins with a frame that is to be skipped.
    ".zst": (
        (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
        lambda path: io.BufferedReader(_ZstandardFile(path)),
    ),
}
_METHODS |= {".gzip": _METHODS[".gz"], ".zstd": _METHODS[".zst"]}


def open_content(path: Path) -> IO[bytes]:
    opener = _opener(path)
    content: IO[bytes] = opener(path) if opener else path.open("rb")
    return content


def is_compressed(path: Path) -> bool:
    return _opener(path) is not None


def plain_name(path: Path) -> str:
    """The file's name without the suffix that compressing added."""
    return path.stem if path.suffix.lower() in _METHODS else path.name


def existing(path: str | Path) -> Path | None:
    """That file, or a compressed copy of it."""
    return next((own for suffix in ("", *_METHODS) if (own := Path(f"{path}{suffix}")).is_file()), None)


def _opener(path: Path) -> Callable[[Path], Any] | None:
    with path.open("rb") as file:
        start = file.read(8)
    return next((opener for magic, opener in _METHODS.values() if start.startswith(magic)), None)
