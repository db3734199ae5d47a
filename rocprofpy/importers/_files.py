"""Sorts files into runs, and reads each run from one of the formats that it was written in."""

import gzip
import json
import re
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers import _csv_runs, _databases, _rocprof_traces, _rocprofv3_json
from rocprofpy.importers._imported_process import Part

MOST_JSON_BYTES = 4 << 30
SUFFIXES = (".csv", ".tsv", ".json", ".json.gz", ".db")
FORMATS = (
    "rocprofpy reads its own captures, the CSV, JSON and .db files of rocprof and rocprofv3, "
    "and rocprof-compute's folders"
)

_KIND = re.compile(
    r"(_(kernel_trace|counter_collection|counters_wide|copies_wide|results|(\w{3,6}_api|memory_copy|memory_allocation)_trace))?"
    r"(\.\w+)?(\.gz)?$"
)
_HOLDS_NO_RUN = re.compile(
    r"(stats|agent_info|run_info|scratch_memory_trace|counter_instances|sysinfo|roofline)\.csv$"
)
_JSON_KEYS = (_rocprofv3_json.ROOT_KEY, _rocprof_traces.ROOT_KEY)
_GZIP_MAGIC = b"\x1f\x8b"
_SNIFFED_BYTES = 1 << 12


def read_files(files: Mapping[Path, bool], warnings: list[str]) -> list[Part]:
    """`files` tells of each whether the user named it. Only those must hold results."""
    runs: dict[Path, list[Path]] = {}
    for path in files:
        if not _HOLDS_NO_RUN.search(path.name):
            runs.setdefault(path.with_name(_KIND.sub("", path.name, count=1) or path.name), []).append(path)
    parts = []
    for prefix, paths in runs.items():
        own = _read_run(prefix, paths)
        if not own and (named := [path for path in paths if files[path]]):
            raise RocprofpyError(f"{named[0]} cannot be read as results: {_lack(named[0])}")
        if not own:
            warnings += [f"{path} is left out: {_lack(path)}" for path in paths if path.suffix == ".csv"]
        parts += own
    return parts


def _lack(path: Path) -> str:
    if path.suffix.lower() in (".csv", ".tsv"):
        return "no row near its top has a Kernel_Name or KernelName heading."
    return f"{FORMATS}."


def _read_run(prefix: Path, paths: Sequence[Path]) -> list[Part]:
    """CSV is quickest to read. The first rocprof's lacks the API calls, which are in its other files."""
    formats = {path: _format_of(path) for path in paths}
    others = [path for wanted in ("database", "json") for path in paths if formats[path] == wanted]
    has_calls = any(Path(f"{prefix}.{api}_stats.csv").exists() for api in ("hip", "hsa"))
    with _reading(paths[0]):
        tables = [
            table for path in paths if formats[path] == "text" and (table := _csv_runs.find_table(path))
        ]
        if tables and not (has_calls and others):
            if tables[0].path.name == _csv_runs.WORKLOAD_FILE:
                return [_csv_runs.read_workload(tables[0])]
            return [_csv_runs.read_run(tables, prefix)]
    if not others:
        return []
    with _reading(path := others[0]):
        parts = _databases.read_database(path) if formats[path] == "database" else _read_json(path)
        for part in parts:
            if not part.agents:
                _csv_runs.describe(part, prefix)
    return parts


def _format_of(path: Path) -> str | None:
    with _reading(path):
        start = _content(path, _SNIFFED_BYTES)
    if start.startswith(_databases.MAGIC):
        return "database"
    if any(f'"{key}"'.encode() in start for key in _JSON_KEYS):
        return "json"
    return "text" if path.suffix.lower() in (".csv", ".tsv") or b"\0" not in start else None


def _content(path: Path, most_bytes: int) -> bytearray:
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        content = bytearray()
        while piece := source.read(min(most_bytes - len(content), 1 << 24)):
            content += piece
        return content


def _read_json(path: Path) -> list[Part]:
    if (
        path.stat().st_size > MOST_JSON_BYTES
        or len(content := _content(path, MOST_JSON_BYTES)) == MOST_JSON_BYTES
    ):
        raise RocprofpyError(
            f"{path} is over {MOST_JSON_BYTES >> 30} GiB of JSON. Use the run's CSV or rocpd."
        )
    text = content.decode("utf-8-sig", errors="backslashreplace")
    del content
    document = json.loads(text, object_hook=_rocprofv3_json.compact, strict=False)
    del text
    if _rocprofv3_json.ROOT_KEY in document:
        return list(_rocprofv3_json.read_processes(path, document))
    part = _rocprof_traces.read_chrome_trace(path, document)
    return [part] if len(part.dispatches) or part.events else []


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """These files are deep structures that other programs wrote, and any part may be missing or odd."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise RocprofpyError(
            f"{path}, line {error.lineno}: the JSON is cut short or damaged: {error.msg}."
        ) from None
    except (OSError, EOFError, zlib.error, sqlite3.Error) as error:
        raise RocprofpyError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    except KeyError as error:
        raise RocprofpyError(
            f"{path} lacks {error}, which the profiler writes. Use the original file."
        ) from None
    except (
        TypeError,
        ValueError,
        IndexError,
        AttributeError,
        OverflowError,
        RecursionError,
        pl.exceptions.PolarsError,
    ) as error:
        detail = str(error).partition("\n")[0][:200]
        raise RocprofpyError(
            f"{path} is not as the profiler writes it ({detail}). Use the original file."
        ) from None
