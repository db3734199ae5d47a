"""What lines cost in a library of 10,000 kernels of which three run, beside one that has only those three.

Run it as `python benchmarks/large_library.py`. It needs clang-19, and compiles for a minute at first.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from reports import ROCPROFPY, measure

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

HEADER = """
#define __global__ __attribute__((global))
__attribute__((device)) static int id() { return __builtin_amdgcn_workitem_id_x(); }
__attribute__((device)) static int mix(int value) { return value * id() + 1; }
"""
KERNEL = """extern "C" __global__ void kernel_{0}(int *out) {{
    int value = mix({0});
    if (value == -7) out[id()] = mix(value);
}}
"""


def library(numbers: list[int], flags: list[str]) -> Path:
    """Kernels that are no templates share one sequence of the line table, which is the worst case."""
    from support.rocm import BUILT, cached_build

    source, text = BUILT / f"library_of_{len(numbers)}.hip", HEADER + "".join(map(KERNEL.format, numbers))
    if not source.exists() or source.read_text() != text:
        BUILT.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
    target = [
        "--offload-arch=gfx90a",
        "--cuda-device-only",
        "--no-gpu-bundle-output",
        "-mcode-object-version=4",
    ]
    return cached_build(
        ["clang++-19", "-x", "hip", "-nogpuinc", "-nogpulib", "-O1", *target, *flags], source, ".hsaco"
    )


def main() -> None:
    from support.rocm import Runtime

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3, help="the least time and the most memory are shown")
    options = parser.parse_args()
    program = Runtime("system", "gfx90a").hip_program(HERE / "large_library.hip")
    launched = [0, options.kernels // 2, options.kernels - 1]
    names = [f"kernel_{number}" for number in launched]
    print(f"{'Kernels':>8} {'':8} CPU s: no lines  by line  added  peak MB")
    for numbers in launched, list(range(options.kernels)):
        costs: dict[tuple[str, bool], list[tuple[float, float]]] = {}
        for by_line in [False, True] * options.repeats:
            code = library(numbers, ["-gline-tables-only"] if by_line else [])
            with tempfile.TemporaryDirectory() as folder:
                run = ["run", "--device", "virtual", "-f", "csv", "-d", folder, "--pmc", "SQ_INSTS"]
                run += [*["--by-line"] * by_line, "--", str(program), str(code), *names]
                for words in run, ["report", folder]:
                    with Path(folder, "log").open("w") as log:
                        cost = measure([*ROCPROFPY, *words], log.fileno())
                    costs.setdefault((words[0], by_line), []).append((cost.cpu, cost.peak_mb))
                lines = "".join(path.read_text() for path in Path(folder).rglob("*_source_lines.csv"))
                assert not by_line or (".hip" in lines and all(name in lines for name in names))
        for command in "run", "report":
            without, by_lines = (min(costs[command, own])[0] for own in (False, True))
            peak = max(own[1] for own in costs[command, True])
            print(
                f"{len(numbers):8,} {command:8} {without:15.2f} {by_lines:8.2f}",
                f"{by_lines - without:6.2f} {peak:8.0f}",
            )


if __name__ == "__main__":
    main()
