"""A kernel's counts by instruction, gathered by line."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import polars as pl

from rocprofpy.analysis._report import HotInstruction, HotLine
from rocprofpy.analysis._summary import keyed_dispatches
from rocprofpy.analysis._unit_counters import measures
from rocprofpy.results._instruction_counts import SAMPLES, STALL_PREFIX, summed_by_dispatch_columns
from rocprofpy.results._profile import Profile
from rocprofpy.results._source_lines import CountedInstruction, counted_instructions

LineKey = tuple[str | None, int | None]

_INSTRUCTIONS_LISTED = 10
_BEHIND_L1 = ("l2", "memory")


class KernelLines:
    def __init__(self, instructions: Iterable[CountedInstruction]) -> None:
        """Several processes and GPUs may have run the same instruction."""
        merged: dict[tuple[object, ...], CountedInstruction] = {}
        for own in instructions:
            key = own.listing and own.listing.symbol, own.offset, *own.instruction[1:4]
            merged[key] = own._replace(counts=added([merged[key], own])) if key in merged else own
        self.instructions = list(merged.values())

    @cached_property
    def totals(self) -> dict[str, float]:
        return added(self.instructions)

    @cached_property
    def by_line(self) -> Mapping[LineKey, Sequence[CountedInstruction]]:
        """In the order of the source, with the instructions that have no line last."""
        lines = defaultdict(list)
        for own in self.instructions:
            lines[own.instruction.file, own.instruction.line].append(own)
        return dict(
            sorted(lines.items(), key=lambda pair: (not pair[0][0], pair[0][0] or "", pair[0][1] or 0))
        )

    def ranking_counter(self, preferred: Sequence[Sequence[str]], floors: Mapping[str, float]) -> str | None:
        """Of the first list that has any count, the counter of the busiest unit, or else its first."""
        lists = ([name for name in own if self.totals.get(name)] for own in ([SAMPLES], *preferred))
        names = next(filter(None, lists), [])
        for unit in sorted(floors, key=lambda own: -floors[own]):
            for own in (unit, "l1") if unit in _BEHIND_L1 else (unit,):
                if found := [name for name in names if measures(name, own)]:
                    return max(found, key=self.totals.__getitem__)
        return next(iter(names), None)

    def hot_lines(self, counter: str) -> list[HotLine]:
        lines = []
        for (file, line), instructions in self.by_line.items():
            counts, hottest = (
                added(instructions),
                max(instructions, key=lambda own: own.counts.get(counter, 0)),
            )
            percent = self._percent(counts, counter)
            lines.append(
                HotLine(
                    file,
                    line,
                    hottest.source_text,
                    percent,
                    counts,
                    hottest.instruction.text,
                    _chief_stall(counts),
                )
            )
        return sorted(lines, key=lambda own: -own.percent)

    def hot_instructions(self, counter: str) -> list[HotInstruction]:
        counted = [own for own in self.instructions if own.counts.get(counter)]
        return [
            HotInstruction(
                own.function,
                own.offset,
                *own.instruction[1:4],
                self._percent(own.counts, counter),
                added([own]),
                _chief_stall(own.counts),
            )
            for own in sorted(counted, key=lambda own: -own.counts[counter])[:_INSTRUCTIONS_LISTED]
        ]

    def _percent(self, counts: Mapping[str, float], counter: str) -> float:
        return 100 * counts.get(counter, 0) / self.totals[counter]


def _chief_stall(counts: Mapping[str, float]) -> str | None:
    stalls = sorted(name for name, value in counts.items() if name.startswith(STALL_PREFIX) and value)
    return max(stalls, key=counts.__getitem__).removeprefix(STALL_PREFIX) if stalls else None


def added(instructions: Iterable[CountedInstruction]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for own in instructions:
        for name, value in own.counts.items():
            sums[name] += value
    return dict(sorted(sums.items()))


def lines_by_group(
    profile: Profile, keys: Sequence[str], names: Sequence[str] | None = None
) -> dict[tuple[object, ...], KernelLines]:
    """By the values of these keys, which include the kernel's name. `names` chooses among the kernels."""
    found = defaultdict(list)
    is_wanted = pl.col("kernel_name").is_not_null() if names is None else pl.col("kernel_name").is_in(names)
    for process, labels in keyed_dispatches(profile, keys) if profile.instruction_counter_names else ():
        totals = summed_by_dispatch_columns(process.read_instruction_counts(), labels, keys)
        for key, own in counted_instructions(process, totals.filter(is_wanted), keys):
            found[key].append(own)
    return {key: KernelLines(own) for key, own in found.items()}
