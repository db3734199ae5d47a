"""Work that is done in a fork, but only where polars can go on working there."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, sys, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import polars as pl
from rocprofpy.commands._in_parallel import in_a_fork

def total():
    return os.getpid(), pl.DataFrame({"a": [1, 2, 2]}).group_by("a").len()["len"].sum()

if sys.argv[1] == "used":
    total()
time.sleep(0.1)  # for new threads to take their names
with in_a_fork(total) as result:
    pid, rows = result()
print(pid != os.getpid(), rows)
"""


@pytest.mark.parametrize(("polars", "forks"), [("imported", True), ("used", False)])
def test_it_forks_unless_polars_has_started_its_workers(polars, forks):
    printed = subprocess.check_output(
        [sys.executable, "-Werror", "-c", SCRIPT, polars], text=True, timeout=60
    )
    assert printed == f"{forks} 3\n"
