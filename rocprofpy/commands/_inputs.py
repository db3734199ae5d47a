"""What `report`, `diff` and `check` share: opening stored results, and choosing dispatches from them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import parse_indices, required_words
from rocprofpy.commands._common import definition_options, say
from rocprofpy.commands._parsing import WordList, combined

if TYPE_CHECKING:
    from rocprofpy.analysis._kernel_means import Snapshot
    from rocprofpy.results._profile import Profile
    from rocprofpy.results._selection import Selection


input_options = combined(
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
)


metric_options = combined(
    click.option(
        "--pmc",
        cls=WordList,
        metavar="NAME...",
        help="Only these counters and metrics. Those not stored are computed from those that are.",
    ),
    definition_options,
)


def chosen_names(options: dict[str, Any]) -> list[str]:
    chosen = required_words("--pmc", options["pmc"], "counter or metric")
    return [*chosen, *options["definitions"].inline_names]


def _with_chosen_metrics(profile: "Profile", options: dict[str, Any]) -> "Profile":
    from rocprofpy.results._derived import with_metrics

    names, definitions = chosen_names(options), options["definitions"]
    if not (names or (definitions.extras and profile.counter_names)):
        return profile
    names = names if options["pmc"] else [*profile.counter_names, *names]
    return with_metrics(profile, names, definitions)


def open_inputs(paths: Sequence[Path], options: dict[str, Any]) -> "Profile":
    from rocprofpy._loading import load
    from rocprofpy.analysis._baselines import is_baseline
    from rocprofpy.results._selection import select

    if baselines := list(filter(is_baseline, paths)):
        raise RocprofpyError(f"{baselines[0]} is a baseline, which only `diff` and `check --baseline` read.")
    selection = _selection(options)
    profile = load(paths, architecture=options["arch"])
    for warning in profile.warnings:
        say(warning)
    return _with_chosen_metrics(select(profile, selection), options)


def open_baseline(path: Path, options: dict[str, Any]) -> "Snapshot | None":
    """If it is a baseline file. Of the filters, only those on names apply to it."""
    from rocprofpy.analysis._baselines import is_baseline, read_baseline
    from rocprofpy.analysis._kernel_means import OF_EVERY_RUN

    if not is_baseline(path):
        return None
    snapshot = read_baseline(path)
    snapshot = snapshot.of_kernels(_selection(options).kernels_among(snapshot.kernel_names))
    return snapshot.only([*OF_EVERY_RUN, *chosen_names(options)]) if options["pmc"] else snapshot


def _selection(options: dict[str, Any]) -> "Selection":
    from rocprofpy.results._selection import Selection

    return Selection(
        include_regex=options["kernel_include_regex"],
        exclude_regex=options["kernel_exclude_regex"],
        range_regex=options["range_regex"],
        gpus=parse_indices("--gpu", options["gpu"]),
        ranks=parse_indices("--rank", options["rank"]),
    )
