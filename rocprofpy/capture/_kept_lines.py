"""Keeps in a capture the instructions and source of the kernels that ran, while the source is at hand."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from rocprofpy.binaries._code_uris import build_of
from rocprofpy.binaries._disassembly import new_disassembler
from rocprofpy.binaries._elf_tables import Function
from rocprofpy.binaries._kept_code import KeptCode, has_lines, kept_code
from rocprofpy.binaries._source_text import Build
from rocprofpy.capture import _format
from rocprofpy.capture._descriptions import read_descriptions
from rocprofpy.results._profile import Process, Profile
from rocprofpy.results._schemas import DURATION_NS

# Of kernels that have no counts by instruction, the longest running are kept, until they have this much code.
_BYTES_WITHOUT_COUNTS = 256 << 10


def may_have_lines(capture: Path) -> bool:
    """A quick test, that needs no table."""
    counted = (_format.SAMPLING, f"{_format.INSTRUCTION_EVENTS}.json")
    if any(path for name in counted for path in capture.glob(f"pass-*/*/{name}")):
        return True
    return any(has_lines(bytes(path)) for path in capture.glob("code/*.hsaco"))


def keep_lines(capture: Path, profile: Profile) -> list[str]:
    """Returns warnings."""
    wanted: dict[KeptCode, tuple[dict[Function, None], Build]] = {}
    runtimes: dict[Path, None] = {}
    for process in profile.processes:
        if not (functions := list(_wanted_functions(process, bool(profile.instruction_counter_names)))):
            continue
        described = _described(capture, process)
        runtimes |= {Path(described["runtime"]).parent: None} if described and described["runtime"] else {}
        folder = Path(described.get("directory", ".") if described else ".").absolute()
        for code, row, function in functions:
            if code not in wanted:
                loaded_ns = read_descriptions(capture)[0]["boot_time_ns"] + row["loaded_ns"]
                wanted[code] = {}, build_of(row["uri"], loaded_ns, folder)
            wanted[code][0][function] = None
    # A trace alone has nothing to show beside the instructions, and ends sooner without them.
    needs_text = profile.counter_names or profile.instruction_counter_names
    with new_disassembler(list(runtimes)) as disassembler:
        try:
            for code, (own, build) in wanted.items():
                code.keep(list(own), disassembler if needs_text else None, build)
        except OSError as error:
            return [f"The source could not be kept in {capture} ({error.strerror}), so lines have no text."]
    return []


def _wanted_functions(
    process: Process, has_counts: bool
) -> Iterator[tuple[KeptCode, Mapping[str, Any], Function]]:
    rows = {
        row["code_object_id"]: row for row in process.code_objects.drop_nulls("path").iter_rows(named=True)
    }
    if has_counts:
        places = [
            table.select("code_object_id", "offset").unique() for table in process.read_instruction_counts()
        ]
        for (number,), own in (
            pl.concat(places).drop_nulls().unique().group_by("code_object_id") if places else ()
        ):
            if number in rows:
                code = kept_code(rows[number]["path"])
                functions = dict.fromkeys(map(code.code.function_at, own["offset"]))
                yield from ((code, rows[number], function) for function in functions if function)
    room = _BYTES_WITHOUT_COUNTS
    with_lines = [number for number, row in rows.items() if has_lines(row["path"])]
    for number, symbol in (
        _longest_running(process, with_lines) if with_lines and process.dispatch_count else ()
    ):
        code = kept_code(rows[number]["path"])
        if room > 0 and (function := code.code.by_symbol.get(symbol.removesuffix(".kd"))):
            room -= function.end - function.start
            yield code, rows[number], function


def _longest_running(process: Process, code_objects: list[int]) -> list[tuple[int, str]]:
    times = (
        batch.dispatches.group_by("kernel_id").agg(time=DURATION_NS.sum()) for batch in process.batches()
    )
    totals = pl.concat(times).group_by("kernel_id").sum()
    kernels = process.kernels.filter(pl.col("code_object_id").is_in(code_objects)).join(totals, "kernel_id")
    return kernels.sort("time", "kernel_id", descending=True).select("code_object_id", "symbol").rows()


def _described(capture: Path, process: Process) -> _format.ProcessFile | None:
    for path in sorted(_format.pass_folder(capture, 1).glob(f"*/{_format.PROCESS}")):
        with suppress(OSError, ValueError):  # which reading the capture has reported
            described = _format.read_json(path, _format.ProcessFile)
            if described["pid"] == process.pid and described["runtime"]:
                return described
    return None
