"""The virtual GPU against the same loops on one host core, and what it costs when idle.

Run it as `python benchmarks/virtual_gpu.py [ARCH...]` after scripts/test, which installs the compilers.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.rocm import virtual_runtime  # noqa: E402

Times = dict[str, list[float]]
# A Radeon has no counter of the coalescer, and needs ROCm 7's aqlprofile.
COUNTER_SETS = {
    "gfx9": {
        "instructions": "SQ_WAVES SQ_INSTS_VALU SQ_INSTS_SALU SQ_INSTS_VMEM TA_FLAT_WAVEFRONTS_sum",
        "every model": "SQ_WAVES SQ_LDS_BANK_CONFLICT TCP_TOTAL_CACHE_ACCESSES_sum FETCH_SIZE",
    },
    "gfx1": {
        "instructions": "SQ_WAVES SQ_INSTS_VALU SQ_INSTS_SALU",
        "every model": "SQ_WAVES SQC_LDS_BANK_CONFLICT FETCH_SIZE",
    },
}


def measure(architecture: str, counters: str, threads: str, *races: str) -> Times:
    """What each race printed. With no `threads`, the simulator chooses."""
    program = virtual_runtime(architecture).hip_program(HERE / "virtual_gpu.hip")
    with tempfile.TemporaryDirectory() as folder:
        options = ["--device", f"virtual:{architecture}", "--single-pass", "-f", "csv", "-d", folder]
        command = [sys.executable, "-m", "rocprofpy", "run", *options, "--pmc", *counters.split()]
        environment = os.environ | {"ROCPROFPY_VGPU_THREADS": threads}
        ended = subprocess.run(
            [*command, "--", program, *races], capture_output=True, text=True, env=environment
        )
    if ended.returncode:
        sys.exit(ended.stderr)
    return {name: list(map(float, values)) for name, *values in map(str.split, ended.stdout.splitlines())}


def compare(rounds: list[list[Times]]) -> None:
    """Each round has the times on one thread, and on all cores."""
    rows = {}
    for name in rounds[0][0]:
        host = min(times[name][0] for both in rounds for times in both)
        alone, together = (min(times[name][1] for times in runs) for runs in zip(*rounds, strict=True))
        rows[name] = (together / host, alone / host, alone / together)
    columns = list(zip(*rows.values(), strict=True))
    for name, summary in (("least", min), ("geometric mean", geometric_mean), ("most", max)):
        rows[name] = tuple(map(summary, columns))
    print(f"  {'':18}{'all cores':>11}{'one thread':>12}{'speed-up':>10}")
    for name, (on_all, on_one, speed_up) in rows.items():
        print(f"  {name:18}{on_all:10.1f}x{on_one:11.1f}x{speed_up:10.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="*", default=["gfx90a", "gfx942"])
    parser.add_argument("--rounds", type=int, default=6)
    options = parser.parse_args()
    cases = [(arch, *own) for arch in options.architectures for own in COUNTER_SETS[arch[:4]].items()]
    # A round takes every case in turn, so that a slow minute of the machine's spoils no case whole.
    rounds = [
        [[measure(arch, counters, threads) for threads in ("1", "")] for arch, _, counters in cases]
        for _ in range(options.rounds)
    ]
    for (arch, title, counters), own in zip(cases, zip(*rounds, strict=True), strict=True):
        print(f"{arch}, counting {title}: {counters}")
        compare(list(own))
    for arch in options.architectures:
        [idle] = measure(arch, "SQ_WAVES", "", "saxpy", "idle")["idle"]
        print(f"{arch}, idle: {idle:.2%} of a core")


if __name__ == "__main__":
    main()
