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
            for name, *times in map(str.split, measure(architecture, counters).splitlines()):
                host, gpu = map(float, times)
                if name == "idle":
                    print(f"  {name:12}{gpu / host:.2%} of a core")
                else:
                    print(f"  {name:12}{gpu * 1e3:8.2f} ms, host {host * 1e3:7.2f} ms: {gpu / host:5.1f} x")
