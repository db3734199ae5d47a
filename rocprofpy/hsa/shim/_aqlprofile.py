"""Finds AMD's aqlprofile, and builds counter packets with it in a child process."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim._programs import Event, Program, Sample

LOCATION_VARIABLE = "ROCPROFPY_AQLPROFILE"
_UNVERSIONED = "libhsa-amd-aqlprofile64.so"
_FILE_NAMES = (f"{_UNVERSIONED}.1", _UNVERSIONED)
_HIDDEN_FROM_WORKER = ("HSA_TOOLS_LIB", "ROCR_VISIBLE_DEVICES", "ROCP_TOOL_LIBRARIES")


def rocm_roots(environment: Mapping[str, str]) -> list[Path]:
    return [Path(root) for root in (environment.get("ROCM_PATH"), "/opt/rocm") if root]


def find_aqlprofile(runtime: Path | None, environment: Mapping[str, str]) -> Path | None:
    """The user's choice, else the one beside the target's own runtime, else the machine's."""
    chosen = environment.get(LOCATION_VARIABLE)
    if chosen == "none":
        return None
    folders = [Path(chosen)] if chosen else _folders(runtime, environment)
    candidates = (folder if folder.is_file() else folder / name for folder in folders for name in _FILE_NAMES)
    found = next((path.absolute() for path in candidates if os.access(path, os.R_OK)), None)
    if chosen and not found:
        raise RocprofpyError(f"{LOCATION_VARIABLE} is {chosen!r}, but {_UNVERSIONED} is not there.")
    return found


def _folders(runtime: Path | None, environment: Mapping[str, str]) -> Iterator[Path]:
    if runtime:
        yield runtime.parent
    yield from (root / "lib" for root in rocm_roots(environment))
    yield from (Path(folder) for folder in environment.get("LD_LIBRARY_PATH", "").split(":") if folder)
    with suppress(OSError):
        cache = os.fsdecode(subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True).stdout)
        yield from map(Path, re.findall(rf"=> (.*)/{re.escape(_UNVERSIONED)}", cache))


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
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__name__}_worker", runtime, library],
                env=inherited | settings,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the target
            )

    def call(self, gpu: Node, method: str, *arguments: Any) -> Any:
        assert self._worker.stdin
        assert self._worker.stdout
        try:
            pickle.dump((gpu.pci_address, method, arguments), self._worker.stdin)
            self._worker.stdin.flush()
            answer = pickle.load(self._worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            last_words = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise RocprofpyError(f"{self.library} stopped: {last_words or 'it crashed'}.") from None
        if isinstance(answer, RocprofpyError):
            raise answer
        return answer

    def close(self) -> None:
        self._worker.kill()
        with suppress(OSError):
            self._worker.communicate()
        self._folder.cleanup()


class AqlprofileBuilder:
    name = "aqlprofile"

    def __init__(self, process: AqlprofileProcess, gpu: Node) -> None:
        self._process = process
        self._gpu = gpu

    def instances(self, block: str) -> int:
        return cast(int, self._process.call(self._gpu, "instances", block))

    def program(self, events: Sequence[Event], output_address: int | None) -> Program:
        return cast(Program, self._process.call(self._gpu, "program", events, output_address))

    def samples(self, events: Sequence[Event]) -> list[Sample]:
        return cast(list[Sample], self._process.call(self._gpu, "samples", events))
