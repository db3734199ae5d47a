"""What a session and a range cost a Python program.

Run it as `rocprofpy emulate -- python benchmarks/sessions.py`, or on a GPU with plain python.
"""

import argparse
import contextlib
import itertools
import statistics
import sys
import time
from pathlib import Path

import rocprofpy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples/python"))

SOURCE = 'extern "C" __global__ void nothing() {}'
RANGES = 100_000
SAMPLES = 20


def session_ms(launch, *arguments, **keywords):
    """The time that making, starting and stopping a session takes, without its one launch."""
    begun = time.perf_counter()
    with rocprofpy.profile(*arguments, **keywords) as session:
        started = time.perf_counter()
        with rocprofpy.range("step"):
            launch()
        launched = time.perf_counter()
    return (started - begun + time.perf_counter() - launched) * 1e3, session


def range_ns(make):
    def once():
        begun = time.perf_counter_ns()
        for _ in range(RANGES):
            with make("step"):
                pass
        return (time.perf_counter_ns() - begun) / RANGES

    return statistics.median(once() for _ in range(7))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=500)
    count = parser.parse_args().sessions
    rocprofpy.enable()
    import tiny_hip

    module = tiny_hip.Module(SOURCE)

    def launch():
        module.launch("nothing", 1, 64)
        tiny_hip.call("hipDeviceSynchronize")

    def median_ms(choices, **keywords):
        return statistics.median(session_ms(launch, own, **keywords)[0] for own in choices)

    launch()
    times, kept = zip(*(session_ms(launch, "SQ_WAVES") for _ in range(count)), strict=True)
    kinds = ("VALU", "SALU", "SMEM", "LDS", "VMEM", "BRANCH")
    pairs = [[f"SQ_INSTS_{kind}" for kind in pair] for pair in itertools.combinations(kinds, 2)]
    sessions = {
        "the very first": times[0],
        f"the next {SAMPLES}": statistics.median(times[1 : SAMPLES + 1]),
        f"the last {SAMPLES} of {len(kept)}": statistics.median(times[-SAMPLES:]),
        "two new counters each": median_ms(pairs),
        "new: FETCH_SIZE": median_ms(["FETCH_SIZE"]),
        "FETCH_SIZE again": median_ms(["FETCH_SIZE"] * SAMPLES),
        "new: preset memory": median_ms([()], preset="memory", rotate=True),
        "preset memory again": median_ms([()] * SAMPLES, preset="memory", rotate=True),
        "no counters": median_ms([()] * SAMPLES),
        "HIP calls and copies": median_ms([()] * SAMPLES, trace="hip memory_copy"),
    }
    for name, taken in sessions.items():
        print(f"session, {name:24} {taken:6.2f} ms")

    bare = range_ns(contextlib.nullcontext)
    ranges = {"between sessions": range_ns(rocprofpy.range)}
    with rocprofpy.profile():
        ranges["in a session"] = range_ns(rocprofpy.range)
    for name, taken in ranges.items():
        print(f"range, {name:26} {taken:6.0f} ns  {taken / bare:4.2f} x contextlib.nullcontext")


if __name__ == "__main__":
    main()
