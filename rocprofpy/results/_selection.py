"""Narrows a profile to some of its dispatches."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.results._profile import Batch, Counts, Process, Profile, Samples


@dataclass(frozen=True)
class Selection:
    include_regex: str | None = None
    exclude_regex: str | None = None
    range_regex: str | None = None  # searched for in the path of ranges around the launch
    gpus: Sequence[int] = ()
    ranks: Sequence[int] = ()

    def tests(self) -> list[tuple[str, Callable[[str], bool]]]:
        """Each column that is filtered on, and the test of its values."""
        return [
            (column, _matcher(option, pattern, wanted))
            for column, option, pattern, wanted in (
                ("kernel_name", "--kernel-include-regex", self.include_regex, True),
                ("kernel_name", "--kernel-exclude-regex", self.exclude_regex, False),
                ("range_path", "--range", self.range_regex, True),
            )
            if pattern is not None
        ]

    def kernels_among(self, names: Sequence[str]) -> list[str]:
        tests = [test for column, test in self.tests() if column == "kernel_name"]
        return [name for name in names if all(test(name) for test in tests)]


def select(profile: Profile, selection: Selection) -> Profile:
    if selection == Selection():
        return profile
    tests = selection.tests()
    processes = [
        _narrowed(process, tests, selection.gpus)
        for process in profile.processes
        if not selection.ranks or process.rank in selection.ranks
    ]
    narrowed = replace(profile, processes=processes)
    if profile.dispatch_count and not narrowed.dispatch_count:
        hint = " Ranges are recorded with --marker-trace." if selection.range_regex else ""
        raise RocprofpyError(
            f"The filters match none of the {profile.dispatch_count:,} dispatches. "
            f"Leave them out to see what there is.{hint}"
        )
    return narrowed


def _matcher(option: str, pattern: str, wanted: bool) -> Callable[[str], bool]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise RocprofpyError(f"{option} {pattern!r} is not a regular expression: {error}.") from None
    return cache(lambda name: bool(compiled.search(name)) == wanted)


def _narrowed(
    process: Process, tests: Sequence[tuple[str, Callable[[str], bool]]], gpus: Sequence[int]
) -> Process:
    agents = [agent.agent_id for agent in process.agents if agent.gpu_index in gpus]

    def kept(table: pl.DataFrame) -> pl.Series:
        mask = table["agent_id"].is_in(agents) if gpus else pl.repeat(True, len(table), eager=True)
        for column, test in tests:
            mask &= table[column].is_in(list(filter(test, table[column].drop_nulls().unique())))
        return mask.fill_null(False)

    def batches() -> Iterator[Batch]:
        for batch in process.batches():
            if (mask := kept(batch.dispatches)).any():
                yield _rows_of(batch, mask)

    count = sum(int(kept(batch.dispatches).sum()) for batch in process.batches())
    return replace(process, dispatch_count=count, read_batches=batches)


def _rows_of(batch: Batch, mask: pl.Series) -> Batch:
    keep = mask.to_numpy()

    def narrowed(everything: Sequence[Samples]) -> list[Samples]:
        new_row = np.cumsum(keep) - 1
        return [
            Samples(samples.counter, new_row[samples.rows[stays]], samples.values[stays])
            for samples in everything
            if (stays := keep[samples.rows]).any()
        ]

    def count() -> Counts:
        counts = batch.counts
        totals = counts.totals.filter(mask) if counts.totals.width else counts.totals
        return Counts(counts.counted.filter(mask), totals, narrowed(counts.samples), narrowed(counts.inputs))

    return Batch(batch.dispatches.filter(mask), count)
