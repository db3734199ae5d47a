"""Builds and runs the programs that test the virtual GPU itself."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rocprofpy.vgpu._launch import virtual_machine
from support.disassembly import disagreements
from support.profiler import TIMEOUT, Profiler
from support.rocm import ROOT, Runtime

PROGRAMS = ROOT / "tests" / "vgpu" / "programs"
FAULT_STATUS = 70

_decoded = set()


@dataclass
class VirtualGpu:
    runtime: Runtime
    folder: Path

    def __post_init__(self):
        self.arch = self.runtime.arch
        self.profiler = Profiler(self.folder, f"virtual:{self.arch}")

    def build(self, name, *libraries, flags=()):
        # Fusing a * b + c would round differently from the host. Optimizing for the host only costs time.
        flags = ["-ffp-contract=off", f"-DFOR_{self.arch}", "-Xarch_host", "-O0", *flags]
        return self.runtime.hip_program(PROGRAMS / f"{name}.hip", *flags, libraries=libraries)

    def emulate(self, *command, status=0, gpus=None, env=None):
        """What `rocprofpy emulate` does, without the time that it takes to start."""
        with virtual_machine(gpus or [self.arch], os.environ | (env or {})) as machine:
            ended = subprocess.run(
                command, env=machine.environment, capture_output=True, text=True, timeout=TIMEOUT
            )
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended

    def profile(self, options, *command, **run_options):
        """`rocprofpy run`. Every code object that the program loaded then has to decode as LLVM says."""
        result = self.profiler.run(options, *command, **run_options)
        code_objects = list(result.folder.rglob("*.hsaco"))
        assert code_objects
        for path in code_objects:
            if path.name not in _decoded:  # which is a hash of the content
                wrong = disagreements(path, self.arch)
                assert not wrong, "\n".join(wrong[:20])
                _decoded.add(path.name)
        return result


def portable_program(*flags):
    """One build of programs/portable.hip for four GPUs. It needs ROCm 7."""
    others = [f"--offload-arch={arch}" for arch in ("gfx950", "gfx1100", "gfx1201")]
    return Runtime("system", "gfx942").hip_program(
        PROGRAMS / "portable.hip", *others, *flags, "-Xarch_host", "-O0"
    )


def counts(result, kernel):
    """Each counter's value, for each launch of the kernels whose names contain `kernel`."""
    launches = {}
    for row in result.rows("counter_collection"):
        if kernel in row["Kernel_Name"]:
            value = float(row["Counter_Value"]) if row["Counter_Value"] else None
            launches.setdefault(row["Dispatch_Id"], {})[row["Counter_Name"]] = value
    return list(launches.values())
