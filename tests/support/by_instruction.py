"""The program with known lines, and sums of counts by instruction to compare with its counters."""

import os
import sys

import polars as pl

from support.rocm import PROGRAMS, ROOT

SOURCE = PROGRAMS / "sampled.hip"


def sampled_program(runtime):
    return runtime.hip_program(SOURCE, "-gline-tables-only")


def line_of(comment):
    return next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(comment))


def summed_by_dispatch(profile, counter):
    counts = profile.instruction_counts.filter(counter=counter).drop_nulls("dispatch_id")
    return dict(counts.group_by("dispatch_id").agg(pl.sum("value")).filter(pl.col("value") != 0).iter_rows())


def counted_by_dispatch(profile, counter):
    return dict(profile.counters.select("dispatch_id", counter).filter(pl.col(counter) != 0).iter_rows())


def run_sessions(profiler, runtime, kind):
    """What the script of sessions printed, on either stream."""
    path = os.pathsep.join(filter(None, [str(ROOT / "examples/python"), os.environ.get("PYTHONPATH")]))
    environment = {"HIP_LIBRARY": runtime.library("amdhip64"), "PYTHONPATH": path}
    script = PROGRAMS / "sampled_sessions.py"
    ended = profiler.command("emulate", "--", sys.executable, script, kind, env=environment)
    return ended.stdout + ended.stderr
