"""Sets of counters for common questions, narrowed to what each GPU has."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words
from rocprofpy.metrics._definitions import Catalogue
from rocprofpy.run._fidelity import UNAVAILABLE, name_fidelity


class _Preset(NamedTuple):
    needs: str  # one of these, or it would not answer its question
    names: str
    stand_ins: Mapping[str, str] = {}  # by a name, those that serve for it on a GPU that lacks it


_MATRIX_OPERATIONS = " ".join(
    f"SQ_INSTS_VALU_MFMA_MOPS_{kind}" for kind in ("F6F4", "I8", "F8", "F16", "BF16", "F32", "F64")
)
# gfx950 counts the operations themselves, packed ones included. Other GPUs count each kind of instruction.
_VECTOR_OPERATIONS = {
    f"SQ_INSTS_VALU_FLOPS_FP{bits}{suffix}": " ".join(f"SQ_INSTS_VALU_{kind}_F{bits}" for kind in kinds)
    for bits in (16, 32, 64)
    for suffix, kinds in (("", ("ADD", "MUL", "FMA")), ("_TRANS", ("TRANS",)))
}
_CACHES = (
    "TCP_TOTAL_ACCESSES_sum TCP_TOTAL_CACHE_ACCESSES_sum TCP_TCC_READ_REQ_sum TCP_TCC_WRITE_REQ_sum "
    "TCP_TCC_ATOMIC_WITH_RET_REQ_sum TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum TCC_REQ_sum L2CacheHit FETCH_SIZE "
    "WRITE_SIZE"
)
_ON_RADEON = {
    "SQ_INSTS_VMEM": "SQ_INSTS_FLAT SQ_INSTS_TEX_LOAD SQ_INSTS_TEX_STORE",
    "SQ_LDS_IDX_ACTIVE": "SQC_LDS_IDX_ACTIVE",
    "SQ_LDS_BANK_CONFLICT": "SQC_LDS_BANK_CONFLICT",
}
PRESETS = {
    # Two passes hold 16 SQ counters, of which one is counted in both to match them.
    "verdict": _Preset(
        "TCP_TOTAL_CACHE_ACCESSES_sum GL2C_HIT_sum",
        "SQ_WAVES SQ_INSTS SQ_INSTS_VALU SQ_INSTS_SALU VALUUtilization SQ_VALU_MFMA_BUSY_CYCLES "
        "SQ_LDS_IDX_ACTIVE SQ_LDS_BANK_CONFLICT SQ_LDS_UNALIGNED_STALL SQ_BUSY_CU_CYCLES SQ_WAVE_CYCLES "
        "SQ_WAIT_ANY SQ_WAIT_INST_ANY SQ_ACTIVE_INST_ANY TA_TA_BUSY_sum TA_TOTAL_WAVEFRONTS_sum "
        f"TA_FLAT_READ_WAVEFRONTS_sum TA_BUFFER_READ_WAVEFRONTS_sum {_CACHES}",
        {"SQ_VALU_MFMA_BUSY_CYCLES": f"SQ_INSTS_MFMA {_MATRIX_OPERATIONS}"},
    ),
    "instructions": _Preset(
        "SQ_INSTS_VALU",
        "SQ_WAVES SQ_INSTS SQ_INSTS_VALU SQ_INSTS_SALU SQ_INSTS_VMEM SQ_INSTS_SMEM "
        "SQ_INSTS_LDS SQ_INSTS_BRANCH",
    ),
    "memory": _Preset(
        "FETCH_SIZE",
        f"SQ_WAVES SQ_INSTS_VMEM SQ_INSTS_VMEM_RD VALUUtilization {_CACHES}",
    ),
    "lds": _Preset(
        "SQ_LDS_BANK_CONFLICT SQC_LDS_BANK_CONFLICT",
        "SQ_WAVES SQ_INSTS_LDS SQ_LDS_IDX_ACTIVE SQ_LDS_BANK_CONFLICT SQ_LDS_UNALIGNED_STALL",
    ),
    "roofline": _Preset(
        "SQ_INSTS_VALU_FMA_F32",
        f"{' '.join(_VECTOR_OPERATIONS)} {_MATRIX_OPERATIONS} SQ_INSTS_VALU FETCH_SIZE WRITE_SIZE",
        _VECTOR_OPERATIONS,
    ),
}
PRESETS["full"] = _Preset(
    "SQ_WAVES",
    " ".join(preset.names for preset in PRESETS.values())
    + " SQ_INSTS_MFMA SQ_INSTS_VALU_CVT GPUBusy VALUBusy MemUnitBusy",
    _VECTOR_OPERATIONS,
)


def preset_names(given: Sequence[str]) -> tuple[str, ...]:
    names = tuple(name.lower() for name in split_words(given))
    for name in names or ([""] if given else []):
        if name not in PRESETS:
            raise RocprofpyError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
    return names


def preset_counters(presets: Sequence[str], catalogue: Catalogue, virtual: bool) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for preset in presets for name in _available(preset, catalogue, virtual)))


def _available(preset: str, catalogue: Catalogue, virtual: bool) -> list[str]:
    def has(name: str) -> bool:
        return name in catalogue and not (virtual and name_fidelity(catalogue, name) == UNAVAILABLE)

    others = [name for name, own in PRESETS.items() if any(map(has, own.needs.split()))]
    if preset not in others:
        advice = f"It has {', '.join(others)}." if others else "Name counters with --pmc."
        raise RocprofpyError(f"{catalogue.architecture} lacks the counters of the preset {preset}. {advice}")
    _, names, stand_ins = PRESETS[preset]
    wanted = (name if has(name) else {**_ON_RADEON, **stand_ins}.get(name, "") for name in names.split())
    return list(filter(has, " ".join(wanted).split()))
