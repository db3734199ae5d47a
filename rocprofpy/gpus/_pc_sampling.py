"""What each kind of GPU offers for PC sampling."""

from collections.abc import Mapping
from typing import NamedTuple

HOST_TRAP, STOCHASTIC = "host_trap", "stochastic"
UNITS = {HOST_TRAP: "time", STOCHASTIC: "cycles"}  # of each method's interval; time is in microseconds

Bits = tuple[int, int]  # the first, and how many

# Where a wave ran, in a sample's word of hardware ids. The names are rocprofv3's.
_GFX9_IDS = {
    "wave_id": (0, 4),
    "simd_id": (4, 2),
    "pipe_id": (6, 2),
    "cu_or_wgp_id": (8, 4),
    "shader_array_id": (12, 1),
    "shader_engine_id": (13, 3),
    "workgroup_id": (16, 4),
    "vm_id": (20, 4),
    "queue_id": (24, 3),
    "microengine_id": (30, 2),
}
_GFX12_IDS = {
    "wave_id": (0, 5),
    "simd_id": (14, 2),
    "pipe_id": (20, 2),
    "cu_or_wgp_id": (10, 4),
    "shader_array_id": (16, 1),
    "shader_engine_id": (18, 2),
    "workgroup_id": (23, 5),
    "vm_id": (28, 4),
    "queue_id": (5, 4),
    "microengine_id": (17, 1),
}
HARDWARE_IDS = tuple(_GFX9_IDS)


class PcSampling(NamedTuple):
    """The methods, best first, each with the first revision of the driver's interface that is safe."""

    methods: Mapping[str, tuple[int, int]]
    hardware_ids: Mapping[str, Bits] = _GFX9_IDS
    shortest_trap_interval_us: int = 1
    marks_late_addresses: bool = False  # a stochastic sample may say that its address is two words too far


CDNA2_SAMPLING = PcSampling({HOST_TRAP: (0, 1)})
CDNA3_SAMPLING = PcSampling({STOCHASTIC: (1, 3), HOST_TRAP: (0, 3)})
CDNA4_SAMPLING = PcSampling({STOCHASTIC: (1, 4), HOST_TRAP: (1, 2)}, marks_late_addresses=True)
RDNA4_SAMPLING = PcSampling({HOST_TRAP: (1, 5)}, _GFX12_IDS, shortest_trap_interval_us=512)
