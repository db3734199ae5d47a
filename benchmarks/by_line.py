"""Whole runs with `--by-line`, beside the same runs without it.

Run it as `python benchmarks/by_line.py`. It needs hipcc and no GPU.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from reports import ROCPROFPY, Cost, measure

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

WORKLOADS = {"4 long launches": (512, 2), "2,000 of one workgroup": (16, 1000)}
PRESETS = ("instructions", "verdict")


def build(architecture: str) -> Path:
    from support.rocm import Runtime

    return Path(Runtime("system", architecture).hip_program(HERE / "by_line.hip", "-gline-tables-only"))


def run(options: list[str], command: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        whole = [
            *ROCPROFPY,
            "run",
            "--device",
            "virtual",
            "-f",
            "csv",
            "-d",
            folder,
            *options,
            "--",
            *command,
        ]
        return measure(list(whole), stderr=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2, help="the least time is shown")
    repeats, program = parser.parse_args().repeats, build("gfx90a")
    print(f"{'':38} without: wall s  CPU s   with, times that: wall   CPU")
    for title, arguments in WORKLOADS.items():
        for preset in PRESETS:
            command = [str(program), *map(str, arguments)]
            variants = ["--preset", preset], ["--preset", preset, "--by-line"]
            rounds = [[run(options, command) for options in variants] for _ in range(repeats)]
            plain, by_line = (
                Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)
            )
            ratios = f"{by_line.wall / plain.wall:24.2f} {by_line.cpu / plain.cpu:5.2f}"
            print(f"{title:24} {preset:13} {plain.wall:15.2f} {plain.cpu:6.2f} {ratios}", flush=True)


if __name__ == "__main__":
    main()
