"""The configurations of Triton's autotuned kernels, which become part of their names."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import msgspec
import polars as pl

from rocprofpy.capture._clock import Clock
from rocprofpy.hsa.shim._triton_script import LABELS


class _Label(TypedDict):
    content_hash: str
    before_ns: int  # a time before its load, since two configurations may compile to the same code object
    configuration: dict[str, str]


def with_labels(
    kernels: pl.DataFrame, code_objects: pl.DataFrame, folder: Path, clock: Clock
) -> pl.DataFrame:
    """The kernels, with names such as matmul<BLOCK=64,num_warps=4> where a configuration was noted."""
    labels = _read_labels(folder / LABELS)
    if not labels:
        return kernels
    suffixes, loads = {}, code_objects.select("code_object_id", "content_hash", "loaded_ns")
    for number, content_hash, loaded_ns in loads.rows():
        if candidates := labels.get(content_hash):
            earlier = [own for own in candidates if (clock.time(own["before_ns"]) or 0) <= loaded_ns]
            suffixes[number] = _suffix((earlier or candidates)[-1]["configuration"])
    suffix = pl.col("code_object_id").replace_strict(suffixes, default="", return_dtype=pl.String)
    return kernels.with_columns(pl.col("kernel_name") + suffix) if suffixes else kernels


def _read_labels(path: Path) -> dict[str, list[_Label]]:
    labels: dict[str, list[_Label]] = {}
    with suppress(OSError):
        for line in path.read_bytes().splitlines():
            with suppress(msgspec.MsgspecError, ValueError):  # the process died in the middle of it
                label = msgspec.json.decode(line, type=_Label)
                labels.setdefault(label["content_hash"], []).append(label)
    return {name: sorted(own, key=lambda label: label["before_ns"]) for name, own in labels.items()}


def _suffix(configuration: Mapping[str, str]) -> str:
    """As C++ template arguments, which tables shorten, filters take and `diff` pairs across runs."""
    return "<" + ",".join(f"{name}={value}" for name, value in configuration.items()) + ">"
