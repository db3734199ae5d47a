"""A kernel's instructions with their lines, as text and for JSON."""

from collections.abc import Iterator
from typing import Any

from rocprofpy.analysis._kernel_listings import KernelListing
from rocprofpy.binaries._moved_instructions import branch_target
from rocprofpy.binaries._names import demangle
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _lines
from rocprofpy.views.terminal._layout import GAP, bold


def disassembly_lines(title: str, kernel: KernelListing) -> Iterator[str]:
    labels = _lines.file_labels(file for function in kernel.functions for file in function.files)
    for function in kernel.functions:
        is_own = function is kernel.functions[0]
        yield from ("", bold(printable(title if is_own else f"{demangle(function.symbol)}, which it calls")))
        place: tuple[str | None, int | None] = None, None
        for address, text, file, line, is_inferred in function.instructions:
            if place != (place := (file, line)):
                source = (kernel.text_of(file, line) or "").strip()
                yield bold(printable(f"{_lines.place(file, line, labels)}{GAP}{source}".rstrip()), "cyan")
            target = branch_target(address, text or "")
            goal = "" if target is None else f"{GAP}; to {_lines.offset(target - function.start)}"
            offset = _lines.offset(address - function.start)
            yield f"{GAP}{offset:>8} {'~' if is_inferred else ' '} {printable(text or '')}{goal}".rstrip()


def disassembly_rows(kernel: KernelListing) -> list[dict[str, Any]]:
    return [
        {
            "function": name,
            "offset": own.address - function.start,
            "instruction": own.text,
            "file": own.file,
            "line": own.line,
            "is_inferred": own.is_inferred,
            "text": kernel.text_of(own.file, own.line),
        }
        for function in kernel.functions
        for name in [demangle(function.symbol)]
        for own in function.instructions
    ]
