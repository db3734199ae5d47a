"""Chrome's trace format, which both the first rocprof and torch.profiler write."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from rocprofpy.importers import _rocprof_traces, _torch_traces
from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.importers._json_shapes import JsonObject, decode
from rocprofpy.importers._other_formats import FORMATS, NoResultsError

EARLY_KEYS = ("traceEvents", "deviceProperties")  # of which one comes near the start

_TRACKS = {"COPY": "COPY", "CPU HIP API": "HIP", "CPU HSA API": "HSA"}


class _Event(JsonObject):
    ph: str = ""
    name: str = ""
    pid: int | str = ""
    args: dict[str, Any] = {}  # noqa: RUF012 - msgspec copies it


class _Trace(JsonObject):
    events: list[_Event] = msgspec.field(name="traceEvents")


def read_trace(path: Path, content: bytes) -> ImportedProcess:
    if b'"BeginNs"' in content:
        process = _read_rocprof(path, decode(content, _Trace).events)
    else:
        process = _torch_traces.read_trace(path, content)
    if process.dispatches.is_empty() and not process.events:
        raise NoResultsError(f"{path} is a Chrome trace without the work of an AMD GPU. {FORMATS}.")
    return process


def _read_rocprof(path: Path, events: Sequence[_Event]) -> ImportedProcess:
    tracks = {str(event.pid): str(event.args.get("name")) for event in events if event.name == "process_name"}
    tables: dict[str, list[_rocprof_traces.Record]] = {name: [] for name in _rocprof_traces.TABLES}
    for event in events:
        if event.ph == "X" and "BeginNs" in event.args:
            track = tracks.get(str(event.pid), "")
            if "KernelName" in event.args:
                tables["KERN"].append(event.args)
            elif table := ("OPS" if re.fullmatch(r"GPU\d+", track) else _TRACKS.get(track)):
                tables[table].append(event.args)
    return _rocprof_traces.read_tables(path, tables)
