"""The list of what a pass left, by which a reader finds pieces that were lost or zeroed since."""

import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rocprofpy.capture import _format
from rocprofpy.capture._processes import process_status

Contents = Mapping[str, Mapping[str, int | None]]  # by process folder, then by file: its checksum

_READ_AT_A_TIME = 1 << 20


def list_contents(pass_folder: Path, *, with_checksums: bool) -> dict[str, dict[str, int | None]]:
    """The binary files of a process that has ended get a checksum. Those of others may still grow."""
    contents = {}
    for folder in sorted(pass_folder.glob("process-*")):
        has_ended = with_checksums and not _is_running(folder)
        files = [
            path for path in sorted(folder.iterdir()) if path.suffix in (".bin", ".json") and path.exists()
        ]
        contents[folder.name] = {
            path.name: _checksum(path) if has_ended and path.suffix == ".bin" else None for path in files
        }
    return contents


def missing_paths(pass_folder: Path, contents: Contents) -> list[Path]:
    missing = []
    for name, files in contents.items():
        folder = pass_folder / name
        paths = [folder / file for file in files] if folder.is_dir() else [folder]
        missing += [path for path in paths if not path.exists()]
    return missing


def changed_files(folder: Path, checksums: Mapping[str, int | None]) -> list[Path]:
    """The files of a process's folder whose checksums are not the listed ones."""
    paths = {folder / name: checksum for name, checksum in checksums.items() if checksum is not None}
    return [path for path, checksum in paths.items() if _checksum(path) not in (checksum, None)]


def _checksum(path: Path) -> int | None:
    with suppress(OSError), path.open("rb") as file:
        checksum = 0
        while piece := file.read(_READ_AT_A_TIME):
            checksum = zlib.crc32(piece, checksum)
        return checksum
    return None


def _is_running(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        process = json.loads((folder / _format.PROCESS).read_bytes())
        status = process_status(process["pid"])
        return status.start_ticks == process["start_ticks"] and not status.has_ended
    return False
