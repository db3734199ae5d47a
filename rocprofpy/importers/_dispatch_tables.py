"""Dispatches and counters from a table with a row for each dispatch, or for each dispatch and counter."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers._columns import (
    DISPATCH_HEADINGS,
    TYPES,
    counter_columns,
    counter_name,
    known_columns,
)
from rocprofpy.importers._csv_table import CsvTable, folded
from rocprofpy.importers._imported_process import GUID, ImportedProcess
from rocprofpy.metrics._evaluation import Array, Values
from rocprofpy.results._profile import Agent
from rocprofpy.results._schemas import DISPATCH_SCHEMA

MOST_VALUES = 1 << 30
_KEY = (GUID, "process_id", "agent_id", "dispatch_id")
_LONGEST_AXIS = 2**32 - 1


def read_dispatch_csv(table: CsvTable, process: ImportedProcess, unused: Collection[str] = ()) -> None:
    known = known_columns(table.headings, DISPATCH_HEADINGS)
    columns = {name: column for name, column in known.items() if name not in unused}
    if any(folded(heading).startswith("dimension") for heading in table.headings):
        raise RocprofpyError(
            f"{table.path} has a row for each instance, and no times. Name the run's folder."
        )
    if "counter_name" in columns or "counter_value" in columns:
        if missing := {"dispatch_id", "counter_name", "counter_value"} - set(columns):
            raise RocprofpyError(f"{table.path} has no {missing.pop().title()} column. Put it back.")
        fill_from_long(process, table.pieces(columns))
    else:
        is_trace = "kind" in map(folded, table.headings)
        counters = {} if is_trace else counter_columns(table.headings)
        fill_from_wide(process, table.pieces(counters | columns))
    if (
        0
        < process.dispatches.get_column("dispatch_id", default=pl.Series()).count()
        < len(process.dispatches)
    ):
        raise RocprofpyError(
            f"{table.path} has a row without a dispatch id, such as a total. Delete the row."
        )
    process.dispatches = process.dispatches.drop(table.lost, strict=False)
    process.values = {name: values for name, values in process.values.items() if name not in table.lost}
    process.warnings += table.warnings


def fill_from_wide(process: ImportedProcess, pieces: Iterable[pl.DataFrame]) -> None:
    tables: list[pl.DataFrame] = []
    values: dict[str, list[Array]] = {}
    for piece in pieces:
        counters = [name for name in piece.columns if name not in TYPES]
        for name in counters:
            values.setdefault(name, []).append(piece[name].to_numpy())
        tables.append(_standard(piece.drop(counters), process.agents).rechunk())
    process.dispatches = _numbered_from_one(pl.concat(tables))
    process.values = {name: Values((), _finite(np.concatenate(values.pop(name)))) for name in list(values)}


def fill_from_long(process: ImportedProcess, pieces: Iterable[pl.DataFrame]) -> None:
    """A dispatch's rows are adjacent as the tools write them, but not once someone has sorted the file."""
    tables: list[pl.DataFrame] = []
    blocks: dict[str, list[tuple[int, Array]]] = {}
    length = 0
    for piece, runs in _whole_runs(pieces):
        firsts = np.flatnonzero(np.diff(runs, prepend=-1))
        tables.append(
            _standard(piece.drop("counter_name", "counter_value")[firsts], process.agents).rechunk()
        )
        cells = piece.select("counter_name", "counter_value", row=pl.Series(runs))
        for name, values in pivot(process, cells, len(firsts)).items():
            blocks.setdefault(name, []).append((length, values))
        length += len(firsts)
    table = pl.concat(tables)
    keys = table.select(name for name in _KEY if name in table.columns)
    rows = np.arange(length)
    if keys["dispatch_id"].n_unique() < length:
        firsts = keys.with_row_index().select(pl.col("index").min().over(keys.columns)).to_series().to_numpy()
        if not (is_first := firsts == rows).all():
            rows, table = (np.cumsum(is_first) - 1)[firsts], table.filter(is_first)
    process.dispatches = _numbered_from_one(table)
    _check_size(process, len(blocks), len(table))
    for name in list(blocks):
        data, given = np.full(len(table), np.nan), 0
        for start, values in blocks.pop(name):
            known = np.flatnonzero(~np.isnan(values))
            data[rows[start + known]], given = values[known], given + len(known)
        _check_once(process, data, given)
        process.values[name] = Values((), data)


def _whole_runs(pieces: Iterable[pl.DataFrame]) -> Iterator[tuple[pl.DataFrame, NDArray[np.uint32]]]:
    """Pieces that end where a dispatch's rows do, with a number for each run of such rows."""
    rest = None
    for piece in pieces:
        piece = piece if rest is None else pl.concat([rest, piece])
        runs = (
            piece.select(pl.struct(name for name in _KEY if name in piece.columns).rle_id())
            .to_series()
            .to_numpy()
        )
        end = int(np.searchsorted(runs, runs[-1])) if len(runs) else 0
        yield piece[:end], runs[:end]
        rest = piece[end:]
    if rest is not None:
        yield rest, np.zeros(len(rest), np.uint32)


def pivot(process: ImportedProcess, cells: pl.DataFrame, length: int) -> dict[str, Array]:
    """Each counter's column, from a table of `row`, `counter_name` and `counter_value`."""
    labels = cells["counter_name"].drop_nulls().unique()
    names = pl.Series([counter_name(label.strip()) for label in labels], dtype=pl.Categorical)
    cells = cells.drop_nulls("counter_name").with_columns(
        pl.col("counter_name").replace_strict(labels, names)
    )
    columns = cells.partition_by("counter_name", as_dict=True)
    _check_size(process, len(columns), length)
    data = {}
    for (name,), own in columns.items():
        values = _finite(own["counter_value"].to_numpy(writable=True))
        data[name] = column = np.full(length, np.nan)
        column[own["row"].to_numpy()] = values
        _check_once(process, column, np.count_nonzero(~np.isnan(values)))
    return data


def _check_size(process: ImportedProcess, counters: int, dispatches: int) -> None:
    if counters * dispatches > MOST_VALUES:
        raise RocprofpyError(f"{process.path} makes a table of over {MOST_VALUES:,} values. Split it.")


def _check_once(process: ImportedProcess, column: Array, given: int | np.integer) -> None:
    warning = f"{process.path} gives some counters twice for one dispatch. The last value stands."
    if given > np.count_nonzero(~np.isnan(column)) and warning not in process.warnings:
        process.warnings.append(warning)


def agent_numbers(labels: pl.Series, agents: Sequence[Agent]) -> pl.Series:
    """Agent ids, from 2, "Agent 2" or, under rocprofv3's --agent-index type-relative, "GPU 0"."""

    def number(label: str) -> int | None:
        found = re.fullmatch(r"\s*(agent|gpu|cpu|)\s*(\d{1,9})(?:[.,]0*)?\s*", label, re.IGNORECASE)
        if not found:
            return None
        kind, index = found[1].lower(), int(found[2])
        alike = [agent for agent in agents if kind == ("cpu" if agent.gpu_index is None else "gpu")]
        return alike[index].agent_id if index < len(alike) else index

    distinct = labels.drop_nulls().unique()
    numbers = pl.Series(map(number, distinct), dtype=pl.UInt32)
    return labels.replace_strict(distinct, numbers, default=None, return_dtype=pl.UInt32)


def _standard(table: pl.DataFrame, agents: Sequence[Agent]) -> pl.DataFrame:
    if "agent_id" in table.columns:
        table = table.with_columns(agent_numbers(table["agent_id"], agents))
    if "index" in table.columns and "dispatch_id" not in table.columns:
        table = table.with_columns(dispatch_id=pl.col("index") + 1)
    if "grid_size" in table.columns and "grid_x" not in table.columns:
        # Only the product is known. One too large for an axis gives its factors of two to the next.
        size = pl.col("grid_size")
        rows = (
            pl.when(size > _LONGEST_AXIS)
            .then(size.xor(size & (size - 1)).clip(upper_bound=1 << 31))
            .otherwise(1)
        )
        table = table.with_columns(
            grid_x=(size // rows).cast(pl.UInt32, strict=False), grid_y=rows.cast(pl.UInt32)
        )
    return table.select(name for name in (*DISPATCH_SCHEMA, GUID, "old_vgpr_count") if name in table.columns)


def _numbered_from_one(table: pl.DataFrame) -> pl.DataFrame:
    if "dispatch_id" in table.columns and table["dispatch_id"].min() == 0:
        return table.with_columns(pl.col("dispatch_id") + 1)
    return table


def _finite(values: Array) -> Array:
    values[np.isinf(values)] = np.nan
    return values
