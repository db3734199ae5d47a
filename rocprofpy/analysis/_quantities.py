"""Values that are worked out for each dispatch, such as bytes read, from whichever counters a run has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rocprofpy._errors import RocprofpyError
from rocprofpy.analysis._columns import Column
from rocprofpy.analysis._report import SpreadKind
from rocprofpy.metrics._dimensions import INSTANCE, SHADER_ENGINE, XCC
from rocprofpy.metrics._evaluation import total
from rocprofpy.metrics._expressions import Arithmetic, Formula, Name, Reduce, parse, references
from rocprofpy.metrics._from_stored import NotStoredError, StoredEvaluator
from rocprofpy.results._derived import StoredCounters, stored_counters
from rocprofpy.results._profile import Batch, Counter, Process

_SPREAD_DIMENSIONS = {"channels": INSTANCE, "engines": SHADER_ENGINE}


def _vector_flops(kind: str) -> tuple[str]:
    add, multiply, transcendental, fused = (
        f"SQ_INSTS_VALU_{operation}_{kind}" for operation in ("ADD", "MUL", "TRANS", "FMA")
    )
    return (f"64*({add}+{multiply}+{transcendental}+2*{fused})",)


def _matrix_flops(*kinds: str) -> str:
    return "512*(" + "+".join(f"SQ_INSTS_VALU_MFMA_MOPS_{kind}" for kind in kinds) + ")"


# The first formula that can be computed is used.
_QUANTITIES: Mapping[str, tuple[str, ...]] = {
    "waves": ("SQ_WAVES", "Wavefronts"),
    "instructions": ("SQ_INSTS",),
    "vector_alu": ("SQ_INSTS_VALU", "VALUInsts*Wavefronts"),
    "matrix": ("SQ_INSTS_MFMA",),
    "scalar_alu": ("SQ_INSTS_SALU", "SALUInsts*Wavefronts"),
    "scalar_memory": ("SQ_INSTS_SMEM", "SFetchInsts*Wavefronts"),
    "vector_memory": (
        "SQ_INSTS_VMEM",
        "SQ_INSTS_VMEM_RD+SQ_INSTS_VMEM_WR",
        "TA_TOTAL_WAVEFRONTS_sum",
        "SQ_INSTS_TEX_LOAD+SQ_INSTS_TEX_STORE",
    ),
    "lds": ("SQ_INSTS_LDS", "LDSInsts*Wavefronts"),
    "branch": ("SQ_INSTS_BRANCH",),
    "l1_accesses": ("TCP_TOTAL_ACCESSES_sum",),
    "l1_lookups": ("TCP_TOTAL_CACHE_ACCESSES_sum",),
    "l2_reads": ("TCP_TCC_READ_REQ_sum",),
    "l2_writes": ("TCP_TCC_WRITE_REQ_sum",),
    "l2_hits": ("TCC_HIT_sum", "GL2C_HIT_sum"),
    "l2_misses": ("TCC_MISS_sum", "GL2C_MISS_sum"),
    "read_bytes": ("1024*FETCH_SIZE", "1024*FetchSize"),
    "written_bytes": ("1024*WRITE_SIZE", "1024*WriteSize"),
    "lds_conflict_cycles": ("SQ_LDS_BANK_CONFLICT", "SQC_LDS_BANK_CONFLICT"),
    "lds_cycles": ("SQ_LDS_IDX_ACTIVE", "SQC_LDS_IDX_ACTIVE"),
    "vector_f16": _vector_flops("F16"),
    "vector_f32": _vector_flops("F32"),
    "vector_f64": _vector_flops("F64"),
    "matrix_f8": (_matrix_flops("F8"),),
    "matrix_f16": (_matrix_flops("F16", "BF16"),),
    "matrix_f32": (_matrix_flops("F32"),),
    "matrix_f64": (_matrix_flops("F64"),),
}
_SPREAD_COUNTERS = {
    "channels": (
        "TCC_REQ",
        "TCC_RW_REQ",
        "TCC_READ",
        "TCC_MISS",
        "TCC_EA_RDREQ",
        "TCC_EA0_RDREQ",
        "GL2C_MISS",
    ),
    "engines": ("SQ_INSTS", "SQ_INSTS_VALU", "SQ_WAVES", "SQ_BUSY_CYCLES", "TCP_TOTAL_CACHE_ACCESSES"),
}


class DerivedColumns:
    """The columns that one process's counters give beyond themselves."""

    def __init__(
        self,
        process: Process,
        divisors: Mapping[str, Formula],
        with_quantities: bool,
        spread_kinds: Sequence[SpreadKind],
    ) -> None:
        candidates = {Column("weight", name): _spellings(divisor) for name, divisor in divisors.items()}
        if with_quantities:
            candidates |= _quantity_formulas()
        self._plans = [
            (source, dict(_computable(source, candidates)), dict(_spread_counters(source, spread_kinds)))
            for source in (stored_counters(process) if candidates else ())
        ]

    def of(self, batch: Batch) -> dict[Column, NDArray[np.float64]]:
        columns: dict[Column, NDArray[np.float64]] = {}
        for source, formulas, spreads in self._plans:
            if not (formulas or spreads):
                continue
            rows, evaluator = source.evaluator(batch)
            for column, values in _evaluated(evaluator, formulas, spreads) if len(rows) else ():
                if column not in columns:
                    columns[column] = np.full(len(batch.dispatches), np.nan)
                columns[column][rows] = values
        for column in [column for column in columns if column.kind == "weight"]:
            weight, ratio = columns[column], batch.counts.totals[column.name].to_numpy()
            weighted = columns[Column("weighted", column.name)] = np.where(weight == 0, 0, weight * ratio)
            weight[np.isnan(weighted)] = np.nan
        return columns


def _spellings(divisor: Formula) -> list[Formula]:
    """A divisor, and the same under the names that files have which keep only sums."""
    if divisor == Reduce(Name("SQ_WAVES"), "sum", None):
        return [divisor, *_quantity_formulas()[Column("quantity", "waves")]]
    return [divisor, _with_sums_named(divisor, "_sum"), _with_sums_named(divisor, "")]


def _with_sums_named(formula: Formula, suffix: str) -> Formula:
    match formula:
        case Reduce(Name(name), "sum", None):
            return Name(name + suffix)
        case Arithmetic(first, steps):
            named = tuple((symbol, _with_sums_named(operand, suffix)) for symbol, operand in steps)
            return Arithmetic(_with_sums_named(first, suffix), named)
    return formula


@cache
def _quantity_formulas() -> dict[Column, list[Formula]]:
    return {Column("quantity", name): list(map(parse, texts)) for name, texts in _QUANTITIES.items()}


def _computable(
    source: StoredCounters, candidates: Mapping[Column, Iterable[Formula]]
) -> Iterator[tuple[Column, Formula]]:
    for column, formulas in candidates.items():
        for formula in formulas:
            if all(used.name in source.catalogue for used, _ in references(formula)):
                with suppress(NotStoredError, RocprofpyError):
                    source.probe(formula)
                    yield column, formula
                    break


def _spread_counters(
    source: StoredCounters, kinds: Sequence[SpreadKind]
) -> Iterator[tuple[SpreadKind, Counter]]:
    for kind in kinds:
        counters = (source.counters[name] for name in _SPREAD_COUNTERS[kind] if name in source.counters)
        if found := next(
            (own for own in counters if own.dimensions.get(_SPREAD_DIMENSIONS[kind], 1) > 1), None
        ):
            yield kind, found


def _evaluated(
    evaluator: StoredEvaluator, formulas: Mapping[Column, Formula], spreads: Mapping[SpreadKind, Counter]
) -> Iterator[tuple[Column, NDArray[np.float64]]]:
    for column, formula in formulas.items():
        yield column, total(evaluator.evaluate(formula))
    for kind, counter in spreads.items():
        others = tuple(name for name in counter.dimensions if name not in (XCC, _SPREAD_DIMENSIONS[kind]))
        data = evaluator.evaluate(Reduce(Name(counter.name), "sum", others)).data
        for instance, values in enumerate(data.reshape(len(data), -1).T):
            yield Column(kind, counter.name, instance), values
