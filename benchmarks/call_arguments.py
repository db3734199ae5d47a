"""What recording its arguments and result adds to a traced HIP call.

Run it as `python benchmarks/call_arguments.py [--repeats N]` after scripts/test, and under scripts/with-rocm7
for ROCm 7.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.rocm import Runtime  # noqa: E402

TRACED = ["run", "--device", "virtual", "--hip-runtime-trace", "-f", "rdf"]  # the format with least to write
WAYS = {"bare": ["emulate"], "traced": [*TRACED, "--no-call-arguments"], "with arguments": TRACED}


def measure(words: list[str], program: Path) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "rocprofpy", *words, "--", program]
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr)
    return {name: list(map(float, times)) for name, *times in map(str.split, ended.stdout.splitlines())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats
    flags = "-w", "-D__HIP_PLATFORM_AMD__"
    program = Runtime("system", "gfx90a").hsa_program(
        HERE / "call_arguments.c", *flags, libraries=["-lamdhip64"]
    )
    turns = [[measure(words, program) for words in WAYS.values()] for _ in range(repeats)]
    print("| The thread's nanoseconds | Bare | Traced | With arguments | Added | By the wall clock |")
    for name in turns[0][0]:
        wall, cpu = (
            [statistics.median(own[name][clock] for own in way) for way in zip(*turns, strict=True)]
            for clock in (0, 1)
        )
        figures = " | ".join(f"{figure:.0f}" for figure in (*cpu, cpu[2] - cpu[1], wall[2] - wall[1]))
        print(f"| `{name}` | {figures} |")


if __name__ == "__main__":
    main()
