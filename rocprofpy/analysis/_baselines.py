"""The file that keeps a snapshot in a repository. docs/ci.md describes it, and it is frozen."""

import json
import math
import os
from pathlib import Path
from typing import Any

import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.analysis._kernel_means import CALLS, LAUNCH, VALUES, Snapshot
from rocprofpy.analysis._metric_properties import Traits

MAGIC = "rocprofpy-baseline"
VERSION = 1
MOST_BYTES = 256 << 20
_START_BYTES = 1 << 12


def is_baseline(path: Path) -> bool:
    """A formatter may have sorted its keys, which leaves the magic near the end."""
    if not os.path.isfile(path):  # noqa: PTH113 - false, and no error, for a name that is too long
        return False
    try:
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
            return MAGIC.encode() in start or b'"adds_up"' in start
    except OSError as error:
        raise RocprofpyError(f"Cannot read {path}: {error.strerror}.") from None


def baseline_text(snapshot: Snapshot) -> str:
    """Sorted, and with a value to a line, so that it changes only where the results do."""
    kernels: dict[tuple[Any, ...], dict[str, Any]] = {}
    rows = snapshot.values.cast({"kernel_name": pl.String, "metric": pl.String}).sort(*LAUNCH, "metric")
    for name, grid, workgroup, calls, metric, counted, mean, deviation in rows.iter_rows():
        identity = {"name": name, "grid_size": grid, "workgroup_size": workgroup, CALLS: calls}
        kernel = kernels.setdefault((name, grid, workgroup), identity | {"means": {}})
        if metric != CALLS:
            kernel["means"][metric] = _rounded(mean, 15 if mean == int(mean) else 12)
            if deviation:
                kernel.setdefault("deviations", {})[metric] = _rounded(deviation, 3)
            if counted != calls:
                kernel.setdefault("counted", {})[metric] = counted
    traits = sorted(snapshot.traits.items())
    document = {
        "magic": MAGIC,
        "version": VERSION,
        "device": snapshot.device,
        "architectures": list(snapshot.architectures),
        "kernels": list(kernels.values()),
        "units": {name: own.unit for name, own in traits},
        "adds_up": [name for name, own in traits if own.adds_up],
        "exact": [name for name, own in traits if own.is_exact],
    }
    return json.dumps(document, indent=2) + "\n"


def read_baseline(path: Path) -> Snapshot:
    again = "Save it again with `rocprofpy check RUN --save-baseline FILE`."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise RocprofpyError(f"{path} is larger than {MOST_BYTES >> 20} MiB. Is it the right file?")
        document = json.loads(path.read_bytes())
        if document["magic"] != MAGIC:
            raise RocprofpyError(f"{path} is not a rocprofpy baseline.")
        if document["version"] > VERSION:
            raise RocprofpyError(
                f"{path} is a baseline of version {document['version']}, and this rocprofpy reads up to "
                f"{VERSION}. Upgrade rocprofpy."
            )
        return _snapshot(document)
    except OSError as error:
        raise RocprofpyError(f"Cannot read {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise RocprofpyError(
            f"{path}, line {error.lineno}: the baseline is damaged: {error.msg}. {again}"
        ) from None
    except KeyError as error:
        raise RocprofpyError(f"The baseline {path} lacks {error}. {again}") from None
    except (
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
        pl.exceptions.PolarsError,
    ) as error:
        detail = str(error).partition("\n")[0][:200]
        raise RocprofpyError(f"The baseline {path} is damaged ({detail}). {again}") from None


def _snapshot(document: dict[str, Any]) -> Snapshot:
    adding, exact = _names(document["adds_up"]), _names(document["exact"])
    traits = {
        name: Traits(str(unit), name in adding, name in exact) for name, unit in document["units"].items()
    }
    rows = []
    for kernel in document["kernels"]:
        sizes = [None if kernel[name] is None else _count(kernel[name], 0) for name in LAUNCH[1:]]
        calls = _count(kernel[CALLS], 1)
        for metric, mean in ({CALLS: calls} | kernel["means"]).items():
            if metric not in traits:
                raise KeyError(f"the unit of {metric}")
            counted = _count(kernel.get("counted", {}).get(metric, calls), 1)
            deviation = _real(kernel.get("deviations", {}).get(metric, 0)) if counted > 1 else None
            rows.append((*_names([kernel["name"]]), *sizes, calls, metric, counted, _real(mean), deviation))
    values = pl.DataFrame(rows, VALUES, orient="row")
    if values.select(*LAUNCH, "metric").is_duplicated().any():
        raise ValueError("a kernel is in it twice with one shape")
    return Snapshot(str(document["device"]), sorted(_names(document["architectures"])), False, traits, values)


def _names(given: object) -> set[str]:
    if not isinstance(given, list) or not all(isinstance(name, str) for name in given):
        raise TypeError(f"{given!r:.40} is not a list of names")
    return set(given)


def _real(given: object) -> float:
    if not isinstance(given, int | float) or isinstance(given, bool) or not math.isfinite(given):
        raise TypeError(f"{given!r:.40} is not a number")
    return float(given)


def _count(given: object, least: int) -> int:
    if not (value := _real(given)).is_integer() or value < least:
        raise ValueError(f"{given!r:.40} is not a count")
    return int(value)


def _rounded(value: float, digits: int) -> int | float:
    """The last digits of a mean depend on the order in which it was summed."""
    value = float(f"{value:.{digits}g}")
    return int(value) if value.is_integer() else value
