"""The settings of a whole run, as the command line or a job in an input file gives them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rocprofpy.hsa._libraries import rocm_roots
from rocprofpy.metrics._sources import Definitions, check_metric_names


class TraceOptions(NamedTuple):
    """What to trace, and when."""

    switches: frozenset[str] = frozenset()  # such as hip_trace
    selected_regions: bool = False
    periods: tuple[str, ...] = ()  # each as DELAY:LENGTH:REPEATS
    period_unit: str | None = None
    no_arguments: bool = False
    range_regex: str | None = None  # only kernels that are launched inside ranges that match


class OutputOptions(NamedTuple):
    """What to write and print."""

    formats: tuple[str, ...] = ()
    stats: bool = False
    summary: bool = False
    summary_per_domain: bool = False
    summary_groups: tuple[str, ...] = ()
    summary_file: str | None = None  # stdout, stderr, which is the default, or the end of a file's name
    summary_unit: str = "nsec"
    mangled_kernels: bool = False
    truncate_kernels: bool = False
    kernel_rename: bool = False
    rocprof_names: bool = False  # PREFIX.csv and PREFIX.stats.csv, as the first rocprof wrote

    @property
    def has_summary(self) -> bool:
        return self.summary or self.summary_per_domain or bool(self.summary_groups)


def gather_definitions(
    metrics_file: str | os.PathLike[str] | None = None,
    extra_counters: Iterable[str | os.PathLike[str]] = (),
    metric: Iterable[str] = (),
) -> Definitions:
    """The definitions that are given, and those that ROCP_METRICS and ROCM_PATH lead to."""
    replacement = metrics_file or os.environ.get("ROCP_METRICS")
    definitions = Definitions(
        Path(replacement) if replacement else None,
        tuple(map(Path, extra_counters)),
        tuple(metric),
        tuple(rocm_roots(os.environ)),
    )
    check_metric_names(definitions.inline_names)
    return definitions
