"""The CSV files that one process left."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

import polars as pl

from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.gpus._pc_sampling import UNITS
from rocprofpy.importers import _agents
from rocprofpy.importers._columns import EVENT_HEADINGS, known_columns
from rocprofpy.importers._compression import existing
from rocprofpy.importers._csv_table import CsvTable, folded
from rocprofpy.importers._dispatch_tables import agent_numbers, read_dispatch_csv
from rocprofpy.importers._events import by_domain
from rocprofpy.importers._imported_process import GUID, ImportedProcess, join
from rocprofpy.importers._pc_samples import TELLING_HEADING, read_sample_csv
from rocprofpy.results._dispatch_matching import rows_among
from rocprofpy.results._instruction_counts import Sampling

_GUARDED = r"^'([=+\-@\t\r])"  # as our own files keep a name from becoming a formula


def find_table(path: Path) -> CsvTable | None:
    """The file's table, if it holds dispatches, traced events or PC samples."""

    def is_header(headings: set[str]) -> bool:
        is_trace = "starttimestamp" in headings and bool(
            headings & {"function", "direction", "address", "allocflags"}
        )
        return is_trace or TELLING_HEADING in headings or ("kernelname" in headings and len(headings) > 1)

    return CsvTable.find(path, is_header)


def holds_samples(table: CsvTable) -> bool:
    return TELLING_HEADING in map(folded, table.headings)


def describe(process: ImportedProcess, prefix: Path) -> None:
    """Adds what the files beside the results say about the machine and the run."""
    if path := existing(f"{prefix}_agent_info.csv"):
        process.agents_by_guid = _agents.from_agent_info(path)
        process.agents = next(iter(process.agents_by_guid.values()), [])
    elif (path := Path(f"{prefix}.sysinfo.txt")).is_file():
        process.agents = _agents.from_rocminfo(path)
    if path := existing(f"{prefix}_run_info.csv"):
        apply_facts(process, [(row["name"], row.get("value", "")) for row in _agents.rows_of(path, "Name")])
    if _is_number(prefix.name):
        process.pid = int(prefix.name)


def apply_facts(process: ImportedProcess, facts: Sequence[tuple[str, str]]) -> None:
    """Takes in our own record of where results came from."""
    for name, value in facts:
        if name == "Device":
            process.device = next((kind for kind in get_args(DeviceKind) if kind == value), None)
        elif name == "Rank" and _is_number(value):
            process.rank = int(value)
        elif name == "Job size" and _is_number(value):
            process.job_size = int(value)
        elif name == "Results":
            process.partial = value == "partial"
        elif name == "Command":
            process.command = command_words(value)
        elif name == "Warning":
            process.warnings.append(value)
        elif name == "PC sampling method" and value in UNITS:
            process.sampling = Sampling(value, UNITS[value])
        elif name == "PC sampling interval" and process.sampling and _is_number(value):
            process.sampling = process.sampling._replace(interval=int(value))
        elif name.startswith("Fidelity of "):
            process.fidelity[name.removeprefix("Fidelity of ")] = value


def read_run(tables: Sequence[CsvTable], prefix: Path) -> ImportedProcess:
    process = ImportedProcess(tables[0].path)
    describe(process, prefix)
    own = []
    # A kernel trace goes first, since it has every dispatch and the whole shape.
    for table in sorted(tables, key=lambda table: "kind" not in map(folded, table.headings)):
        if "kernelname" in map(folded, table.headings):
            own.append(ImportedProcess(table.path, agents=process.agents))
            read_dispatch_csv(table, own[-1])
        elif holds_samples(table):
            earlier = [] if process.samples is None else [process.samples]
            process.samples = pl.concat([*earlier, read_sample_csv(table)], how="diagonal")
            process.warnings += table.warnings
        else:
            process.events |= _read_events(table, process)
            process.warnings += table.warnings
    if own:
        merged = own.pop(0)
        while own:
            merged = _same_run(merged, own.pop(0))
        process = replace(
            process,
            dispatches=merged.dispatches,
            values=merged.values,
            warnings=process.warnings + merged.warnings,
        )
    if existing(f"{prefix}_run_info.csv"):
        process.dispatches = unguarded(process.dispatches, "kernel_name")
        if process.samples is not None:
            process.samples = unguarded(process.samples, "comment")
        process.events = {kind: unguarded(table, "name") for kind, table in process.events.items()}
    return process


def _same_run(first: ImportedProcess, second: ImportedProcess) -> ImportedProcess:
    shared = set(first.dispatches.columns) & set(second.dispatches.columns)
    key = [name for name in (GUID, "process_id", "dispatch_id", "kernel_name") if name in shared]
    return join(first, second, rows_among(first.dispatches.select(key), second.dispatches.select(key)))


def _read_events(table: CsvTable, process: ImportedProcess) -> dict[str, pl.DataFrame]:
    columns = known_columns(table.headings, EVENT_HEADINGS)
    events = pl.concat(table.pieces(columns)).drop(table.lost, strict=False)
    events = events.with_columns(
        agent_numbers(events[name], process.agents) for name in columns if "agent" in name
    )
    if "address" in columns:
        address = (
            pl.col("address").str.strip_prefix("0x").str.to_integer(base=16, dtype=pl.UInt64, strict=False)
        )
        events = events.with_columns(address)
    if "domain" in columns:
        return by_domain(events)
    if "flags" in columns:
        return {"scratch_memory": events}
    return {"memory_allocation" if "address" in columns else "memory_copy": events}


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 10


def unguarded(table: pl.DataFrame, column: str) -> pl.DataFrame:
    if column not in table.columns:
        return table
    names = table[column].drop_nulls().unique()
    plain = names.cast(pl.String).str.replace(_GUARDED, "$1").cast(pl.Categorical)
    return table if plain.equals(names) else table.with_columns(table[column].replace_strict(names, plain))


def command_words(command: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(command)
    return command.split()
