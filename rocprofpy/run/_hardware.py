"""Whether this machine has an AMD GPU, and what keeps us from using it."""

import grp
import os
from pathlib import Path

from rocprofpy.hsa._topology import SYSTEM_TOPOLOGY, read_topology

_AMD = "0x1002"
_GPU_CLASSES = ("0x03", "0x12")  # display controller, and the processing accelerator that MI300 is
_CONTAINER_FIX = "In a container, start it with --device /dev/kfd --device /dev/dri."


def topology_folder(root: Path) -> Path:
    return root / SYSTEM_TOPOLOGY.relative_to("/")


def has_amd_gpu(root: Path) -> bool:
    """Even one without a driver, or hidden from this container."""
    if any(node.gpu_index is not None for node in read_topology(topology_folder(root))):
        return True
    return any(
        (device / "vendor").read_text().strip() == _AMD
        and (device / "class").read_text().startswith(_GPU_CLASSES)
        for device in root.glob("sys/bus/pci/devices/*")
    )


def access_problem(root: Path) -> str | None:
    """The cause and its fix, or None if a GPU can be used."""
    if not topology_folder(root).is_dir():
        return "its compute driver is not loaded. Run `sudo modprobe amdgpu`, or install AMD's driver."
    if problem := _device_problem(root / "dev/kfd"):
        return problem
    gpus = [node for node in read_topology(topology_folder(root)) if node.gpu_index is not None]
    if not gpus:
        return f"the driver offers none to this process. Ask your job scheduler for a GPU. {_CONTAINER_FIX}"
    problems = [
        _device_problem(root / f"dev/dri/renderD{gpu.properties['drm_render_minor']}") for gpu in gpus
    ]
    return problems[0] if all(problems) else None


def _device_problem(path: Path) -> str | None:
    try:
        os.close(os.open(path, os.O_RDWR))
    except FileNotFoundError:
        return f"{path} does not exist. {_CONTAINER_FIX}"
    except PermissionError:
        group_id = path.stat().st_gid
        group = next((entry.gr_name for entry in grp.getgrall() if entry.gr_gid == group_id), group_id)
        return (
            f"you may not open {path}. Run `sudo usermod -aG {group} $USER` and log in again, or give a "
            f"container --group-add {group_id}."
        )
    except OSError as error:
        return f"{path} cannot be opened ({error.strerror}). `sudo dmesg | grep amdgpu` may say why."
    return None
