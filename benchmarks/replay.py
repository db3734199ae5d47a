"""The full preset by kernel replay, beside running the program again for each pass.

Run it as `python benchmarks/replay.py` after scripts/test. The program spends 2 s starting, and has 256 MiB.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from reports import ROCPROFPY, Cost, measure

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

REACHES = {"all": "256 MiB in reach", "little": "1 MiB in reach"}


def build(architecture: str) -> Path:
    from support.rocm import virtual_runtime

    return Path(virtual_runtime(architecture).hip_program(HERE / "replay.hip"))


def run(architecture: str, mode: str, command: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--device", f"virtual:{architecture}", "--preset", "full", "--replay-mode", mode]
        return measure([*ROCPROFPY, "run", *options, "-d", folder, "--", *command], stderr=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", default="gfx942")
    parser.add_argument("--launches", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    program = str(build(options.arch))
    print(f"{'':17} launches  again: wall s  replayed: wall s  CPU s  of the time")
    for launches in options.launches:
        cases = [("application", "all"), *(("kernel", reach) for reach in REACHES)]
        rounds = [
            [run(options.arch, mode, [program, reach, str(launches)]) for mode, reach in cases]
            for _ in range(options.rounds)
        ]
        again, *replays = (min(costs, key=lambda cost: cost.wall) for costs in zip(*rounds, strict=True))
        for title, replayed in zip(REACHES.values(), replays, strict=True):
            times = f"{again.wall:14.2f} {replayed.wall:17.2f} {replayed.cpu:6.2f}"
            print(f"{title:17} {launches:8} {times} {replayed.wall / again.wall:12.3f}", flush=True)


if __name__ == "__main__":
    main()
