"""The tables of kernels and code objects."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.binaries._kernel_codes import kernel_codes
from rocprofpy.binaries._names import as_text, demangle
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._code_files import CodeFile
from rocprofpy.gpus._allocation import count_registers, wave_size_of
from rocprofpy.hsa.pyhsa._loader import kernel_descriptor_t
from rocprofpy.results._schemas import CODE_OBJECT_SCHEMA, KERNEL_SCHEMA, UNKNOWN_KERNEL

_OF_THE_LOAD = {
    "code_object_id": "code_object_id",
    "agent_id": "agent_id",
    "kernel_object": "kernel_object",
    "kernarg_bytes": "kernarg_segment_size",
    "kernarg_alignment": "kernarg_segment_alignment",
}
_OF_THE_CODE = {name: kind for name, kind in KERNEL_SCHEMA.items() if name not in _OF_THE_LOAD}


def kernel_table(
    records: NDArray[Any],
    strings: memoryview,
    architectures: Mapping[int, str],
    files: Mapping[int, CodeFile],
) -> pl.DataFrame:
    ids = np.flatnonzero(records["kernel_object"]) + 1
    records = records[ids - 1]
    described = _describe(
        ids.tobytes(),
        tuple(bytes(strings[at : at + size]) for at, size in records["name"].tolist()),
        records["descriptor"].tobytes(),
        tuple(map(architectures.get, records["agent_id"].tolist())),
        records["code_object_id"].tobytes(),
        tuple(sorted(files.items())),
    )
    own = (pl.Series(name, np.ascontiguousarray(records[field])) for name, field in _OF_THE_LOAD.items())
    return described.with_columns(own).select(KERNEL_SCHEMA.names())


@lru_cache(maxsize=4)
def _describe(
    ids: bytes,
    symbols: tuple[bytes, ...],
    descriptors: bytes,
    architectures: tuple[str | None, ...],
    code_object_ids: bytes,
    files: tuple[tuple[int, CodeFile], ...],
) -> pl.DataFrame:
    """The columns that the code decides. Ranks and passes load the same code, and so share one table."""
    by_file = {file: kernel_codes(file.path) for file in {file for _, file in files}}
    codes = {number: by_file[file] for number, file in files}
    rows = []
    for kernel_id, symbol, descriptor, architecture, code_object_id in zip(
        np.frombuffer(ids, np.intp).tolist(),
        map(as_text, symbols),
        (kernel_descriptor_t * len(symbols)).from_buffer_copy(descriptors),
        architectures,
        np.frombuffer(code_object_ids, np.uint32).tolist(),
        strict=True,
    ):
        row = {
            "kernel_id": kernel_id,
            "symbol": symbol,
            "kernel_name": demangle(symbol) or UNKNOWN_KERNEL,
            "kernel_code": codes.get(code_object_id, {}).get(symbol),
        }
        # The entry is never at the descriptor itself, so zero means that the probe could not read it.
        if architecture and descriptor.kernel_code_entry_byte_offset:
            row |= _resources(descriptor, architecture)
        rows.append(row)
    return pl.DataFrame(rows, _OF_THE_CODE)


def _resources(descriptor: kernel_descriptor_t, architecture: str) -> dict[str, Any]:
    properties = descriptor.kernel_code_properties
    registers = count_registers(
        architecture, descriptor.compute_pgm_rsrc1, descriptor.compute_pgm_rsrc3, properties
    )
    return registers._asdict() | {
        "entry_offset": descriptor.kernel_code_entry_byte_offset,
        "static_lds_bytes": descriptor.group_segment_fixed_size,
        "static_scratch_bytes": descriptor.private_segment_fixed_size,
        "wave_size": wave_size_of(architecture, properties),
    }


def code_object_table(
    records: NDArray[Any], strings: memoryview, clock: Clock, files: Mapping[int, CodeFile]
) -> pl.DataFrame:
    copied = [name for name in CODE_OBJECT_SCHEMA if name in (records.dtype.names or ()) and name != "uri"]
    rows: list[dict[str, Any]] = [
        {name: int(record[name]) for name in copied}
        | {
            "code_object_id": code_object_id,
            "uri": _text(strings, record["uri"]),
            "loaded_ns": clock.time(int(record["loaded_at"])),
            "unloaded_ns": clock.time(int(record["unloaded_at"])),
        }
        | _stored_copy(files.get(code_object_id))
        for code_object_id, record in enumerate(records, 1)
        if record["loaded_at"]
    ]
    return pl.DataFrame(rows, CODE_OBJECT_SCHEMA)


def _stored_copy(file: CodeFile | None) -> dict[str, Any]:
    return {"content_hash": file.content_hash, "path": bytes(file.path.absolute())} if file else {}


def _text(strings: memoryview, text: Any) -> str:
    offset = int(text["offset"])
    return as_text(bytes(strings[offset : offset + int(text["length"])]))
