"""The report's figures under the names that `report --json` gives them, for a budget to limit."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from rocprofpy.analysis._kernel_means import CALLS, LAUNCH, VALUES, KernelMeans
from rocprofpy.analysis._metric_properties import MetricProperties
from rocprofpy.analysis._report import Report, Row
from rocprofpy.analysis._reporting import build_report
from rocprofpy.results._profile import Profile

_OPTIONAL_PREFIXES = ("figures.", "verdict.", "host_work.", "timeline.")
_NOT_FIGURES = ("keys", "means", "totals", "estimated_from")
_ENDINGS_THAT_ADD_UP = ("_bytes", "_reads", "_writes", "workgroups", "work_items", ".total")


def figure_name(typed: str) -> str:
    name = typed.lower()
    return next((name.removeprefix(own) for own in _OPTIONAL_PREFIXES if name.startswith(own)), name)


def with_figures(run: KernelMeans, profile: Profile, names: Collection[str]) -> KernelMeans:
    """The means with those of the named figures that the profile's report has a value of."""
    report = build_report(profile, ("shape",))
    rows = [
        (*(row.keys[key] for key in LAUNCH), row.calls, name, row.calls, value, None, None)
        for row in report.groups
        for name, value in _of_row(row, report.has_real_times)
        if name in names
    ]
    calls = pl.col(CALLS)
    values = (  # kernels of one name are taken together
        pl.DataFrame(rows, VALUES, orient="row")
        .group_by(*LAUNCH, "metric", maintain_order=True)
        .agg(
            pl.sum(CALLS, "counted"),
            pl.first("deviation", "weight"),
            mean=pl.col("mean").dot(calls) / calls.sum(),
        )
        .select(VALUES.names())
    )
    properties = {
        name: MetricProperties("", name == "flops" or name.endswith(_ENDINGS_THAT_ADD_UP), repeats=False)
        for name in values["metric"].unique()
    }
    program = {
        name: value for name, value in _of_program(report).items() if name in names and value is not None
    }
    return replace(
        run,
        properties={**run.properties, **properties},
        values=pl.concat([run.values, values]),
        program={**run.program, **program},
    )


def _of_row(row: Row, has_real_times: bool) -> Iterator[tuple[str, float]]:
    document = {key: value for key, value in msgspec.to_builtins(row).items() if key not in _NOT_FIGURES}
    document |= document.pop("kernel")
    if not has_real_times:
        del document["time_ns"]
    return ((figure_name(name), value) for name, value in _numbers(document))


def _numbers(document: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in document.items():
        if isinstance(value, Mapping):
            yield from _numbers(value, f"{prefix}{key}.")
        elif isinstance(value, int | float) and not isinstance(value, bool):
            yield prefix + key, value


def _of_program(report: Report) -> dict[str, float | None]:
    """Of several GPUs, the worst."""
    gpus = report.timeline
    return {
        "total_time_ns": report.time_ns if report.has_real_times else None,
        "total_floor_ns": report.floor_ns,
        "dispatch_count": report.dispatch_count,
        "kernel_count": report.kernel_count,
        "span_ns": max((gpu.span_ns for gpu in gpus), default=None),
        "busy_ns": max((gpu.busy_ns for gpu in gpus), default=None),
        "busy_percent": min((gpu.busy_percent for gpu in gpus), default=None),
        "copy_ns": max((gpu.copy_ns for gpu in gpus if gpu.copy_ns is not None), default=None),
        "gap_count": max((gpu.gap_count for gpu in gpus), default=None),
        "longest_gap_ns": max((gpu.gaps[0].duration_ns if gpu.gaps else 0 for gpu in gpus), default=None),
    }
