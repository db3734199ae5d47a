"""Prepares a machine with virtual GPUs for child processes to run on."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.vgpu._counters import EVENTS
from rocprofpy.vgpu._devices import DEVICES, Device
from rocprofpy.vgpu._topology import gpu_id, write_properties, write_topology

LIBRARY = Path(__file__).with_name("librocprofpy_vgpu.so")
MAX_GPUS = 32  # as in driver/machine.h
PRELOAD_SEPARATORS = re.compile("[ :]")


@dataclass(frozen=True)
class VirtualMachine:
    environment: dict[str, str]
    topology: Path


@contextmanager
def virtual_machine(architectures: Sequence[str], environment: Mapping[str, str]) -> Iterator[VirtualMachine]:
    """A machine with one GPU for each entry of `architectures`. It lasts until the block ends."""
    devices = [_find_device(architecture) for architecture in architectures]
    if not 1 <= len(devices) <= MAX_GPUS:
        raise RocprofpyError(f"A virtual machine has 1 to {MAX_GPUS} GPUs, not {len(devices)}.")
    if not LIBRARY.exists():
        raise RocprofpyError(f"The virtual GPU's library {LIBRARY} is missing: reinstall rocprofpy.")
    # LD_PRELOAD has no quoting, so the link to the library needs a plain path.
    parent = "/tmp" if PRELOAD_SEPARATORS.search(tempfile.gettempdir()) else None
    with tempfile.TemporaryDirectory(prefix="rocprofpy-vgpu-", dir=parent) as name:
        folder = Path(name)
        _write_machine(folder, devices)
        child_environment = {
            # ROCr would pack small buffers into shared 2 MiB blocks, where an overrun goes unnoticed.
            "HSA_DISABLE_FRAGMENT_ALLOCATOR": "1",
            **environment,
            "ROCPROFPY_VGPU": name,
            "LD_PRELOAD": _preload_list(environment.get("LD_PRELOAD", ""), folder),
        }
        yield VirtualMachine(child_environment, folder / "topology")


def _find_device(architecture: str) -> Device:
    if architecture not in DEVICES:
        choices = " and ".join(f"{device.architecture} ({device.product})" for device in DEVICES.values())
        raise RocprofpyError(f"There is no virtual GPU for {architecture!r}: the choices are {choices}.")
    return DEVICES[architecture]


def _write_machine(folder: Path, devices: Sequence[Device]) -> None:
    """Write what the library reads (driver/machine.c) and the files it shows (driver/interpose.c)."""
    write_topology(folder / "topology", devices)
    (folder / "device").touch()
    (folder / "modules").write_text("amdgpu 0 0 - Live 0x0000000000000000\n")
    (folder / "initstate").write_text("live\n")
    for index, device in enumerate(devices):
        description = asdict(device) | {"name": device.marketing_name, "gpu_id": gpu_id(index + 1)}
        write_properties(folder / f"gpus/{index}", description)
        events = EVENTS[device.architecture].items()
        tallies = {f"{block} {number}": event.tallies for (block, number), event in events}
        write_properties(folder / f"events/{index}", tallies)


def _preload_list(inherited: str, folder: Path) -> str:
    library = LIBRARY
    if PRELOAD_SEPARATORS.search(str(library)):
        library = folder / LIBRARY.name
        library.symlink_to(LIBRARY)
    # The user's libraries stay first, as sanitizers demand. An enclosing machine's copy of ours goes.
    others = [entry for entry in PRELOAD_SEPARATORS.split(inherited) if Path(entry).name != LIBRARY.name]
    return ":".join([*filter(None, others), str(library)])
