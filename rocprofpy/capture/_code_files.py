"""The capture's copies of code objects: written by each process, then stored once under their hash."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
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
    for number, path in _indexed(process_folder, damage).items():
        try:
            if _hash_of(path) == path.stem:
                found[number] = CodeFile(path.stem, path)
            else:
                damage.append(f"{path} is not as it was recorded")
        except OSError:
            if not (process_folder / f"code-{number}.hsaco").exists():
                damage.append(f"{path} is missing")
    for path in process_folder.glob(_OWN_COPIES):
        found[int(path.stem.removeprefix("code-"))] = CodeFile(_hash_of(path), path)
    return found


def read_code(process_folder: Path, number: int) -> bytes:
    """A code object from whichever of its two places it is in. Raises OSError or LookupError."""
    try:
        return (process_folder / f"code-{number}.hsaco").read_bytes()
    except FileNotFoundError:
        return _indexed(process_folder, [])[number].read_bytes()


def _indexed(process_folder: Path, damage: list[str]) -> dict[int, Path]:
    try:
        index = _format.read_json(process_folder / INDEX, dict[str, str])
        return {int(number): _shared_path(process_folder, own) for number, own in index.items()}
    except FileNotFoundError:  # the pass has not ended, or its list of files tells of the loss
        return {}
    except (OSError, ValueError):
        damage.append(f"{process_folder / INDEX} cannot be read")
        return {}


def _hash_of(path: Path) -> str:
    status = path.stat()
    return _hash_of_version(path.resolve(), status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _hash_of_version(path: Path, _size: int, _changed_ns: int) -> str:
    """Cached, since processes, passes and sessions share their code objects."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


def shared_folder(process_folder: Path) -> Path:
    return process_folder.parents[1] / "code"


def _shared_path(process_folder: Path, content_hash: str) -> Path:
    return shared_folder(process_folder) / f"{int(content_hash, 16):032x}.hsaco"
