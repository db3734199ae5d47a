"""A kernel's source and instructions as JSON, which the page's script draws when the kernel is chosen."""

import json
from collections.abc import Mapping

from rocprofpy.analysis._report import KernelDetails, Report
from rocprofpy.textfiles._printable import printable
from rocprofpy.views import _lines


def source_documents(report: Report) -> dict[int, str]:
    """By the kernel's row."""
    kernels = {place: row.kernel for place, row in enumerate(report.groups, 1) if row.kernel}
    return {place: _document(kernel) for place, kernel in kernels.items() if kernel.source}


def _document(kernel: KernelDetails) -> str:
    source = kernel.source
    assert source
    instructions = [own for function in source.functions for own in function.instructions]
    names = sorted({own.file for own in instructions if own.file} | {own.file for own in source.lines})
    files = {file: number for number, file in enumerate(names)}
    counters = {name: number for number, name in enumerate(kernel.line_totals)}

    def numbered(counts: Mapping[str, float]) -> dict[int, float]:
        return {
            counters[name]: int(value) if value == int(value) else value for name, value in counts.items()
        }

    document = {
        "files": list(map(printable, names)),
        "lines": [
            [files[own.file], own.line, printable(own.text or ""), numbered(own.counts)]
            for own in source.lines
        ],
        "functions": [
            [
                printable(function.name or ""),
                [
                    [
                        _lines.offset(own.offset),
                        printable(own.text or ""),
                        files.get(own.file or ""),
                        own.line,
                        int(own.is_inferred),
                        numbered(own.counts),
                    ]
                    for own in function.instructions
                ],
            ]
            for function in source.functions
        ],
    }
    return json.dumps(document, separators=(",", ":"))
