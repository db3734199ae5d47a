"""Builds variants of the probe."""

import shutil
import subprocess

from rocprofpy.hsa.pyhsa._c_header import header
from rocprofpy.hsa.shim._environment import PROBE

PROBE_SOURCES = PROBE.with_name("probe")


def build_probe(folder, flags=(), edits=()):
    """Each edit is a file's name, a piece of its text, and what replaces that."""
    source = shutil.copytree(PROBE_SOURCES, folder / "probe")
    (source / "abi.h").write_text(header())
    for name, old, new in edits:
        text = (source / name).read_text()
        assert old in text
        (source / name).write_text(text.replace(old, new))
    compiler = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,nodelete", "-w"]
    library = folder / PROBE.name
    subprocess.run([*compiler, *flags, f"-I{source}", *source.glob("*.c"), "-o", library], check=True)
    return library
