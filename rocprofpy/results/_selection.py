"""Narrows a profile to some of its dispatches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.binaries._kernel_filter import KernelFilter
from rocprofpy.binaries._short_names import split_code
from rocprofpy.results._profile import Batch, Counts, Process, Profile, Samples
from rocprofpy.results._range_names import path_test


@dataclass(frozen=True)
class Selection:
    include_regex: str | None = None
    exclude_regex: str | None = None
    range_regex: str | None = None  # searched for in the path of ranges around the launch
    gpus: Sequence[int] = ()
    ranks: Sequence[int] = ()
    in_symbols: bool = False  # whether tables show kernels by their symbols

    @property
    def beyond_names(self) -> list[str]:
        """The filters that do not go by kernel names, as options."""
        given = {"--gpu": sorted(set(self.gpus)), "--rank": sorted(set(self.ranks))}
        options = [" ".join([option, *map(str, numbers)]) for option, numbers in given.items() if numbers]
        return options if self.range_regex is None else [f"--range {self.range_regex}", *options]

    def kernels_among(self, names: Sequence[str]) -> list[str]:
        """The names that the filters keep, for a file that does not know kernels by their code."""
        exclude = None if _code_in(self.exclude_regex or "") else self.exclude_regex
        return list(filter(KernelFilter(self.include_regex, exclude).selects, names))


class _Tests:
    """A selection's tests of dispatches by name, each of which is made once for a name."""

    def __init__(self, selection: Selection) -> None:
        self._kernels = [
            (cache(KernelFilter(pattern, mangled=selection.in_symbols).selects), _code_in(pattern), is_wanted)
            for pattern, is_wanted in ((selection.include_regex, True), (selection.exclude_regex, False))
            if pattern
        ]
        self._range = None if selection.range_regex is None else cache(path_test(selection.range_regex))

    def passed(self, table: pl.DataFrame, kernels: pl.DataFrame) -> Iterator[pl.Series]:
        symbols = dict(kernels.select("kernel_name", "symbol").iter_rows()) if self._kernels else {}
        for matches, code, is_wanted in self._kernels:
            names = table["kernel_name"]
            found = names.is_in(
                [name for name in names.drop_nulls().unique() if matches(name, symbols.get(name))]
            )
            if code:
                found &= table["kernel_code"].cast(pl.String).str.starts_with(code).fill_null(False)
            yield found == is_wanted
        if self._range:
            paths = table["range_path"]
            yield paths.is_in(list(filter(self._range, paths.drop_nulls().unique())))


def _code_in(pattern: str) -> str:
    return split_code(pattern.removesuffix("$"))[1]


def select(profile: Profile, selection: Selection) -> Profile:
    if selection == Selection(in_symbols=selection.in_symbols):
        return profile
    tests = _Tests(selection)
    processes = [
        _narrowed(process, tests, selection.gpus)
        for process in profile.processes
        if not selection.ranks or process.rank in selection.ranks
    ]
    by_name = selection.include_regex or selection.exclude_regex or selection.range_regex is not None
    narrowed = replace(profile, processes=processes)
    narrowed = replace(
        narrowed, omits_kernels=bool(by_name) and narrowed.dispatch_count < profile.dispatch_count
    )
    if profile.dispatch_count and not narrowed.dispatch_count:
        hint = " Ranges are recorded with --marker-trace." if selection.range_regex else ""
        raise RocprofpyError(
            f"The filters match none of the {profile.dispatch_count:,} dispatches. "
            f"Leave them out to see what there is.{hint}"
        )
    return narrowed


def _narrowed(process: Process, tests: _Tests, gpus: Sequence[int]) -> Process:
    agents = [agent.agent_id for agent in process.agents if agent.gpu_index in gpus]

    def kept(table: pl.DataFrame) -> pl.Series:
        mask = table["agent_id"].is_in(agents) if gpus else pl.repeat(True, len(table), eager=True)
        for passed in tests.passed(table, process.kernels):
            mask &= passed
        return mask.fill_null(False)

    def batches() -> Iterator[Batch]:
        for batch in process.batches():
            if (mask := kept(batch.dispatches)).any():
                yield _rows_of(batch, mask)

    def of_kept_dispatches(read: Callable[[], Iterable[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
        ids = cache(lambda: pl.concat(batch.dispatches.select("dispatch_id") for batch in batches()))
        return (table.join(ids(), "dispatch_id", "semi", maintain_order="left") for table in read() if count)

    if (statistics := process.kernel_statistics) is not None:
        statistics = statistics.filter(kept(statistics))
        return replace(process, dispatch_count=int(statistics["calls"].sum()), kernel_statistics=statistics)
    count = sum(int(kept(batch.dispatches).sum()) for batch in process.batches())
    return replace(
        process,
        dispatch_count=count,
        read_batches=batches,
        read_instruction_counts=partial(of_kept_dispatches, process.read_instruction_counts),
        read_pc_samples=partial(of_kept_dispatches, process.read_pc_samples),
    )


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
