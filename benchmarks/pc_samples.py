"""Time and memory of `report` on a million PC samples, beside polars reading their CSV file.

Sampling needs ROCm 7: run it as `scripts/with-rocm7 .venv-rocm7/bin/python benchmarks/pc_samples.py`.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from by_line import build
from reports import READ_CSV, ROCPROFPY, Cost, measure

SAMPLING = ["--pc-sampling-method", "stochastic", "--pc-sampling-interval", str(2**16)]
SIDE, LAUNCHES = "128", "280"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the least time and the most memory are shown")
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        run = [*ROCPROFPY, "run", "--device", "virtual:gfx942", "-f", "csv", "-d", folder, "-o", "run"]
        program = [build("gfx942"), SIDE, LAUNCHES]
        subprocess.run([*run, *SAMPLING, "--", *program], check=True, capture_output=True)
        table = Path(folder, "run_pc_sampling_stochastic.csv")
        with table.open("rb") as file:
            print(f"{sum(1 for _ in file) - 1:,} samples, {table.stat().st_size / 1e6:,.0f} MB of CSV")
        commands: dict[str, list[str | Path]] = {
            "polars": [*READ_CSV, table],
            "report CSV": [*ROCPROFPY, "report", table, Path(folder, "run_kernel_trace.csv")],
            "report capture": [*ROCPROFPY, "report", Path(folder, "run_capture")],
        }
        rounds = [[measure(command) for command in commands.values()] for _ in range(repeats)]
    costs = [
        Cost(min(own.wall for own in runs), min(own.cpu for own in runs), max(own.peak_mb for own in runs))
        for runs in zip(*rounds, strict=True)
    ]
    print(f"{'':16} CPU s  CPU/polars  wall/polars  peak MB")
    for name, cost in zip(commands, costs, strict=True):
        ratios = f"{cost.cpu / costs[0].cpu:11.2f} {cost.wall / costs[0].wall:12.2f}"
        print(f"{name:16} {cost.cpu:5.2f} {ratios} {cost.peak_mb:8.0f}")


if __name__ == "__main__":
    main()
