"""The GPUs that can be simulated."""

from dataclasses import dataclass, replace

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._architectures import ARCHITECTURES
from rocprofpy.gpus._products import PRODUCTS

PCI_VENDOR_ID = 0x1002
PCIE_LANES = 16
STABLE_POWER_LEVEL = "profile_standard"
_AUTO_POWER = "power=auto"


@dataclass(frozen=True)
class Device:
    """A product in the table of GPUs, with what only a simulator has to know about it."""

    product: str
    firmware_version: int
    shader_engines: int  # of the whole device, as are the channels
    l2_channels: int
    cu_slots_per_array: int
    l1_bytes: int
    l1_line_bytes: int
    l2_bytes_per_xcc: int
    memory_bytes: int
    memory_read_bytes: int  # the most that L2 asks for at once
    memory_bus_bits: int
    memory_clock_mhz: int
    clock_mhz: int
    pcie_gigatransfers_per_s: int
    xgmi_gb_per_s: int  # of one link, each way. 0 without such links
    arrays_per_engine: int = 1
    l2_line_bytes: int = 128
    drm_family: int = 141
    brand: str = "Instinct"
    fused_off: tuple[tuple[int, int, int], ...] = ()  # the engine, array and number of each absent WGP
    power_level: str = STABLE_POWER_LEVEL

    @property
    def architecture(self) -> str:
        return PRODUCTS[self.product].architecture

    @property
    def pci_device_id(self) -> int:
        return PRODUCTS[self.product].pci_device_ids[0]

    @property
    def compute_units(self) -> int:
        return PRODUCTS[self.product].compute_units

    @property
    def xccs(self) -> int:
        return ARCHITECTURES[self.architecture].most_xccs

    @property
    def lds_bytes(self) -> int:
        """The most that a workgroup can have. A Radeon's two CUs have this much each."""
        architecture = ARCHITECTURES[self.architecture]
        return architecture.lds_bytes // architecture.cus_per_workgroup

    @property
    def fused_off_wgps(self) -> int:
        """As a mask, for device/layout.h."""
        arrays, wgps = self.arrays_per_engine, self.cu_slots_per_array // 2
        return sum(1 << (engine * arrays + array) * wgps + wgp for engine, array, wgp in self.fused_off)

    @property
    def is_accelerator(self) -> bool:
        """It has no display, and its SRAM has error correction."""
        return self.brand == "Instinct"

    @property
    def marketing_name(self) -> str:
        return f"Virtual AMD {self.brand} {self.product}"


_DEVICES = [
    Device(
        product="MI210",
        firmware_version=78,
        shader_engines=8,
        l2_channels=32,
        cu_slots_per_array=16,
        l1_bytes=16 << 10,
        l1_line_bytes=64,
        l2_bytes_per_xcc=8 << 20,
        memory_bytes=64 << 30,
        memory_read_bytes=64,
        memory_bus_bits=4096,
        memory_clock_mhz=1600,
        clock_mhz=1700,
        pcie_gigatransfers_per_s=16,
        xgmi_gb_per_s=50,
    ),
    Device(
        product="MI300X",
        firmware_version=150,
        shader_engines=32,
        l2_channels=128,
        cu_slots_per_array=10,
        l1_bytes=32 << 10,
        l1_line_bytes=128,
        l2_bytes_per_xcc=4 << 20,
        memory_bytes=192 << 30,
        memory_read_bytes=128,
        memory_bus_bits=8192,
        memory_clock_mhz=1300,
        clock_mhz=2100,
        pcie_gigatransfers_per_s=32,
        xgmi_gb_per_s=64,
    ),
    Device(
        product="MI350X",
        firmware_version=23,  # from 24, ROCr expects firmware that takes scratch back by itself
        shader_engines=32,
        l2_channels=128,
        cu_slots_per_array=9,
        l1_bytes=32 << 10,
        l1_line_bytes=128,
        l2_bytes_per_xcc=4 << 20,
        memory_bytes=288 << 30,
        memory_read_bytes=128,
        memory_bus_bits=8192,
        memory_clock_mhz=1900,
        clock_mhz=2200,
        pcie_gigatransfers_per_s=32,
        xgmi_gb_per_s=76,
    ),
    Device(
        product="RX 7900 XTX",
        firmware_version=542,
        shader_engines=6,
        l2_channels=24,
        cu_slots_per_array=8,
        l1_bytes=32 << 10,
        l1_line_bytes=128,
        l2_bytes_per_xcc=6 << 20,
        memory_bytes=24 << 30,
        memory_read_bytes=128,
        memory_bus_bits=384,
        memory_clock_mhz=1249,
        clock_mhz=2371,
        pcie_gigatransfers_per_s=16,
        xgmi_gb_per_s=0,
        arrays_per_engine=2,
        drm_family=145,
        brand="Radeon",
    ),
    Device(
        product="AI PRO R9700",
        firmware_version=1012,
        shader_engines=4,
        l2_channels=32,
        cu_slots_per_array=8,
        l1_bytes=32 << 10,
        l1_line_bytes=128,
        l2_bytes_per_xcc=8 << 20,
        memory_bytes=32 << 30,
        memory_read_bytes=256,
        memory_bus_bits=256,
        memory_clock_mhz=1258,
        clock_mhz=2350,
        pcie_gigatransfers_per_s=32,
        xgmi_gb_per_s=0,
        arrays_per_engine=2,
        l2_line_bytes=256,
        drm_family=152,
        brand="Radeon",
    ),
]
DEVICES = {device.architecture: device for device in _DEVICES}

# Which workgroup processors a cut-down card lacks differs from one to the next. Here each engine lacks one.
_WHOLE = {device.product: device for device in _DEVICES}
_CUT_DOWN = {
    "rx7900xt": replace(
        _WHOLE["RX 7900 XTX"],
        product="RX 7900 XT",
        l2_channels=20,
        l2_bytes_per_xcc=5 << 20,
        memory_bytes=20 << 30,
        memory_bus_bits=320,
        clock_mhz=2075,
        fused_off=((0, 1, 0), (1, 0, 1), (2, 1, 3), (3, 0, 0), (4, 1, 3), (5, 0, 2)),
    ),
    "rx9070": replace(
        _WHOLE["AI PRO R9700"],
        product="RX 9070",
        memory_bytes=16 << 30,
        clock_mhz=2070,
        fused_off=((0, 0, 1), (1, 1, 3), (2, 1, 0), (3, 0, 2)),
    ),
}


def find_device(text: str) -> Device:
    """The GPU for an architecture or a cut-down card's name, which `:power=auto` may follow."""
    name, _, option = text.partition(":")
    known = DEVICES | _CUT_DOWN
    if name not in known:
        choices = ", ".join(f"{own} ({device.product})" for own, device in known.items())
        raise RocprofpyError(f"There is no virtual GPU for {name!r}: the choices are {choices}.")
    device = known[name]
    if not option:
        return device
    if option != _AUTO_POWER or not ARCHITECTURES[device.architecture].needs_stable_power_state:
        raise RocprofpyError(
            f"The virtual {name} has no option {option!r}. Only Radeons have one: {_AUTO_POWER}."
        )
    return replace(device, power_level="auto")
