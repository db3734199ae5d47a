"""What `report`, `diff` and `check` share: opening stored results, and choosing dispatches from them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rocprofpy._errors import RocprofpyError
from rocprofpy.commands._common import WordList, combined, defined_names, say, words_of

if TYPE_CHECKING:
    from rocprofpy.analysis._kernel_means import Snapshot
    from rocprofpy.results._profile import Profile
    from rocprofpy.results._selection import Selection


class Reader(click.Command):
    """A command whose lists, as in `-f csv json`, run up to the next option or the next path that exists."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {name for option in self.params if isinstance(option, WordList) for name in option.opts}
        parsed: list[str] = []
        rest = args[::-1]
        while rest and rest[-1] != "--":
            parsed.append(rest.pop())
            if parsed[-1] in lists and rest:
                words = [rest.pop()]
                while rest and not rest[-1].startswith("-") and not _is_input(rest[-1], parsed):
                    words.append(rest.pop())
                parsed.append(" ".join(words))
        return super().parse_args(ctx, parsed + rest[::-1])


def _is_input(word: str, earlier: Sequence[str]) -> bool:
    """With the inputs in front, `-f csv json` means two formats even beside a folder called json."""
    return earlier[0].startswith("-") and os.path.exists(word)  # noqa: PTH110 - false for a name too long


input_options = combined(
    click.option("--kernel-include-regex", metavar="REGEX", help="Only kernels whose names match."),
    click.option("--kernel-exclude-regex", metavar="REGEX", help="No kernels whose names match."),
    click.option(
        "--range",
        "range_regex",
        metavar="REGEX",
        help="Only kernels launched inside a ROCTx range that matches. It is sought in 'outer > inner'.",
    ),
    click.option("--gpu", cls=WordList, multiple=True, metavar="INDEX...", help="Only these GPUs, from 0."),
    click.option("--rank", cls=WordList, multiple=True, metavar="RANK...", help="Only these ranks."),
    click.option("--arch", metavar="ARCH", help="The GPU, such as gfx90a, of files that do not name theirs."),
)


metric_options = combined(
    click.option(
        "--pmc",
        cls=WordList,
        multiple=True,
        metavar="NAME...",
        help="Only these counters and metrics. Those not stored are computed from those that are.",
    ),
    click.option("--metric", multiple=True, metavar="NAME=EXPRESSION", help="Compute a metric of your own."),
    click.option(
        "-E", "--extra-counters", type=Path, multiple=True, metavar="FILE", help="More definitions."
    ),
)


def chosen_names(options: dict[str, Any]) -> list[str]:
    chosen = words_of(options["pmc"])
    if options["pmc"] and not chosen:
        raise RocprofpyError("--pmc needs at least one counter or metric.")
    return [*chosen, *defined_names(options)]


def _with_chosen_metrics(profile: "Profile", options: dict[str, Any]) -> "Profile":
    from rocprofpy.analysis._kernel_means import check_names
    from rocprofpy.results._derived import with_metrics

    if not (names := chosen_names(options)):
        return profile
    check_names(defined_names(options))
    names = names if options["pmc"] else [*profile.counter_names, *names]
    return with_metrics(profile, names, extras=options["extra_counters"], inline=options["metric"])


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
        gpus=_numbers("--gpu", options["gpu"]),
        ranks=_numbers("--rank", options["rank"]),
    )


def _numbers(option: str, given: Sequence[str]) -> tuple[int, ...]:
    words = words_of(given)
    if (given and not words) or not all(word.isdecimal() and len(word) < 10 for word in words):
        raise RocprofpyError(f"{option} takes numbers from 0, not {' '.join(words)!r}.")
    return tuple(map(int, words))
