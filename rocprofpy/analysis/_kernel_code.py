"""What a capture's copy of a kernel's binary adds to its counters. Other tools' results have no binaries."""

import os
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import polars as pl

from rocprofpy.binaries._instructions import InstructionWeights, instruction_weights, may_use_wmma
from rocprofpy.gpus._architectures import Architecture
from rocprofpy.results._profile import Process


class KernelCode:
    """Each fact is read when it is first needed, and is None where the binary is not at hand."""

    def __init__(
        self, processes: Sequence[Process], gpu: Architecture | None, name: str, code: str | None
    ) -> None:
        self._processes, self._gpu, self._name, self._code = processes, gpu, name, code

    @cached_property
    def instructions(self) -> InstructionWeights | None:
        if self._gpu and self._gpu.has_decoder and self._place:
            return instruction_weights(*self._place)
        return None

    @cached_property
    def spilled_vgprs(self) -> int | None:
        """The compiler's own count."""
        return _spills_in(self._place[0]).get(self._place[1]) if self._place else None

    def lacks(self, kind: str) -> bool:
        """Whether the kernel is known to execute no instruction of this kind."""
        if kind == "matrix" and self._gpu and kind in self._gpu.uncounted_units and self._place:
            return not may_use_wmma(*self._place)
        return self.instructions is not None and not self.instructions.of(kind, "call")

    @cached_property
    def _place(self) -> tuple[Path, str] | None:
        # Its code tells a kernel under any name that --kernel-rename, -M or -T gave it.
        same = pl.col("kernel_code") == self._code if self._code else pl.col("kernel_name") == self._name
        for process in self._processes:
            if paths := process.code_paths():
                for number, symbol in process.kernels.filter(same)["code_object_id", "symbol"].iter_rows():
                    if symbol and paths.get(number):
                        return Path(os.fsdecode(paths[number])), symbol
        return None


@lru_cache(maxsize=16)
def _spills_in(path: Path) -> dict[str, int | None]:
    from rocprofpy.binaries._code_objects import read_kernels  # slow to import, and seldom needed

    return {own.symbol: own.vgpr_spills for own in read_kernels(path, [])} if path.is_file() else {}
