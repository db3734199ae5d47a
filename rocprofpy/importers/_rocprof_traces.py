"""The first rocprof's tables of kernels, calls and copies, from its results.db or its Chrome trace."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers._columns import (
    DISPATCH_HEADINGS,
    EVENT_HEADINGS,
    counter_columns,
    known_columns,
)
from rocprofpy.importers._dispatch_tables import fill_from_wide
from rocprofpy.importers._imported_process import ImportedProcess

TABLES = ("KERN", "OPS", "COPY", "HIP", "HSA")

Record = Mapping[str, Any]

_DOMAINS = {"HIP": ("hip_api", "HIP_RUNTIME_API"), "HSA": ("hsa_api", "HSA_CORE_API")}


def read_tables(path: Path, tables: Mapping[str, Iterable[Record]]) -> ImportedProcess:
    process = ImportedProcess(path)
    texts = {name: table for name, records in tables.items() if len(table := _as_text(records))}
    for name, table in texts.items():
        if (heading := "KernelName" if name == "KERN" else "Name") not in table.columns:
            raise RocprofpyError(f"{path} lacks the {heading} of its {name} records. Use the original file.")
    if "KERN" in texts:
        table = texts["KERN"].with_columns(pl.col("KernelName").str.strip_chars('"'))
        fill_from_wide(process, [_typed(table, DISPATCH_HEADINGS, counters=True)])
    elif "OPS" in texts:  # whose Index counts API calls
        table = texts["OPS"].drop("Index", strict=False).rename({"Name": "KernelName"})
        fill_from_wide(process, [_typed(table, DISPATCH_HEADINGS)])
    for name, (kind, domain) in _DOMAINS.items():
        if name in texts:
            process.events[kind] = _typed(texts[name], EVENT_HEADINGS).with_columns(domain=pl.lit(domain))
    if "COPY" in texts:
        words = pl.col("Name").str.strip_prefix("Copy").str.replace_all("([a-z])([A-Z])", "${1}_${2}")
        copies = texts["COPY"].with_columns(Name="MEMORY_COPY_" + words.str.to_uppercase())
        process.events["memory_copy"] = _typed(copies, EVENT_HEADINGS)
    return process


def _as_text(records: Iterable[Record]) -> pl.DataFrame:
    def rows() -> Iterator[dict[str, str]]:
        for record in records:
            yield {
                key: str(value) for key, value in record.items() if key != "args" and value not in (None, "")
            }

    return pl.DataFrame(list(rows()), infer_schema_length=None)


def _typed(table: pl.DataFrame, meanings: Mapping[str, str], *, counters: bool = False) -> pl.DataFrame:
    columns = known_columns(table.columns, meanings) | (counter_columns(table.columns) if counters else {})
    return table.select(
        pl.nth(column.position).cast(column.dtype, strict=not column.is_optional).alias(name)
        for name, column in columns.items()
    )
