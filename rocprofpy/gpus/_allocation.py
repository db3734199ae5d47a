"""The registers and LDS that a GPU allocates for a kernel."""

from typing import NamedTuple

UNIFIED_REGISTER_FILE = ("gfx90a", "gfx94", "gfx95")
_WAVE32 = 1 << 10


class Registers(NamedTuple):
    """As allocated, which is in blocks."""

    vgpr_count: int
    agpr_count: int
    sgpr_count: int


def count_registers(architecture: str, rsrc1: int, rsrc3: int, properties: int) -> Registers:
    vector_blocks = (rsrc1 & 0x3F) + 1
    scalar = ((rsrc1 >> 6 & 0xF) // 2 + 1) * 16
    if architecture.startswith(UNIFIED_REGISTER_FILE):
        # Six bits. AMD's profilers read five, and misreport kernels with over 128 VGPRs.
        vector = ((rsrc3 & 0x3F) + 1) * 4
        return Registers(vector, max(vector_blocks * 8 - vector, 0), scalar)
    if architecture.startswith(("gfx8", "gfx9")):
        return Registers(vector_blocks * 4, vector_blocks * 4 if architecture == "gfx908" else 0, scalar)
    return Registers(vector_blocks * (8 if properties & _WAVE32 else 4), 0, 128)


LDS_GRANULE_BYTES = 512
