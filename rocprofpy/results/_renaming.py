"""Gives kernels other names in every output: mangled, truncated, or those of the ranges around them."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from rocprofpy.binaries._names import base_name
from rocprofpy.results._distinct import map_distinct
from rocprofpy.results._profile import Batch, Process, Profile


def rename_kernels(profile: Profile, *, mangled: bool, truncated: bool, by_range: bool) -> Profile:
    """The renamed profile. As in rocprofv3, a range wins over truncating, and truncating over mangling."""
    processes = [_renamed(process, mangled, truncated, by_range) for process in profile.processes]
    return replace(profile, processes=processes)


def _renamed(process: Process, mangled: bool, truncated: bool, by_range: bool) -> Process:
    if (statistics := process.kernel_statistics) is not None:
        names = statistics["kernel_name"]
        return replace(
            process, kernel_statistics=statistics.with_columns(_truncate(names) if truncated else names)
        )
    kernels = process.kernels
    if truncated:
        kernels = kernels.with_columns(_truncate(kernels["kernel_name"]))
    elif mangled:
        kernels = kernels.with_columns(
            kernel_name=pl.coalesce(pl.col("symbol").replace("", None), "kernel_name")
        )
    known = kernels.drop_nulls("kernel_id").unique("kernel_id")
    symbol = pl.col("kernel_id").replace_strict(
        known["kernel_id"], known["kernel_name"].cast(pl.Categorical), default=None
    )

    def batches() -> Iterator[Batch]:
        for batch in process.batches():
            table = batch.dispatches
            if truncated:
                table = table.with_columns(_truncate(table["kernel_name"]))
            elif mangled and len(known):
                table = table.with_columns(kernel_name=pl.coalesce(symbol, "kernel_name"))
            if by_range:
                in_range = pl.col("range_name") != ""
                table = table.with_columns(
                    kernel_name=pl.when(in_range).then("range_name").otherwise("kernel_name"),
                    kernel_code=pl.when(in_range).then(None).otherwise("kernel_code"),  # one range is one row
                )
            yield replace(batch, dispatches=table)

    return replace(process, kernels=kernels, read_batches=batches)


def _truncate(names: pl.Series) -> pl.Series:
    return map_distinct(names, base_name, names.dtype)
