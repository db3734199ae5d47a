"""Loading definitions, planning passes and evaluating metrics, each against a baseline in the same run.

Run it as `python benchmarks/planning.py`. It needs no GPU.
"""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from rocprofpy.metrics._blocks import block_dimensions, slots_per_pass
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._evaluation import Values, evaluate, total
from rocprofpy.metrics._grouping import group_counters

DISPATCHES = 100_000
LOAD = """
import dataclasses, pathlib, re, time, typing
start = time.perf_counter()
from rocprofpy.metrics._catalogue import load_catalogue
imported = time.perf_counter()
load_catalogue("gfx942")
loaded = time.perf_counter()
import numpy
print(imported - start, loaded - imported, time.perf_counter() - loaded)
"""


def fastest(action: Callable[[], object], repeats: int = 5) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def loading() -> None:
    runs = [subprocess.check_output([sys.executable, "-c", LOAD]).split() for _ in range(5)]
    importing, reading, numpy_import = (min(map(float, column)) for column in zip(*runs, strict=True))
    print(
        f"gfx942 in a new process: import {importing * 1e3:.1f} ms, load {reading * 1e3:.1f} ms; "
        f"together {(importing + reading) / numpy_import:.2f} x importing NumPy"
    )


def plan_everything(architecture: str) -> int:
    catalogue = load_catalogue(architecture)
    return len(group_counters(catalogue, [list(catalogue)]).groups)


def planning(architecture: str) -> None:
    catalogue = load_catalogue(architecture)
    needed = Counter(slot.block for slot in {slot for name in catalogue for slot in catalogue.slots(name)})
    bound = max(-(-count // slots_per_pass(architecture, block)) for block, count in needed.items())
    seconds = fastest(partial(plan_everything, architecture))
    print(
        f"all {len(catalogue)} names of {architecture}: {plan_everything(architecture)} passes "
        f"({bound} if metrics could be cut up), planned in {seconds * 1e3:.0f} ms"
    )


def evaluation() -> None:
    catalogue = load_catalogue("gfx942")
    random = np.random.default_rng(0)
    samples = {
        slot.key: Values(block_dimensions("gfx942", slot.block), random.random((DISPATCHES, 8, 16)))
        for slot in catalogue.slots("FETCH_SIZE")
    }
    ours = fastest(lambda: total(evaluate(catalogue, "FETCH_SIZE", samples, {})))
    summing = fastest(lambda: [values.data.sum(axis=(1, 2)) for values in samples.values()])
    print(
        f"FETCH_SIZE of {DISPATCHES:,} MI300X dispatches: {ours * 1e3:.0f} ms, "
        f"{ours / summing:.2f} x only summing its inputs"
    )


if __name__ == "__main__":
    loading()
    for name in ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"):
        planning(name)
    evaluation()
