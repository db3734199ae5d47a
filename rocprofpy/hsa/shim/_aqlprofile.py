"""Finds AMD's aqlprofile, and builds counter packets with it in a child process."""

import itertools
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from rocprofpy._child import Child, ChildEnded
from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._libraries import first_library, usual_folders
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._attach import ATTACHABLE_VARIABLE
from rocprofpy.hsa.shim._packet_builder import (
    UNPLACED_OUTPUT,
    CounterStreams,
    InstanceEvent,
    SamplePlace,
    relocated,
)

LOCATION_VARIABLE = "ROCPROFPY_AQLPROFILE"
_UNVERSIONED = "libhsa-amd-aqlprofile64.so"
_HIDDEN_FROM_WORKER = ("HSA_TOOLS_LIB", "ROCR_VISIBLE_DEVICES", "ROCP_TOOL_LIBRARIES", ATTACHABLE_VARIABLE)


def find_aqlprofile(runtime: Path | None, environment: Mapping[str, str]) -> Path | None:
    """The user's choice, else the one beside the target's own runtime, else the machine's."""
    chosen = environment.get(LOCATION_VARIABLE)
    if chosen == "none":
        return None
    if chosen:
        found = first_library(_UNVERSIONED, [Path(chosen)])
    else:
        beside_runtime = [runtime.parent] if runtime else []
        found = first_library(_UNVERSIONED, itertools.chain(beside_runtime, usual_folders(environment)))
    if chosen and not found:
        raise RocprofpyError(f"{LOCATION_VARIABLE} is {chosen!r}, but {_UNVERSIONED} is not there.")
    return found


class AqlprofileProcess:
    """aqlprofile, running on the same ROCr as the target."""

    def __init__(
        self, library: Path, runtime: Path, environment: Mapping[str, str], reads_apart: bool
    ) -> None:
        self.library = library
        self._folder = tempfile.TemporaryDirectory(prefix="rocprofpy-aqlprofile-")
        self._log = Path(self._folder.name, "log")
        # aqlprofile aborts unless ROCr can open it too, under its unversioned name.
        Path(self._folder.name, _UNVERSIONED).symlink_to(library)
        search = [self._folder.name, runtime.parent, library.parent, environment.get("LD_LIBRARY_PATH")]
        settings = {
            "LD_LIBRARY_PATH": ":".join(str(folder) for folder in search if folder),
            "AQLPROFILE_READ_API": str(int(reads_apart)),
            "HSA_TOOLS_DISABLE_REGISTER": "1",
        }
        inherited = {name: value for name, value in environment.items() if name not in _HIDDEN_FROM_WORKER}
        with self._log.open("wb") as log:
            arguments = [str(runtime), str(library)]
            self._worker = Child(f"{__name__}_worker", arguments, inherited | settings, stderr=log)

    def call(self, gpu: Node, method: str, *arguments: Any) -> Any:
        try:
            return self._worker.call("ask", gpu.pci_address, method, arguments)
        except ChildEnded:
            last_words = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise RocprofpyError(f"{self.library} stopped: {last_words or 'it crashed'}.") from None

    def close(self) -> None:
        self._worker.close()
        self._folder.cleanup()


class AqlprofileBuilder:
    name = "aqlprofile"

    def __init__(self, process: AqlprofileProcess, gpu: Node) -> None:
        # Each of a group's buffer sets asks the same again.
        self._ask = cache(partial(process.call, gpu))
        self._gpu = gpu

    def device_info(self) -> bytes:
        """The graphics driver's description of the GPU, from the process that has it open."""
        return cast(bytes, self._ask("device_info", self._gpu.properties["drm_render_minor"]))

    def instances(self, block: str) -> int:
        return cast(int, self._ask("instances", block))

    def streams(self, events: Sequence[InstanceEvent], output_address: int) -> CounterStreams:
        return relocated(self._ask("streams", tuple(events)), UNPLACED_OUTPUT, output_address)

    def samples(self, events: Sequence[InstanceEvent]) -> list[SamplePlace]:
        return cast(list[SamplePlace], self._ask("samples", tuple(events)))
