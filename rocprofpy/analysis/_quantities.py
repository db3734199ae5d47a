"""Values that are worked out for each dispatch, such as bytes read, from whichever counters a run has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache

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


MATRIX_KINDS = tuple(f"matrix_{kind}" for kind in ("f6f4", "i8", "f8", "f16", "bf16", "f32", "f64"))
FLOAT_TYPES = ("f16", "f32", "f64")
FLOPS_OF_OPERATION = {"add": 1, "mul": 1, "trans": 1, "fma": 2}

_ARITHMETIC = (
    {kind: (f"512*SQ_INSTS_VALU_MFMA_MOPS_{kind.removeprefix('matrix_').upper()}",) for kind in MATRIX_KINDS}
    # Instructions, of which a packed one counts once.
    | {
        f"{operation}_{kind}": (f"SQ_INSTS_VALU_{operation}_{kind}".upper(),)
        for operation in FLOPS_OF_OPERATION
        for kind in FLOAT_TYPES
    }
    # Operations of one lane, packed ones included.
    | {
        f"lane_flops_{kind}": (f"SQ_INSTS_VALU_FLOPS_FP{kind[1:]}+SQ_INSTS_VALU_FLOPS_FP{kind[1:]}_TRANS",)
        for kind in FLOAT_TYPES
    }
)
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
        "SQ_INSTS_FLAT+SQ_INSTS_TEX_LOAD+SQ_INSTS_TEX_STORE",
        "TA_TOTAL_WAVEFRONTS_sum",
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
    "lds_unaligned_cycles": ("SQ_LDS_UNALIGNED_STALL",),
    "vector_loads": ("SQ_INSTS_VMEM_RD", "TA_FLAT_READ_WAVEFRONTS_sum+TA_BUFFER_READ_WAVEFRONTS_sum"),
    "l2_requests": ("TCC_REQ_sum", "TCC_HIT_sum+TCC_MISS_sum", "GL2C_HIT_sum+GL2C_MISS_sum"),
    "l2_atomics": ("TCP_TCC_ATOMIC_WITH_RET_REQ_sum+TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum", "TCC_ATOMIC_sum"),
    "conversions": ("SQ_INSTS_VALU_CVT",),
    "vector_alu_cycles": ("SQ_ACTIVE_INST_VALU",),
    "lane_cycles": ("SQ_THREAD_CYCLES_VALU",),
    "active_lanes_percent": ("VALUUtilization",),
    "scalar_alu_cycles": ("SQ_ACTIVE_INST_SCA",),
    "matrix_cycles": ("SQ_VALU_MFMA_BUSY_CYCLES",),
    "address_cycles": ("TA_TA_BUSY_sum",),
    "address_percent": ("MemUnitBusy",),
    "busy_unit_cycles": ("SQ_BUSY_CU_CYCLES",),
    "wave_cycles": ("SQ_WAVE_CYCLES",),
    "waiting_cycles": ("SQ_WAIT_ANY",),
    "issue_wait_cycles": ("SQ_WAIT_INST_ANY",),
    "executing_cycles": ("SQ_ACTIVE_INST_ANY",),
    **_ARITHMETIC,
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
        self._plans = []
        for source in stored_counters(process) if candidates or with_quantities else ():
            formulas = dict(_computable(source, candidates))
            if with_quantities:
                formulas |= _computable_quantities(_Contents.of(source, process))
            self._plans.append((source, formulas, dict(_spread_counters(source, spread_kinds))))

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


def lacking_counters(process: Process | None, quantity: str) -> list[str]:
    """What to collect for a quantity: the inputs that are absent, or its usual name if all of them are."""
    formulas = _quantity_formulas()[Column("quantity", quantity)]
    choices = [[used.name for used, _ in references(formula)] for formula in formulas]
    names = choices[0]
    for source in stored_counters(process)[:1] if process else ():
        names = next((own for own in choices if all(name in source.catalogue for name in own)), names)
        needed = source.catalogue.to_json([name for name in names if name in source.catalogue])
        inputs = [entry["name"] for entry in needed if entry.get("block")]
        absent = [name for name in inputs if source.counters.keys().isdisjoint((name, f"{name}_sum"))]
        if 0 < len(absent) < len(inputs):
            return sorted(absent)
    return names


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


@dataclass(frozen=True)
class _Contents:
    """Stored counters, equal to any others from which the same formulas can be computed."""

    description: str
    source: StoredCounters = field(compare=False)

    @classmethod
    def of(cls, source: StoredCounters, process: Process) -> "_Contents":
        agent, shapes = source.agent, {name: own.dimensions for name, own in source.counters.items()}
        return cls(repr((agent.architecture, list(agent.properties), shapes, process.definitions)), source)


@lru_cache(maxsize=8)  # the ranks of a job all have the same
def _computable_quantities(contents: _Contents) -> Mapping[Column, Formula]:
    return dict(_computable(contents.source, _quantity_formulas()))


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
