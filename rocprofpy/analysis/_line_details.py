"""Adds to a report's rows what is known of their lines of source."""

from collections.abc import Iterator, Sequence

import polars as pl
from msgspec import structs

from rocprofpy.analysis._finding_lines import KernelSite, is_counted, with_lines
from rocprofpy.analysis._groups import DispatchGroup
from rocprofpy.analysis._kernel_lines import KernelLines, added, lines_by_group
from rocprofpy.analysis._report import (
    KernelDetails,
    ListedFunction,
    ListedInstruction,
    ListedLine,
    Row,
    Source,
)
from rocprofpy.binaries._kept_code import KeptCode, has_lines, kept_code
from rocprofpy.binaries._listings import NO_DISASSEMBLER, NO_LINE_TABLES, Listing
from rocprofpy.binaries._names import base_name, demangle
from rocprofpy.binaries._source_text import lack_sentence
from rocprofpy.results._profile import Profile

_TO_COUNT = "With `run --by-line`, findings say how much each line has."
_MOST_NOTES = 6
_MOST_LISTED_INSTRUCTIONS = 100_000  # of all rows, after which those without counts are left out


class LineDetails:
    def __init__(self, profile: Profile, named_counters: Sequence[str], with_source: bool) -> None:
        self._profile = profile
        # A counter that only stands behind a metric has no `_sum`, and may be the busiest unit's.
        named = [own for name in named_counters for own in (name, name.removesuffix("_sum"))]
        self._preferred = named, [*profile.counter_names, *profile.instruction_counter_names]
        self._room = _MOST_LISTED_INSTRUCTIONS if with_source else None
        self._notes: dict[str, str] = {}  # by their cause, which is told once

    @property
    def notes(self) -> list[str]:
        return list(self._notes.values())[:_MOST_NOTES]

    def add_to(self, rows: Sequence[Row], groups: Sequence[DispatchGroup], keys: Sequence[str]) -> list[Row]:
        found = lines_by_group(self._profile, keys, [group.name for group in groups])
        return [
            structs.replace(
                row, kernel=self._details(row, group, found.get(tuple(map(group.keys.get, keys))))
            )
            for row, group in zip(rows, groups, strict=True)
        ]

    def _details(self, row: Row, group: DispatchGroup, lines: KernelLines | None) -> KernelDetails:
        kernel = row.kernel
        assert kernel
        if kernel.findings:
            code, listing = _code_of(group)
            collected = self._profile.instruction_counter_names
            site = KernelSite(code, listing, lines, collected, group.launch["wave_size"] or 64)
            kernel = structs.replace(kernel, findings=[with_lines(own, site) for own in kernel.findings])
            if code and listing and kernel.origin == "user":
                self._note_lacks(code, listing)
                if (
                    self._profile.device == "virtual"
                    and not collected
                    and any(map(is_counted, kernel.findings))
                ):
                    self._notes[_TO_COUNT] = _TO_COUNT
        if not (lines and (counter := lines.ranking_counter(self._preferred, row.floor_by_unit))):
            return kernel
        if kernel.origin != "runtime":
            self._note_on_counts(lines)
        return structs.replace(
            kernel,
            line_counter=counter,
            line_totals=lines.totals,
            hot_lines=lines.hot_lines(counter),
            hot_instructions=lines.hot_instructions(counter),
            source=None if self._room is None else self._source(lines),
        )

    def _note_on_counts(self, lines: KernelLines) -> None:
        listings = _listings_in(lines)
        for code, listing in listings:
            self._note_lacks(code, listing)
        if any(own.listing and not own.instruction.text for own in lines.instructions):
            self._notes[NO_DISASSEMBLER] = NO_DISASSEMBLER
        if not any(file for file, _ in lines.by_line) and not any(own.problem for _, own in listings):
            self._notes[NO_LINE_TABLES] = NO_LINE_TABLES

    def _note_lacks(self, code: KeptCode, listing: Listing) -> None:
        if listing.problem:
            sentence = listing.problem_sentence(base_name(demangle(listing.symbol)))
            self._notes.setdefault(listing.problem, sentence)
        if code.damage:
            self._notes[code.damage] = code.damage
        for file in listing.files:
            if file in code.sources and (lack := lack_sentence(file, code.sources[file])):
                self._notes[lack] = lack

    def _source(self, lines: KernelLines) -> Source:
        counts = {key: added(own) for key, own in lines.by_line.items()}
        texts: dict[tuple[str, int], str | None] = {
            (file, line): None for file, line in counts if file and line
        }
        for code, listing in _listings_in(lines):
            texts |= {place: code.text_of(*place) for place in listing.shown_lines}
        listed = [ListedLine(*place, texts[place], counts.get(place, {})) for place in sorted(texts)]
        return Source(listed, list(self._functions(lines)))

    def _functions(self, lines: KernelLines) -> Iterator[ListedFunction]:
        assert self._room is not None
        for listing in (*(own for _, own in _listings_in(lines)), None):
            counted = [own for own in lines.instructions if _identity(own.listing) == _identity(listing)]
            listed = [ListedInstruction(own.offset, *own.instruction[1:], added([own])) for own in counted]
            if listing and listing.is_disassembled and len(listing.entries) <= self._room:
                known = {own.offset for own in counted}
                listed += [
                    ListedInstruction(own.address - listing.start, *own[1:], {})
                    for own in listing.instructions
                    if own.address - listing.start not in known
                ]
            self._room -= len(listed)
            if listed:
                listed.sort(key=lambda own: (own.offset or 0, own.file or "", own.line or 0, own.text or ""))
                yield ListedFunction(demangle(listing.symbol) if listing else None, listed)


def _identity(listing: Listing | None) -> tuple[object, ...] | None:
    return (listing.symbol, listing.head, listing.end - listing.start) if listing else None


def _listings_in(lines: KernelLines) -> list[tuple[KeptCode, Listing]]:
    found = {
        _identity(own.listing): (own.code, own.listing)
        for own in lines.instructions
        if own.code and own.listing
    }
    return sorted(found.values(), key=lambda pair: (not pair[1].is_kernel, pair[1].symbol))


def _code_of(group: DispatchGroup) -> tuple[KeptCode | None, Listing | None]:
    """A kernel's own listing, if it has line tables. Kernels of other names may have the same code."""
    digest = group.launch["kernel_code"]
    for process in group.processes if digest else ():
        paths = process.code_paths()
        same = process.kernels.filter(kernel_code=digest, kernel_name=group.name) if paths else pl.DataFrame()
        for row in same.iter_rows(named=True):
            if (path := paths.get(row["code_object_id"])) and has_lines(path):
                return kept_code(path), kept_code(path).of_kernel(row["symbol"])
    return None, None
