"""What `report`, `diff` and `check` share: opening stored results, and choosing dispatches from them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import parse_indices, required_words
from rocprofpy.commands._common import definition_options, say
from rocprofpy.commands._imports import quick_imports
from rocprofpy.commands._parsing import WordList, bundled

if TYPE_CHECKING:
    from rocprofpy.analysis._kernel_means import KernelMeans
    from rocprofpy.metrics._sources import Definitions
    from rocprofpy.results._profile import Profile
    from rocprofpy.results._selection import Selection


class ReadOptions(NamedTuple):
    """Which dispatches and metrics to take from stored results."""

    selection: "Selection"
    architecture: str | None
    only: tuple[str, ...]  # --pmc; without it, all that are stored
    definitions: "Definitions"

    @property
    def metric_names(self) -> list[str]:
        return [*self.only, *self.definitions.inline_names]


def _read_options(
    kernel_include_regex: str | None,
    kernel_exclude_regex: str | None,
    range_regex: str | None,
    gpu: Sequence[str],
    rank: Sequence[str],
    arch: str | None,
    pmc: Sequence[str],
    definitions: "Definitions",
) -> ReadOptions:
    with quick_imports():
        from rocprofpy.results._selection import Selection

    gpus, ranks = parse_indices("--gpu", gpu), parse_indices("--rank", rank)
    selection = Selection(kernel_include_regex, kernel_exclude_regex, range_regex, gpus, ranks)
    return ReadOptions(selection, arch, tuple(required_words("--pmc", pmc, "counter or metric")), definitions)


read_options = bundled(
    "reading",
    _read_options,
    click.option("--kernel-include-regex", metavar="REGEX", help="Only kernels whose names match."),
    click.option("--kernel-exclude-regex", metavar="REGEX", help="No kernels whose names match."),
    click.option(
        "--range",
        "range_regex",
        metavar="REGEX",
        help="Only kernels launched inside a ROCTx range that matches. It is sought in 'outer > inner'.",
    ),
    click.option("--gpu", cls=WordList, metavar="INDEX...", help="Only these GPUs, from 0."),
    click.option("--rank", cls=WordList, metavar="RANK...", help="Only these ranks."),
    click.option("--arch", metavar="ARCH", help="The GPU, such as gfx90a, of files that do not name theirs."),
    click.option(
        "--pmc",
        cls=WordList,
        metavar="NAME...",
        help="Only these counters and metrics. Those not stored are computed from those that are.",
    ),
    definition_options,
)


def open_inputs(paths: Sequence[Path], reading: ReadOptions) -> "Profile":
    from rocprofpy._loading import load
    from rocprofpy.analysis._baselines import is_baseline
    from rocprofpy.results._derived import with_metrics
    from rocprofpy.results._selection import select

    if baselines := list(filter(is_baseline, paths)):
        raise RocprofpyError(f"{baselines[0]} is a baseline, which only `diff` and `check --baseline` read.")
    profile = load(paths, architecture=reading.architecture, ranks=reading.selection.ranks)
    for warning in profile.warnings:
        say(warning)
    profile, names = select(profile, reading.selection), reading.metric_names
    if not (names or (reading.definitions.extras and profile.counter_names)):
        return profile
    return with_metrics(
        profile, names if reading.only else [*profile.counter_names, *names], reading.definitions
    )


def open_baseline(path: Path, reading: ReadOptions) -> "KernelMeans | None":
    """The content of a baseline file, if it is one. Of the filters, only those on names apply to it."""
    from rocprofpy.analysis._baselines import is_baseline, read_baseline
    from rocprofpy.analysis._kernel_means import OF_EVERY_RUN

    if not is_baseline(path):
        return None
    means = read_baseline(path, reading.selection.beyond_names)
    means = means.of_kernels(reading.selection.kernels_among(means.kernel_names))
    return means.of_metrics([*OF_EVERY_RUN, *reading.metric_names]) if reading.only else means
