"""Imported API calls and markers, and the ranges that they put around dispatches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import polars as pl

from rocprofpy.results._range_names import range_name
from rocprofpy.results._ranges import OpenRanges, Stack, range_columns, stack_from
from rocprofpy.results._record_kinds import RECORD_KINDS

# By the first word of a domain, whose rest differs between releases.
_KINDS = {"HIP": "hip_api", "HSA": "hsa_api", "MARKER": "marker_api"}
_IS_INSTANT = pl.col("start_ns") == pl.col("end_ns")
MARKER_OPERATION = pl.when(_IS_INSTANT).then(pl.lit("roctxMarkA")).otherwise(pl.lit("roctxThreadRangeA"))


def _kind_of(domain: str) -> str | None:
    exact = (
        kind.name for kind in RECORD_KINDS.values() if "domain" in kind.columns and domain in kind.domains
    )
    return next(exact, None) or _KINDS.get(domain.partition("_")[0])


def by_domain(calls: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The calls, by kind of record. Other domains, such as rocDecode's, have no place in a profile."""
    domains: dict[str | None, list[str]] = defaultdict(list)
    for domain in calls["domain"].drop_nulls().unique(maintain_order=True):
        domains[_kind_of(domain)].append(domain)
    return {kind: calls.filter(pl.col("domain").is_in(own)) for kind, own in domains.items() if kind}


def with_ranges(dispatches: pl.DataFrame, events: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A kernel runs after its launch has returned, so it is placed by the call that launched it."""
    if "marker_api" not in events or "hip_api" not in events or "correlation_id" not in dispatches.columns:
        if "range_name" not in dispatches.columns:
            return dispatches
        given = dispatches["range_name"].drop_nulls().unique()
        ranges = range_columns((range_name(name),) for name in given).with_columns(given=given)
        named = dispatches.rename({"range_name": "given"})
        return named.join(ranges, "given", "left", maintain_order="left").drop("given")
    launches = events["hip_api"].select("correlation_id", "thread_id", "start_ns").drop_nulls()
    launches = launches.join(dispatches, "correlation_id", "semi").unique("correlation_id").sort("start_ns")
    numbers: dict[Stack, int] = {}
    rows = [numbers.setdefault(own, len(numbers)) for own in _stacks(launches, events["marker_api"])]
    ranges = range_columns(numbers)[pl.Series(rows, dtype=pl.UInt32)].with_columns(launches["correlation_id"])
    unnamed = dispatches.drop("range_name", strict=False)
    return unnamed.join(ranges, "correlation_id", "left", maintain_order="left")


def _stacks(launches: pl.DataFrame, markers: pl.DataFrame) -> Iterator[Stack]:
    """The ranges that are open at each launch: its thread's, and those that were started in any thread."""
    is_pushed = pl.col("operation") == "roctxThreadRangeA"
    ranges = (
        markers.filter(is_pushed | (pl.col("operation") == "roctxProcessRangeA"))
        .drop_nulls(["start_ns", "name"])
        .sort("start_ns", "end_ns", descending=[False, True])
        .with_row_index()
        .with_columns(thread_id=pl.when(is_pushed).then("thread_id"))
    )
    moments = pl.concat(
        ranges.select("index", "thread_id", "name", at=column, opens=column == "start_ns").drop_nulls("at")
        for column in ("start_ns", "end_ns")
    )
    changes = moments.sort("at", maintain_order=True).iter_rows()
    change = next(changes, None)
    opened: dict[int | None, OpenRanges] = defaultdict(OpenRanges)
    for thread, launched_at in launches.select("thread_id", "start_ns").iter_rows():
        while change and change[3] <= launched_at:
            number, owner, message, _, opens = change
            if opens:
                opened[owner].open(number, range_name(message))
            else:
                opened[owner].close(number)
            change = next(changes, None)
        yield stack_from(opened[thread].ends(), opened[None].ends())
