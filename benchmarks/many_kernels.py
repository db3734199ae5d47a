"""Makes large real captures, by running many_kernels.hip on the virtual GPU."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))


def record(mode: str, dispatches: int, options: Sequence[str], folder: Path) -> Path:
    """Returns the capture. The files beside it start with `run`."""
    from support.rocm import Runtime  # not in the processes whose memory is measured

    program = Runtime("system", "gfx90a").hip_program(HERE / "many_kernels.hip")
    run = [sys.executable, "-m", "rocprofpy", "run", "--device", "virtual", "-d", folder, "-o", "run"]
    subprocess.run([*run, *options, "--", program, str(dispatches), mode], check=True, capture_output=True)
    return folder / "run_capture"
