"""Turns slices of time into entries and exits that nest, for formats that know only those."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl


class Crossing(NamedTuple):
    lane: int
    time: int
    row: int
    enters: bool


def nested_events(starts: pl.Series, ends: pl.Series, *, may_nest: bool) -> Iterator[Crossing]:
    """Each lane's crossings, in the order of time. A slice takes the first lane in which it fits."""
    slices = pl.DataFrame({"start": starts, "end": ends}).with_row_index()
    lanes: list[list[tuple[int, int]]] = []  # in each, the ends and rows of the open slices, outermost first
    for row, start, end in slices.sort(
        "start", "end", descending=[False, True], maintain_order=True
    ).iter_rows():
        for lane, opened in enumerate(lanes):
            while opened and opened[-1][0] <= start:
                yield Crossing(lane, *opened.pop(), enters=False)
            if not opened or (may_nest and end <= opened[-1][0]):
                break
        else:
            lane = len(lanes)
            lanes.append([])
        lanes[lane].append((end, row))
        yield Crossing(lane, start, row, enters=True)
    for lane, opened in enumerate(lanes):
        yield from (Crossing(lane, *own, enters=False) for own in reversed(opened))
