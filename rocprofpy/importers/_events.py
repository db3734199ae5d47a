"""Imported API calls and markers, and the ranges that they put around dispatches."""

from collections.abc import Mapping

import polars as pl

from rocprofpy.results._schemas import DEEPEST_PATH, RANGE_SEPARATOR

_KINDS = {"HIP": "hip_api", "HSA": "hsa_api", "MARKER": "marker_api"}
_IS_INSTANT = pl.col("start_ns") == pl.col("end_ns")
MARKER_OPERATION = pl.when(_IS_INSTANT).then(pl.lit("roctxMarkA")).otherwise(pl.lit("roctxThreadRangeA"))


def by_domain(calls: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Other domains, such as RCCL's, have no place in a profile."""
    domain = pl.col("domain").cast(pl.String)
    kinds = {kind: calls.filter(domain.str.starts_with(start)) for start, kind in _KINDS.items()}
    return {kind: table for kind, table in kinds.items() if len(table)}


def with_ranges(dispatches: pl.DataFrame, events: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A kernel runs after its launch has returned, so it is placed by the call that launched it."""
    if "marker_api" not in events or "hip_api" not in events or "correlation_id" not in dispatches.columns:
        has_names = "range_name" in dispatches.columns
        return dispatches.with_columns(range_path="range_name") if has_names else dispatches
    dispatches = dispatches.drop("range_name", strict=False)
    launches = events["hip_api"].select("correlation_id", "thread_id", "start_ns").drop_nulls()
    placed = launches.sort("start_ns").join_asof(
        _changes(events["marker_api"]), on="start_ns", by="thread_id", check_sortedness=False
    )
    ranges = placed.select("correlation_id", pl.col("range_name", "range_path").cast(pl.Categorical))
    return dispatches.join(ranges.unique("correlation_id"), "correlation_id", "left", maintain_order="left")


def _changes(markers: pl.DataFrame) -> pl.DataFrame:
    """The ranges that are open on a thread, from each moment when one opens or closes."""
    ranges = markers.filter(pl.col("operation") == "roctxThreadRangeA").drop_nulls(["start_ns", "name"])
    ranges = ranges.sort("start_ns", "end_ns", descending=[False, True]).with_row_index()
    moments = pl.concat(
        ranges.select("index", "thread_id", "name", at=column, opens=column == "start_ns").drop_nulls("at")
        for column in ("start_ns", "end_ns")
    )
    opened: dict[int, dict[int, str]] = {}
    rows = []
    for index, thread, name, at, opens in moments.sort("at", maintain_order=True).iter_rows():
        stack = opened.setdefault(thread, {})
        if opens:
            stack[index] = name
        else:
            stack.pop(index, None)
        inner = [name for name, _ in zip(reversed(stack.values()), range(DEEPEST_PATH), strict=False)]
        rows.append((thread, at, inner[0] if inner else None, RANGE_SEPARATOR.join(inner[::-1]) or None))
    schema = {"thread_id": pl.UInt32, "start_ns": pl.Int64, "range_name": pl.String, "range_path": pl.String}
    return pl.DataFrame(rows, schema, orient="row")
