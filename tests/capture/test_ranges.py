"""Stacks of ranges in a loop that never closes them."""

from functools import reduce

from rocprofpy.results._ranges import OpenRanges, pushed, stack_from


def test_the_deepest_stacks_keep_both_ends_and_show_the_gap():
    names = [f"step {number}" for number in range(1000)]
    started = OpenRanges()
    for number, name in enumerate(names):
        started.open(number, name)
    assert reduce(pushed, names, ()) == stack_from(started.ends()) == (*names[:96], "...", *names[-32:])
