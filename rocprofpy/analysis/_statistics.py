"""Calls and durations by name, for kernels and each kind of event, summed a batch at a time."""

from collections.abc import Iterable

import polars as pl

from rocprofpy.results._profile import Profile
from rocprofpy.results._schemas import DURATION_NS

KERNELS = "kernel_dispatch"

_SUMS = pl.Schema(
    {
        "name": pl.String,
        "calls": pl.Int64,
        "total_ns": pl.Int64,
        "squares": pl.Int128,  # exact, since a variance is the small difference of two large sums
        "min_ns": pl.Int64,
        "max_ns": pl.Int64,
    }
)
_MERGE = (pl.col("calls", "total_ns", "squares").sum(), pl.col("min_ns").min(), pl.col("max_ns").max())


class Tally:
    """Running sums of calls and durations by name. A call that never ended is not counted."""

    def __init__(self) -> None:
        self._sums = [_SUMS.to_frame()]

    def add(self, table: pl.DataFrame) -> pl.DataFrame:
        """Adds a table of dispatches or events, and returns it."""
        name = "kernel_name" if "kernel_name" in table.columns else "name"
        duration = pl.col("duration")
        sums = (
            table.select(name=name, duration=DURATION_NS)
            .drop_nulls("duration")
            .group_by("name")
            .agg(
                calls=pl.len(),
                total_ns=duration.sum(),
                squares=(duration.cast(pl.Int128) * duration).sum(),
                min_ns=duration.min(),
                max_ns=duration.max(),
            )
        )
        self._sums.append(sums.cast(_SUMS))
        if sum(map(len, self._sums[1:])) > 2 * len(self._sums[0]) + (1 << 16):
            self._sums = [_merged(self._sums)]
        return table

    def table(self) -> pl.DataFrame:
        return _described(_merged(self._sums))


def statistics(profile: Profile) -> dict[str, pl.DataFrame]:
    """For kernels and each traced kind, a row for each name, the longest in total first.

    The columns are name, calls, total_ns, squares, min_ns, max_ns, mean_ns, variance and percent.
    """
    sources = {KERNELS: (batch.dispatches for batch in profile.batches())}
    return {kind: _tally(tables) for kind, tables in sources.items()} | {
        kind: _tally(table for process in profile.processes for table in process.event_batches(kind))
        for kind in profile.traces
    }


def totals(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """One row for each table that has any, named by its key."""
    named = (table.select(_SUMS.names()).with_columns(name=pl.lit(key)) for key, table in tables.items())
    return _described(_merged([_SUMS.to_frame(), *named]))


def ranked(table: pl.DataFrame) -> pl.DataFrame:
    """The rows with each one's share of their time, the longest first."""
    share = 100 * pl.col("total_ns") / pl.col("total_ns").sum()
    return table.with_columns(percent=share.fill_nan(None)).sort("total_ns", "name", descending=[True, False])


def _tally(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    tally = Tally()
    for table in tables:
        tally.add(table)
    return tally.table()


def _merged(sums: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(sums).group_by("name").agg(_MERGE)


def _described(sums: pl.DataFrame) -> pl.DataFrame:
    """The sums with their means, and a sample's variance, which is 0 for one call, as in rocprofv3."""
    calls, total = pl.col("calls"), pl.col("total_ns").cast(pl.Int128)
    spread = (calls * pl.col("squares") - total * total).cast(pl.Float64)
    variance = pl.when(calls > 1).then(spread / (calls * (calls - 1))).otherwise(0.0)
    return ranked(sums.with_columns(mean_ns=pl.col("total_ns") / calls, variance=variance))
