"""Time and memory of matching the dispatches of 12 passes, beside the same for a tenth as many.

Run it as `python benchmarks/matching.py [--dispatches N]`. It needs hipcc and no GPU. One pass is recorded,
and each of the others is a copy with its dispatches in another order.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_kernels import record

PASSES = 12


def multiply(folder: Path) -> None:
    """Into a capture of 12 passes, and rocprofv3's 12 folders with a counter each."""
    import numpy as np
    import polars as pl

    from rocprofpy.capture._contents import list_contents
    from rocprofpy.hsa.pyhsa._records import dispatch_record_t, stream_header_t

    def records(path: Path, kind: object) -> np.memmap:
        header = stream_header_t.from_buffer_copy(path.read_bytes())
        return np.memmap(path, kind, "r+", len(bytes(header)), (header.reserved_records,))

    capture, table = folder / "run_capture", pl.read_csv(folder / "run_counter_collection.csv")
    for number in range(1, PASSES + 1):
        order = np.random.default_rng(number).permutation(len(table))
        imported = table[order].with_columns(
            Dispatch_Id=pl.row_index() + 1, Counter_Name=pl.lit(f"C{number}")
        )
        (folder / "imported" / f"pmc_{number}").mkdir(parents=True)
        imported.write_csv(folder / "imported" / f"pmc_{number}" / "out_counter_collection.csv")
        if number > 1:
            process = shutil.copytree(capture / "pass-1", capture / f"pass-{number}") / "process-1"
            dispatches = records(process / "dispatches.bin", dispatch_record_t)
            dispatches[:] = dispatches[order]
            words = json.loads((process / "samples-0.json").read_text())["words"]
            ids = records(process / "samples-0.bin", (np.uint64, 1 + words))[:, 0]
            ids[:] = np.argsort(order)[ids - 1] + 1
    manifest = json.loads((capture / "capture.json").read_text())
    contents = [
        list_contents(capture / f"pass-{number}", with_checksums=True) for number in range(1, PASSES + 1)
    ]
    manifest |= {"passes": PASSES, "exit_statuses": [0] * PASSES, "contents": contents}
    (capture / "capture.json").write_text(json.dumps(manifest))


def measure(path: Path) -> None:
    """Prints the CPU seconds of loading, without the imports, and the peak MB of the whole process."""
    from rocprofpy._loading import load

    start = time.process_time()
    profile = load(path)
    seconds = time.process_time() - start
    if profile.warnings or any(profile.counters.null_count().row(0)):
        sys.exit(f"{path} was not matched whole: {profile.warnings}")
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)


def in_child(step: str, path: Path) -> list[float]:
    """A child's peak memory starts at its parent's, which therefore holds nothing."""
    return list(map(float, subprocess.check_output([sys.executable, __file__, f"--{step}", path]).split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dispatches", type=int, default=100_000, help="in each pass")
    parser.add_argument("--repeats", type=int, default=3, help="the least time is shown")
    parser.add_argument("--multiply", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.multiply or options.measure:
        return multiply(options.multiply) if options.multiply else measure(options.measure)
    print(f"{'':10}{'dispatches':>12}{'CPU s':>8}{'times the tenth':>17}{'peak MB':>9}")
    tenths: dict[str, float] = {}
    for dispatches in options.dispatches // 10, options.dispatches:
        with tempfile.TemporaryDirectory() as name:
            capture = record("varied", dispatches, ["--pmc", "SQ_WAVES", "-f", "csv"], Path(name))
            in_child("multiply", Path(name))
            for label, path in ("capture", capture), ("CSV", Path(name, "imported")):
                seconds, peak = min(in_child("measure", path) for _ in range(options.repeats))
                ratio = seconds / tenths.setdefault(label, seconds)
                print(f"{label:10}{dispatches:12,}{seconds:8.2f}{ratio:17.1f}{peak:9.0f}", flush=True)
    return None


if __name__ == "__main__":
    main()
