"""The instructions of a file's or a run's kernels, and of the functions that they call, with their lines."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rocprofpy.analysis._kernel_resources import Kernel
from rocprofpy.binaries._code_objects import read_code_objects
from rocprofpy.binaries._disassembly import Disassembler, new_disassembler
from rocprofpy.binaries._kept_code import kept_code
from rocprofpy.binaries._listings import NO_DISASSEMBLER, NO_LINE_TABLES, CodeObject, Listing
from rocprofpy.binaries._names import demangle
from rocprofpy.binaries._source_text import Build, KeptSource, lack_sentence

_ADDS_TO_PC = re.compile(r"s_add(_co)?_u32 \S+ \S+ (0x\w+|-?\d+)$")
_LONGEST_WAY_TO_ADD = 3


class KernelListing(NamedTuple):
    functions: Sequence[Listing]  # its own first
    sources: Mapping[str, KeptSource]

    def text_of(self, file: str | None, line: int | None) -> str | None:
        return self.sources.get(file or "", KeptSource()).lines.get(line or 0)

    @property
    def notes(self) -> Iterator[str]:
        own = self.functions[0]
        if not own.is_disassembled:
            yield NO_DISASSEMBLER
        if own.problem or not own.files:
            yield own.problem_sentence(demangle(own.symbol)) if own.problem else NO_LINE_TABLES
        yield from filter(
            None, (lack_sentence(file, self.sources.get(file, KeptSource())) for file in own.files)
        )


def listings_of_file(path: Path, kernels: Sequence[Kernel]) -> dict[Kernel, KernelListing]:
    wanted = set(kernels)
    found: dict[Kernel, KernelListing] = {}
    build = Build(path.stat().st_mtime_ns, [Path.cwd(), path.absolute().parent])
    with new_disassembler() as disassembler:
        for content, compiled in read_code_objects(path, []):
            if own := [kernel for kernel in map(Kernel, compiled) if kernel in wanted]:
                found |= _of_code_object(CodeObject(content), own, disassembler, build)
                wanted -= set(own)
    return found


def _of_code_object(
    code: CodeObject, kernels: Sequence[Kernel], disassembler: Disassembler, build: Build
) -> dict[Kernel, KernelListing]:
    known: dict[int, Listing] = {}

    def around(starts: Sequence[int]) -> list[Listing | None]:
        new = {own for own in map(code.function_at, starts) if own and own.start not in known}
        known.update((own.start, own) for own in code.listings(sorted(new), disassembler))
        return [known.get(start) for start in starts]

    functions = _with_callees(code, kernels, around)
    sources = code.sources(known.values(), build)
    return {kernel: KernelListing(listed, sources) for kernel, listed in functions.items()}


def listings_of_run(kernels: Sequence[Kernel]) -> dict[Kernel, KernelListing]:
    found: dict[Kernel, KernelListing] = {}
    for path in filter(None, dict.fromkeys(kernel.path for kernel in kernels)):
        kept = kept_code(path)
        functions = _with_callees(
            kept.code, [own for own in kernels if own.path == path], partial(kept.around, whole=True)
        )
        found |= {kernel: KernelListing(listed, kept.sources) for kernel, listed in functions.items()}
    return found


def _with_callees(
    code: CodeObject, kernels: Sequence[Kernel], around: Callable[[Sequence[int]], list[Listing | None]]
) -> dict[Kernel, list[Listing]]:
    functions = {own: code.by_symbol.get(own.compiled.symbol.removesuffix(".kd")) for own in kernels}
    starts = {kernel: function.start for kernel, function in functions.items() if function}
    found = {kernel: [own] for kernel, own in zip(starts, around(list(starts.values())), strict=True) if own}
    for listed in found.values():
        for caller in listed:  # which grows
            called = sorted(set(_addresses_taken(caller)) - {own.start for own in listed})
            listed += [
                own for start, own in zip(called, around(called), strict=True) if own and own.start == start
            ]
    return found


def _addresses_taken(listing: Listing) -> Iterator[int]:
    """A call adds a constant to the program counter."""
    for index, (address, text, *_) in enumerate(listing.entries):
        if text and text.startswith("s_getpc"):
            following = listing.entries[index + 1 : index + 1 + _LONGEST_WAY_TO_ADD]
            for added in filter(None, (_ADDS_TO_PC.match(own[1] or "") for own in following)):
                yield (address + 4 + int(added[2], 0)) % (1 << 32)
