"""The capture's copies of code objects: written by each process, then stored once under their hash."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rocprofpy.capture import _format

INDEX = "code.json"
_OWN_COPIES = "code-*.hsaco"


@dataclass(frozen=True)
class CodeFile:
    content_hash: str
    path: Path = field(compare=False)


def store_once(process_folder: Path) -> None:
    found = code_files(process_folder, [])
    if not found:
        return
    shared_folder(process_folder).mkdir(exist_ok=True)
    # The index goes first, so that each file is in one of its two places whenever we are killed.
    _format.write_json(
        process_folder / INDEX, {str(number): file.content_hash for number, file in found.items()}
    )
    for file in found.values():
        file.path.replace(_shared_path(process_folder, file.content_hash))


def code_files(process_folder: Path, damage: list[str]) -> dict[int, CodeFile]:
    """A process's code objects, by their ids."""
    found = {}
    with suppress(OSError, ValueError):
        for number, content_hash in _format.read_json(process_folder / INDEX, dict[str, str]).items():
            if (path := _shared_path(process_folder, content_hash)).exists():
                found[int(number)] = CodeFile(content_hash, path)
            elif not (process_folder / f"code-{number}.hsaco").exists():
                damage.append(f"{path} is missing")
    for path in process_folder.glob(_OWN_COPIES):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()[:32]
        found[int(path.stem.removeprefix("code-"))] = CodeFile(digest, path)
    return found


def shared_folder(process_folder: Path) -> Path:
    return process_folder.parents[1] / "code"


def _shared_path(process_folder: Path, content_hash: str) -> Path:
    return shared_folder(process_folder) / f"{int(content_hash, 16):032x}.hsaco"
