"""Dispatches and counters from a table with a row for each dispatch, or for each dispatch and counter."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.capture._profile import DISPATCH_SCHEMA, Agent
from rocprofpy.capture.importers._columns import DISPATCH_HEADINGS, TYPES, counter_columns, known_columns
from rocprofpy.capture.importers._csv_table import CsvTable, folded
from rocprofpy.capture.importers._part import Part
from rocprofpy.metrics._evaluation import Values

MOST_VALUES = 1 << 30
_LONGEST_AXIS = 2**32 - 1


def read_dispatch_csv(table: CsvTable, part: Part) -> None:
    columns = known_columns(table.headings, DISPATCH_HEADINGS)
    if any(folded(heading).startswith("dimension") for heading in table.headings):
        raise RocprofpyError(
            f"{table.path} has a row for each instance, and no times. Name the run's folder."
        )
    if "counter_name" in columns or "counter_value" in columns:
        if missing := {"dispatch_id", "counter_name", "counter_value"} - set(columns):
            raise RocprofpyError(f"{table.path} has no {missing.pop().title()} column. Put it back.")
        fill_from_long(part, table.pieces(columns))
    else:
        is_trace = "kind" in map(folded, table.headings)
        counters = {} if is_trace else counter_columns(table.headings)
        fill_from_wide(part, table.pieces(counters | columns))
    part.dispatches = part.dispatches.drop(table.lost, strict=False)
    part.values = {name: values for name, values in part.values.items() if name not in table.lost}
    part.warnings += table.warnings


def fill_from_wide(part: Part, pieces: Iterable[pl.DataFrame]) -> None:
    tables: list[pl.DataFrame] = []
    values: dict[str, list[np.typing.NDArray[np.float64]]] = {}
    for piece in pieces:
        counters = [name for name in piece.columns if name not in TYPES]
        for name in counters:
            values.setdefault(name, []).append(piece[name].to_numpy())
        tables.append(_standard(piece.drop(counters), part.agents).rechunk())
    part.dispatches = _numbered_from_one(pl.concat(tables))
    part.values = {name: Values((), _finite(np.concatenate(values.pop(name)))) for name in list(values)}


def fill_from_long(part: Part, pieces: Iterable[pl.DataFrame]) -> None:
    tables, cells, seen = [], [], 0
    for piece in pieces:
        key = [name for name in ("process_id", "agent_id", "dispatch_id") if name in piece.columns]
        run = (
            piece.select(pl.struct(key).rle_id()).to_series().to_numpy()
        )  # a dispatch's rows are mostly adjacent
        firsts = np.flatnonzero(np.diff(run, prepend=-1))
        tables.append(_standard(piece.drop("counter_name", "counter_value")[firsts], part.agents))
        cells.append(
            piece.select("counter_name", "counter_value", run=pl.Series(run + seen)).drop_nulls(
                "counter_name"
            )
        )
        seen += len(firsts)
    runs = pl.concat(tables)
    first_run = (
        runs.select(key).with_row_index().select(pl.col("index").min().over(key)).to_series().to_numpy()
    )
    is_first = first_run == np.arange(len(runs))
    row_of_run = (np.cumsum(is_first) - 1)[first_run]
    part.dispatches = _numbered_from_one(runs.filter(is_first))
    fill_values(part, (piece.with_columns(row=row_of_run[piece["run"].to_numpy()]) for piece in cells))


def fill_values(part: Part, pieces: Iterable[pl.DataFrame]) -> None:
    """From tables of `row`, `counter_name` and `counter_value`."""
    data: dict[str, np.typing.NDArray[np.float64]] = {}
    given = 0
    for piece in pieces:
        piece = piece.with_columns(pl.col("counter_value").fill_nan(None))
        given += piece["counter_value"].count()
        for (label,), own in piece.partition_by("counter_name", as_dict=True).items():
            if (name := label.strip()) not in data:
                if len(data) * len(part.dispatches) > MOST_VALUES:
                    raise RocprofpyError(
                        f"{part.path} makes a table of over {MOST_VALUES:,} values. Split it."
                    )
                data[name] = np.full(len(part.dispatches), np.nan)
            data[name][own["row"].to_numpy()] = own["counter_value"].to_numpy()
    if given > sum(np.count_nonzero(~np.isnan(values)) for values in data.values()):
        part.warnings.append(
            f"{part.path} gives some counters twice for one dispatch. The last value stands."
        )
    part.values = {name: Values((), _finite(values)) for name, values in data.items()}


def agent_numbers(labels: pl.Series, agents: Sequence[Agent]) -> pl.Series:
    """From 2, "Agent 2" or, under rocprofv3's --agent-index type-relative, "GPU 0"."""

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
    return table.select(name for name in (*DISPATCH_SCHEMA, "old_vgpr_count") if name in table.columns)


def _numbered_from_one(table: pl.DataFrame) -> pl.DataFrame:
    if "dispatch_id" in table.columns and table["dispatch_id"].min() == 0:
        return table.with_columns(pl.col("dispatch_id") + 1)
    return table


def _finite(values: np.typing.NDArray[np.float64]) -> np.typing.NDArray[np.float64]:
    values[np.isinf(values)] = np.nan
    return values
