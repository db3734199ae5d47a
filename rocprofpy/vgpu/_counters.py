"""The hardware events that the virtual GPU can count, and how far each can be trusted.

An event is the sum of some of the simulator's tallies (device/tallies.h). The library is handed this
table at launch and faults when any other event is selected.
"""

from typing import Literal, NamedTuple

Fidelity = Literal["exact", "modelled"]


class Event(NamedTuple):
    name: str
    fidelity: Fidelity
    tallies: str


_FLAT_READS = "flat_read flat_atomic_return"
_FLAT_WRITES = "flat_write flat_atomic"
_VMEM_READS = f"{_FLAT_READS} buffer_read buffer_atomic_return"
_VMEM_WRITES = f"{_FLAT_WRITES} buffer_write buffer_atomic"
_VMEM = f"{_VMEM_READS} {_VMEM_WRITES} buffer_control"
_MFMA = "mfma_i8 mfma_f8 mfma_f16 mfma_bf16 mfma_xf32 mfma_f32 mfma_f64"
_FLOAT = " ".join(f"{kind}_f{bits}" for bits in (16, 32, 64) for kind in ("add", "mul", "fma", "trans"))
_VALU = f"{_FLOAT} int32 int64 cvt valu_other {_MFMA}"
_TA_FLAT = "ta_flat_read ta_flat_write ta_flat_atomic"
_TA_BUFFER = "ta_buffer_read ta_buffer_write ta_buffer_atomic"
_TA = f"{_TA_FLAT} {_TA_BUFFER}"
_L2_HITS = "l2_read_hits l2_write_hits l2_atomic_hits"
_L2_FILLS = "l2_read_misses l2_atomic_misses"
_L2_MISSES = f"{_L2_FILLS} l2_write_misses"
_LANES = "lanes_read lanes_written lanes_atomic lanes_atomic_return"

# AMD's name, which starts with the block; its id on gfx90a and on gfx942; the tallies.
_Row = tuple[str, int | None, int | None, str]

_EXACT: list[_Row] = [
    ("SPI_CSN_NUM_THREADGROUPS", 49, 49, "workgroups"),
    ("SPI_CSN_WAVE", 52, 52, "waves"),
    ("SQ_WAVES", 4, 4, "waves"),
    ("SQ_WAVES_EQ_64", 6, 6, "waves_full"),
    ("SQ_WAVES_LT_64", 7, 7, "waves_under_16 waves_under_32 waves_under_48 waves_under_64"),
    ("SQ_WAVES_LT_48", 8, 8, "waves_under_16 waves_under_32 waves_under_48"),
    ("SQ_WAVES_LT_32", 9, 9, "waves_under_16 waves_under_32"),
    ("SQ_WAVES_LT_16", 10, 10, "waves_under_16"),
    ("SQ_ITEMS", 14, 14, "work_items"),
    ("SQ_INSTS", 25, 25, f"{_VALU} {_VMEM} salu smem lds gds branch message internal"),
    ("SQ_INSTS_VALU", 26, 26, _VALU),
    ("SQ_INSTS_VALU_ADD_F16", 27, 27, "add_f16"),
    ("SQ_INSTS_VALU_MUL_F16", 28, 28, "mul_f16"),
    ("SQ_INSTS_VALU_FMA_F16", 29, 29, "fma_f16"),
    ("SQ_INSTS_VALU_TRANS_F16", 30, 30, "trans_f16"),
    ("SQ_INSTS_VALU_ADD_F32", 31, 31, "add_f32"),
    ("SQ_INSTS_VALU_MUL_F32", 32, 32, "mul_f32"),
    ("SQ_INSTS_VALU_FMA_F32", 33, 33, "fma_f32"),
    ("SQ_INSTS_VALU_TRANS_F32", 34, 34, "trans_f32"),
    ("SQ_INSTS_VALU_ADD_F64", 35, 35, "add_f64"),
    ("SQ_INSTS_VALU_MUL_F64", 36, 36, "mul_f64"),
    ("SQ_INSTS_VALU_FMA_F64", 37, 37, "fma_f64"),
    ("SQ_INSTS_VALU_TRANS_F64", 38, 38, "trans_f64"),
    ("SQ_INSTS_VALU_INT32", 39, 39, "int32"),
    ("SQ_INSTS_VALU_INT64", 40, 40, "int64"),
    ("SQ_INSTS_VALU_CVT", 41, 41, "cvt"),
    ("SQ_INSTS_VALU_MFMA_I8", 42, 42, "mfma_i8"),
    ("SQ_INSTS_VALU_MFMA_F16", 43, 43, "mfma_f16"),
    ("SQ_INSTS_VALU_MFMA_BF16", 44, 44, "mfma_bf16"),
    ("SQ_INSTS_VALU_MFMA_F32", 45, 45, "mfma_f32"),
    ("SQ_INSTS_VALU_MFMA_F64", 46, 46, "mfma_f64"),
    ("SQ_INSTS_VALU_MFMA_F8", None, 48, "mfma_f8"),
    ("SQ_INSTS_VALU_MFMA_MOPS_I8", 47, 49, "mops_i8"),
    ("SQ_INSTS_VALU_MFMA_MOPS_F16", 48, 50, "mops_f16"),
    ("SQ_INSTS_VALU_MFMA_MOPS_BF16", 49, 51, "mops_bf16"),
    ("SQ_INSTS_VALU_MFMA_MOPS_F32", 50, 52, "mops_f32"),
    ("SQ_INSTS_VALU_MFMA_MOPS_F64", 51, 53, "mops_f64"),
    ("SQ_INSTS_VALU_MFMA_MOPS_F8", None, 55, "mops_f8"),
    ("SQ_INSTS_MFMA", 52, 56, _MFMA),
    ("SQ_INSTS_VMEM_WR", 53, 57, _VMEM_WRITES),
    ("SQ_INSTS_VMEM_RD", 54, 58, _VMEM_READS),
    ("SQ_INSTS_VMEM", 55, 59, _VMEM),
    ("SQ_INSTS_SALU", 56, 60, "salu"),
    ("SQ_INSTS_SMEM", 57, 61, "smem"),
    ("SQ_INSTS_FLAT", 58, 62, f"{_FLAT_READS} {_FLAT_WRITES}"),
    ("SQ_INSTS_FLAT_LDS_ONLY", 59, None, "flat_lds_only"),
    ("SQ_INSTS_LDS", 60, 65, "lds flat_lds"),
    ("SQ_INSTS_GDS", 61, 66, "gds"),
    ("SQ_INSTS_EXP_GDS", 63, 68, "gds"),
    ("SQ_INSTS_BRANCH", 64, 69, "branch"),
    ("SQ_INSTS_SENDMSG", 65, 70, "message"),
    ("SQ_INSTS_VSKIPPED", 66, 71, ""),  # s_setvskip, the only way to skip, is a fault
    ("SQ_INSTS_SMEM_NORM", 188, 187, "smem smem"),
    ("SQ_ACTIVE_INST_VALU", 99, 104, _VALU),
    ("SQ_THREAD_CYCLES_VALU", 113, 118, "valu_lanes"),
    ("TA_TOTAL_WAVEFRONTS", 32, 29, _TA),
    ("TA_BUFFER_WAVEFRONTS", 44, 32, _TA_BUFFER),
    ("TA_BUFFER_READ_WAVEFRONTS", 45, 33, "ta_buffer_read"),
    ("TA_BUFFER_WRITE_WAVEFRONTS", 46, 34, "ta_buffer_write"),
    ("TA_BUFFER_ATOMIC_WAVEFRONTS", 47, 35, "ta_buffer_atomic"),
    ("TA_FLAT_WAVEFRONTS", 100, 51, _TA_FLAT),
    ("TA_FLAT_READ_WAVEFRONTS", 101, 52, "ta_flat_read"),
    ("TA_FLAT_WRITE_WAVEFRONTS", 102, 53, "ta_flat_write"),
    ("TA_FLAT_ATOMIC_WAVEFRONTS", 103, 54, "ta_flat_atomic"),
    ("TD_LOAD_WAVEFRONT", 25, 16, _TA),  # on silicon too, this includes stores
    ("TD_ATOMIC_WAVEFRONT", 26, 17, "ta_flat_atomic ta_buffer_atomic"),
    ("TD_COALESCABLE_WAVEFRONT", 32, 21, "ta_coalesced"),
    ("TD_STORE_WAVEFRONT", 27, 18, "ta_flat_write ta_buffer_write"),
    ("TCP_TA_TCP_STATE_READ", 27, 25, _TA),
    ("TCP_TOTAL_ACCESSES", 29, 27, _LANES),
    ("TCP_TOTAL_READ", 30, 28, "lanes_read"),
    ("TCP_TOTAL_WRITE", 32, 30, "lanes_written"),
    ("TCP_TOTAL_ATOMIC_WITH_RET", 38, 36, "lanes_atomic_return"),
    ("TCP_TOTAL_ATOMIC_WITHOUT_RET", 39, 37, "lanes_atomic"),
    ("TCP_TCC_WRITE_REQ", 70, 66, "l1_writes"),
]

_MODELLED: list[_Row] = [
    ("SQ_LDS_BANK_CONFLICT", 121, 126, "lds_conflict_cycles"),
    ("SQ_LDS_IDX_ACTIVE", 126, 131, "lds_passes lds_conflict_cycles"),
    ("TCP_TOTAL_CACHE_ACCESSES", 60, 60, "l1_lookups"),
    ("TCP_TCC_READ_REQ", 69, 65, "l1_read_misses"),  # exact as long as no line is read twice
    ("TCP_TCC_ATOMIC_WITH_RET_REQ", 71, 67, "l1_atomics_return"),
    ("TCP_TCC_ATOMIC_WITHOUT_RET_REQ", 72, 68, "l1_atomics"),
    ("TCC_REQ", 3, 3, f"{_L2_HITS} {_L2_MISSES}"),
    ("TCC_READ", 12, 12, "l2_read_hits l2_read_misses"),
    ("TCC_WRITE", 13, 13, "l2_write_hits l2_write_misses"),
    ("TCC_ATOMIC", 14, 14, "l2_atomic_hits l2_atomic_misses"),
    ("TCC_HIT", 17, 17, _L2_HITS),
    ("TCC_MISS", 19, 19, _L2_MISSES),
    ("TCC_WRITEBACK", 22, 22, "l2_lines_dirtied"),
    # gfx90a fills a 128-byte line with two requests. gfx942 takes one, and counts it as a bubble too.
    ("TCC_EA_RDREQ", 38, None, f"{_L2_FILLS} {_L2_FILLS}"),
    ("TCC_EA_RDREQ_32B", 39, None, ""),
    ("TCC_EA_WRREQ", 26, None, "l2_halves_dirtied"),
    ("TCC_EA_WRREQ_64B", 27, None, "l2_halves_dirtied"),
    ("TCC_EA0_RDREQ", None, 38, _L2_FILLS),
    ("TCC_EA0_RDREQ_32B", None, 39, ""),
    ("TCC_BUBBLE", None, 56, _L2_FILLS),
    ("TCC_EA0_WRREQ", None, 26, "l2_halves_dirtied"),
    ("TCC_EA0_WRREQ_64B", None, 27, "l2_halves_dirtied"),
]


def _index_events() -> dict[str, dict[tuple[str, int], Event]]:
    events: dict[str, dict[tuple[str, int], Event]] = {"gfx90a": {}, "gfx942": {}}
    classes: dict[Fidelity, list[_Row]] = {"exact": _EXACT, "modelled": _MODELLED}
    for kind, rows in classes.items():
        for name, on_gfx90a, on_gfx942, tallies in rows:
            for architecture, number in (("gfx90a", on_gfx90a), ("gfx942", on_gfx942)):
                if number is not None:
                    events[architecture][name.partition("_")[0], number] = Event(name, kind, tallies)
    return events


EVENTS = _index_events()


def fidelity(architecture: str, block: str, event: int) -> Fidelity | None:
    """How the virtual GPU counts the event that AMD numbers `event` in `block`. None if it cannot."""
    found = EVENTS.get(architecture, {}).get((block, event))
    return found.fidelity if found else None
