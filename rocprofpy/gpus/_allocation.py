"""The registers and LDS that a GPU allocates for a kernel."""

from typing import NamedTuple

from rocprofpy.gpus._architectures import nearest_architecture

# The `lds_bytes` column is rounded as rocprofv3 rounds it on every GPU. Occupancy uses the GPU's own granule.
LDS_GRANULE_BYTES = 512

_WAVE32 = 1 << 10
_FULL_SET_OF_SGPRS = 128


class Registers(NamedTuple):
    """As allocated, which is in blocks."""

    vgpr_count: int
    agpr_count: int
    sgpr_count: int


def count_registers(architecture: str, rsrc1: int, rsrc3: int, properties: int) -> Registers:
    """The registers that a kernel's descriptor asks for, from three of its fields."""
    gpu = nearest_architecture(architecture)
    vector_blocks = (rsrc1 & 0x3F) + 1
    scalar = ((rsrc1 >> 6 & 0xF) // 2 + 1) * 16 if gpu.sgprs_per_simd else _FULL_SET_OF_SGPRS
    if gpu.agprs == "unified":
        # Six bits. AMD's profilers read five, and misreport kernels with over 128 VGPRs.
        vector = ((rsrc3 & 0x3F) + 1) * 4
        return Registers(vector, max(vector_blocks * 8 - vector, 0), scalar)
    vector = vector_blocks * (8 if wave_size_of(architecture, properties) == 32 else 4)
    return Registers(vector, vector if gpu.agprs == "separate" else 0, scalar)


def wave_size_of(architecture: str, properties: int) -> int:
    """The lanes in a kernel's waves, from its descriptor's `kernel_code_properties`."""
    return 32 if properties & _WAVE32 and nearest_architecture(architecture).wave_size == 32 else 64
