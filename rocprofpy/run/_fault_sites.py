"""Names the line of source at which a program faulted on the virtual GPU."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rocprofpy.binaries._code_uris import build_of, read_from_file
from rocprofpy.binaries._disassembly import Disassembler, new_disassembler
from rocprofpy.binaries._listings import NO_LINE_TABLES, CodeObject, Listing
from rocprofpy.binaries._names import as_text, demangle
from rocprofpy.binaries._source_text import Build
from rocprofpy.textfiles._printable import printable

_MOST_SITES = 8  # the ranks of a job tend to fault alike
_CALL_BYTES = 4


def describe_faults(sites: Sequence[Path]) -> list[str]:
    """`sites` are the files that vgpu/fault_site.c leaves."""
    sentences: list[str] = []
    with new_disassembler() as disassembler:
        for site in sites[:_MOST_SITES]:
            with suppress(OSError, ValueError):
                addresses, named, content = site.read_bytes().split(b"\n", 2)
                address, return_address = map(int, addresses.split())
                uri = as_text(named)
                code = CodeObject(read_from_file(uri) or content)
                build = build_of(uri, site.stat().st_mtime_ns, Path.cwd())
                sentences += _describe(code, address, return_address - _CALL_BYTES, build, disassembler)
    return list(map(printable, dict.fromkeys(sentences)))


def _describe(
    code: CodeObject, address: int, call: int, build: Build, disassembler: Disassembler
) -> Iterator[str]:
    def listing_at(own: int) -> Listing | None:
        function = code.function_at(own)
        return function and code.listings([function], disassembler)[0]

    def place(listing: Listing, own: int) -> str:
        _, _, file, line, is_inferred = listing.at(own)
        source = code.sources([listing], build).get(file or "")
        text = source.lines.get(line or 0, "").strip() if source else ""
        return f"{'near' if is_inferred else 'at'} {file}:{line}" + (f": {text}" if text else "")

    if not (faulted := listing_at(address)):
        return
    name = demangle(faulted.symbol)
    if faulted.at(address).file:
        yield f"The fault is {'' if faulted.is_kernel else f'in {name}, '}{place(faulted, address)}"
    # The registers of the return address may have been put to another use, and then lead to no call.
    caller = None if faulted.is_kernel else listing_at(call)
    if caller and caller.at(call).file and "swappc" in (caller.at(call).text or ""):
        yield f"{name} was called {place(caller, call)}"
    elif not (faulted.at(address).file or faulted.problem):
        yield NO_LINE_TABLES
    if faulted.problem:
        yield faulted.problem_sentence(name)
