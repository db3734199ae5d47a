"""Picks the GPUs to run on: the machine's own, or virtual ones."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy._notation import split_words
from rocprofpy.gpus._device_kind import DeviceKind
from rocprofpy.hsa._topology import Node, read_topology
from rocprofpy.run._hardware import access_problem, has_amd_gpu, is_wsl, power_state, topology_folder
from rocprofpy.vgpu._devices import DEVICES
from rocprofpy.vgpu._launch import virtual_machine

DEFAULT_VIRTUAL_GPU = "gfx90a"
_ENCLOSING_VIRTUAL_MACHINE = "ROCPROFPY_VGPU"


class Machine(NamedTuple):
    """The GPUs of a run, and the environment in which a program finds them."""

    kind: DeviceKind
    environment: Mapping[str, str]
    nodes: list[Node]
    root: Path = Path("/")  # of the files that the driver shows

    @property
    def gpus(self) -> list[Node]:
        return [node for node in self.nodes if node.gpu_index is not None]

    @property
    def architectures(self) -> list[str]:
        return [gpu.architecture for gpu in self.gpus]

    @property
    def is_virtual(self) -> bool:
        return self.kind == "virtual"

    @property
    def gpus_are_shared(self) -> bool:
        """A virtual GPU belongs to one process."""
        return not self.is_virtual

    def power_state_warnings(self, gpus: Iterable[Node]) -> list[str]:
        states = filter(None, (power_state(gpu, self.root) for gpu in gpus))
        return [state.describe() for state in states if state.level and not state.is_stable]


@contextmanager
def open_machine(
    device: str, environment: Mapping[str, str], say: Callable[[str], None], root: Path = Path("/")
) -> Iterator[Machine]:
    """Opens a device: auto, hardware, virtual, or virtual: and an architecture for each GPU."""
    kind, _, listed = device.strip().lower().partition(":")
    if kind not in ("auto", "hardware", "virtual") or (listed and kind != "virtual"):
        raise RocprofpyError(f"--device is auto, hardware, virtual or like virtual:gfx942, not {device!r}.")
    if not listed and (enclosing := environment.get(_ENCLOSING_VIRTUAL_MACHINE)):
        if kind == "hardware":
            raise RocprofpyError(
                "--device hardware cannot be used under `rocprofpy emulate`. Run it outside."
            )
        yield Machine("virtual", environment, read_topology(Path(enclosing, "topology")), Path(enclosing))
    elif kind != "virtual" and has_amd_gpu(root):
        if problem := access_problem(root):
            raise RocprofpyError(f"This machine has an AMD GPU, but {problem} Or use --device virtual.")
        yield Machine("hardware", environment, read_topology(topology_folder(root)), root)
    elif kind == "hardware":
        raise RocprofpyError(f"{_why_no_gpu(root)}. To simulate one, use --device virtual.")
    else:
        if kind == "auto":
            product = DEVICES[DEFAULT_VIRTUAL_GPU].product
            say(f"{_why_no_gpu(root)}, so a virtual {product} ({DEFAULT_VIRTUAL_GPU}) stands in.")
        architectures = split_words(listed) or [DEFAULT_VIRTUAL_GPU]
        with virtual_machine(architectures, environment) as virtual:
            yield Machine("virtual", virtual.environment, read_topology(virtual.topology), virtual.root)
            if sites := sorted(virtual.root.glob("fault-*")):
                from rocprofpy.run._fault_sites import describe_faults  # which is slow to import

                for sentence in describe_faults(sites):
                    say(sentence)


def _why_no_gpu(root: Path) -> str:
    if is_wsl(root):
        return "WSL is not supported: no GPU can be profiled without Linux's amdgpu driver"
    return "This machine has no AMD GPU"


def own_machine(environment: Mapping[str, str]) -> Machine:
    """The GPUs of this very process, which it is too late to give a virtual one."""
    if _ENCLOSING_VIRTUAL_MACHINE not in environment and not has_amd_gpu(Path("/")):
        raise RocprofpyError(
            f"{_why_no_gpu(Path('/'))}. For a virtual one, start the program as "
            "`rocprofpy emulate -- python ...`."
        )
    with open_machine("auto", environment, print) as machine:
        return machine


def first_architecture(device: str, say: Callable[[str], None] = lambda _: None) -> str:
    with open_machine(device, os.environ, say) as machine:
        return machine.gpus[0].architecture
