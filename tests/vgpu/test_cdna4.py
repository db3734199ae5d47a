"""gfx950's own instructions and counters. tests/libraries has Triton's use of them."""

import pytest
from support.rocm import virtual_runtime
from support.virtual import VirtualGpu, counts

pytestmark = pytest.mark.rocm7
OPERATIONS_IN_A_PRODUCT = 2 * 16 * 16 * 128 // 512
COUNTS = {
    "SQ_INSTS_VALU_FLOPS_FP32": 1 + 2 * 2 + 3 * 4,
    "SQ_INSTS_VALU_FLOPS_FP16": 4 * 2,
    "SQ_INSTS_VALU_FLOPS_FP32_TRANS": 5,
    "SQ_INSTS_VALU_FMA_F32": 2 + 3,
    "SQ_INSTS_LDS_LOAD": 6,
    "SQ_INSTS_LDS_STORE": 7,
    "SQ_INSTS_LDS_ATOMIC": 8,
    "SQ_INSTS_LDS": 6 + 7 + 8 + 9,
    "SQ_INSTS_LDS_LOAD_BANDWIDTH": 6 * 8,
    "SQ_INSTS_LDS_STORE_BANDWIDTH": 7 * 4,
    "SQ_INSTS_VALU_MFMA_F6F4": 10,
    "SQ_INSTS_VALU_MFMA_F8": 11,
    "SQ_INSTS_VALU_MFMA_MOPS_F6F4": 10 * OPERATIONS_IN_A_PRODUCT,
    "SQ_INSTS_VALU_MFMA_MOPS_F8": 11 * OPERATIONS_IN_A_PRODUCT,
}


def test_its_instructions_give_right_results_and_our_own_packets_count_them(tmp_path):
    gpu = VirtualGpu(virtual_runtime("gfx950"), tmp_path)
    result = gpu.profile(["--pmc", *COUNTS], gpu.build("cdna4"), env={"ROCPROFPY_AQLPROFILE": "none"})
    assert "six_bit_product passed" in result.stdout
    assert counts(result, "counted") == [COUNTS]
