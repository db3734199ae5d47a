"""Prepares a machine with virtual GPUs for child processes to run on."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy._preload import preloading
from rocprofpy.gpus._architectures import ARCHITECTURES
from rocprofpy.gpus._pc_sampling import STOCHASTIC
from rocprofpy.vgpu._counters import event_sums
from rocprofpy.vgpu._devices import Device, find_device
from rocprofpy.vgpu._system_files import TOPOLOGY, write_system_files
from rocprofpy.vgpu._topology import gpu_id, write_properties

LIBRARY = Path(__file__).with_name("librocprofpy_vgpu.so")
MAX_GPUS = 32  # as in driver/machine.h
_NO_FRAGMENTS = "HSA_DISABLE_FRAGMENT_ALLOCATOR"
# Open MPI 5 would overwrite the code of our mmap, through which ROCr maps the GPU's memory.
_DEFAULT_SETTINGS = {"OMPI_MCA_memory": "^patcher"}


@dataclass(frozen=True)
class VirtualMachine:
    environment: dict[str, str]
    topology: Path
    root: Path  # of the files that the driver shows


@contextmanager
def virtual_machine(architectures: Sequence[str], environment: Mapping[str, str]) -> Iterator[VirtualMachine]:
    """A machine with one GPU for each entry of `architectures`. It lasts until the block ends."""
    devices = [find_device(architecture) for architecture in architectures]
    if not 1 <= len(devices) <= MAX_GPUS:
        raise RocprofpyError(f"A virtual machine has 1 to {MAX_GPUS} GPUs, not {len(devices)}.")
    with (
        preloading([LIBRARY], environment) as preloaded,
        tempfile.TemporaryDirectory(prefix="rocprofpy-vgpu-") as temporary,
    ):
        folder = os.path.realpath(temporary)  # driver/paths.c finds it again in resolved paths
        _write_machine(Path(folder), devices)
        settings = _allocator_settings(environment) | {"ROCPROFPY_VGPU": folder}
        yield VirtualMachine(_DEFAULT_SETTINGS | preloaded | settings, Path(folder, "topology"), Path(folder))


def _allocator_settings(environment: Mapping[str, str]) -> dict[str, str]:
    """ROCr would pack small buffers into shared 2 MiB blocks, where an overrun goes unnoticed.

    Without those blocks, its older kind of IPC handle works only for a whole number of pages.
    """
    if environment.get(_NO_FRAGMENTS, "1") != "1":
        return {}
    return {_NO_FRAGMENTS: "1", "HSA_ENABLE_IPC_MODE_LEGACY": "0"}


def _write_machine(folder: Path, devices: Sequence[Device]) -> None:
    """Write what the library reads (driver/machine.c) and the files it shows (driver/paths.c)."""
    write_system_files(folder, devices)
    (folder / "topology").symlink_to(TOPOLOGY)
    for index, device in enumerate(devices):
        description = asdict(device) | {
            "name": device.marketing_name,
            "architecture": device.architecture,
            "gpu_id": gpu_id(index + 1),
            "pci_device_id": device.pci_device_id,
            "xccs": device.xccs,
            "compute_units": device.compute_units,
            "fused_off_wgps": device.fused_off_wgps,
            "lds_bytes": device.lds_bytes,
            "lds_granule": ARCHITECTURES[device.architecture].lds_granule,
        }
        if sampling := ARCHITECTURES[device.architecture].pc_sampling:
            description["shortest_trap_interval"] = sampling.shortest_trap_interval_us
            description["samples_stochastically"] = int(STOCHASTIC in sampling.methods)
        write_properties(folder / f"gpus/{index}", description)
        write_properties(folder / f"events/{index}", event_sums(device))
