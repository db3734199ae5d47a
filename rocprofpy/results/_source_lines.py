"""Counts by instruction, joined to the instructions' text and their lines of source."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from rocprofpy.binaries._kept_code import KeptCode, kept_code
from rocprofpy.binaries._listings import Instruction, Listing
from rocprofpy.binaries._names import demangle
from rocprofpy.results._instruction_counts import NO_DISPATCH, PLACE_COLUMNS
from rocprofpy.results._profile import Process, Profile

INSTRUCTION_SCHEMA = pl.Schema(
    {
        "kernel_name": pl.String(),
        "function": pl.String(),  # the kernel itself, or one that it calls
        "offset": pl.UInt64(),  # from the function's start
        "instruction": pl.String(),
        "file": pl.String(),
        "line": pl.UInt32(),
        "text": pl.String(),
        "counter": pl.String(),
        "value": pl.Float64(),
    }
)


class CountedInstruction(NamedTuple):
    """Other tools' samples have no code, and so only a text and a line."""

    instruction: Instruction
    listing: Listing | None
    code: KeptCode | None
    counts: Mapping[str, float]

    @property
    def function(self) -> str | None:
        return demangle(self.listing.symbol) if self.listing else None

    @property
    def offset(self) -> int | None:
        return self.instruction.address - self.listing.start if self.listing else None

    @property
    def source_text(self) -> str | None:
        return self.code.text_of(self.instruction.file, self.instruction.line) if self.code else None


def counted_instructions(
    process: Process, totals: pl.DataFrame, keys: Sequence[str]
) -> Iterator[tuple[tuple[object, ...], CountedInstruction]]:
    """The instructions of a process's summed counts, each with the values of its `keys`."""
    paths = process.code_paths()
    codes: dict[int, KeptCode] = {}
    listings: dict[tuple[int, int], Listing | None] = {}
    places = totals.select("code_object_id", "offset").drop_nulls().unique()
    for number, offsets in places.group_by("code_object_id").agg("offset").iter_rows():
        if number in paths:
            codes[number] = kept_code(paths[number])
            listings |= zip(((number, own) for own in offsets), codes[number].around(offsets), strict=True)
    grouped = totals.group_by(*keys, *PLACE_COLUMNS, maintain_order=True).agg("counter", "value")
    for *own_keys, number, offset, text, file, line, names, values in grouped.iter_rows():
        listing = listings.get((number, offset))
        instruction = listing.at(offset) if listing else Instruction(0, text, file, line if file else None)
        instruction = instruction._replace(address=offset or 0)
        counts = dict(zip(names, values, strict=True))
        yield tuple(own_keys), CountedInstruction(instruction, listing, codes.get(number), counts)


def instruction_table(profile: Profile) -> pl.DataFrame:
    """A row for each kernel, instruction and counter, summed over all dispatches. Zeros have none."""
    tables = [INSTRUCTION_SCHEMA.to_frame()]
    for process in profile.processes if profile.instruction_counter_names else ():
        rows = []
        for (name,), own in counted_instructions(process, process.instruction_totals(), ["kernel_name"]):
            place = name or NO_DISPATCH, own.function, own.offset, *own.instruction[1:4], own.source_text
            rows += [(*place, *pair) for pair in own.counts.items()]
        tables.append(pl.DataFrame(rows, INSTRUCTION_SCHEMA, orient="row"))
    return _summed(pl.concat(tables))


def line_table(instructions: pl.DataFrame) -> pl.DataFrame:
    """The same for each line. Instructions that have none share a row, so that the lines add up."""
    return _summed(instructions.drop("function", "offset", "instruction"))


def _summed(table: pl.DataFrame) -> pl.DataFrame:
    keys = table.columns[:-1]
    return table.group_by(keys, maintain_order=True).agg(pl.sum("value")).sort(keys, nulls_last=True)
