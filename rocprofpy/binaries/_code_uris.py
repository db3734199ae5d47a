"""The URIs by which ROCr says where a code object came from, such as file:///app#offset=8192&size=4096."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from rocprofpy.binaries._source_text import Build

_IN_A_FILE = re.compile(r"file://([^#?]*)(?:[#?]offset=(\w+)&size=(\w+))?")


def read_from_file(uri: str) -> bytes | None:
    """None if the code object was only in memory, or its file is gone."""
    if found := _IN_A_FILE.match(uri):
        with suppress(OSError, ValueError), _path_in(found).open("rb") as file:
            file.seek(int(found[2] or "0", 0))
            return file.read(int(found[3] or "-1", 0))
    return None


def build_of(uri: str, loaded_ns: int, folder: Path) -> Build:
    """Code was built before it was loaded, and before the file that holds it was last written."""
    if found := _IN_A_FILE.match(uri):
        with suppress(OSError, ValueError):
            binary = folder / _path_in(found)
            return Build(min(binary.stat().st_mtime_ns, loaded_ns), [folder, binary.parent])
    return Build(loaded_ns, [folder])


def _path_in(found: re.Match[str]) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(found[1])))
