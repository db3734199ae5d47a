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
from rocprofpy._child import helper_pids

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples/python"))

SOURCE = 'extern "C" __global__ void nothing() {}'
RANGES = 100_000
SAMPLES = 20


def now():
    """The time, and the CPU time of this process and of its controller."""
    clocks = [time.CLOCK_PROCESS_CPUTIME_ID, *(~pid << 3 | 2 for pid in helper_pids)]
    return time.perf_counter(), sum(map(time.clock_gettime, clocks))


def session_ms(launch, kept, *arguments, **keywords):
    """The two times that making, starting and stopping a session takes, without its one launch."""
    begun = now()
    with rocprofpy.profile(*arguments, **keywords) as session:
        started = now()
        with rocprofpy.range("step"):
            launch()
        launched = now()
    ended = now()
    kept.append(session)
    return [(b - a + d - c) * 1e3 for a, b, c, d in zip(begun, started, launched, ended, strict=True)]


def medians(times):
    return [statistics.median(own) for own in zip(*times, strict=True)]


def range_ns(make):
    def once():
        begun = time.thread_time_ns()
        for _ in range(RANGES):
            with make("step"):
                pass
        return (time.thread_time_ns() - begun) / RANGES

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
        return medians([session_ms(launch, kept, own, **keywords) for own in choices])

    launch()
    kept = []
    times = [session_ms(launch, kept, "SQ_WAVES") for _ in range(count)]
    kinds = ("VALU", "SALU", "SMEM", "LDS", "VMEM", "BRANCH")
    pairs = [[f"SQ_INSTS_{kind}" for kind in pair] for pair in itertools.combinations(kinds, 2)]
    sessions = {
        "the very first": times[0],
        f"the next {SAMPLES}": medians(times[1 : SAMPLES + 1]),
        f"the last {SAMPLES} of {count}": medians(times[-SAMPLES:]),
        "two new counters each": median_ms(pairs),
        "new: FETCH_SIZE": median_ms(["FETCH_SIZE"]),
        "FETCH_SIZE again": median_ms(["FETCH_SIZE"] * SAMPLES),
        "new: preset memory": median_ms([()], preset="memory", rotate=True),
        "preset memory again": median_ms([()] * SAMPLES, preset="memory", rotate=True),
        "no counters": median_ms([()] * SAMPLES),
        "HIP calls and copies": median_ms([()] * SAMPLES, trace="hip memory_copy"),
    }
    for name, (taken, cpu) in sessions.items():
        print(f"session, {name:24} {taken:6.2f} ms  {cpu:6.2f} ms of CPU")

    bare = range_ns(contextlib.nullcontext)
    ranges = {"between sessions": range_ns(rocprofpy.range)}
    with rocprofpy.profile():
        ranges["in a session"] = range_ns(rocprofpy.range)
    for name, taken in ranges.items():
        print(f"range, {name:26} {taken:6.0f} ns  {taken / bare:4.2f} x contextlib.nullcontext")


if __name__ == "__main__":
    main()
