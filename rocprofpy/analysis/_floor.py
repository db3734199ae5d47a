"""The floor: the least time that a dispatch's counts allow, which is the most that any one unit needs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.analysis._columns import FLOOR, TIME, TIME_WITH_FLOOR, Column
from rocprofpy.analysis._groups import allowed_waves
from rocprofpy.analysis._quantities import MATRIX_KINDS
from rocprofpy.analysis._rates import Rates, rates_of
from rocprofpy.analysis._summary import Array, Summary
from rocprofpy.gpus._occupancy import SIMDS

_CYCLES_PER_INSTRUCTION = 4  # a wave gets a turn on every fourth cycle
_IN_EACH_COMPUTE_UNIT = ("valu", "matrix", "salu", "lds", "l1")


def with_floors(summary: Summary) -> Summary:
    """The summary with the columns of kinds `floor` and `busy`. Each row must be of one kernel and shape."""
    if not any(column.kind == "quantity" for column in summary.columns):
        return summary
    rows = _Rows(summary)
    with np.errstate(divide="ignore", invalid="ignore"):
        floors, busy = _unit_times(rows)
    added = {Column("floor", unit): values for unit, values in floors.items()}
    added |= {Column("busy", unit): values for unit, values in busy.items()}
    added[FLOOR] = reduce(np.fmax, floors.values())
    added[TIME_WITH_FLOOR] = np.where(np.isnan(added[FLOOR]), np.nan, rows.mean(TIME))
    added = {column: values for column, values in added.items() if np.isfinite(values).any()}
    if not added:
        return summary
    means = np.stack(list(added.values()), axis=1)
    counted = np.isfinite(means) * summary.groups["calls"].to_numpy()[:, None]
    return replace(
        summary,
        columns=[*summary.columns, *added],
        counted=np.hstack([summary.counted, counted]),
        sums=np.hstack([summary.sums, np.where(counted > 0, means, 0) * counted]),
        squares=None,
    )


class _Rows:
    """A summary's values as arrays, with NaN for what is unknown."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self._means: dict[Column, Array] = dict(zip(summary.columns, summary.means.T, strict=True))
        self._unknown = np.full(len(summary.groups), np.nan)
        self._rates = [*map(rates_of, summary.agents), Rates()]
        self._agents: NDArray[np.uint32] = summary.groups["agent"].fill_null(len(summary.agents)).to_numpy()

    def mean(self, column: Column) -> Array:
        return self._means.get(column, self._unknown)

    def quantity(self, *names: str) -> Array:
        """The first of these quantities that each row has."""
        return _first_known(self.mean(Column("quantity", name)) for name in names)

    def rate(self, read: Callable[[Rates], float | None]) -> Array:
        return np.array([read(own) for own in self._rates], np.float64)[self._agents]

    def launch(self, value: pl.Expr) -> Array:
        return self.summary.groups.select(value.cast(pl.Float64)).to_series().to_numpy()


def _unit_times(rows: _Rows) -> tuple[Mapping[str, Array], Mapping[str, Array]]:
    """Each unit's time on the compute units that get a workgroup, and spread over the whole GPU."""
    clock, units = rows.rate(lambda gpu: gpu.cycles_per_ns), rows.rate(lambda gpu: gpu.compute_units)
    issue_rate = rows.rate(lambda gpu: gpu.instructions_per_cycle)
    each_unit = {
        "valu": rows.quantity("vector_alu", "vector_alu_cycles") / issue_rate,
        "matrix": _matrix_cycles(rows),
        "salu": rows.quantity("scalar_alu", "scalar_alu_cycles") / issue_rate,
        "lds": _first_known([rows.quantity("lds_cycles"), _zero_without(rows.quantity("lds"))]),
        "l1": rows.quantity("l1_lookups"),
    }
    counts = {unit: cycles / (units * clock) for unit, cycles in each_unit.items()}
    counts["l2"] = rows.quantity("l2_requests") / (rows.rate(lambda gpu: gpu.l2_channels) * clock)
    traffic = [rows.quantity("read_bytes"), rows.quantity("written_bytes")]
    bandwidth = rows.rate(lambda gpu: gpu.memory_bytes_per_ns)

    workgroups = _workgroups(rows)
    crowding = units / np.fmin(units, workgroups * rows.rate(lambda gpu: gpu.cus_per_workgroup))
    floors = counts | {unit: counts[unit] * crowding for unit in _IN_EACH_COMPUTE_UNIT}
    # One direction alone still bounds the time, though it is no share of the peak.
    floors["memory"] = _sum_of_known(traffic) / bandwidth
    resident = np.fmin(_waves(rows, workgroups), allowed_waves(rows.summary).to_numpy() * SIMDS * units)
    floors["issue"] = _CYCLES_PER_INSTRUCTION * rows.quantity("instructions") / (resident * clock)

    measured = {
        "valu": rows.quantity("vector_alu_cycles"),
        "matrix": rows.quantity("matrix_cycles") / SIMDS,
        "salu": rows.quantity("scalar_alu_cycles"),
        "address": rows.quantity("address_cycles"),
        "compute_units": rows.quantity("busy_unit_cycles"),
    }
    busy = counts | {"memory": (traffic[0] + traffic[1]) / bandwidth}
    for unit, cycles in measured.items():
        busy[unit] = _first_known([cycles / (units * clock), counts.get(unit, cycles * np.nan)])
    return floors, busy


def _matrix_cycles(rows: _Rows) -> Array:
    def cycles_of(kind: str) -> Array:
        return rows.quantity(kind) / rows.rate(lambda gpu: gpu.flops_per_clock.get(kind))

    by_operations = _sum_of_known([cycles_of(kind) for kind in MATRIX_KINDS])
    measured = rows.quantity("matrix_cycles") / SIMDS
    # Where the operations are all 0, the kernel may use a type that was not counted.
    some = np.where(by_operations > 0, by_operations, np.nan)
    return _first_known([some, measured, _zero_without(rows.quantity("matrix")), by_operations])


def _workgroups(rows: _Rows) -> Array:
    along = (rows.launch((pl.col(f"grid_{axis}") / pl.col(f"workgroup_{axis}")).ceil()) for axis in "xyz")
    return reduce(np.multiply, along)


def _waves(rows: _Rows, workgroups: Array) -> Array:
    launched = workgroups * rows.launch((pl.col("workgroup_size") / pl.col("wave_size").fill_null(64)).ceil())
    return _first_known([rows.quantity("waves"), launched])


def _zero_without(instructions: Array) -> Array:
    return np.where(instructions == 0, 0, np.nan)


def _first_known(candidates: Iterable[Array]) -> Array:
    return reduce(lambda first, second: np.where(np.isnan(first), second, first), candidates)


def _sum_of_known(addends: Sequence[Array]) -> Array:
    return np.where(np.isnan(addends).all(axis=0), np.nan, np.nansum(addends, axis=0))
