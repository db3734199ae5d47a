"""The file that keeps a run's means in a repository. docs/ci.md describes it, and released keys stay."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.analysis._kernel_means import CALLS, LAUNCH, VALUES, KernelMeans
from rocprofpy.analysis._line_costs import LineCosts
from rocprofpy.analysis._metric_properties import MetricProperties
from rocprofpy.gpus._device_kind import DeviceKind

MAGIC = "rocprofpy-baseline"
VERSION = 1
MOST_BYTES = 256 << 20
_START_BYTES = 1 << 12

_Count = Annotated[int, msgspec.Meta(ge=1, lt=1 << 62)]
_Finite = Annotated[float, msgspec.Meta(ge=-1e308, le=1e308)]


class _Kernel(msgspec.Struct, omit_defaults=True):
    """One kernel with one shape."""

    name: str
    grid_size: Annotated[int, msgspec.Meta(ge=0, le=(1 << 63) - 1)] | None
    workgroup_size: Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)] | None
    calls: _Count
    means: dict[str, _Finite]
    deviations: dict[str, _Finite] = {}  # those that are not 0
    counted: dict[str, _Count] = {}  # where not every call has a value
    weights: dict[str, _Finite] = {}


class _Header(msgspec.Struct):
    magic: str
    version: int


class _Baseline(_Header):
    device: DeviceKind
    architectures: list[str]
    kernels: list[_Kernel]
    units: dict[str, str]
    adds_up: list[str]
    exact: list[str]
    filters: list[str] | None = None  # unknown in the first release's files
    program: dict[str, _Finite] = {}
    findings: dict[str, list[str]] | None = None  # unknown in the first release's files
    lines: LineCosts | msgspec.UnsetType = msgspec.UNSET


def is_baseline(path: Path) -> bool:
    """Whether a file starts as a baseline does, even if a formatter has sorted the magic towards its end."""
    if not os.path.isfile(path):  # noqa: PTH113 - false, and no error, for a name that is too long
        return False
    try:
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
            return MAGIC.encode() in start or b'"adds_up"' in start
    except OSError as error:
        raise RocprofpyError(f"Cannot read {path}: {error.strerror}.") from None


def baseline_text(run: KernelMeans, filters: Sequence[str]) -> str:
    """A baseline's JSON: sorted, and with a value to a line, so that it changes only where the results do."""
    kernels: dict[tuple[str, int | None, int | None], _Kernel] = {}
    rows = run.values.cast({"kernel_name": pl.String, "metric": pl.String}).sort(*LAUNCH, "metric")
    for name, grid, workgroup, calls, metric, counted, mean, deviation, weight in rows.iter_rows():
        kernel = kernels.setdefault((name, grid, workgroup), _Kernel(name, grid, workgroup, calls, {}))
        if metric == CALLS:
            continue
        kernel.means[metric] = _rounded(mean, 15 if mean == int(mean) else 12)
        if deviation:
            kernel.deviations[metric] = _rounded(deviation, 3)
        if counted != calls:
            kernel.counted[metric] = counted
        if weight:
            kernel.weights[metric] = _rounded(weight, 13)
    properties = sorted(run.properties.items())
    baseline = _Baseline(
        magic=MAGIC,
        version=VERSION,
        device=run.device,
        architectures=list(run.architectures),
        kernels=list(kernels.values()),
        units={name: own.unit for name, own in properties},
        adds_up=[name for name, own in properties if own.adds_up],
        exact=[name for name, own in properties if own.repeats],
        filters=list(filters),
        program={name: _rounded(value, 15) for name, value in sorted(run.program.items())},
        findings={name: sorted(own) for name, own in sorted((run.findings or {}).items())},
        lines=run.lines.to_keep() if run.lines else msgspec.UNSET,
    )
    return json.dumps(msgspec.to_builtins(baseline), indent=2) + "\n"


def read_baseline(path: Path, filters: Sequence[str] | None = None) -> KernelMeans:
    """A baseline's means. `filters` are those that the other run is read with, which a file cannot apply."""
    again = "Save it again with `rocprofpy check RUN --save-baseline FILE`."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise RocprofpyError(f"{path} is larger than {MOST_BYTES >> 20} MiB. Is it the right file?")
        document = json.loads(path.read_bytes())  # which gives the line of a mistake, as msgspec does not
        header = msgspec.convert(document, _Header, strict=False)
        if header.magic != MAGIC:
            raise RocprofpyError(f"{path} is not a rocprofpy baseline.")
        if header.version > VERSION:
            raise RocprofpyError(
                f"{path} is a baseline of version {header.version}, and this rocprofpy reads up to "
                f"{VERSION}. Upgrade rocprofpy."
            )
        return _means_of(msgspec.convert(document, _Baseline, strict=False), filters)
    except OSError as error:
        raise RocprofpyError(f"Cannot read {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise RocprofpyError(
            f"{path}, line {error.lineno}: the baseline is damaged: {error.msg}. {again}"
        ) from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise RocprofpyError(f"The baseline {path} is damaged ({error!s:.200}). {again}") from None


def _means_of(baseline: _Baseline, filters: Sequence[str] | None) -> KernelMeans:
    properties = {
        name: MetricProperties(unit, name in baseline.adds_up, name in baseline.exact)
        for name, unit in baseline.units.items()
    }
    rows = []
    for kernel in baseline.kernels:
        launch = kernel.name, kernel.grid_size, kernel.workgroup_size, kernel.calls
        for metric, mean in ({CALLS: float(kernel.calls)} | kernel.means).items():
            if metric not in properties:
                raise ValueError(f"it lacks the unit of {metric}")
            counted = kernel.counted.get(metric, kernel.calls)
            deviation = kernel.deviations.get(metric, 0.0) if counted > 1 else None
            rows.append((*launch, metric, counted, mean, deviation, kernel.weights.get(metric)))
    values = pl.DataFrame(rows, VALUES, orient="row")
    if values.select(*LAUNCH, "metric").is_duplicated().any():
        raise ValueError("a kernel is in it twice with one shape")
    flaws = []
    if filters is not None and baseline.filters not in (None, list(filters)):
        saved, given = (
            " ".join(own or ["no --range, --gpu or --rank"]) for own in (baseline.filters, filters)
        )
        flaws.append(f"was saved with {saved}, and the run is read with {given}. Give both the same.")
    findings = (
        None
        if baseline.findings is None
        else {name: dict.fromkeys(ids) for name, ids in baseline.findings.items()}
    )
    architectures = sorted(set(baseline.architectures))
    return KernelMeans(
        baseline.device,
        architectures,
        properties,
        values,
        flaws,
        baseline.program,
        findings,
        lines=baseline.lines or None,
    )


def _rounded(value: float, digits: int) -> int | float:
    """A value without its last digits, which depend on the order in which it was summed."""
    value = float(f"{value:.{digits}g}")
    return int(value) if value.is_integer() else value
