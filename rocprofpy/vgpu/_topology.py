"""Writes the folder that the kernel driver would publish as /sys/devices/virtual/kfd/kfd/topology."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rocprofpy.gpus._architectures import ARCHITECTURES
from rocprofpy.vgpu._devices import PCI_VENDOR_ID, PCIE_LANES, Device

FIRST_RENDER_MINOR = 128
DOORBELL_TYPE_2 = 0x2000
SRAM_ECC = 0x4000000
DEBUG_FIRMWARE = 1 << 29  # without it, ROCr 7.2 cannot start again after hsa_shut_down
HEAP_SYSTEM = 0
HEAP_PUBLIC_VRAM = 1  # the host reaches all of it through a large PCI window
HOST = 0
PCI_DOMAIN = 0x1002  # one of its own, so that no GPU hides a device of the real machine
LINK_PCIE = 2
LINK_XGMI = 11
GPU_DATA_CACHE = 9


class _Link(NamedTuple):
    kind: int
    weight: int
    mb_per_s: int


def write_topology(folder: Path, devices: Sequence[Device]) -> None:
    """Node 0 is the host, and the GPUs follow in order."""
    write_properties(folder / "system_properties", {"platform_oem": 0, "platform_id": 0, "platform_rev": 0})
    (folder / "generation_id").write_text("1\n")
    _write_host(folder / f"nodes/{HOST}", devices)
    for node in range(1, len(devices) + 1):
        _write_gpu(folder / f"nodes/{node}", node, devices)


def render_minor(node: int) -> int:
    return FIRST_RENDER_MINOR + node - 1


def gpu_id(node: int) -> int:
    return 0x1000 + node


def write_properties(path: Path, properties: Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name} {value}\n" for name, value in properties.items()))


def _write_host(folder: Path, devices: Sequence[Device]) -> None:
    properties = {
        "cpu_cores_count": os.cpu_count(),
        "simd_count": 0,
        "mem_banks_count": 1,
        "caches_count": 0,
        "io_links_count": len(devices),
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
    _write_links(folder / "io_links", HOST, dict(enumerate(map(_pcie_link, devices), start=1)))


def _write_gpu(folder: Path, node: int, devices: Sequence[Device]) -> None:
    device = devices[node - 1]
    architecture = ARCHITECTURES[device.architecture]
    # Instinct GPUs of one kind are a hive, with a link between each two. The others meet through the host.
    peers = {peer: other for peer, other in enumerate(devices, start=1) if peer != node}
    hive = [peer for peer, other in peers.items() if other == device and device.xgmi_gb_per_s]
    hive_links = {peer: _xgmi_link(device) for peer in hive}
    indirect_links = {peer: _pcie_link(device, hops=2) for peer in peers if peer not in hive_links}
    first_simd = 0x80000000 + node * 0x1000
    caches = [(1, device.l1_bytes, device.l1_line_bytes), (2, device.l2_bytes_per_xcc, device.l2_line_bytes)]
    properties = {
        "cpu_cores_count": 0,
        "simd_count": device.compute_units * architecture.simds_per_cu,
        "mem_banks_count": 1,
        "caches_count": len(caches),
        "io_links_count": 1 + len(hive_links),
        "p2p_links_count": len(indirect_links),
        "cpu_core_id_base": 0,
        "simd_id_base": first_simd,
        "max_waves_per_simd": architecture.waves_per_simd,
        "lds_size_in_kb": device.lds_bytes >> 10,
        "gds_size_in_kb": 0,
        "num_gws": 64,
        "wave_front_size": architecture.wave_size,
        "array_count": device.shader_engines * device.arrays_per_engine,
        "simd_arrays_per_engine": device.arrays_per_engine,
        "cu_per_simd_array": device.cu_slots_per_array,
        "simd_per_cu": architecture.simds_per_cu,
        "max_slots_scratch_cu": 32,
        "gfx_target_version": architecture.gfx_target_version,
        "vendor_id": PCI_VENDOR_ID,
        "device_id": device.pci_device_id,
        "location_id": node << 8,
        "domain": PCI_DOMAIN,
        "drm_render_minor": render_minor(node),
        "hive_id": device.pci_device_id if hive_links else 0,
        "num_sdma_engines": 2,
        "num_sdma_xgmi_engines": 0,
        "num_sdma_queues_per_engine": 8,
        "num_cp_queues": 24,
        "max_engine_clk_fcompute": device.clock_mhz,
        "local_mem_size": 0,
        "fw_version": device.firmware_version,
        "capability": DOORBELL_TYPE_2 | DEBUG_FIRMWARE | (SRAM_ECC if device.is_accelerator else 0),
        "sdma_fw_version": 8,
        "unique_id": gpu_id(node),
        "num_xcc": device.xccs,
    }
    write_properties(folder / "properties", properties)
    (folder / "gpu_id").write_text(f"{gpu_id(node)}\n")
    (folder / "name").write_text(f"{device.marketing_name}\n")
    _write_memory(
        folder, HEAP_PUBLIC_VRAM, device.memory_bytes, device.memory_bus_bits, device.memory_clock_mhz
    )
    _write_links(folder / "io_links", node, {HOST: _pcie_link(device)} | hive_links)
    _write_links(folder / "p2p_links", node, indirect_links)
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


def _pcie_link(device: Device, hops: int = 1) -> _Link:
    return _Link(LINK_PCIE, 20 * hops, device.pcie_gigatransfers_per_s * PCIE_LANES * 1000 // 8)


def _xgmi_link(device: Device) -> _Link:
    return _Link(LINK_XGMI, 15, device.xgmi_gb_per_s * 1000)


def _write_links(folder: Path, node: int, links: Mapping[int, _Link]) -> None:
    folder.mkdir()
    for index, (target, link) in enumerate(links.items()):
        properties = {
            "type": link.kind,
            "node_from": node,
            "node_to": target,
            "weight": link.weight,
            "min_bandwidth": link.mb_per_s,
            "max_bandwidth": link.mb_per_s,
            "flags": 1,
        }
        write_properties(folder / f"{index}/properties", properties)


def _write_memory(node_folder: Path, heap: int, size_bytes: int, bus_bits: int, clock_mhz: int) -> None:
    bank = {
        "heap_type": heap,
        "size_in_bytes": size_bytes,
        "flags": 0,
        "width": bus_bits,
        "mem_clk_max": clock_mhz,
    }
    write_properties(node_folder / "mem_banks/0/properties", bank)
