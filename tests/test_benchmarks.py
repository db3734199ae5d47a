"""Runs, at a small size, the benchmarks that use private names or edit captures. Nothing is timed."""

import subprocess
import sys

import pytest
from support.profiler import COMMAND, TIMEOUT
from support.rocm import ROOT

EMULATED = [*COMMAND, "emulate", "--"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("launcher", "command", "last_row"),
    [
        ([], "matching.py --dispatches 1000 --repeats 1", "CSV"),
        ([], "planning.py", "FETCH_SIZE"),
        ([], "ranks.py --ranks 2 --kernels 10", "report --group-by rank"),
        ([], "writers.py --dispatches 1000 --workloads counted --formats csv --repeats 1", "csv"),
        (EMULATED, "sessions.py --sessions 40", "range"),
    ],
    ids=["matching", "planning", "ranks", "writers", "sessions"],
)
def test_a_benchmark_runs_to_its_last_row(launcher, command, last_row):
    script, *options = command.split()
    words = [*launcher, sys.executable, ROOT / "benchmarks" / script, *options]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=TIMEOUT)
    assert ended.returncode == 0, ended.stderr
    assert last_row in ended.stdout.splitlines()[-1]
