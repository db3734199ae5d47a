"""The GPUs that can be simulated."""

from dataclasses import dataclass

from rocprofpy.gpus._architectures import ARCHITECTURES
from rocprofpy.gpus._products import PRODUCTS

PCI_VENDOR_ID = 0x1002
PCIE_LANES = 16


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
        return architecture.lds_bytes * architecture.simds_per_cu // 4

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
