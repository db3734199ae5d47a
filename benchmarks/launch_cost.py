"""What a launch stack adds to a traced HIP launch, and what being attachable adds to a bare one.

Run it as `python benchmarks/launch_cost.py [--hardware ARCH] [--repeats N] [CASE...]` after scripts/test, and
under scripts/with-rocm7 for ROCm 7.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.rocm import CONDA_PREFIX, Runtime, hip_version  # noqa: E402

ROCPROFPY = [sys.executable, "-m", "rocprofpy"]
TURNS = 50
CASES = ("stack", "stack-under-python", "attachable")
UNDER_30_PYTHON_FRAMES = """
import ctypes, sys, time
library = ctypes.CDLL(sys.argv[1])
def burst(depth):
    if depth < 30:
        return burst(depth + 1)
    launch, begun = library.launch, time.perf_counter_ns()
    for _ in range(100):
        launch()
    taken = time.perf_counter_ns() - begun
    library.finish()
    return taken / 100
for _ in sys.stdin:
    print(min(burst(1) for _ in range(5)), flush=True)
"""


def commands(case: str, runtime: Runtime, on_hardware: bool, python: str) -> list[list[object]]:
    """The baseline, and the same with what is measured."""
    source, run = (
        HERE / "launch_cost.hip",
        [*ROCPROFPY, "run", "--device", "hardware" if on_hardware else "virtual"],
    )
    program: list[object] = [runtime.hip_program(source, "-fPIC")]
    if case == "attachable":
        return [
            [*([] if on_hardware else [*ROCPROFPY, "emulate", "--"]), *program],
            [*run, "--attachable", *program],
        ]
    if case == "stack-under-python":
        program = [
            python,
            "-c",
            UNDER_30_PYTHON_FRAMES,
            runtime.hip_program(source, "-fPIC", libraries=["-shared"]),
        ]
    return [[*run, "-f", "parquet", *flags, "--", *program] for flags in ([], ["--launch-stacks"])]


def take_turns(pair: list[list[object]]) -> list[list[float]]:
    """Both programs run at once and take short turns, so that the machine's drift reaches them alike."""
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        log = cleanup.enter_context(Path(folder, "log").open("w+"))
        options = {"cwd": folder, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        programs = [
            cleanup.enter_context(subprocess.Popen(list(map(str, own)), bufsize=0, **options)) for own in pair
        ]

        def turn(program: subprocess.Popen[bytes]) -> float:
            program.stdin.write(b"\n")
            return float(program.stdout.readline() or sys.exit(Path(log.name).read_text()))

        return [list(map(turn, programs)) for _ in range(TURNS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--hardware", metavar="ARCH", help="use this machine's GPU, which is an ARCH")
    parser.add_argument("--python", default=sys.executable, help="the interpreter whose frames are read")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    runtimes = [Runtime("HIP {}.{}".format(*hip_version()), arguments.hardware or "gfx90a")]
    if CONDA_PREFIX.exists() and not arguments.hardware and hip_version() < (6, 0):
        runtimes.append(Runtime("ROCm 6.3.3", "gfx90a", CONDA_PREFIX))
    for runtime in runtimes:
        print(runtime.name)
        for case in arguments.cases or CASES:
            pair = commands(case, runtime, bool(arguments.hardware), arguments.python)
            turns = [turn for _ in range(arguments.repeats) for turn in take_turns(pair)]
            before, after = map(statistics.median, zip(*turns, strict=True))
            added = f"{after - before:+5,.0f} {after / before:5.2f} x"
            print(f"  {case:18} {before:6,.0f} ns, with it {after:6,.0f}: {added}", flush=True)


if __name__ == "__main__":
    main()
