"""Tells apart imported kernels of one name. The files lack their code, but have its registers and ids."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rocprofpy.binaries._kernel_codes import DIGEST_BYTES
from rocprofpy.importers._imported_process import ImportedProcess

REGISTERS = ("vgpr_count", "agpr_count", "sgpr_count")
VARIANT = "variant"

_HIGHEST_KERNEL_ID = 1 << 20  # the JSON format has an entry for every id up to the highest
_ROWS_AT_A_TIME = 1 << 16  # grouping or joining a whole table takes several times its memory


def with_variants(passes: Sequence[ImportedProcess]) -> list[ImportedProcess]:
    """Adds a column with the kernel's id where one GPU ran several of its name, and with 0 elsewhere.

    Ids follow the order of loading, which can change between passes, so they count only where they must.
    """
    if not all("kernel_id" in process.dispatches.columns for process in passes):
        return [
            replace(process, dispatches=process.dispatches.with_columns(pl.lit(0).alias(VARIANT)))
            for process in passes
        ]
    is_shared = pl.len().over("kernel_name", "agent_id") > 1
    kernels = (
        _distinct(process.dispatches, ["kernel_name", "agent_id", "kernel_id"]).drop_nulls()
        for process in passes
    )
    shared = pl.concat(own.filter(is_shared)["kernel_name"] for own in kernels).unique()
    variant = pl.when(pl.col("kernel_name").is_in(shared.implode())).then("kernel_id").fill_null(0)
    return [
        replace(process, dispatches=process.dispatches.with_columns(variant.alias(VARIANT)))
        for process in passes
    ]


def with_kernel_codes(table: pl.DataFrame) -> pl.DataFrame:
    """Replaces the variants by a digest of the registers, and of which kernel of those alike it is."""
    registers = [name for name in REGISTERS if name in table.columns]
    load = ["kernel_name", "agent_id", VARIANT]
    kernels = _distinct(table, [*load, *registers])
    # A trace may lack the registers that the counters of some of its dispatches come with.
    known = kernels.with_columns(pl.col(name).fill_null(pl.max(name).over(load)) for name in registers)
    turn = pl.col(VARIANT).rank("dense").over("kernel_name", "agent_id", *registers)
    codes = [_digest(row) for row in known.select(turn, *registers).iter_rows()]
    kernels = kernels.with_columns(kernel_code=pl.Series(codes, dtype=pl.Categorical))
    return _with_kernel_ids(_with_column_of(table, kernels, "kernel_code").drop(VARIANT))


def _digest(traits: tuple[int | None, ...]) -> str | None:
    turn, *registers = traits
    if turn == 1 and not any(registers):
        return None
    return hashlib.sha256(repr(traits).encode()).digest()[:DIGEST_BYTES].hex()


def _with_kernel_ids(table: pl.DataFrame) -> pl.DataFrame:
    """The file's own, if it has them and each stands for one kernel."""
    kernel = ["kernel_name", "kernel_code"]
    if "kernel_id" in table.columns:
        ids = _distinct(table, ["kernel_id", *kernel])["kernel_id"]
        if not ids.has_nulls() and ids.is_unique().all() and ids.is_between(1, _HIGHEST_KERNEL_ID).all():
            return table
    return _with_column_of(table, _distinct(table, kernel).with_row_index("kernel_id", 1), "kernel_id")


def _distinct(table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    narrow = table.select(columns)
    pieces = (piece.unique(maintain_order=True) for piece in narrow.iter_slices(_ROWS_AT_A_TIME))
    return pl.concat([narrow.clear(), *pieces]).unique(maintain_order=True)


def _with_column_of(table: pl.DataFrame, kernels: pl.DataFrame, name: str) -> pl.DataFrame:
    """The table with one column of `kernels`, looked up by all its others."""
    keys = kernels.drop(name).columns
    pieces = (
        piece.join(kernels, keys, "left", nulls_equal=True, maintain_order="left")[name]
        for piece in table.select(keys).iter_slices(_ROWS_AT_A_TIME)
    )
    return table.with_columns(pl.concat(pieces))
