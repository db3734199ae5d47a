"""Keeps in a capture the instructions and source of the kernels that ran, while the source is at hand."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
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

# A framework runs megabytes of code, so only the costliest functions are kept whole, up to this much of it.
# Of the others, those with counts keep the instructions that have them.
WHOLE_BYTES = 512 << 10

_Wanted = tuple[KeptCode, Function]


def may_have_lines(capture: Path) -> bool:
    """A quick test, that needs no table."""
    counted = (_format.SAMPLING, f"{_format.INSTRUCTION_EVENTS}.json")
    if any(path for name in counted for path in capture.glob(f"pass-*/*/{name}")):
        return True
    return any(has_lines(bytes(path)) for path in capture.glob("code/*.hsaco"))


def keep_lines(capture: Path, profile: Profile) -> list[str]:
    """Returns warnings."""
    choice = _Choice(capture)
    for process in profile.processes:
        choice.add(process, has_counts=bool(profile.instruction_counter_names))
    # A trace alone has nothing to show beside the instructions, and ends sooner without them.
    needs_text = profile.counter_names or profile.instruction_counter_names
    with new_disassembler(list(choice.runtime_folders)) as disassembler:
        try:
            for code, functions in choice.by_code().items():
                code.keep(functions, disassembler if needs_text else None, choice.builds[code])
        except OSError as error:
            return [f"The source could not be kept in {capture} ({error.strerror}), so lines have no text."]
    return []


class _Choice:
    """The functions to keep, of all processes."""

    def __init__(self, capture: Path) -> None:
        self._capture = capture
        self._counts: Counter[_Wanted] = Counter()
        self._times: Counter[_Wanted] = Counter()
        self._addresses: dict[_Wanted, set[int]] = defaultdict(set)
        self._codes: dict[bytes, KeptCode] = {}
        self.builds: dict[KeptCode, Build] = {}
        self.runtime_folders: dict[Path, None] = {}

    def add(self, process: Process, has_counts: bool) -> None:
        loaded = process.code_objects.drop_nulls("path").iter_rows(named=True)
        rows = {row["code_object_id"]: row for row in loaded}
        for number, address, value in _counted_addresses(process) if has_counts else ():
            code = self._open(rows[number], process) if number in rows else None
            if code and (function := code.code.function_at(address)):
                self._counts[code, function] += value
                self._addresses[code, function].add(address)
        with_lines = [number for number, row in rows.items() if has_lines(row["path"])]
        for number, symbol, time_ns in _kernel_times(process, with_lines):
            code = self._open(rows[number], process)
            if function := code.code.by_symbol.get(symbol.removesuffix(".kd")):
                self._times[code, function] += time_ns

    def by_code(self) -> dict[KeptCode, dict[Function, set[int] | None]]:
        """Each function with the addresses to keep, or None for all."""
        chosen: dict[KeptCode, dict[Function, set[int] | None]] = defaultdict(dict)
        room = WHOLE_BYTES
        for code, function in dict(self._counts.most_common()) | dict(self._times.most_common()):
            if room > 0 or (code, function) in self._addresses:
                chosen[code][function] = None if room > 0 else self._addresses[code, function]
                room -= function.end - function.start
        return chosen

    def _open(self, row: Mapping[str, Any], process: Process) -> KeptCode:
        if row["path"] not in self._codes:
            code = self._codes[row["path"]] = kept_code(row["path"])
            folder, runtime = self._places.get(process.pid, (Path.cwd(), None))
            self.runtime_folders |= {runtime.parent: None} if runtime else {}
            self.builds[code] = build_of(row["uri"], self._boot_time_ns + row["loaded_ns"], folder)
        return self._codes[row["path"]]

    @cached_property
    def _boot_time_ns(self) -> int:
        return read_descriptions(self._capture)[0]["boot_time_ns"]

    @cached_property
    def _places(self) -> dict[int, tuple[Path, Path | None]]:
        """By pid, the working folder and the runtime."""
        places: dict[int, tuple[Path, Path | None]] = {}
        for path in sorted(_format.pass_folder(self._capture, 1).glob(f"*/{_format.PROCESS}")):
            with suppress(OSError, ValueError):  # which reading the capture has reported
                own = _format.read_json(path, _format.ProcessFile)
                if own["runtime"]:
                    places[own["pid"]] = Path(own.get("directory", ".")).absolute(), Path(own["runtime"])
        return places


def _counted_addresses(process: Process) -> Iterator[tuple[int, int, int]]:
    def summed(table: pl.DataFrame) -> pl.DataFrame:
        return table.group_by("code_object_id", "offset").agg(pl.sum("value").cast(pl.Int64, strict=False))

    if tables := list(map(summed, process.read_instruction_counts())):
        yield from summed(pl.concat(tables)).drop_nulls().sort(pl.all()).iter_rows()


def _kernel_times(process: Process, code_objects: list[int]) -> Iterator[tuple[int, str, int]]:
    batches = process.batches() if code_objects else ()
    if times := [own.dispatches.group_by("kernel_id").agg(time=DURATION_NS.sum()) for own in batches]:
        kernels = process.kernels.filter(pl.col("code_object_id").is_in(code_objects))
        ran = kernels.join(pl.concat(times).group_by("kernel_id").sum(), "kernel_id").sort("kernel_id")
        yield from ran.select("code_object_id", "symbol", "time").iter_rows()
