"""Writes what the kernel would publish about the GPUs under /dev, /proc and /sys, below another root.

ROCr reads only the topology. RCCL and AMD's SMI libraries also look at the PCI and DRM devices.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from rocprofpy.vgpu._devices import PCI_VENDOR_ID, PCIE_LANES, Device
from rocprofpy.vgpu._topology import PCI_DOMAIN, gpu_id, render_minor, write_topology

TOPOLOGY = "sys/devices/virtual/kfd/kfd/topology"
DRM_MAJOR = 226
PCI_CLASS_ACCELERATOR = 0x120000
PCI_CLASS_DISPLAY = 0x030000


def write_system_files(root: Path, devices: Sequence[Device]) -> None:
    """Each of these paths is in the list of driver/paths.c, which shows them to the program."""
    write_topology(root / TOPOLOGY, devices)
    _link(root / "sys/class/kfd/kfd", (root / TOPOLOGY).parent)
    _write(root / "dev", {"kfd": ""})
    _write(root / "proc", {"modules": "amdgpu 0 0 - Live 0x0000000000000000"})
    _write(root / "sys/module/amdgpu", {"initstate": "live"})
    (root / TOPOLOGY).with_name("proc").mkdir()
    (root / "sys/bus/pci/drivers/amdgpu").mkdir(parents=True)
    for node, device in enumerate(devices, start=1):
        _write_drm_nodes(root, _write_pci_device(root, node, device), node)


def _write_pci_device(root: Path, node: int, device: Device) -> Path:
    """A GPU's bus is its node's number, and it hangs right on a root of that bus."""
    bus = f"{PCI_DOMAIN:04x}:{node:02x}"
    address = f"{bus}:00.0"
    folder = root / f"sys/devices/pci{bus}/{address}"
    vendor, product = f"{PCI_VENDOR_ID:#06x}", f"{device.pci_device_id:#06x}"
    speed = f"{device.pcie_gigatransfers_per_s}.0 GT/s PCIe"
    attributes = {
        "vendor": vendor,
        "device": product,
        "subsystem_vendor": vendor,
        "subsystem_device": product,
        "revision": "0x00",
        "class": f"{PCI_CLASS_ACCELERATOR if device.is_accelerator else PCI_CLASS_DISPLAY:#08x}",
        "numa_node": 0,
        "max_link_speed": speed,
        "max_link_width": PCIE_LANES,
        "current_link_speed": speed,
        "current_link_width": PCIE_LANES,
        "product_name": device.marketing_name,
        "unique_id": f"{gpu_id(node):016x}",
        "mem_info_vram_total": device.memory_bytes,
        "mem_info_vis_vram_total": device.memory_bytes,
        "uevent": f"DRIVER=amdgpu\nPCI_SLOT_NAME={address}",
    }
    if not device.is_accelerator:
        attributes["power_dpm_force_performance_level"] = device.power_level
    _write(folder, attributes)
    (folder.parent / f"pci_bus/{bus}").mkdir(parents=True)
    _link(root / f"sys/class/pci_bus/{bus}", folder.parent / f"pci_bus/{bus}")
    _link(root / f"sys/bus/pci/devices/{address}", folder)
    _link(root / f"sys/bus/pci/drivers/amdgpu/{address}", folder)
    _link(folder / "driver", root / "sys/bus/pci/drivers/amdgpu")
    _link(folder / "subsystem", root / "sys/bus/pci")
    return folder


def _write_drm_nodes(root: Path, pci_device: Path, node: int) -> None:
    for kind, minor in (("card", node - 1), ("renderD", render_minor(node))):
        name = f"{kind}{minor}"
        folder = pci_device / "drm" / name
        _write(root / "dev/dri", {name: ""})
        _write(folder, {"dev": f"{DRM_MAJOR}:{minor}", "uevent": f"DEVNAME=dri/{name}"})
        _link(folder / "device", pci_device)
        _link(root / "sys/class/drm" / name, folder)
        _link(root / f"sys/dev/char/{DRM_MAJOR}:{minor}", folder)


def _write(folder: Path, files: dict[str, object]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(f"{content}\n")


def _link(path: Path, target: Path) -> None:
    """A relative link that ends in its target's name, as those of sysfs do."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(Path(os.path.relpath(target.parent, path.parent), target.name))
