"""Builds the native libraries into the package. Needs a C compiler and no ROCm.

Hatchling runs this as a build hook. After editing C, `python hatch_build.py [--strict] [LIBRARY...]`
rebuilds in place.
"""

import os
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
COMMON_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O2", "-fPIC", "-fvisibility=hidden", "-Wall", "-Wextra"]


@dataclass(frozen=True)
class Library:
    folder: str
    output: str
    compile_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    header_generator: str | None = None
    sources: str = "**/*.c"


LIBRARIES = {
    "probe": Library(
        "rocprofpy/hsa/shim/probe",
        "rocprofpy/hsa/shim/librocprofpy_probe.so",
        # ROCr closes its tools at shutdown, but our exit handler and thread keys outlive that.
        link_flags=("-Wl,-z,nodelete",),
        header_generator="pyhsa._c_header",
        sources="*.c",
    ),
    "interposer": Library(
        "rocprofpy/hsa/shim/probe/interposer",
        "rocprofpy/hsa/shim/librocprofpy_interposer.so",
        # Its tables must hold its own wrappers, even where PyTorch has made HIP's names global before it.
        link_flags=("-Wl,-Bsymbolic-functions",),
        header_generator="pyhsa._c_header",
    ),
    "vgpu": Library(
        "rocprofpy/vgpu",
        "rocprofpy/vgpu/librocprofpy_vgpu.so",
        compile_flags=(
            "-ftree-vectorize",
            "-fno-jump-tables",  # see CALL_SITE in shader/code.c
            # The GPU's arithmetic: integers wrap, nothing traps or is fused, and registers have no type.
            "-fwrapv",
            "-fno-math-errno",
            "-fno-trapping-math",
            "-ffp-contract=off",
            "-fno-strict-aliasing",
            # The instruction tables leave out the fields that an entry does not need.
            "-Wno-missing-field-initializers",
        ),
        link_flags=("-lm",),
    ),
}


def compile_library(library: Library, work: Path, output: Path, extra_flags: list[str]) -> None:
    """Compile one library, reusing the objects in `work` that are newer than their sources."""
    work.mkdir(parents=True, exist_ok=True)
    folder = ROOT / library.folder
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = [*COMMON_FLAGS, *library.compile_flags, f"-I{work}", f"-I{folder}", *extra_flags]
    _write_if_changed(work / "flags.h", f"/* {shlex.join(compiler + flags)} */\n")
    if library.header_generator:
        # Run as a top-level package: importing `rocprofpy` is not possible while it is being built.
        command = [sys.executable, "-B", "-m", library.header_generator]
        _write_if_changed(
            work / "abi.h", subprocess.check_output(command, cwd=ROOT / "rocprofpy/hsa", text=True)
        )
    headers_changed = max(path.stat().st_mtime for path in [*folder.rglob("*.h"), *work.glob("*.h")])

    def compile_source(source: Path) -> Path:
        target = work / ("-".join(source.relative_to(folder).parts) + ".o")
        if not target.exists() or target.stat().st_mtime <= max(source.stat().st_mtime, headers_changed):
            subprocess.run([*compiler, *flags, "-c", source, "-o", target], check=True)
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_source, sorted(folder.glob(library.sources))))
    # Renamed into place, so that a process which has the old library mapped keeps it intact.
    linked = output.with_suffix(".new.so")
    link: list[str | Path] = [
        *compiler,
        "-shared",
        *objects,
        *library.link_flags,
        "-pthread",
        "-ldl",
        "-o",
        linked,
    ]
    subprocess.run(link, check=True)
    linked.replace(output)


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def build_in_place(names: list[str], extra_flags: list[str]) -> None:
    for name in names:
        compile_library(LIBRARIES[name], ROOT / "build" / name, ROOT / LIBRARIES[name].output, extra_flags)


class NativeBuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        flags = " ".join(os.environ.get(name, "") for name in ("CFLAGS", "ROCPROFPY_CFLAGS"))
        build_in_place(list(LIBRARIES), shlex.split(flags))
        build_data["artifacts"] += [library.output for library in LIBRARIES.values()]
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")


if __name__ == "__main__":
    chosen = [word for word in sys.argv[1:] if word != "--strict"]
    build_in_place(chosen or list(LIBRARIES), ["-Werror"] if "--strict" in sys.argv else [])
