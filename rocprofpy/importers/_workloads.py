"""rocprof-compute's folders: one table of all passes or, in newer ones, a table for each."""

import re
from collections.abc import Sequence
from pathlib import Path

from rocprofpy.importers import _agents
from rocprofpy.importers._compression import existing, plain_name
from rocprofpy.importers._csv_runs import command_words, find_table
from rocprofpy.importers._csv_table import CsvTable
from rocprofpy.importers._dispatch_tables import read_dispatch_csv
from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.metrics._expressions import ACCUMULATORS

_ALL_PASSES = "pmc_perf.csv"
_LEVEL_COUNTER = r"SQC?_\w*LEVEL\w*?"
_ONE_PASS = re.compile(
    rf"(?:results_)?pmc_perf_(\d{{1,6}})\.csv|results_(?:pmc_perf_)?({_LEVEL_COUNTER})(?:_ACCUM)?\.csv"
)
_LEVEL_PASSES_FROM = 10**6
# It numbers kernels by name and shape, and dispatches across processes. A GUID is one of a pass.
_NOT_THE_RUNTIMES = ("kernel_id", "guid")


def is_workload_file(path: Path) -> bool:
    name = plain_name(path)
    return name == _ALL_PASSES or bool(_ONE_PASS.fullmatch(name))


def files_among(files: Sequence[Path]) -> list[Path]:
    """The files of one folder that stand for its workload. Empty if it holds none."""
    tables = list(filter(is_workload_file, files))
    return [path for path in tables if plain_name(path) == _ALL_PASSES] or tables


def read_workload(table: CsvTable) -> ImportedProcess:
    folder = table.path.parent
    process = ImportedProcess(table.path, workload=folder)
    if (path := existing(folder / "sysinfo.csv")) and (rows := _agents.rows_of(path, "gpu_arch", "gpu_soc")):
        process.typical_gpu = _agents.from_sysinfo(rows[0], _measured_peaks(folder))
        process.command = command_words(rows[0].get("command") or rows[0].get("workloadname", ""))
        channels = rows[0].get("totall2chan") or rows[0].get("l2banks", "")
        process.l2_channels = int(channels) if channels.isdecimal() and len(channels) < 5 else None
    read_dispatch_csv(table, process, _NOT_THE_RUNTIMES)
    if not (found := _ONE_PASS.fullmatch(plain_name(table.path))):
        _add_levels(process, folder)
    elif found[1]:
        process.pass_name = (int(found[1]), "")
    else:
        process.pass_name = (_LEVEL_PASSES_FROM, found[2])
        _name_accumulator(process, found[2])
    return process


def _add_levels(process: ImportedProcess, folder: Path) -> None:
    """The one accumulator serves one level counter a pass, so each such pass stays a file of its own."""
    for path in sorted(folder.glob("SQ_*LEVEL*.csv*")):
        if (level := find_table(path)) is not None:
            read_dispatch_csv(level, own := ImportedProcess(path), _NOT_THE_RUNTIMES)
            name = _name_accumulator(own, Path(plain_name(path)).stem)
            if name in own.values and own.dispatches["kernel_name"].equals(process.dispatches["kernel_name"]):
                process.values.setdefault(name, own.values[name])


def _name_accumulator(process: ImportedProcess, level: str) -> str:
    name = f"{level}_ACCUM"
    for key in ACCUMULATORS:
        if key in process.values:
            process.values.setdefault(name, process.values.pop(key))
    return name


def _measured_peaks(folder: Path) -> dict[str, float]:
    """The first GPU's peaks. The numbering there is HIP's, which the results do not use."""
    rows = _agents.rows_of(path, "HBMBw") if (path := existing(folder / "roofline.csv")) else []
    cells = rows[0].items() if rows else ()
    peaks = {
        name: float(text.replace(",", "."))
        for name, text in cells
        if re.fullmatch(r"\d{1,12}([.,]\d+)?", text)
    }
    return {name: value for name, value in peaks.items() if value > 0}
