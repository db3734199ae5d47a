"""Chooses who builds a GPU's counter packets: AMD's aqlprofile where it is installed, otherwise we do."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rocprofpy._errors import RocprofpyError
from rocprofpy.gpus._architectures import nearest_architecture
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim._aqlprofile import (
    LOCATION_VARIABLE,
    AqlprofileBuilder,
    AqlprofileProcess,
    find_aqlprofile,
)
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._gfx9_blocks import BLOCKS
from rocprofpy.hsa.shim._gfx9_builder import Gfx9Builder
from rocprofpy.hsa.shim._packet_builder import BlockEvent, PacketBuilder
from rocprofpy.hsa.shim._radeon_builder import RadeonBuilder

_MOST_GROUPS_KEPT = 256


class Builders:
    """The builders of a whole run. They are kept, since starting aqlprofile means starting a runtime.

    Several threads may use them.
    """

    def __init__(
        self, environment: Mapping[str, str], warn: Callable[[str], None], group_bytes: int = 1 << 20
    ) -> None:
        """`group_bytes` is the memory that the buffer sets of one group of counters should keep to."""
        self._group_bytes = group_bytes
        self._environment = environment
        self._warn = warn
        self._lock = threading.Lock()
        self._is_closed = False
        self._processes: dict[tuple[Path, bool], AqlprofileProcess | None] = {}
        self._chosen: dict[tuple[Path, int, bool], PacketBuilder] = {}
        self._laid_out: dict[tuple[PacketBuilder, tuple[BlockEvent, ...]], BufferSets] = {}

    def for_gpu(self, gpu: Node, runtime: Path, reads_apart: bool) -> PacketBuilder:
        """A GPU's builder. With `reads_apart`, its streams can read the counters without stopping them."""
        key = runtime, gpu.agent_id, reads_apart
        with self._turn():
            if key not in self._chosen:
                self._chosen[key] = self._choose(gpu, runtime, reads_apart)
            return self._chosen[key]

    def buffer_sets(
        self, builder: PacketBuilder, gpu: Node, counters: Sequence[BlockEvent], device_wide: bool
    ) -> BufferSets:
        """Kept, since sessions ask for the same again. The builder is the one that `for_gpu` gave."""
        with self._turn():
            if (key := (builder, tuple(counters))) not in self._laid_out:
                if len(self._laid_out) >= _MOST_GROUPS_KEPT:
                    self._laid_out.clear()
                self._laid_out[key] = BufferSets(builder, gpu, counters, device_wide, self._group_bytes)
            return self._laid_out[key]

    def close(self) -> None:
        self._is_closed = True
        with self._lock:
            for process in filter(None, self._processes.values()):
                process.close()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            if self._is_closed:
                raise RocprofpyError("The profiler is ending.")
            yield

    def _choose(self, gpu: Node, runtime: Path, reads_apart: bool) -> PacketBuilder:
        if (runtime, reads_apart) not in self._processes:
            library = find_aqlprofile(runtime, self._environment)
            self._processes[runtime, reads_apart] = (
                AqlprofileProcess(library, runtime, self._environment, reads_apart) if library else None
            )
        if process := self._processes[runtime, reads_apart]:
            builder = AqlprofileBuilder(process, gpu)
            try:
                builder.instances("GRBM")  # every GPU has one, so this shows whether the library works
                return _corrected(builder, gpu)
            except RocprofpyError as error:
                if gpu.architecture not in BLOCKS:
                    raise
                self._warn(f"{error} Using rocprofpy's own counter packets instead.")
        if gpu.architecture not in BLOCKS:
            raise RocprofpyError(
                f"Counters on {gpu.architecture} need AMD's aqlprofile library, and none was found. Install "
                f"the hsa-amd-aqlprofile package, or set {LOCATION_VARIABLE} to its location."
            )
        return Gfx9Builder(gpu.architecture, gpu.xccs, gpu.engines_per_xcc)


def _corrected(builder: AqlprofileBuilder, gpu: Node) -> PacketBuilder:
    architecture = nearest_architecture(gpu.architecture)
    # The corrections know streams for a single die.
    if architecture.blocks["SQ"].per == "wgp" and gpu.xccs == 1:
        return RadeonBuilder(builder, gpu, architecture, builder.device_info)
    return builder
