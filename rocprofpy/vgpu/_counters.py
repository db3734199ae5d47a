"""How the virtual GPU counts each hardware counter: as a sum of its own events (device/event_counts.h).

The table of counters has each one's id and fidelity. The library is handed the sums at launch, and faults
when any other counter is selected.
"""

from functools import cache

from rocprofpy.metrics._counter_table import COUNTERS, CounterRow, Fidelity
from rocprofpy.vgpu._devices import DEVICES, STABLE_POWER_LEVEL, Device

_FLAT_READS = "flat_read flat_atomic_return"
_FLAT_WRITES = "flat_write flat_atomic"
_VMEM_READS = f"{_FLAT_READS} buffer_read buffer_atomic_return"
_VMEM_WRITES = f"{_FLAT_WRITES} buffer_write buffer_atomic"
_VMEM = f"{_VMEM_READS} {_VMEM_WRITES} buffer_control"
_MFMA = "mfma_i8 mfma_f6f4 mfma_f8 mfma_f16 mfma_bf16 mfma_xf32 mfma_f32 mfma_f64"
_FLOAT = " ".join(f"{kind}_f{bits}" for bits in (16, 32, 64) for kind in ("add", "mul", "fma", "trans"))
_PACKED = " ".join(f"packed_{kind}_f{bits}" for bits in (16, 32) for kind in ("add", "mul", "fma"))
_LDS = "lds lds_load lds_store lds_atomic"
_VALU = f"{_FLOAT} {_PACKED} int32 int64 cvt valu_other {_MFMA}"
_TA_FLAT = "ta_flat_read ta_flat_write ta_flat_atomic"
_TA_BUFFER = "ta_buffer_read ta_buffer_write ta_buffer_atomic"
_TA = f"{_TA_FLAT} {_TA_BUFFER}"
_L2_HITS = "l2_read_hits l2_write_hits l2_atomic_hits"
_L2_FILLS = "l2_read_misses l2_atomic_misses"
_L2_MISSES = f"{_L2_FILLS} l2_write_misses"
_LANES = "lanes_read lanes_written lanes_atomic lanes_atomic_return"


def _flops(bits: int) -> str:
    """Of one lane. A packed instruction has twice those of a plain one."""
    plain = [f"{kind}_f{bits}" for kind in ("add", "mul", "fma", "fma")]
    return " ".join(plain + [f"packed_{name}" for name in plain if bits < 64] * 2)


EVENT_SUMS = {
    "SPI_CSN_NUM_THREADGROUPS": "workgroups",
    "SPI_CSN_WAVE": "waves",
    "SQ_WAVES": "waves",
    "SQ_WAVES_EQ_64": "waves_full",
    "SQ_WAVES_LT_64": "waves_under_16 waves_under_32 waves_under_48 waves_under_64",
    "SQ_WAVES_LT_48": "waves_under_16 waves_under_32 waves_under_48",
    "SQ_WAVES_LT_32": "waves_under_16 waves_under_32",
    "SQ_WAVES_LT_16": "waves_under_16",
    "SQ_ITEMS": "work_items",
    "SQ_INSTS": f"{_VALU} {_VMEM} {_LDS} salu smem gds branch message internal",
    "SQ_INSTS_VALU": _VALU,
    "SQ_INSTS_VALU_ADD_F16": "add_f16 packed_add_f16",
    "SQ_INSTS_VALU_MUL_F16": "mul_f16 packed_mul_f16",
    "SQ_INSTS_VALU_FMA_F16": "fma_f16 packed_fma_f16",
    "SQ_INSTS_VALU_TRANS_F16": "trans_f16",
    "SQ_INSTS_VALU_ADD_F32": "add_f32 packed_add_f32",
    "SQ_INSTS_VALU_MUL_F32": "mul_f32 packed_mul_f32",
    "SQ_INSTS_VALU_FMA_F32": "fma_f32 packed_fma_f32",
    "SQ_INSTS_VALU_TRANS_F32": "trans_f32",
    "SQ_INSTS_VALU_ADD_F64": "add_f64",
    "SQ_INSTS_VALU_MUL_F64": "mul_f64",
    "SQ_INSTS_VALU_FMA_F64": "fma_f64",
    "SQ_INSTS_VALU_TRANS_F64": "trans_f64",
    "SQ_INSTS_VALU_INT32": "int32",
    "SQ_INSTS_VALU_INT64": "int64",
    "SQ_INSTS_VALU_CVT": "cvt",
    "SQ_INSTS_VALU_MFMA_I8": "mfma_i8",
    "SQ_INSTS_VALU_MFMA_F16": "mfma_f16",
    "SQ_INSTS_VALU_MFMA_BF16": "mfma_bf16",
    "SQ_INSTS_VALU_MFMA_F32": "mfma_f32",
    "SQ_INSTS_VALU_MFMA_F64": "mfma_f64",
    "SQ_INSTS_VALU_MFMA_F8": "mfma_f8",
    "SQ_INSTS_VALU_MFMA_MOPS_I8": "mops_i8",
    "SQ_INSTS_VALU_MFMA_MOPS_F16": "mops_f16",
    "SQ_INSTS_VALU_MFMA_MOPS_BF16": "mops_bf16",
    "SQ_INSTS_VALU_MFMA_MOPS_F32": "mops_f32",
    "SQ_INSTS_VALU_MFMA_MOPS_F64": "mops_f64",
    "SQ_INSTS_VALU_MFMA_MOPS_F8": "mops_f8",
    "SQ_INSTS_VALU_MFMA_F6F4": "mfma_f6f4",
    "SQ_INSTS_VALU_MFMA_XF32": "mfma_xf32",
    "SQ_INSTS_VALU_MFMA_MOPS_F6F4": "mops_f6f4",
    "SQ_INSTS_VALU_MFMA_MOPS_XF32": "mops_xf32",
    **{f"SQ_INSTS_VALU_FLOPS_FP{bits}": _flops(bits) for bits in (16, 32, 64)},
    **{f"SQ_INSTS_VALU_FLOPS_FP{bits}_TRANS": f"trans_f{bits}" for bits in (16, 32, 64)},
    "SQ_INSTS_VALU_IOPS": "int32 int64",  # AMD does not say which instructions count for more than one
    "SQ_INSTS_MFMA": _MFMA,
    "SQ_INSTS_VMEM_WR": _VMEM_WRITES,
    "SQ_INSTS_VMEM_RD": _VMEM_READS,
    "SQ_INSTS_VMEM": _VMEM,
    "SQ_INSTS_SALU": "salu",
    "SQ_INSTS_SMEM": "smem",
    "SQ_INSTS_FLAT": f"{_FLAT_READS} {_FLAT_WRITES}",
    "SQ_INSTS_FLAT_LDS_ONLY": "flat_lds_only",
    "SQ_INSTS_LDS": f"{_LDS} flat_lds",
    "SQ_INSTS_LDS_LOAD": "lds_load",
    "SQ_INSTS_LDS_STORE": "lds_store",
    "SQ_INSTS_LDS_ATOMIC": "lds_atomic",
    "SQ_INSTS_LDS_LOAD_BANDWIDTH": "lds_64b_loaded",
    "SQ_INSTS_LDS_STORE_BANDWIDTH": "lds_64b_stored",
    "SQ_INSTS_LDS_ATOMIC_BANDWIDTH": "lds_64b_updated",
    "SQ_INSTS_EXP": "",  # only graphics exports
    "SQ_INSTS_GDS": "gds",
    "SQ_INSTS_EXP_GDS": "gds",
    "SQ_INSTS_BRANCH": "branch",
    "SQ_INSTS_SENDMSG": "message",
    "SQ_INSTS_VSKIPPED": "",  # s_setvskip, the only way to skip, is a fault
    "SQ_INSTS_SMEM_NORM": "smem smem",
    "SQ_ACTIVE_INST_VALU": _VALU,
    "SQ_THREAD_CYCLES_VALU": "valu_lanes",
    "TA_TOTAL_WAVEFRONTS": _TA,
    "TA_BUFFER_WAVEFRONTS": _TA_BUFFER,
    "TA_BUFFER_READ_WAVEFRONTS": "ta_buffer_read",
    "TA_BUFFER_WRITE_WAVEFRONTS": "ta_buffer_write",
    "TA_BUFFER_ATOMIC_WAVEFRONTS": "ta_buffer_atomic",
    "TA_FLAT_WAVEFRONTS": _TA_FLAT,
    "TA_FLAT_READ_WAVEFRONTS": "ta_flat_read",
    "TA_FLAT_WRITE_WAVEFRONTS": "ta_flat_write",
    "TA_FLAT_ATOMIC_WAVEFRONTS": "ta_flat_atomic",
    "TD_LOAD_WAVEFRONT": _TA,  # on silicon too, this includes stores
    "TD_ATOMIC_WAVEFRONT": "ta_flat_atomic ta_buffer_atomic",
    "TD_COALESCABLE_WAVEFRONT": "ta_coalesced",
    "TD_STORE_WAVEFRONT": "ta_flat_write ta_buffer_write",
    "TCP_TA_TCP_STATE_READ": _TA,
    "TCP_TOTAL_ACCESSES": _LANES,
    "TCP_TOTAL_READ": "lanes_read",
    "TCP_TOTAL_WRITE": "lanes_written",
    "TCP_TOTAL_ATOMIC_WITH_RET": "lanes_atomic_return",
    "TCP_TOTAL_ATOMIC_WITHOUT_RET": "lanes_atomic",
    "TCP_TCC_WRITE_REQ": "l1_writes",
    "SQ_LDS_BANK_CONFLICT": "lds_conflict_cycles",
    "SQ_LDS_IDX_ACTIVE": "lds_passes lds_conflict_cycles",
    "TCP_TOTAL_CACHE_ACCESSES": "l1_lookups",
    "TCP_TCC_READ_REQ": "l1_read_misses",  # exact as long as no line is read twice
    "TCP_TCC_ATOMIC_WITH_RET_REQ": "l1_atomics_return",
    "TCP_TCC_ATOMIC_WITHOUT_RET_REQ": "l1_atomics",
    "TCC_REQ": f"{_L2_HITS} {_L2_MISSES}",
    "TCC_READ": "l2_read_hits l2_read_misses",
    "TCC_WRITE": "l2_write_hits l2_write_misses",
    "TCC_ATOMIC": "l2_atomic_hits l2_atomic_misses",
    "TCC_HIT": _L2_HITS,
    "TCC_MISS": _L2_MISSES,
    "TCC_WRITEBACK": "l2_lines_dirtied",
    # gfx90a fills a 128-byte line with two requests, and the others with one.
    "TCC_EA_RDREQ": f"{_L2_FILLS} {_L2_FILLS}",
    "TCC_EA_RDREQ_32B": "",
    "TCC_EA_WRREQ": "l2_halves_dirtied",
    "TCC_EA_WRREQ_64B": "l2_halves_dirtied",
    "TCC_EA0_RDREQ": _L2_FILLS,
    "TCC_EA0_RDREQ_32B": "",
    "TCC_EA0_RDREQ_64B": "",
    "TCC_EA0_RDREQ_128B": _L2_FILLS,
    "TCC_BUBBLE": _L2_FILLS,
    "TCC_EA0_WRREQ": "l2_halves_dirtied",
    "TCC_EA0_WRREQ_64B": "l2_halves_dirtied",
    # Radeon's own. Global and scratch instructions are flat ones there too, and no texture instructions.
    "SQ_INSTS_TEX_LOAD": "buffer_read buffer_atomic_return",
    "SQ_INSTS_TEX_STORE": "buffer_write buffer_atomic",
    "TA_BUFFER_LOAD_WAVEFRONTS": "ta_buffer_read",
    "TA_BUFFER_STORE_WAVEFRONTS": "ta_buffer_write",
    "SQC_LDS_BANK_CONFLICT": "lds_conflict_cycles",
    "SQC_LDS_IDX_ACTIVE": "lds_passes lds_conflict_cycles",
    "GL2C_HIT": _L2_HITS,
    "GL2C_MISS": _L2_MISSES,
    "GL2C_MC_RDREQ": _L2_FILLS,
    "GL2C_EA_RDREQ": _L2_FILLS,
    "GL2C_EA_RDREQ_32B": "",
    "GL2C_EA_RDREQ_64B": "",
    "GL2C_EA_RDREQ_96B": "",
    "GL2C_EA_RDREQ_128B": _L2_FILLS,
    "GL2C_EA_RDREQ_256B": _L2_FILLS,
    "GL2C_MC_WRREQ": "l2_halves_dirtied",
    "GL2C_EA_WRREQ": "l2_halves_dirtied",
    "GL2C_EA_WRREQ_64B": "l2_halves_dirtied",
}
# These count the reads of whole lines only on GPUs that lack the other counter.
_SUPERSEDED_BY = {"TCC_BUBBLE": "TCC_EA0_RDREQ_128B", "GL2C_EA_RDREQ_128B": "GL2C_EA_RDREQ_256B"}
# In any power state but a stable one, a Radeon's other counters read 0.
_ALWAYS_POWERED = ("SQ_WAVES",)


@cache
def simulated_counters(architecture: str) -> dict[tuple[str, int], CounterRow]:
    """The counters that the virtual GPU has, by their block and event id."""
    has_bubbles = DEVICES[architecture].memory_read_bytes == 128
    rows = [COUNTERS[name] for name in EVENT_SUMS if has_bubbles or name != "TCC_BUBBLE"]
    return {(row.block, event): row for row in rows if (event := row.event_on(architecture)) is not None}


def events_of(architecture: str, name: str) -> str:
    """The events that a counter adds up."""
    larger = _SUPERSEDED_BY.get(name)
    return "" if larger and COUNTERS[larger].event_on(architecture) is not None else EVENT_SUMS[name]


def event_sums(device: Device) -> dict[str, str]:
    """What each of a GPU's counters adds up, by its block and event id."""
    is_stable = device.power_level == STABLE_POWER_LEVEL
    return {
        f"{block} {event}": events_of(device.architecture, row.name)
        if is_stable or row.name in _ALWAYS_POWERED
        else ""
        for (block, event), row in simulated_counters(device.architecture).items()
    }


def fidelity(architecture: str, block: str, event: int) -> Fidelity | None:
    """How the virtual GPU counts the event that AMD numbers `event` in `block`. None if it cannot."""
    row = simulated_counters(architecture).get((block, event)) if architecture in DEVICES else None
    return row.fidelity if row else None
