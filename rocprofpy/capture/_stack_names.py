"""Names the native frames of launch stacks, and keeps the names, so that the capture needs no binary."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from rocprofpy.binaries._host_symbols import Naming, name_addresses
from rocprofpy.binaries._names import as_text
from rocprofpy.capture import _format
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa._libraries import rocm_roots
from rocprofpy.hsa.pyhsa import _stack_records as records

STACK_NAMES = "stack_names.json"


class StoredFrame(NamedTuple):
    caller_id: int
    line: int
    address: int
    modified_ns: int
    file: bytes
    function: bytes


class StoredPlace(TypedDict):
    function: str | None
    file: str | None
    line: int | None


class NamesFile(TypedDict):
    places: dict[str, list[StoredPlace]]  # by a native frame's id: its function, then those inlined into it
    warnings: list[str]


def read_frames(folder: Path, streams: list[Stream], damage: list[str]) -> list[StoredFrame]:
    """A process's frames, in the order of their ids. The files that they came from are added to `streams`."""
    frames = Stream(folder / records.STACK_FRAMES_FILE, np.dtype(records.stack_frame_record_t), damage)
    texts = Stream(folder / records.STACK_TEXTS_FILE, np.dtype(np.uint8), damage)
    streams += frames, texts
    content = texts.content()
    return [
        StoredFrame._make([*numbers, *(bytes(content[at : at + length]) for at, length in (file, function))])
        for *numbers, file, function in frames.read().tolist()
    ]


def keep_names(folder: Path) -> None:
    names = find_names(read_frames(folder, [], []))
    with suppress(OSError):  # on a full disk, a reader can still look at the binaries
        _format.write_json(folder / STACK_NAMES, names)


def find_names(frames: list[StoredFrame]) -> NamesFile:
    """The names that the binaries on this machine give."""
    ids: dict[tuple[bytes, int], list[int]] = defaultdict(list)
    for frame_id, frame in enumerate(frames, 1):
        if frame.address and frame.file:
            ids[frame.file, frame.modified_ns].append(frame_id)
    names: dict[str, list[StoredPlace]] = {}
    warnings: list[str] = []
    for (path, modified_ns), own in ids.items():
        naming = _naming(path, modified_ns, frozenset(frames[frame_id - 1].address for frame_id in own))
        warnings += _shortcomings(as_text(path), naming)
        for frame_id in own:
            places = naming.places.get(frames[frame_id - 1].address, ()) if naming else ()
            names[str(frame_id)] = [StoredPlace(function=f, file=file, line=line) for f, file, line in places]
    return NamesFile(places=names, warnings=warnings)


@lru_cache(maxsize=256)
def _naming(path: bytes, modified_ns: int, addresses: frozenset[int]) -> Naming | None:
    """Cached, as ranks and sessions repeat each other. None unless the file is still the one that ran."""
    binary = Path(os.fsdecode(path))
    with suppress(OSError, ValueError):
        if binary.stat().st_mtime_ns == modified_ns:
            folders = [root / "llvm" / "bin" for root in rocm_roots(os.environ)]
            return name_addresses(binary, sorted(addresses), folders)
    return None


def _shortcomings(binary: str, naming: Naming | None) -> Iterator[str]:
    if not naming:
        name = binary.removesuffix(" (deleted)")
        yield f"Launch stacks show addresses in {name}, as it was replaced or removed after it was loaded."
    elif naming.lacks_lines:
        yield f"Launch stacks have no lines in {binary}. They need a working addr2line: install binutils."
