"""The first rocprof's results.json, a Chrome trace, and the results.db that it is made from."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rocprofpy.importers._columns import (
    DISPATCH_HEADINGS,
    EVENT_HEADINGS,
    counter_columns,
    known_columns,
)
from rocprofpy.importers._dispatch_tables import fill_from_wide
from rocprofpy.importers._imported_process import Part

ROOT_KEY = "traceEvents"
TABLES = ("KERN", "OPS", "COPY", "HIP", "HSA")

Record = Mapping[str, Any]

_TRACKS = {"COPY": "COPY", "CPU HIP API": "HIP", "CPU HSA API": "HSA"}
_DOMAINS = {"HIP": ("hip_api", "HIP_RUNTIME_API"), "HSA": ("hsa_api", "HSA_CORE_API")}


def read_chrome_trace(path: Path, document: Record) -> Part:
    events = document[ROOT_KEY]
    tracks = {
        str(event["pid"]): event["args"]["name"] for event in events if event.get("name") == "process_name"
    }
    tables: dict[str, list[Record]] = {name: [] for name in TABLES}
    for event in events:
        if event.get("ph") == "X" and "BeginNs" in (record := event.get("args", {})):
            track = tracks.get(str(event["pid"]), "")
            if "KernelName" in record:
                tables["KERN"].append(record)
            elif table := ("OPS" if re.fullmatch(r"GPU\d+", track) else _TRACKS.get(track)):
                tables[table].append(record)
    return read_tables(path, tables)


def read_tables(path: Path, tables: Mapping[str, Iterable[Record]]) -> Part:
    part = Part(path)
    texts = {name: table for name, records in tables.items() if len(table := _as_text(records))}
    if "KERN" in texts:
        table = texts["KERN"].with_columns(pl.col("KernelName").str.strip_chars('"'))
        fill_from_wide(part, [_typed(table, DISPATCH_HEADINGS, counters=True)])
    elif "OPS" in texts:  # whose Index counts API calls
        table = texts["OPS"].drop("Index", strict=False).rename({"Name": "KernelName"})
        fill_from_wide(part, [_typed(table, DISPATCH_HEADINGS)])
    for name, (kind, domain) in _DOMAINS.items():
        if name in texts:
            part.events[kind] = _typed(texts[name], EVENT_HEADINGS).with_columns(domain=pl.lit(domain))
    if "COPY" in texts:
        words = pl.col("Name").str.strip_prefix("Copy").str.replace_all("([a-z])([A-Z])", "${1}_${2}")
        copies = texts["COPY"].with_columns(Name="MEMORY_COPY_" + words.str.to_uppercase())
        part.events["memory_copy"] = _typed(copies, EVENT_HEADINGS)
    return part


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
