"""Column operations that several formats need."""

from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Batch, Profile


def map_combinations(table: pl.DataFrame, function: Callable[..., int]) -> pl.Series:
    """A number for each row. The function sees each distinct row once, nulls included."""
    distinct = table.unique(maintain_order=True)
    numbers = pl.Series("number", [function(*row) for row in distinct.iter_rows()], pl.Int64)
    known = distinct.with_columns(numbers)
    return table.join(known, table.columns, "left", nulls_equal=True, maintain_order="left")["number"]


def labelled(column: str, pattern: str, dtype: pl.DataType | None = None) -> pl.Expr:
    """Each number as text, in the pattern of str.format. Categories, unless another type is given."""
    text = dtype or pl.Categorical()
    return pl.col(column).map_batches(lambda numbers: map_distinct(numbers, pattern.format, text), text)


ADDRESS = labelled("address", "0x{:016x}", pl.String())


def event_tables(profile: Profile, kind: str) -> Iterator[pl.DataFrame]:
    return (table for process in profile.processes for table in process.event_batches(kind))


def counter_values(batch: Batch, *, metric_instances: bool) -> pl.DataFrame:
    """The dispatch's row, the counter's position and the value, for each instance or else for the total."""
    counts, names = batch.counts, batch.counts.totals.columns
    unsampled = {name: counts.counted.to_numpy().copy() for name in names}
    pieces = [pl.DataFrame(schema={"row": pl.Int64, "counter": pl.Int32, "value": pl.Float64})]

    def add(name: str, rows: Any, values: Any) -> None:
        position = pl.lit(names.index(name), pl.Int32)
        pieces.append(pl.select(row=pl.Series(rows), counter=position, value=pl.Series(values)))

    for samples in counts.samples:
        if metric_instances or samples.counter.expression is None:
            unsampled[samples.counter.name][samples.rows] = False
            add(samples.counter.name, samples.rows.repeat(samples.values[0].size), samples.values.ravel())
    for name, wanted in unsampled.items():
        if len(rows := wanted.nonzero()[0]):
            add(name, rows, counts.totals[name].gather(rows))
    table = pl.concat(pieces).with_columns(pl.when(pl.col("value").is_finite()).then("value"))
    return table.sort("row", "counter", maintain_order=True)
