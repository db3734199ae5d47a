"""The short table of kernels and counters that ends a run."""

import polars as pl
from rich import box
from rich.table import Table
from rich.text import Text

from rocprofpy.capture._profile import DURATION_NS, Profile
from rocprofpy.output._text import printable

__all__ = ["format_duration", "format_value", "printable", "summary_table"]

_KERNELS_SHOWN = 10
_COUNTERS_SHOWN = 16
_COUNTERS_AS_COLUMNS = 2


def summary_table(profile: Profile) -> Table:
    names = profile.counter_names[:_COUNTERS_SHOWN]
    kernels = _means(profile, len(names))
    as_columns = len(names) <= _COUNTERS_AS_COLUMNS
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, caption_justify="left")
    table.add_column("Kernel", no_wrap=True, overflow="ellipsis", max_width=28 if names else 50)
    for heading in ("Calls", "Mean time", *(names if as_columns else ("Counter", "Mean"))):
        table.add_column(Text(heading), justify="left" if heading == "Counter" else "right", overflow="fold")
    for kernel, calls, _, duration, *values in kernels.head(_KERNELS_SHOWN).iter_rows():
        first: list[Text | str] = [Text(printable(kernel)), f"{calls:,}", format_duration(duration)]
        if as_columns:
            table.add_row(*first, *map(format_value, values))
            continue
        for position, (name, value) in enumerate(zip(names, values, strict=True)):
            table.add_row(*(["", "", ""] if position else first), Text(name), format_value(value))
    notes = ["Counters are means per dispatch."] * bool(names)
    notes += ["Times are the simulator's."] * (profile.device == "virtual")
    for left_out, kind in (
        (len(kernels) - _KERNELS_SHOWN, "kernels"),
        (len(profile.counter_names) - len(names), "counters"),
    ):
        notes += [f"The files hold {left_out} more {kind}."] * (left_out > 0)
    table.caption = " ".join(notes)
    return table


def _means(profile: Profile, counters: int) -> pl.DataFrame:
    """For each kernel, by total time: its name, calls, total time, mean time and each counter's mean."""
    sums = []
    for batch in profile.batches():
        table = batch.dispatches.select("kernel_name", DURATION_NS.cast(pl.Float64).alias("0"))
        table = table.hstack(
            [batch.counts.totals[:, index].alias(str(index + 1)) for index in range(counters)]
        )
        values = pl.exclude("kernel_name")
        sums.append(
            table.group_by("kernel_name").agg(pl.len(), values.sum(), values.count().name.prefix("n"))
        )
    means = [(pl.col(str(index)) / pl.col(f"n{index}")).fill_nan(None) for index in range(counters + 1)]
    totals = pl.concat(sums).group_by("kernel_name").sum()
    return totals.select(
        pl.col("kernel_name").cast(pl.String), "len", pl.col("0").alias("time"), *means
    ).sort("time", "kernel_name", descending=[True, False])


def format_duration(nanoseconds: float | None) -> str:
    if nanoseconds is None:
        return ""
    scale, unit = next(
        (pair for pair in ((1e9, "s"), (1e6, "ms"), (1e3, "us")) if nanoseconds >= pair[0]), (1, "ns")
    )
    return f"{nanoseconds / scale:,.1f} {unit}"


def format_value(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value.is_integer() or abs(value) >= 1000 else f"{value:.4g}"
