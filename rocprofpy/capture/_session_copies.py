"""Copies a session's capture, without the records and messages of its process's other sessions."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocprofpy.capture import _format
from rocprofpy.capture._markers import ids_not_ended_by
from rocprofpy.capture._streams import Stream
from rocprofpy.hsa.pyhsa import _records


def copy_session(session: Path, copy: Path) -> None:
    """Records keep their places, so what is left out becomes a hole in its file."""
    folders = {
        folder: _format.read_json(folder / _format.SESSION, _format.SessionFile)
        for folder in session.glob("pass-*/process-*")
    }
    spanned = {name for own in folders.values() for name in own.get("spans", {})}
    thinned = shutil.ignore_patterns("markers.bin", "strings.bin", *spanned)
    shutil.copytree(session, copy, ignore=thinned, ignore_dangling_symlinks=True, dirs_exist_ok=True)
    for folder, described in folders.items():
        target = copy / folder.relative_to(session)
        for name, span in described.get("spans", {}).items():
            _copy_span(folder / name, span, target)
        _copy_markers_and_strings(folder, described, target)


def _copy_span(path: Path, span: Sequence[int], copy: Path) -> None:
    header = _records.stream_header_t()
    with path.open("rb") as file:
        file.readinto(header)
    stream = Stream(path, np.dtype((np.void, header.record_bytes)), [])
    first, end, *_ = *span, stream.count
    _copy_records(stream, np.array([first]), np.array([end]), copy)


def _copy_markers_and_strings(folder: Path, session: _format.SessionFile, copy: Path) -> None:
    def stream(home: Path, name: str, record: Any) -> Stream:
        return Stream(home / f"{name}.bin", np.dtype(record), [])

    markers = stream(folder, "markers", _records.marker_record_t)
    span = stream(folder, "dispatches", _records.dispatch_record_t).header
    before = session.get("open_markers", []), session.get("markers_before", 0)
    positions = ids_not_ended_by(span.opened_at, markers, *before) - 1
    if span.closed_at:
        positions = positions[markers.take(positions)["start"] <= span.closed_at]
    _copy_records(markers, positions, positions + 1, copy)
    texts = np.concatenate(
        [
            markers.take(positions)["message"],
            stream(copy, "kernels", _records.kernel_record_t).read()["name"],
            stream(copy, "code_objects", _records.code_object_record_t).read()["uri"],
        ]
    )
    starts = texts["offset"].astype(np.int64)
    _copy_records(stream(folder, "strings", np.uint8), starts, starts + texts["length"], copy)


def _copy_records(stream: Stream, starts: NDArray[np.integer], ends: NDArray[np.integer], copy: Path) -> None:
    """Copies the records from each start up to its end, into a file that stops after the last of them."""
    if not stream.header.record_bytes:  # there is no such file
        return
    order = np.argsort(starts)
    starts, ends = starts[order], np.maximum.accumulate(np.minimum(ends[order], stream.count))
    is_apart = starts[1:] > ends[:-1]
    firsts, lasts = np.append(starts[:1], starts[1:][is_apart]), np.append(ends[:-1][is_apart], ends[-1:])
    header = _records.stream_header_t.from_buffer_copy(stream.header)
    count, size, content = int(ends.max(initial=0)), header.record_bytes, stream.content()
    header.reserved_records = count + header.dropped_records
    with (copy / stream.path.name).open("wb") as file:
        header_bytes = file.write(header)
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
            file.seek(header_bytes + first * size)
            file.write(content[first * size : last * size])
        file.truncate(header_bytes + count * size)
