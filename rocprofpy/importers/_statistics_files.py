"""The kernels' statistics of rocprof and rocprofv3, for when nothing else was kept of a run."""

import re
from pathlib import Path

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers._compression import plain_name
from rocprofpy.importers._csv_runs import describe, unguarded
from rocprofpy.importers._csv_table import CsvColumn, CsvTable, folded
from rocprofpy.importers._imported_process import ImportedProcess

_OF_KERNELS = re.compile(r"(?:(.*)(?:_kernel_|\.)|kernel_)stats\.csv", re.IGNORECASE)
_COLUMNS = {
    "name": ("kernel_name", pl.Categorical()),
    "calls": ("calls", pl.UInt32()),
    "totaldurationns": ("total_ns", pl.Int64()),
    "stddev": ("deviation_ns", pl.Float64()),
}
_NEEDED = {"name", "calls", "totaldurationns"}


def read_statistics(path: Path) -> ImportedProcess | None:
    """The process, or None unless the file's name and headings are those of kernels' statistics."""
    found = _OF_KERNELS.fullmatch(plain_name(path))
    if not found or (table := CsvTable.find(path, _NEEDED.issubset)) is None:
        return None
    known = ((at, _COLUMNS[key]) for at, key in enumerate(map(folded, table.headings)) if key in _COLUMNS)
    rows = pl.concat(table.pieces({name: CsvColumn(at, dtype) for at, (name, dtype) in known}))
    if rows.select(pl.any_horizontal(pl.col("calls", "total_ns").is_null()).any()).item():
        raise RocprofpyError(f"{path} has a row without its Calls or TotalDurationNs. Delete the row.")
    last, others = rows.tail(1), rows.head(-1)
    is_total = pl.col("kernel_name").cast(pl.String).str.contains("(?i)^(total|sum)s?:?$").fill_null(True)
    if len(last.filter(is_total, calls=others["calls"].sum())):
        raise RocprofpyError(f"{path} ends with a row of totals. Delete the row.")
    process = ImportedProcess(path, prefix=path.with_name(found[1] or path.name))
    describe(process, process.prefix)
    rows = rows.filter(pl.col("calls") > 0)
    process.kernel_statistics = unguarded(rows, "kernel_name") if process.device else rows
    return process
