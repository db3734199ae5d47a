"""Finds the AMD GPU code objects in any file, and reads what the compiler says about their kernels."""

import io
import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import zstandard
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from rocprofpy._errors import RocprofpyError
from rocprofpy.binaries._elf_tables import Content
from rocprofpy.binaries._kernel_codes import descriptor_offsets
from rocprofpy.gpus._allocation import Registers, count_registers
from rocprofpy.gpus._architectures import nearest_architecture, target_in

LARGEST_BUNDLE = 4 << 30  # once decompressed

_HSA_ELF = b"\x7fELF\x02\x01\x01\x40"
_ELF_EXTENT = struct.Struct("<18xH20xQ10xHH")  # the machine, and the section table, which comes last
_EM_AMDGPU = 224
_METADATA_NOTE = ("AMDGPU", 32)
_DESCRIPTOR = struct.Struct("<44xII4xH")  # compute_pgm_rsrc3, compute_pgm_rsrc1 and kernel_code_properties
_COMPRESSED = b"CCOB"
# By version. Each gives the method and the decompressed size, and ends in a hash.
_COMPRESSED_HEADERS = {
    1: struct.Struct("<6xHI8x"),
    2: struct.Struct("<6xH4xI8x"),
    3: struct.Struct("<6xH8xQ8x"),
}
_ZLIB, _ZSTANDARD = 0, 1
_READ_AT_A_TIME = 1 << 16


class CompiledKernel(NamedTuple):
    """Registers as the code uses them, before the GPU rounds them up to blocks. LDS is the static part."""

    symbol: str
    architecture: str | None
    vgpr_count: int | None
    agpr_count: int | None
    sgpr_count: int | None
    lds_bytes: int | None
    scratch_bytes: int | None
    vgpr_spills: int | None = None
    sgpr_spills: int | None = None
    wave_size: int | None = None
    most_workgroup_size: int | None = None
    required_workgroup_size: int | None = None
    allocated: Registers | None = None  # which the compiler raises, to hold a kernel to fewer waves


def read_kernels(path: Path, problems: list[str]) -> list[CompiledKernel]:
    return [kernel for _, kernels in read_code_objects(path, problems) for kernel in kernels]


def read_code_objects(path: Path, problems: list[str]) -> Iterator[tuple[bytes, list[CompiledKernel]]]:
    """Bundles, programs, libraries and archives all hold whole ELF files, so one search serves them all."""
    try:
        with path.open("rb") as file:
            if not path.stat().st_size:
                return
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                yield from _code_objects_in(content, problems)
                for bundle in _compressed_bundles(content, problems):
                    yield from _code_objects_in(bundle, problems)
    except OSError as error:
        raise RocprofpyError(f"Cannot read {path} ({error.strerror}).") from None


def _compressed_bundles(content: Content, problems: list[str]) -> Iterator[bytes]:
    start = content.find(_COMPRESSED, 0)
    while start >= 0:
        end = start + len(_COMPRESSED)
        header = _COMPRESSED_HEADERS.get(int.from_bytes(content[end : end + 2], "little"))
        if header and start + header.size <= len(content):
            method, size = header.unpack_from(content, start)
            if method in (_ZLIB, _ZSTANDARD):
                try:
                    yield _decompress(content, start + header.size, method, size)
                except (ValueError, zlib.error, zstandard.ZstdError) as error:
                    problems.append(f"the compressed bundle at byte {start} cannot be read ({error})")
        start = content.find(_COMPRESSED, end)


def _decompress(content: Content, start: int, method: int, size: int) -> bytes:
    if not 0 < size <= LARGEST_BUNDLE:
        raise ValueError(f"it would take {size} bytes, and the limit is {LARGEST_BUNDLE >> 30} GiB")
    with memoryview(content) as whole, whole[start:] as rest:
        if method == _ZLIB:
            bundle = zlib.decompressobj().decompress(rest[: size + size // 100 + 64], size)
        else:
            with zstandard.ZstdDecompressor().stream_reader(rest, _READ_AT_A_TIME) as reader:
                bundle = reader.read(size)
    if len(bundle) < size:
        raise ValueError("it is cut short")
    return bundle


def _code_objects_in(content: Content, problems: list[str]) -> Iterator[tuple[bytes, list[CompiledKernel]]]:
    start = content.find(_HSA_ELF, 0)
    while start >= 0:
        end = start + len(_HSA_ELF)
        try:
            machine, table, entry_size, entries = _ELF_EXTENT.unpack_from(content, start)
            if machine == _EM_AMDGPU:
                if (last := start + table + entry_size * entries) > len(content):
                    raise ValueError("it is cut short")
                end = max(last, end)
                yield (code := content[start:last]), _described_kernels(code)
        except (
            struct.error,
            ELFError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
        ) as error:
            problems.append(f"the code object at byte {start} cannot be read ({error})")
        start = content.find(_HSA_ELF, end)


def metadata_documents(elf: Any) -> list[Any]:
    """What the compiler says of a code object, given as an ELFFile."""
    documents = [
        msgpack.unpackb(note["n_descdata"], unicode_errors="backslashreplace", strict_map_key=False)
        for section in elf.iter_sections("SHT_NOTE")
        for note in section.iter_notes()
        if (note["n_name"], note["n_type"]) == _METADATA_NOTE
    ]
    if not documents:
        raise ValueError("it has no metadata, which code object version 3 and later carry")
    return documents


def _described_kernels(code: bytes) -> list[CompiledKernel]:
    elf: Any = ELFFile(io.BytesIO(code))
    documents = metadata_documents(elf)
    descriptors = {name: _DESCRIPTOR.unpack_from(code, at) for name, at in descriptor_offsets(code).items()}
    return [
        _kernel(kernel, target_in(document.get("amdhsa.target", "")), descriptors)
        for document in documents
        for kernel in document["amdhsa.kernels"]
    ]


def _kernel(
    described: dict[str, Any], architecture: str | None, descriptors: dict[str, tuple[int, ...]]
) -> CompiledKernel:
    def count(name: str) -> int | None:
        value = described.get(f".{name}")
        return value if isinstance(value, int) and value >= 0 else None

    vgprs, agprs = count("vgpr_count"), count("agpr_count")
    if vgprs and agprs and architecture and nearest_architecture(architecture).agprs == "unified":
        vgprs -= agprs  # there, the compiler's count is of both
    x, y, z = map(int, described.get(".reqd_workgroup_size", (0, 0, 0)))
    allocated = None
    if architecture and described[".symbol"] in descriptors:
        rsrc3, rsrc1, properties = descriptors[described[".symbol"]]
        allocated = count_registers(architecture, rsrc1, rsrc3, properties)
    return CompiledKernel(
        symbol=str(described[".symbol"]),
        architecture=architecture,
        vgpr_count=vgprs,
        agpr_count=agprs,
        sgpr_count=count("sgpr_count"),
        lds_bytes=count("group_segment_fixed_size"),
        scratch_bytes=count("private_segment_fixed_size"),
        vgpr_spills=count("vgpr_spill_count"),
        sgpr_spills=count("sgpr_spill_count"),
        wave_size=count("wavefront_size"),
        most_workgroup_size=count("max_flat_workgroup_size"),
        required_workgroup_size=x * y * z or None,
        allocated=allocated,
    )
