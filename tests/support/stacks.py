"""The programs that launch from known places, and reading their stacks."""

import json
from collections import defaultdict

from rocprofpy.results._stacks import frames_in
from support.rocm import PROGRAMS, cached_build

SOURCE = PROGRAMS / "launch_sites.hip"
SCRIPT = PROGRAMS / "launch_sites.py"


def launch_sites(runtime, *link_flags):
    return runtime.hip_program(SOURCE.name, "-fPIC", "-gline-tables-only", libraries=[*link_flags, "-ldl"])


def plugin(name, room):
    command = ["cc", "-O2", "-fPIC", "-shared", f"-DNAME={name}", f"-DROOM={room}"]
    return cached_build(command, PROGRAMS / "launching_plugin.c", ".so")


def line_of(comment):
    [number] = (
        n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(f"// {comment}")
    )
    return number


def stacks_by_groups(profile):
    """The frames of each launch of `work`, by its number of workgroups."""
    found = defaultdict(list)
    for name, grid, stack in profile.dispatches.select("kernel_name", "grid_x", "launch_stack").iter_rows():
        if name == "work()":
            found[grid // 64].append(frames_in(stack))
    return found


def check_python_frames(profiler, runtime, python):
    """Each launch's Python frames must be those that the interpreter itself gave."""
    result = profiler.run("--launch-stacks", python, SCRIPT, launch_sites(runtime, "-shared"))
    expected, found = json.loads(result.stdout), stacks_by_groups(result.profile())
    assert len(expected) == 39
    for groups, stack in enumerate(expected, 1):
        [frames] = found[groups]
        assert [[own.function, own.file, own.line] for own in frames[: len(stack)]] == stack
        assert all(own.address for own in frames[len(stack) :])
        assert "launch" in [own.function for own in frames[len(stack) :]]
    [at_shutdown] = found[1001]
    assert "launch" in [own.function for own in at_shutdown]
    return result
