"""The GPUs that can be simulated."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Device:
    architecture: str
    product: str
    gfx_target_version: int
    pci_device_id: int
    firmware_version: int
    xccs: int
    shader_engines: int  # of the whole device, as are the next two
    compute_units: int
    l2_channels: int
    cu_slots_per_engine: int
    l1_bytes: int
    l1_line_bytes: int
    l2_bytes_per_xcc: int
    memory_bytes: int
    memory_bus_bits: int
    memory_clock_mhz: int
    clock_mhz: int

    @property
    def marketing_name(self) -> str:
        return f"Virtual AMD Instinct {self.product}"


DEVICES = {
    "gfx90a": Device(
        architecture="gfx90a",
        product="MI210",
        gfx_target_version=90010,
        pci_device_id=0x740F,
        firmware_version=78,
        xccs=1,
        shader_engines=8,
        compute_units=104,
        l2_channels=32,
        cu_slots_per_engine=16,
        l1_bytes=16 << 10,
        l1_line_bytes=64,
        l2_bytes_per_xcc=8 << 20,
        memory_bytes=64 << 30,
        memory_bus_bits=4096,
        memory_clock_mhz=1600,
        clock_mhz=1700,
    ),
    "gfx942": Device(
        architecture="gfx942",
        product="MI300X",
        gfx_target_version=90402,
        pci_device_id=0x74A1,
        firmware_version=150,
        xccs=8,
        shader_engines=32,
        compute_units=304,
        l2_channels=128,
        cu_slots_per_engine=10,
        l1_bytes=32 << 10,
        l1_line_bytes=128,
        l2_bytes_per_xcc=4 << 20,
        memory_bytes=192 << 30,
        memory_bus_bits=8192,
        memory_clock_mhz=1300,
        clock_mhz=2100,
    ),
}
