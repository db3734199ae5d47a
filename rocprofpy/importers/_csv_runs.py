"""The CSV files that one process left, and rocprof-compute's folders of them."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from rocprofpy.importers import _agents
from rocprofpy.importers._columns import EVENT_HEADINGS, known_columns
from rocprofpy.importers._csv_table import CsvTable, folded
from rocprofpy.importers._dispatch_tables import agent_numbers, read_dispatch_csv
from rocprofpy.importers._events import by_domain
from rocprofpy.importers._imported_process import Part, join
from rocprofpy.metrics._expressions import ACCUMULATORS

WORKLOAD_FILE = "pmc_perf.csv"
_GUARDED = r"^'([=+\-@\t\r])"  # as our own files keep a name from becoming a formula


def find_table(path: Path) -> CsvTable | None:
    """If the file holds dispatches or traced events."""

    def is_header(headings: set[str]) -> bool:
        is_trace = "starttimestamp" in headings and bool(headings & {"function", "direction", "address"})
        return is_trace or ("kernelname" in headings and len(headings) > 1)

    return CsvTable.find(path, is_header)


def describe(part: Part, prefix: Path) -> None:
    """With what the files beside the results say about the machine and the run."""
    if (path := Path(f"{prefix}_agent_info.csv")).is_file():
        part.agents = part.agents or _agents.from_agent_info(path)
    elif (path := Path(f"{prefix}.sysinfo.txt")).is_file():
        part.agents = part.agents or _agents.from_rocminfo(path)
    if (path := Path(f"{prefix}_run_info.csv")).is_file():
        apply_facts(part, [(row["name"], row.get("value", "")) for row in _agents.rows_of(path, "Name")])
    if prefix.name.isdecimal() and len(prefix.name) < 10:
        part.pid = int(prefix.name)


def apply_facts(part: Part, facts: Sequence[tuple[str, str]]) -> None:
    """Our own record of where results came from."""
    for name, value in facts:
        if name == "Device" and value == "virtual":
            part.device = "virtual"
        elif name == "Results":
            part.partial = value == "partial"
        elif name == "Command":
            part.command = _words(value)
        elif name == "Warning":
            part.warnings.append(value)
        elif name.startswith("Fidelity of "):
            part.fidelity[name.removeprefix("Fidelity of ")] = value


def read_run(tables: Sequence[CsvTable], prefix: Path) -> Part:
    part = Part(tables[0].path)
    describe(part, prefix)
    own = []
    # A kernel trace goes first, since it has every dispatch and the whole shape.
    for table in sorted(tables, key=lambda table: "kind" not in map(folded, table.headings)):
        if "kernelname" in map(folded, table.headings):
            own.append(Part(table.path, agents=part.agents))
            read_dispatch_csv(table, own[-1])
        else:
            part.events |= _read_events(table, part)
            part.warnings += table.warnings
    if own:
        merged = own.pop(0)
        while own:
            merged = _same_run(merged, own.pop(0))
        part = replace(
            part, dispatches=merged.dispatches, values=merged.values, warnings=part.warnings + merged.warnings
        )
    if Path(f"{prefix}_run_info.csv").is_file():
        part.dispatches = _unguarded(part.dispatches, "kernel_name")
        part.events = {kind: _unguarded(table, "name") for kind, table in part.events.items()}
    return part


def read_workload(table: CsvTable) -> Part:
    folder = table.path.parent
    part = Part(table.path)
    if (path := folder / "sysinfo.csv").is_file() and (rows := _agents.rows_of(path, "gpu_arch", "gpu_soc")):
        part.typical_gpu = _agents.from_sysinfo(rows[0], _measured_peaks(folder / "roofline.csv"))
        part.command = _words(rows[0].get("command") or rows[0].get("workloadname", ""))
        channels = rows[0].get("totall2chan") or rows[0].get("l2banks", "")
        part.l2_channels = int(channels) if channels.isdecimal() and len(channels) < 5 else None
    read_dispatch_csv(table, part)
    # The one accumulator serves one level counter a pass, so each such pass stays a file of its own.
    for path in sorted(folder.glob("SQ_*LEVEL*.csv")):
        if (level := find_table(path)) is not None:
            read_dispatch_csv(level, own := Part(path))
            name = f"{path.stem}_ACCUM"
            found = [own.values[key] for key in (name, *ACCUMULATORS) if key in own.values]
            if found and own.dispatches["kernel_name"].equals(part.dispatches["kernel_name"]):
                part.values.setdefault(name, found[0])
    return part


def _same_run(first: Part, second: Part) -> Part:
    shared = set(first.dispatches.columns) & set(second.dispatches.columns)
    key = [name for name in ("process_id", "dispatch_id", "kernel_name") if name in shared]
    return join(first, second, (first.dispatches.select(key), second.dispatches.select(key)))[0]


def _read_events(table: CsvTable, part: Part) -> dict[str, pl.DataFrame]:
    columns = known_columns(table.headings, EVENT_HEADINGS)
    events = pl.concat(table.pieces(columns)).drop(table.lost, strict=False)
    events = events.with_columns(
        agent_numbers(events[name], part.agents) for name in columns if "agent" in name
    )
    if "address" in columns:
        address = (
            pl.col("address").str.strip_prefix("0x").str.to_integer(base=16, dtype=pl.UInt64, strict=False)
        )
        return {"memory_allocation": events.with_columns(address)}
    return by_domain(events) if "domain" in columns else {"memory_copy": events}


def _measured_peaks(path: Path) -> dict[str, float]:
    """Of the first GPU. The numbering there is HIP's, which the results do not use."""
    rows = _agents.rows_of(path, "HBMBw") if path.is_file() else []
    cells = rows[0].items() if rows else ()
    peaks = {
        name: float(text.replace(",", "."))
        for name, text in cells
        if re.fullmatch(r"\d{1,12}([.,]\d+)?", text)
    }
    return {name: value for name, value in peaks.items() if value > 0}


def _unguarded(table: pl.DataFrame, column: str) -> pl.DataFrame:
    if column not in table.columns:
        return table
    names = table[column].drop_nulls().unique()
    plain = names.cast(pl.String).str.replace(_GUARDED, "$1").cast(pl.Categorical)
    return table if plain.equals(names) else table.with_columns(table[column].replace_strict(names, plain))


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(command)
    return command.split()
