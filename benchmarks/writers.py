"""Time and memory of each output format on real captures, beside baselines from the same run.

Run it as `python benchmarks/writers.py [--dispatches N...] [--formats NAME...]`. It needs hipcc, no GPU, and
600 bytes of temporary space for each dispatch.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from many_kernels import record

# Each workload is the program's mode, and what is collected.
WORKLOADS = {
    "plain": ("plain", ["--kernel-trace"]),
    "varied": ("varied", ["--kernel-trace"]),
    "calls": ("varied", ["--kernel-trace", "--hip-trace"]),
    "counted": ("varied", ["--pmc", "SQ_WAVES"]),
}
BASELINE = "csv module"
BASELINE_ROWS = 1 << 17


def timed(action: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(name: str, capture: Path) -> dict[str, float]:
    """In a process of its own, from opening the capture to closing the last file. Imports come before."""
    from rocprofpy.capture._reader import read_capture
    from rocprofpy.output._files import OutputFiles
    from rocprofpy.output._writers import find_writers

    files = OutputFiles(capture.with_name("measured"))
    if name == BASELINE:
        wall, cpu = python_csv(capture, files.prefix)
        return {"wall": wall, "cpu": cpu}
    writer = find_writers([name])[name].load()()
    wall, cpu = timed(lambda: writer.write(read_capture(capture), files))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
    size = sum(path.stat().st_size for path in files.written)
    for path in files.written:
        path.unlink()
    return {"wall": wall, "cpu": cpu, "peak": peak, "size": size, "disk": plain_write(files.prefix, size)}


def python_csv(capture: Path, path: Path) -> tuple[float, float]:
    """The standard library writing the dispatch table, scaled up from its first rows."""
    from rocprofpy.capture._reader import read_capture

    profile = read_capture(capture)
    table = next(profile.batches()).dispatches
    rounds = BASELINE_ROWS // len(table)
    with path.open("w", newline="") as file:
        wall, cpu = timed(lambda: [csv.writer(file).writerows(table.iter_rows()) for _ in range(rounds)])
    path.unlink()
    scale = profile.dispatch_count / (rounds * len(table))
    return wall * scale, cpu * scale


def plain_write(path: Path, size: int) -> float:
    block = bytes(1 << 20)
    with path.open("wb") as file:
        wall, _ = timed(lambda: file.writelines([block] * (size >> 20)))
    path.unlink()
    return wall


def report(capture: Path, formats: list[str], repeats: int) -> None:
    rounds = [
        {
            name: json.loads(subprocess.check_output([sys.executable, __file__, "--measure", name, capture]))
            for name in (BASELINE, *formats)
        }
        for _ in range(repeats)
    ]
    baseline = {key: min(results[BASELINE][key] for results in rounds) for key in ("wall", "cpu")}
    print(f"{'':12}  wall s   CPU s  CPU/base  peak MB  file MB  plain write s")
    print(f"{BASELINE:12} {baseline['wall']:7.2f} {baseline['cpu']:7.2f} {1:9.2f}")
    for name in formats:
        wall, cpu, size, disk = (
            min(own[name][key] for own in rounds) for key in ("wall", "cpu", "size", "disk")
        )
        peak = max(own[name]["peak"] for own in rounds)
        figures = f"{cpu / baseline['cpu']:9.2f} {peak / 1e6:8.0f} {size / 1e6:8.0f} {disk:14.2f}"
        print(f"{name:12} {wall:7.2f} {cpu:7.2f} {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dispatches", type=int, nargs="+", default=[1_000_000])
    parser.add_argument(
        "--formats", nargs="+", default=["csv", "json", "pftrace", "rocpd", "csv-legacy", "parquet"]
    )
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=["plain", "varied"])
    parser.add_argument("--repeats", type=int, default=3, help="the least time and the most memory are shown")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure[0], Path(options.measure[1]))))
        return
    for dispatches in options.dispatches:
        for workload in options.workloads:
            print(f"\n{dispatches:,} dispatches, {workload}", flush=True)
            mode, collected = WORKLOADS[workload]
            with tempfile.TemporaryDirectory() as folder:
                capture = record(mode, dispatches, [*collected, "-f", "rdf"], Path(folder))
                report(capture, options.formats, options.repeats)


if __name__ == "__main__":
    main()
