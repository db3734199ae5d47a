"""The text of machine code, from the first disassembler on this machine that knows its GPU."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from rocprofpy._child import Child, ChildEnded
from rocprofpy.binaries._elf_tables import Function

Instructions = list[tuple[int, str]]  # the address and text of each

_TARGET = re.compile(rb"amdhsa\.target.{1,2}amdgcn[\w-]*?-(gfx[\w-]+)", re.DOTALL)
_LIBRARIES = ("libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so")
_IN_PYTHON_PACKAGES = ("torch/lib", "_rocm_sdk_core/lib")
_OBJDUMPS = ("llvm-objdump", *(f"llvm-objdump-{version}" for version in range(30, 14, -1)))
_OBJDUMP_LINE = re.compile(r"^\t(\S.*?) *// ([0-9A-F]+):", re.MULTILINE)


def target_of(content: bytes) -> str | None:
    found = _TARGET.search(content)
    return found[1].decode() if found else None


class Disassembler:
    """`folders` may hold the comgr library, and are tried before the usual places. Close it after use."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self._folders = folders
        self._children: dict[str, Child] = {}

    def disassemble(self, content: bytes, functions: Sequence[Function]) -> list[Instructions] | None:
        """None if nothing here can."""
        if target := target_of(content):
            codes = [content[own.extent] for own in functions]
            for library in self._libraries():
                with suppress(ChildEnded, OSError):
                    if found := self._child(library).call("disassemble", target, codes):
                        pairs = zip(functions, found, strict=True)
                        return [[(own.start + at, text) for at, text in texts] for own, texts in pairs]
        return self._by_objdump(content, functions)

    def close(self) -> None:
        while self._children:
            self._children.popitem()[1].close()

    def _roots(self) -> list[Path]:
        return [Path(root) for root in (os.environ.get("ROCM_PATH"), "/opt/rocm", sys.prefix) if root]

    def _libraries(self) -> Iterator[str]:
        packages = (Path(folder, own) for folder in sys.path if folder for own in _IN_PYTHON_PACKAGES)
        for folder in (*self._folders, *(root / "lib" for root in self._roots()), *packages):
            yield from [str(folder / name) for name in _LIBRARIES if os.path.isfile(folder / name)][:1]  # noqa: PTH113
        yield from _LIBRARIES[:2]  # wherever the loader finds them

    def _child(self, library: str) -> Child:
        if library not in self._children:
            # The virtual GPU and the probe are for the profiled program.
            environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
            with Path(os.devnull).open("wb") as nowhere:
                self._children[library] = Child("rocprofpy.binaries._comgr", [library], environment, nowhere)
        return self._children[library]

    def _by_objdump(self, content: bytes, functions: Sequence[Function]) -> list[Instructions] | None:
        places = [*(str(root / "llvm/bin") for root in self._roots()), os.environ.get("PATH", "")]
        with suppress(OSError), tempfile.NamedTemporaryFile(prefix="rocprofpy-") as file:
            file.write(content)
            file.flush()
            for program in filter(None, (shutil.which(name, path=":".join(places)) for name in _OBJDUMPS)):
                with suppress(subprocess.CalledProcessError):
                    if all(found := _objdump(program, file.name, functions)):
                        return found
        return None


def _objdump(program: str, path: str, functions: Sequence[Function]) -> list[Instructions]:
    with tempfile.NamedTemporaryFile("w", prefix="rocprofpy-") as options:  # too long for a command line
        options.writelines({f"--disassemble-symbols={own.symbol}\n" for own in functions})
        options.flush()
        command = [program, "--disassemble-zeroes", f"@{options.name}", path]
        ended = subprocess.run(command, capture_output=True, check=True, errors="replace")
    texts = {
        int(address, 16): " ".join(text.split()) for text, address in _OBJDUMP_LINE.findall(ended.stdout)
    }
    return [[(at, texts[at]) for at in range(own.start, own.end, 4) if at in texts] for own in functions]


def new_disassembler(folders: Sequence[Path] = ()) -> closing[Disassembler]:
    return closing(Disassembler(folders))
