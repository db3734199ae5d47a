"""The real ROCm installations that tests run on, and building programs against them."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests" / "programs"
EXAMPLES = ROOT / "examples" / "hip"
BUILT = ROOT / "build" / "test-programs"
CONDA_PREFIX = Path(os.environ.get("ROCPROFPY_TEST_CONDA_ROCM", ROOT / ".rocm" / "6.3.3"))
DEVICE_LIBRARIES = ROOT / ".rocm" / "device-libs" / "lib" / "amdgcn" / "bitcode"
# clang-19 builds for these. gfx950 needs ROCm 7, so its tests have the rocm7 marker.
NEWER_THAN_DEBIAN_12 = ("gfx942", "gfx1100", "gfx1201")


def find_hipcc():
    """The first hipcc in $ROCM_PATH, /opt/rocm or on PATH."""
    folders = [f"{os.environ.get('ROCM_PATH', '/opt/rocm')}/bin", os.environ["PATH"]]
    hipcc = shutil.which("hipcc", path=os.pathsep.join(folders))
    assert hipcc, "hipcc is missing: run scripts/test, which installs it"
    return Path(hipcc)


def include_folder():
    return find_hipcc().resolve().parents[1] / "include"


@cache
def hip_version():
    """The major and minor version of the HIP that hipcc builds for."""
    header = (include_folder() / "hip" / "hip_version.h").read_text()
    return tuple(int(re.search(rf"HIP_VERSION_{part} (\d+)", header)[1]) for part in ("MAJOR", "MINOR"))


def require(is_present, what):
    """Skips the test if something optional is not installed, which in CI is a failure."""
    if not is_present:
        pytest.skip(f"{what} is missing: run scripts/test, which installs it")


def hip_compiler(arch):
    """hipcc, unless it is Debian 12's and the GPU is newer: then clang-19, with the same HIP headers."""
    options = [f"--offload-arch={arch}", "-std=c++17", "-O2"]
    if arch not in NEWER_THAN_DEBIAN_12 or hip_version() >= (6, 0):
        return [find_hipcc(), *options]
    require(shutil.which("clang++-19") and DEVICE_LIBRARIES.is_dir(), f"The {arch} compiler")
    paths = [f"--rocm-path={include_folder().parent}", f"--rocm-device-lib-path={DEVICE_LIBRARIES}"]
    bridge = ["-include", EXAMPLES / "clang19_with_hip5.h"]
    return ["clang++-19", "-x", "hip", "--hip-version=6.3.0", *paths, *bridge, *options]


@dataclass(frozen=True)
class Runtime:
    """One installation of ROCr and HIP. Without a prefix, it is the one that hipcc links by itself."""

    name: str
    arch: str
    prefix: Path | None = None

    @property
    def wave_size(self):
        return 64 if self.arch.startswith("gfx9") else 32

    def hip_program(self, source, *flags, libraries=()):
        """Build a HIP source file, given as a path or relative to tests/programs."""
        if hip_version() >= (7, 0):
            libraries = [cached_build(["cc", "-fPIC", "-c"], PROGRAMS / "calm_exit.c", ".o"), *libraries]
        return self._link(self.hip_object(source, *flags), *libraries, "-lamdhip64")

    def hip_object(self, source, *flags):
        return cached_build([*hip_compiler(self.arch), *flags, "-c"], PROGRAMS / source, ".o")

    def hsa_program(self, source, *flags, libraries=()):
        """Build a C program that calls HSA directly."""
        command = ["cc", "-O2", "-Wall", "-fPIC", "-D_GNU_SOURCE", f"-I{include_folder()}", *flags, "-c"]
        return self._link(cached_build(command, PROGRAMS / source, ".o"), *libraries, "-lhsa-runtime64")

    def hsa_library(self, source):
        """The same as a library, for Python to call its main."""
        return self.hsa_program(source, libraries=["-shared"])

    def code_object(self, source, *flags):
        """Build the kernels of a HIP source file into a bare code object, for HSA programs to load."""
        device_only = ["--cuda-device-only", "--no-gpu-bundle-output", "-c"]
        return cached_build([*hip_compiler(self.arch), *device_only, *flags], PROGRAMS / source, ".hsaco")

    def library(self, name):
        """The path of this installation's libNAME, as a program linked to it finds it."""
        program = self.hip_program("hip_scenarios.hip")
        return re.search(rf"=> (\S+/lib{name}\S+)", subprocess.check_output(["ldd", program], text=True))[1]

    def _link(self, compiled, *libraries):
        folder = (self.prefix or find_hipcc().resolve().parents[1]) / "lib"
        # conda-forge's libraries want a newer libstdc++, which they bring along and find at run time.
        search = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-Wl,--allow-shlib-undefined"]
        return cached_build(["c++", "-pthread"], compiled, "", after=[*search, *libraries])


def virtual_runtime(arch):
    """The oldest ROCm here that can drive a virtual GPU of this architecture."""
    if arch == "gfx90a" or hip_version() >= (6, 0):
        return Runtime("system", arch)
    return conda_runtime(arch)


def conda_runtime(arch):
    require((CONDA_PREFIX / "lib" / "libamdhip64.so").exists(), "ROCm 6.3.3")
    return Runtime("conda", arch, CONDA_PREFIX)


def cached_build(command, source, suffix, after=()):
    """Run `command source after -o OUTPUT`, once for each distinct command and content."""
    digest = hashlib.sha256(repr((command, after)).encode())
    for path in [source, *sorted(source.parent.glob("*.h")), *sorted(EXAMPLES.glob("*.h"))]:
        digest.update(path.read_bytes())
    folder = BUILT / "hip-{}.{}".format(*hip_version())  # the same paths lead to other tools in ROCm 7's root
    output = folder / digest.hexdigest()[:16] / (source.stem + suffix)
    output.parent.mkdir(parents=True, exist_ok=True)
    with (output.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            # Without HIP_PLATFORM, hipcc prefers an installed nvcc.
            environment = os.environ | {"HIP_PLATFORM": "amd"}
            unfinished = output.with_suffix(".unfinished")
            subprocess.run([*command, source, *after, "-o", unfinished], check=True, env=environment)
            unfinished.replace(output)
    return output
