"""The tables of kernels and code objects."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from numpy.typing import NDArray

from rocprofpy.binaries._names import as_text, demangle
from rocprofpy.capture._clock import Clock
from rocprofpy.capture._code_files import CodeFile
from rocprofpy.gpus._allocation import count_registers
from rocprofpy.results._schemas import CODE_OBJECT_SCHEMA, KERNEL_SCHEMA, UNKNOWN_KERNEL


def kernel_table(records: NDArray[Any], strings: bytes, architectures: Mapping[int, str]) -> pl.DataFrame:
    rows = []
    for kernel_id, record in enumerate(records, 1):
        if not record["kernel_object"]:
            continue
        descriptor, symbol = record["descriptor"], _text(strings, record["name"])
        fields = ("compute_pgm_rsrc1", "compute_pgm_rsrc3", "kernel_code_properties")
        architecture = architectures.get(int(record["agent_id"]))
        row = {
            "kernel_id": kernel_id,
            "code_object_id": record["code_object_id"],
            "agent_id": record["agent_id"],
            "symbol": symbol,
            "kernel_name": demangle(symbol) or UNKNOWN_KERNEL,
            "kernel_object": int(record["kernel_object"]),
            "kernarg_bytes": record["kernarg_segment_size"],
            "kernarg_alignment": record["kernarg_segment_alignment"],
        }
        # The entry is never at the descriptor itself, so zero means that the probe could not read it.
        if architecture and descriptor["kernel_code_entry_byte_offset"]:
            row["entry_offset"] = descriptor["kernel_code_entry_byte_offset"]
            row["static_lds_bytes"] = descriptor["group_segment_fixed_size"]
            row["static_scratch_bytes"] = descriptor["private_segment_fixed_size"]
            row |= count_registers(architecture, *(int(descriptor[name]) for name in fields))._asdict()
        rows.append(row)
    return pl.DataFrame(rows, KERNEL_SCHEMA)


def code_object_table(
    records: NDArray[Any], strings: bytes, clock: Clock, files: Mapping[int, CodeFile]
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


def _text(strings: bytes, text: Any) -> str:
    offset = int(text["offset"])
    return as_text(strings[offset : offset + int(text["length"])])
