"""Launches from many kinds of Python frame, and prints the stack that Python itself saw at each."""

import asyncio
import atexit
import ctypes
import gc
import json
import sys
import threading

without_gil, with_gil = ctypes.CDLL(sys.argv[1]), ctypes.PyDLL(sys.argv[1])
stacks = []


def note():
    """Returns the number of workgroups, which tells the launches apart."""
    frame, stack = sys._getframe(1), []
    while frame:
        stack.insert(0, (frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    stacks.append(stack)
    return len(stacks)


def launch(library=without_gil):
    library.launch(note())


def generator():
    for _ in range(2):
        yield launch()


async def coroutine():
    await asyncio.sleep(0)
    launch()


class Layer:
    def __init__(self):
        launch()


def recurse(depth):
    return recurse(depth - 1) if depth else launch()


def größe():
    (lambda: [launch() for _ in range(2)])()


def run_cells():
    """Each code object dies before the next is made, which so gets its address."""
    for number, name in enumerate(["cell.py", "cell.py", "セル.py", "\N{SNAKE}.py"] * 2):
        exec(compile("\n" * number + "launch()", name, "exec"))


def disturb(until):
    while not until.is_set():
        gc.collect(0)


def launch_for_ever(has_begun):
    while True:
        without_gil.launch(1000)
        without_gil.finish()
        has_begun.set()


class LaunchesWhenFreed:
    def __del__(self, library=without_gil):
        library.launch(1001)
        library.finish()


@atexit.register
def at_exit():
    launch()
    without_gil.finish()
    print(json.dumps(stacks))


launch()
launch(with_gil)
is_done = threading.Event()
threading.Thread(target=disturb, args=(is_done,)).start()
list(generator())
asyncio.run(coroutine())
for _ in range(20):  # by when the interpreter has specialized the call
    Layer()
recurse(30)
größe()
sorted([without_gil], key=launch)
run_cells()
thread = threading.Thread(target=launch)
thread.start()
thread.join()
is_done.set()
sys.stdout.at_shutdown = LaunchesWhenFreed()
if "daemon" in sys.argv:
    has_begun = threading.Event()
    threading.Thread(target=launch_for_ever, args=(has_begun,), daemon=True).start()
    has_begun.wait()
