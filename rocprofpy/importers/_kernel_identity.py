"""Tells apart imported kernels of one name. The files lack their code, but have its registers and ids."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rocprofpy.binaries._kernel_codes import DIGEST_BYTES
from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.results._distinct import distinct_rows

REGISTERS = ("vgpr_count", "agpr_count", "sgpr_count")
VARIANT = "variant"

_HIGHEST_KERNEL_ID = 1 << 20  # the JSON format has an entry for every id up to the highest


def with_variants(passes: Sequence[ImportedProcess]) -> list[ImportedProcess]:
    """Adds a column with the kernel's id where one GPU ran several of its name, and with 0 elsewhere.

    Ids follow the order of loading, which can change between passes, so they count only where they must.
    """
    if not passes or not all("kernel_id" in process.dispatches.columns for process in passes):
        return [
            replace(process, dispatches=process.dispatches.with_columns(pl.lit(0).alias(VARIANT)))
            for process in passes
        ]
    is_shared = pl.len().over("kernel_name", "agent_id") > 1
    kernels = (
        distinct_rows(process.dispatches, ["kernel_name", "agent_id", "kernel_id"]).drop_nulls()
        for process in passes
    )
    shared = pl.concat(own.filter(is_shared)["kernel_name"] for own in kernels).unique()
    variant = pl.when(pl.col("kernel_name").is_in(shared.implode())).then("kernel_id").fill_null(0)
    return [
        replace(process, dispatches=process.dispatches.with_columns(variant.alias(VARIANT)))
        for process in passes
    ]


class KernelIdentities:
    """The code and the id of each kernel of a process, whose dispatches have their variants."""

    def __init__(self, dispatches: pl.DataFrame) -> None:
        registers = [name for name in REGISTERS if name in dispatches.columns]
        load = ["kernel_name", "agent_id", VARIANT]
        self._keys = [*load, *registers, *(name for name in ("kernel_id", "wave_size") if name in dispatches)]
        kernels = distinct_rows(dispatches, self._keys)
        # A trace may lack the registers that the counters of some of its dispatches come with.
        known = kernels.with_columns(pl.col(name).fill_null(pl.max(name).over(load)) for name in registers)
        turn = pl.col(VARIANT).rank("dense").over("kernel_name", "agent_id", *registers)
        codes = [_digest(row) for row in known.select(turn, *registers).iter_rows()]
        kernels = kernels.with_columns(kernel_code=pl.Series(codes, dtype=pl.Categorical))
        self._kernels = kernels.with_columns(new_id=_kernel_ids(kernels))
        self.table = self._kernels.with_columns(kernel_id="new_id")  # an id may be in several rows

    def added_to(self, dispatches: pl.DataFrame) -> pl.DataFrame:
        """A batch of the dispatches with their kernel_code and kernel_id."""
        found = dispatches.select(self._keys).join(
            self._kernels, self._keys, "left", nulls_equal=True, maintain_order="left"
        )
        return dispatches.with_columns(found["kernel_code"], kernel_id=found["new_id"])


def _digest(traits: tuple[int | None, ...]) -> str | None:
    turn, *registers = traits
    if turn == 1 and not any(registers):
        return None
    return hashlib.sha256(repr(traits).encode()).digest()[:DIGEST_BYTES].hex()


def _kernel_ids(kernels: pl.DataFrame) -> pl.Series:
    """The file's own ids, if it has them and each stands for one kernel. Otherwise new ones."""
    identity = ["kernel_name", "kernel_code"]
    if "kernel_id" in kernels.columns:
        ids = kernels.select("kernel_id", *identity).unique()["kernel_id"]
        if not ids.has_nulls() and ids.is_unique().all() and ids.is_between(1, _HIGHEST_KERNEL_ID).all():
            return kernels["kernel_id"]
    first_row = kernels.with_row_index().select(pl.min("index").over(identity)).to_series()
    return first_row.rank("dense")
