"""Time and memory of `report` and `diff`, beside polars reading the same table from CSV.

Run it as `python benchmarks/reports.py [--dispatches N...]`. It needs hipcc, no GPU, and 2,000 bytes of
temporary space for each dispatch.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from many_kernels import record

ROCPROFPY = [sys.executable, "-m", "rocprofpy"]
READ_CSV = [sys.executable, "-c", "import sys, polars; [len(polars.read_csv(path)) for path in sys.argv[1:]]"]
COUNTERS = ("SQ_WAVES", "SQ_INSTS_VALU", "SQ_INSTS_SALU", "FETCH_SIZE")


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float


def measure(command: list[str | Path], stderr: int | None = None) -> Cost:
    """Of the whole process, with its start-up."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def compare(table: Path, capture: Path | None, repeats: int) -> None:
    """`diff` reads two runs, and so does its baseline."""
    commands = {
        "polars": [*READ_CSV, table],
        "report CSV": [*ROCPROFPY, "report", table],
        "report capture": [*ROCPROFPY, "report", capture],
        "polars, twice": [*READ_CSV, table, table],
        "diff CSV": [*ROCPROFPY, "diff", table, table],
        "diff capture": [*ROCPROFPY, "diff", capture, capture],
    }
    commands = {name: command for name, command in commands.items() if None not in command}
    rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(repeats)]
    print(f"{'':16} wall s  CPU s  wall/polars  CPU/polars  peak MB")
    for name in commands:
        walls, cpus, peaks = zip(*(costs[name] for costs in rounds), strict=True)
        cost = Cost(min(walls), min(cpus), max(peaks))
        if name.startswith("polars"):
            base = cost
        ratios = f"{cost.wall / base.wall:12.2f} {cost.cpu / base.cpu:11.2f}"
        print(f"{name:16} {cost.wall:6.2f} {cost.cpu:6.2f} {ratios} {cost.peak_mb:8.0f}", flush=True)


def add_counters(trace: Path) -> None:
    """Counting a million dispatches takes the virtual GPU many minutes, so the trace gets made-up values.

    The wide table has short names, which is where polars is quickest and the ratio worst.
    """
    import polars as pl

    values = {
        name: (pl.col("Dispatch_Id").hash(seed) % 10**7).cast(pl.Float64)
        for seed, name in enumerate(COUNTERS)
    }
    sizes = {size: pl.col(f"{size}_X") * pl.col(f"{size}_Y") for size in ("Grid_Size", "Workgroup_Size")}
    rows = pl.scan_csv(trace).with_columns(**sizes).drop("Kind", "Stream_Id", pl.selectors.matches("_[XYZ]$"))
    long = rows.with_columns(Counter_Name=list(COUNTERS), Counter_Value=pl.concat_list(*values.values()))
    long = long.explode("Counter_Name", "Counter_Value")
    long.sink_csv(trace.with_name("run_counter_collection.csv"), quote_style="non_numeric")
    wide = rows.with_columns(Kernel_Name=pl.format("kernel_{}", "Kernel_Id"), **values)
    wide.sink_csv(trace.with_name("run_counters_wide.csv"), quote_style="non_numeric")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dispatches", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3, help="the least time and the most memory are shown")
    parser.add_argument("--add-counters", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.add_counters:  # in a process of its own, since a child's peak memory starts at its parent's
        add_counters(options.add_counters)
        return
    for dispatches in options.dispatches:
        with tempfile.TemporaryDirectory() as folder:
            capture = record("varied", dispatches, ["-f", "csv"], Path(folder))
            trace = Path(folder, "run_kernel_trace.csv")
            subprocess.run([sys.executable, __file__, "--add-counters", trace], check=True)
            for table in trace, *sorted(Path(folder).glob("run_counter*.csv")):
                print(f"\n{dispatches:,} dispatches, {table.name}: {table.stat().st_size / 1e6:,.0f} MB")
                compare(table, capture if table == trace else None, options.repeats)


if __name__ == "__main__":
    main()
