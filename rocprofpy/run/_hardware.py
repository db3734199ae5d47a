"""Whether this machine has an AMD GPU, and what keeps us from using it."""

import grp
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rocprofpy.gpus._architectures import nearest_architecture
from rocprofpy.hsa._topology import SYSTEM_TOPOLOGY, Node, read_topology

_AMD = "0x1002"
_GPU_CLASSES = ("0x03", "0x12")  # display controller, and the processing accelerator that MI300 is
_CONTAINER_FIX = "In a container, start it with --device /dev/kfd --device /dev/dri."


def topology_folder(root: Path) -> Path:
    return root / SYSTEM_TOPOLOGY.relative_to("/")


def has_amd_gpu(root: Path) -> bool:
    """Whether there is an AMD GPU, even one without a driver or hidden from this container."""
    if any(node.gpu_index is not None for node in read_topology(topology_folder(root))):
        return True
    return any(
        (device / "vendor").read_text().strip() == _AMD
        and (device / "class").read_text().startswith(_GPU_CLASSES)
        for device in root.glob("sys/bus/pci/devices/*")
    )


def is_wsl(root: Path) -> bool:
    """Whether Windows lends this machine its GPUs, of whichever make, with no amdgpu driver."""
    return (root / "dev/dxg").exists()


class PowerState(NamedTuple):
    gpu_index: int | None
    level: str | None  # None if the driver does not tell

    @property
    def is_stable(self) -> bool:
        return (self.level or "").startswith("profile_") and self.level != "profile_exit"

    def describe(self) -> str:
        state = f"GPU {self.gpu_index} is in {self.level or 'an unknown state'}."
        fix = f"Run `sudo amd-smi set -g {self.gpu_index} -l stable_std`."
        return state if self.is_stable else f"{state} Most counters read zero in that power state. {fix}"


def power_state(gpu: Node, root: Path) -> PowerState | None:
    """The power state of a GPU whose counters depend on it, and otherwise None."""
    if not nearest_architecture(gpu.architecture).needs_stable_power_state:
        return None
    card = root / f"sys/class/drm/renderD{gpu.properties['drm_render_minor']}/device"
    with suppress(OSError):
        return PowerState(gpu.gpu_index, (card / "power_dpm_force_performance_level").read_text().strip())
    return PowerState(gpu.gpu_index, None)


def access_problem(root: Path) -> str | None:
    """What keeps us from the GPUs, and its fix, or None if one can be used."""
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
