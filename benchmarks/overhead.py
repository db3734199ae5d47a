"""What profiling adds to a program, beside the same program unprofiled, and under rocprofv3 if it is on PATH.

Run it as `python benchmarks/overhead.py [--hardware ARCH] [--repeats N] [CASE...]` after scripts/test, and
under scripts/with-rocm7 for ROCm 7.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.rocm import CONDA_PREFIX, PROGRAMS, Runtime, hip_version  # noqa: E402

ROCPROFPY = [sys.executable, "-m", "rocprofpy"]
SHORT_KERNEL_NS = 10_000


class Case(NamedTuple):
    options: str
    program: Sequence[object]
    unit: str = "ns"  # of what the program prints; with ms, we time the whole command


class Bench:
    def __init__(self, runtime: Runtime, on_hardware: bool) -> None:
        self._runtime = runtime
        self._bare = [] if on_hardware else [*ROCPROFPY, "emulate", "--"]
        self._device = "hardware" if on_hardware else "virtual"

    def cases(self) -> dict[str, Case]:
        program = self._runtime.hsa_program(HERE / "overhead_hsa.c", f"-I{PROGRAMS}")
        hsa = [program, self._runtime.code_object("kernels.hip")]
        hip = self._runtime.hip_program(HERE / "overhead_hip.hip")
        timed = [program, self._runtime.code_object(HERE / "timed_kernel.hip"), "throughput", "timed"]
        return {
            "submit": Case("--kernel-trace", [*hsa, "submission", "empty", 0, 500]),
            "dispatch": Case("--kernel-trace", [*hsa, "throughput", "empty", 0, 40_000]),
            "hip-launch": Case("--kernel-trace", [hip, "launches", 20_000]),
            "hip-graph": Case("--kernel-trace", [hip, "graphs", 5 * 4096]),
            "10us-kernels": Case("--kernel-trace", [*timed, self._length_of_short_kernel(timed), 4_000]),
            "counted": Case("--pmc SQ_WAVES", [*hsa, "throughput", "empty", 0, 10_000]),
            "two-queues": Case("--pmc SQ_WAVES", [hip, "two-streams", 2_000]),
            "eight-threads": Case("--pmc SQ_WAVES", [hip, "eight-threads", 16_000]),
            "hip-call": Case("--hip-trace", [hip, "calls", 100_000]),
            "hsa-call": Case("--hsa-trace", [*hsa, "calls", 500_000]),
            "whole-run": Case("--pmc SQ_WAVES -f csv json pftrace", [*hsa, "memory"], "ms"),
            "whole-run-csv": Case("--pmc SQ_WAVES", [*hsa, "memory"], "ms"),
            "memory": Case("--pmc SQ_WAVES", [*hsa, "memory"], "KiB"),
        }

    def measure(self, case: Case, repeats: int) -> dict[str, float]:
        """Medians. The tools take turns, so that the machine's drift reaches all alike."""
        options = [*case.options.split(), *([] if " -f " in case.options else ["-f", "csv"]), "--"]
        tools = {"bare": self._bare, "rocprofpy": [*ROCPROFPY, "run", "--device", self._device, *options]}
        if case.unit == "ms":
            tools["import polars, numpy"] = [sys.executable, "-c", "import polars, numpy"]
        if shutil.which("rocprofv3"):
            tools["rocprofv3"] = [*self._bare, "rocprofv3", *options]
        turns = [[_run([*tool, *case.program], case.unit) for tool in tools.values()] for _ in range(repeats)]
        return dict(zip(tools, map(statistics.median, zip(*turns, strict=True)), strict=True))

    def _length_of_short_kernel(self, program: Sequence[object]) -> int:
        commands = ([*self._bare, *program, length, 2000] for length in (0, 2000))
        idle, long = (statistics.median(_run(command, "ns") for _ in range(5)) for command in commands)
        return max(round((SHORT_KERNEL_NS - idle) / (long - idle) * 2000), 0)


def _run(command: Sequence[object], unit: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        begun = time.perf_counter()
        ended = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
        taken = time.perf_counter() - begun
    if ended.returncode:
        sys.exit(ended.stderr)
    return taken * 1e3 if unit == "ms" else float(ended.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--hardware", metavar="ARCH", help="use this machine's GPU, which is an ARCH")
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    runtimes = [Runtime("HIP {}.{}".format(*hip_version()), arguments.hardware or "gfx90a")]
    if CONDA_PREFIX.exists() and not arguments.hardware and hip_version() < (6, 0):
        runtimes.append(Runtime("ROCm 6.3.3", "gfx90a", CONDA_PREFIX))
    for runtime in runtimes:
        print(runtime.name)
        bench = Bench(runtime, bool(arguments.hardware))
        for name, case in bench.cases().items():
            if name in arguments.cases or not arguments.cases:
                figures = bench.measure(case, arguments.repeats)
                bare = figures.pop("bare")
                shown = [f"{tool} {own - bare:+9,.0f} {own / bare:5.2f} x" for tool, own in figures.items()]
                print(f"  {name:13} bare {bare:9,.0f} {case.unit:3} ", "  ".join(shown), flush=True)


if __name__ == "__main__":
    main()
