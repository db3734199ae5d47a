"""Sorts files by the prefix that they were written under, and reads each set from one of its formats."""

import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers import (
    _chrome_traces,
    _compression,
    _csv_runs,
    _databases,
    _rocprofv3_json,
    _workloads,
)
from rocprofpy.importers._compression import existing, open_content, plain_name
from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.importers._other_formats import ARCHIVE_SUFFIXES, FORMATS, NoResultsError, other_format
from rocprofpy.importers._statistics_files import read_statistics

MOST_JSON_BYTES = 4 << 30

_TABLE_SUFFIXES = (".csv", ".tsv")
_KIND = re.compile(
    r"(_(kernel_trace|counter_collection(_trace)?|counters_wide|copies_wide|results"
    r"|pc_sampling_(host_trap|stochastic)"
    r"|([a-z]{3,8}_api|regions|memory_copy|memory_allocation|scratch_memory|hip_graph|ompt|kfd)_trace"
    r"))?(\.\w+)?$"
)
_HOLDS_NO_RUN = re.compile(
    r"(stats|agent_info|run_info|counter_instances|sysinfo|roofline|_api_wide"
    r"|(graph_launch|hip_event|spm_counter_collection)_trace)\.csv$",
    re.IGNORECASE,
)
_BY_LINE = re.compile(r"(.*)_(source_lines|instructions)\.csv")
_MAIN_FILE = re.compile(r".*_(kernel_trace\.csv|counter_collection\.csv|results\.(json|db))", re.IGNORECASE)
_JSON_KEYS = (_rocprofv3_json.ROOT_KEY, *_chrome_traces.EARLY_KEYS)
_SNIFFED_BYTES = 1 << 12
_READ_AT_A_TIME = 1 << 24


def may_hold_results(path: Path) -> bool:
    return plain_name(path).lower().endswith((*_TABLE_SUFFIXES, ".json", ".db")) or _is_only_in_archive(path)


def _is_only_in_archive(path: Path) -> bool:
    is_archive = path.suffix.lower() in ARCHIVE_SUFFIXES
    return bool(is_archive and _MAIN_FILE.fullmatch(path.stem) and not existing(path.with_suffix("")))


def _is_our_sum_by_line(path: Path) -> bool:
    """Not by its name alone, since the first rocprof lets users name their results."""
    found = _BY_LINE.fullmatch(plain_name(path))
    return bool(found and existing(path.with_name(f"{found[1]}_run_info.csv")))


def worth_reading(folder: Path, names: Collection[str]) -> tuple[list[Path], bool]:
    """The folder's files that may hold results, and whether they stand for its subfolders too."""
    files = [folder / name for name in sorted(names) if not name.startswith(".")]
    workload = _workloads.files_among(files)
    return workload or list(filter(may_hold_results, files)), bool(workload)


def read_files(
    files: Sequence[Path], named: Collection[Path], warnings: list[str], losses: list[str]
) -> list[ImportedProcess]:
    """The processes in these files. Only the files that the user `named` must hold results."""
    by_prefix: dict[Path, list[Path]] = {}
    for path in files:
        if not (_HOLDS_NO_RUN.search(name := plain_name(path)) or _is_our_sum_by_line(path)):
            by_prefix.setdefault(path.with_name(_KIND.sub("", name, count=1) or name), []).append(path)
    processes = []
    for prefix, paths in by_prefix.items():
        try:
            found = _read_set(prefix, paths)
        except NoResultsError as lack:
            if any(path in named or _is_only_in_archive(path) for path in paths):
                raise RocprofpyError(str(lack)) from None
            if empty := [
                path for path in paths if _MAIN_FILE.fullmatch(path.name) and not path.stat().st_size
            ]:
                losses.append(f"{empty[0]} is empty, so the results are partial.")
            elif is_table(paths[0]):
                warnings.append(f"{lack} It is left out.")
            continue
        for process in found:
            process.prefix = prefix
        processes += found
    for path in [] if processes else files:
        with reading(path):
            processes += filter(None, [read_statistics(path)])
    if not processes and (lesser := [path for path in files if path in named]):
        raise RocprofpyError(
            f"{lesser[0]} is one of a run's files that hold no kernels. Name the run's folder, or its "
            "kernel_trace.csv, counter_collection.csv or kernel_stats.csv."
        )
    return processes


def _read_set(prefix: Path, paths: Sequence[Path]) -> list[ImportedProcess]:
    """The processes under one prefix, from CSV if it will do.

    The first rocprof's lacks the API calls, and one of PC samples the kernels' names.
    """
    paths = list({plain_name(path): path for path in reversed(paths)}.values())[::-1]  # one of each copy
    if sentence := other_format(paths[0]):
        raise NoResultsError(sentence)
    formats = {path: _format_of(path) for path in paths}
    others = [path for wanted in ("database", "json") for path in paths if formats[path] == wanted]
    has_calls = any(existing(f"{prefix}.{api}_stats.csv") for api in ("hip", "hsa"))
    tables = []
    for path in paths:
        with reading(path):
            tables += [table] if formats[path] == "text" and (table := _csv_runs.find_table(path)) else []
    lacks_more = has_calls or all(map(_csv_runs.holds_samples, tables))
    if tables and not (lacks_more and others):
        with reading(tables[0].path):
            if _workloads.is_workload_file(tables[0].path):
                return [_workloads.read_workload(tables[0])]
            return [_csv_runs.read_run(tables, prefix)]
    if not others:
        lack = (
            "no row near its top has a Kernel_Name or KernelName heading" if is_table(paths[0]) else FORMATS
        )
        raise NoResultsError(f"{paths[0]} cannot be read as results: {lack}.")
    with reading(path := others[0]):
        processes = _databases.read_database(path) if formats[path] == "database" else _read_json(path)
        for process in processes:
            if not (process.agents or process.typical_gpu):
                _csv_runs.describe(process, prefix)
    return processes


def is_table(path: Path) -> bool:
    return plain_name(path).lower().endswith(_TABLE_SUFFIXES)


def _format_of(path: Path) -> str | None:
    with reading(path), open_content(path) as file:
        start = file.read(_SNIFFED_BYTES)
    if start.startswith(_databases.MAGIC):
        return "database"
    if any(f'"{key}"'.encode() in start for key in _JSON_KEYS) or (start.isspace() and not is_table(path)):
        return "json"
    return "text" if is_table(path) or b"\0" not in start else None


def _read_json(path: Path) -> list[ImportedProcess]:
    if _is_too_large(path):
        raise RocprofpyError(
            f"{path} is over {MOST_JSON_BYTES >> 30} GiB of JSON. Use the run's CSV or rocpd."
        )
    with open_content(path) as file:
        content = file.read().removeprefix(b"\xef\xbb\xbf")
    if f'"{_rocprofv3_json.ROOT_KEY}"'.encode() in content[:_SNIFFED_BYTES]:
        return _rocprofv3_json.read_processes(path, content)
    return [_chrome_traces.read_trace(path, content)]


def _is_too_large(path: Path) -> bool:
    """Whether the content is past the limit, found out without holding it."""
    if not _compression.is_compressed(path):
        return path.stat().st_size > MOST_JSON_BYTES
    size = 0
    with open_content(path) as file:
        while size <= MOST_JSON_BYTES and (piece := file.read(_READ_AT_A_TIME)):
            size += len(piece)
    return size > MOST_JSON_BYTES


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the libraries' complaints about a file into ours."""
    try:
        yield
    except (msgspec.ValidationError, RecursionError, pl.exceptions.InvalidOperationError) as error:
        detail = str(error).partition("\n")[0][:200]
        raise RocprofpyError(
            f"{path} is not as the profiler writes it ({detail}). Use the original file."
        ) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RocprofpyError(f"{path} is cut short or damaged ({error}). Use the original file.") from None
    except (OSError, sqlite3.Error, *_compression.ERRORS) as error:
        raise RocprofpyError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
