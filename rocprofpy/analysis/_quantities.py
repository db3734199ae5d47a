"""What reports speak of, such as bytes read, from whichever counters a run has for it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._dimensions import INSTANCE, SHADER_ENGINE, XCC
from rocprofpy.metrics._evaluation import total
from rocprofpy.metrics._expressions import Name, Node, Reduce, parse, references
from rocprofpy.metrics._from_stored import NotStoredError
from rocprofpy.results._derived import StoredCounters, stored_counters
from rocprofpy.results._profile import Batch, Counter, Process

PREFIX = "quantity "  # no counter has a space in its name
SPREADS = {"channels": INSTANCE, "engines": SHADER_ENGINE}


def _vector_flops(kind: str) -> tuple[str]:
    add, multiply, transcendental, fused = (
        f"SQ_INSTS_VALU_{operation}_{kind}" for operation in ("ADD", "MUL", "TRANS", "FMA")
    )
    return (f"64*({add}+{multiply}+{transcendental}+2*{fused})",)


def _matrix_flops(*kinds: str) -> str:
    return "512*(" + "+".join(f"SQ_INSTS_VALU_MFMA_MOPS_{kind}" for kind in kinds) + ")"


# The first formula that can be computed is used.
_FORMULAS: Mapping[str, tuple[str, ...]] = {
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


class Quantities:
    """After PREFIX, a column is named for its quantity, or for a spread's kind, counter and index."""

    def __init__(self, process: Process, spreads: bool) -> None:
        self._plans = [
            (source, dict(_formulas(source)), dict(_spreads(source)) if spreads else {})
            for source in stored_counters(process)
        ]

    def columns(self, batch: Batch) -> dict[str, NDArray[np.float64]]:
        columns: dict[str, NDArray[np.float64]] = {}

        def column(name: str) -> NDArray[np.float64]:
            return columns.setdefault(PREFIX + name, np.full(len(batch.dispatches), np.nan))

        for source, formulas, spreads in self._plans:
            if not (formulas or spreads):
                continue
            rows, evaluator = source.evaluator(batch)
            for name, formula in formulas.items() if len(rows) else ():
                column(name)[rows] = total(evaluator.evaluate(formula))
            for kind, counter in spreads.items() if len(rows) else ():
                others = tuple(name for name in counter.dimensions if name not in (XCC, SPREADS[kind]))
                values = evaluator.evaluate(Reduce(Name(counter.name), "sum", others))
                for index, own in enumerate(values.data.reshape(len(rows), -1).T):
                    column(f"{kind} {counter.name} {index}")[rows] = own
        return columns


def _formulas(source: StoredCounters) -> Iterator[tuple[str, Node]]:
    for name, texts in _FORMULAS.items():
        for formula in map(parse, texts):
            if all(used.name in source.catalogue for used, _ in references(formula)):
                with suppress(NotStoredError, RocprofpyError):
                    source.probe(formula)
                    yield name, formula
                    break


def _spreads(source: StoredCounters) -> Iterator[tuple[str, Counter]]:
    for kind, names in _SPREAD_COUNTERS.items():
        counters = (source.counters[name] for name in names if name in source.counters)
        if found := next((own for own in counters if own.dimensions.get(SPREADS[kind], 1) > 1), None):
            yield kind, found
