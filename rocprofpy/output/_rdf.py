"""AMD's RDF container, with the chunks in which its PAL driver describes code objects."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from rocprofpy.output._files import OutputFiles
from rocprofpy.output._json_rows import compact
from rocprofpy.output._provenance import run_facts
from rocprofpy.results._profile import Process, Profile

_FILE_HEADER = struct.Struct("<8sIIqq")
_INDEX_ENTRY = struct.Struct("<16sB3xIqqqqq")
_CODE_OBJECT = struct.Struct("<I4x16s")
_LOAD_EVENT = struct.Struct("<IIQ16sQ")
_PSO_CORRELATION = struct.Struct("<I4xQ16s64s")
_CODE_CORRELATION = struct.Struct("<16s16sI4x")
_CONTAINER_VERSION = 3
_UNKNOWN_ADDRESS = 0xFFFFFFFF
_LOAD, _UNLOAD = 0, 1
_HAS_METADATA = 1


class _Chunk(NamedTuple):
    identifier: bytes
    version: int
    header: bytes
    data: bytes


class _Load(NamedTuple):
    pci_id: int
    content_hash: bytes  # zeros where the capture lacks the binary
    row: dict[str, Any]


class RdfWriter:
    def write(self, profile: Profile, files: OutputFiles) -> None:
        with files.open("results.rdf") as file:
            index = b""
            file.seek(_FILE_HEADER.size)
            for identifier, version, header, data in _chunks(profile):
                places = file.tell(), len(header), file.tell() + len(header), len(data)
                index += _INDEX_ENTRY.pack(identifier, 0, version, *places, 0)
                file.writelines((header, data))
            first = _FILE_HEADER.pack(b"AMD_RDF ", _CONTAINER_VERSION, 0, file.tell(), len(index))
            file.write(index)
            file.seek(0)
            file.write(first)


def _chunks(profile: Profile) -> Iterator[_Chunk]:
    """The file's chunks. One hash stands for a code object and its pipeline, so all records join on it."""
    loads = [load for process in profile.processes for load in _loads(process)]
    binaries: dict[bytes, _Load] = {}
    for load in loads:
        if load.row["path"]:
            binaries.setdefault(load.content_hash, load)
    for pci_id, content_hash, row in binaries.values():
        code = Path(os.fsdecode(row["path"])).read_bytes()
        yield _Chunk(b"CodeObject", 2, _CODE_OBJECT.pack(pci_id, content_hash), code + bytes(-len(code) % 4))

    events = sorted(
        (row[column], _LOAD_EVENT.pack(pci_id, event, row["load_base"] or 0, content_hash, row[column]))
        for pci_id, content_hash, row in loads
        for event, column in ((_LOAD, "loaded_ns"), (_UNLOAD, "unloaded_ns"))
        if row[column] is not None and row[column] >= 0
    )
    yield from _list(b"COLoadEvent", 3, [record for _, record in events])
    pipelines = [
        _PSO_CORRELATION.pack(pci_id, int.from_bytes(own[:8], "little") or 1, own, _name(row["uri"]))
        for pci_id, own, row in binaries.values()
    ]
    yield from _list(b"PsoCorrelation", 3, pipelines)
    yield from _list(
        b"COCorrelation", 4, [_CODE_CORRELATION.pack(own, own, _HAS_METADATA) for own in binaries]
    )
    yield _Chunk(b"RocprofpyRun", 1, b"", compact(run_facts(profile)).encode())


def _list(identifier: bytes, version: int, records: list[bytes]) -> Iterator[_Chunk]:
    if records:
        yield _Chunk(identifier, version, struct.pack("<I", len(records)), b"".join(records))


def _loads(process: Process) -> Iterator[_Load]:
    locations = {agent.agent_id: agent.properties.get("location_id") for agent in process.agents}
    for row in process.code_objects.iter_rows(named=True):
        content_hash = int(row["content_hash"] or "0", 16).to_bytes(16, "little")
        yield _Load(_pci_id(locations.get(row["agent_id"])), content_hash, row)


def _pci_id(location: int | None) -> int:
    """A GPU's PCI address as PAL packs it, with a byte each for bus, device and function."""
    if location is None:
        return _UNKNOWN_ADDRESS
    return (location >> 8 & 0xFF) << 16 | (location >> 3 & 0x1F) << 8 | location & 7


def _name(uri: str | None) -> bytes:
    """The name of the code's file, cut at a whole character to leave room for the final zero."""
    name = PurePosixPath(unquote(urlsplit(uri or "").path)).name
    return name.encode()[:63].decode(errors="ignore").encode()
