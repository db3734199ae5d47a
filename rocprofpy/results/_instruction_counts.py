"""Counts by instruction: one table for PC samples and for the virtual GPU's exact counts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from rocprofpy.results._schemas import PROCESS_KEY

SAMPLES = "Samples"
STALL_PREFIX = "Stalled_"  # Stalled_WAITCNT counts those of the Samples whose wave waited for that reason
NO_DISPATCH = "(no dispatch)"  # stands for the kernel of samples in the runtime's own copy kernels

_PLACE = {
    "code_object_id": pl.UInt32(),  # a row of the process's code_objects, if that is known
    "offset": pl.UInt64(),  # the address as the code object's ELF file has it
    # Only other tools' files, which come without the code, fill these three.
    "instruction": pl.Categorical(),
    "file": pl.Categorical(),
    "line": pl.UInt32(),
}
PLACE_COLUMNS = tuple(_PLACE)
_DISPATCH = {"process_id": pl.UInt32(), "dispatch_id": pl.UInt64()}  # the id is null for NO_DISPATCH
# Rows add up: a place may have several for one dispatch and counter.
INSTRUCTION_COUNT_SCHEMA = pl.Schema(
    _DISPATCH | _PLACE | {"counter": pl.Categorical(), "value": pl.Float64()} | PROCESS_KEY
)


class Sampling(NamedTuple):
    """How a process's PC samples were taken. Other tools' files may not say how often."""

    method: str  # host_trap or stochastic
    unit: str | None = None  # time, in microseconds, or cycles
    interval: int | None = None


def summed_by_dispatch_columns(
    counts: Iterable[pl.DataFrame], dispatches: pl.DataFrame, columns: Sequence[str]
) -> pl.DataFrame:
    """One process's counts, summed for each place and counter over dispatches that agree in `columns`."""
    keys = [*columns, *PLACE_COLUMNS, "counter"]
    labels = dispatches.select("dispatch_id", *columns)

    def summed(table: pl.DataFrame) -> pl.DataFrame:
        return table.group_by(keys).agg(pl.col("value").sum())

    total = summed(INSTRUCTION_COUNT_SCHEMA.to_frame().join(labels, "dispatch_id", "left"))
    for table in counts:
        total = summed(pl.concat([total, summed(table.join(labels, "dispatch_id", "left"))]))
    return total.sort(keys, nulls_last=True)
