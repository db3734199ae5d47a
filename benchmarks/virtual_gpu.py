"""The virtual GPU against the same loops on one host core, and what it costs when idle.

Run it as `python benchmarks/virtual_gpu.py [ARCH...]` after scripts/test, which installs the compilers.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.rocm import virtual_runtime  # noqa: E402

COUNTER_SETS = {
    "instructions": "SQ_WAVES SQ_INSTS_VALU SQ_INSTS_SALU SQ_INSTS_VMEM TA_FLAT_WAVEFRONTS_sum",
    "cache model": "SQ_WAVES SQ_INSTS_VALU TCP_TCC_READ_REQ_sum FETCH_SIZE",
    "every model": "SQ_WAVES SQ_LDS_BANK_CONFLICT TCP_TOTAL_CACHE_ACCESSES_sum FETCH_SIZE",
}


def measure(architecture: str, counters: str) -> str:
    program = virtual_runtime(architecture).hip_program(HERE / "virtual_gpu.hip")
    with tempfile.TemporaryDirectory() as folder:
        options = ["--device", f"virtual:{architecture}", "--single-pass", "-f", "csv", "-d", folder]
        command = [sys.executable, "-m", "rocprofpy", "run", *options, "--pmc", *counters.split()]
        ended = subprocess.run([*command, "--", program], capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr or "The GPU's results differ from the host's.")
    return ended.stdout


if __name__ == "__main__":
    for architecture in sys.argv[1:] or ["gfx90a", "gfx942"]:
        for title, counters in COUNTER_SETS.items():
            print(f"{architecture}, counting {title}: {counters}")
            *races, (_, idle) = map(str.split, measure(architecture, counters).splitlines())
            for name, *times in races:
                host_cpu, gpu_cpu, host_wall, gpu_wall = map(float, times)
                print(
                    f"  {name:12}{gpu_cpu * 1e3:8.2f} ms of CPU time, host {host_cpu * 1e3:7.2f} ms: "
                    f"{gpu_cpu / host_cpu:4.1f} x ({gpu_wall / host_wall:.1f} x by the wall clock)"
                )
            print(f"  {'idle':12}{float(idle):8.2%} of a core")
