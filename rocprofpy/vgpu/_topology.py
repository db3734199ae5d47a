"""Writes the folder that the kernel driver would publish as /sys/devices/virtual/kfd/kfd/topology."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocprofpy.vgpu._devices import Device

SIMDS_PER_CU = 4
FIRST_RENDER_MINOR = 128
DOORBELL_TYPE_2 = 0x2000
SRAM_ECC = 0x4000000
HEAP_SYSTEM = 0
# Without a large PCI window the host cannot touch device memory, so a stray access is a segfault.
HEAP_PRIVATE_VRAM = 2
LINK_PCIE = 2
GPU_DATA_CACHE = 9


def write_topology(folder: Path, devices: Sequence[Device]) -> None:
    """Node 0 is the host, and the GPUs follow in order."""
    write_properties(folder / "system_properties", {"platform_oem": 0, "platform_id": 0, "platform_rev": 0})
    (folder / "generation_id").write_text("1\n")
    _write_host(folder / "nodes/0")
    for node, device in enumerate(devices, start=1):
        _write_gpu(folder / f"nodes/{node}", node, device)


def gpu_id(node: int) -> int:
    return 0x1000 + node


def write_properties(path: Path, properties: Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name} {value}\n" for name, value in properties.items()))


def _write_host(folder: Path) -> None:
    properties = {
        "cpu_cores_count": os.cpu_count(),
        "simd_count": 0,
        "mem_banks_count": 1,
        "caches_count": 0,
        "io_links_count": 0,  # a link to a GPU would tell ROCr that the host can reach its memory
        "p2p_links_count": 0,
        "cpu_core_id_base": 0,
        "simd_id_base": 0,
        "gfx_target_version": 0,
    }
    write_properties(folder / "properties", properties)
    (folder / "gpu_id").write_text("0\n")
    (folder / "name").write_text("\n")
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    _write_memory(folder, HEAP_SYSTEM, memory_bytes, bus_bits=64, clock_mhz=0)
    (folder / "io_links").mkdir()


def _write_gpu(folder: Path, node: int, device: Device) -> None:
    first_simd = 0x80000000 + node * 0x1000
    caches = [(1, device.l1_bytes, device.l1_line_bytes), (2, device.l2_bytes_per_xcc, 128)]
    properties = {
        "cpu_cores_count": 0,
        "simd_count": device.compute_units * SIMDS_PER_CU,
        "mem_banks_count": 1,
        "caches_count": len(caches),
        "io_links_count": 1,
        "p2p_links_count": 0,
        "cpu_core_id_base": 0,
        "simd_id_base": first_simd,
        "max_waves_per_simd": 8,
        "lds_size_in_kb": 64,
        "gds_size_in_kb": 0,
        "num_gws": 64,
        "wave_front_size": 64,
        "array_count": device.shader_engines,
        "simd_arrays_per_engine": 1,
        "cu_per_simd_array": device.cu_slots_per_engine,
        "simd_per_cu": SIMDS_PER_CU,
        "max_slots_scratch_cu": 32,
        "gfx_target_version": device.gfx_target_version,
        "vendor_id": 0x1002,
        "device_id": device.pci_device_id,
        "location_id": node << 8,
        "domain": 0,
        "drm_render_minor": FIRST_RENDER_MINOR + node - 1,
        "hive_id": 0,
        "num_sdma_engines": 2,
        "num_sdma_xgmi_engines": 0,
        "num_sdma_queues_per_engine": 8,
        "num_cp_queues": 24,
        "max_engine_clk_fcompute": device.clock_mhz,
        "local_mem_size": 0,
        "fw_version": device.firmware_version,
        "capability": DOORBELL_TYPE_2 | SRAM_ECC,
        "sdma_fw_version": 8,
        "unique_id": gpu_id(node),
        "num_xcc": device.xccs,
    }
    write_properties(folder / "properties", properties)
    (folder / "gpu_id").write_text(f"{gpu_id(node)}\n")
    (folder / "name").write_text(f"{device.marketing_name}\n")
    _write_memory(
        folder, HEAP_PRIVATE_VRAM, device.memory_bytes, device.memory_bus_bits, device.memory_clock_mhz
    )
    link = {"type": LINK_PCIE, "node_from": node, "node_to": 0, "weight": 20, "flags": 1}
    write_properties(folder / "io_links/0/properties", link)
    for index, (level, size_bytes, line_bytes) in enumerate(caches):
        cache = {
            "processor_id_low": first_simd,
            "level": level,
            "size": size_bytes >> 10,
            "cache_line_size": line_bytes,
            "type": GPU_DATA_CACHE,
            "sibling_map": 1,
        }
        write_properties(folder / f"caches/{index}/properties", cache)


def _write_memory(node_folder: Path, heap: int, size_bytes: int, bus_bits: int, clock_mhz: int) -> None:
    bank = {
        "heap_type": heap,
        "size_in_bytes": size_bytes,
        "flags": 0,
        "width": bus_bits,
        "mem_clk_max": clock_mhz,
    }
    write_properties(node_folder / "mem_banks/0/properties", bank)
