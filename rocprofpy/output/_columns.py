"""Column operations that several formats need."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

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


class CounterValues(NamedTuple):
    """A batch's counters as one list: by dispatch and counter, the instances or else the total."""

    lengths: NDArray[np.intp]  # how many values each dispatch has
    counters: NDArray[np.intp]  # each value's position in the profile's counter names
    values: pl.Series


def counter_values(batch: Batch, *, metric_instances: bool) -> CounterValues:
    counts, names = batch.counts, batch.counts.totals.columns
    unsampled = {name: counts.counted.to_numpy().copy() for name in names}
    blocks = []  # a counter's position, some rows, and their values
    for samples in counts.samples:
        if len(samples.rows) and (metric_instances or samples.counter.expression is None):
            name = samples.counter.name
            unsampled[name][samples.rows] = False
            blocks.append((names.index(name), samples.rows, samples.values.reshape(len(samples.rows), -1)))
    for position, (name, wanted) in enumerate(unsampled.items()):
        if len(rows := wanted.nonzero()[0]):
            blocks.append((position, rows, counts.totals[name].to_numpy()[rows, None]))

    widths = np.zeros((len(counts.counted), len(names)), np.intp)
    for position, rows, block in blocks:
        widths[rows, position] = block.shape[1]
    blocks.sort(key=lambda block: block[0])
    lengths = widths.sum(axis=1)
    [covered] = lengths.nonzero()
    if blocks and all(np.array_equal(rows, covered) for _, rows, _ in blocks):  # one GPU and no rotation
        values = np.hstack([block for _, _, block in blocks]).ravel()
        counters = np.tile(np.arange(len(names)).repeat(widths[covered[0]]), len(covered))
    else:
        starts = widths.cumsum().reshape(widths.shape) - widths
        values = np.empty(widths.sum())
        for position, rows, block in blocks:
            values[starts[rows, position, None] + np.arange(block.shape[1])] = block
        counters = np.tile(np.arange(len(names)), len(widths)).repeat(widths.ravel())
    is_known = np.isfinite(values)
    column = pl.Series("value", values)
    if not is_known.all():
        column = column.set(pl.Series(~is_known), None)
    return CounterValues(lengths, counters, column)
