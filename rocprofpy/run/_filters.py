"""Which dispatches are counted, and the notations for ranges of them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError

_NUMBER = r"[0-9]{1,18}"


class Interval(NamedTuple):
    """Numbers counted from 1, both ends included. With no `last` it runs on."""

    first: int
    last: int | None


class Filters(NamedTuple):
    """The choice of dispatches to count. Each field left as it is selects everything."""

    include_regex: str | None = None
    exclude_regex: str | None = None
    kernel_substrings: tuple[str, ...] = ()
    iterations: tuple[Interval, ...] = ()  # among the dispatches of one kernel
    dispatches: tuple[Interval, ...] = ()  # among all those of a process
    gpus: tuple[int, ...] = ()  # ordinals from 0

    def describe(self) -> str:
        parts = {
            "kernels matching": self.include_regex,
            "not matching": self.exclude_regex,
            "kernels named": " or ".join(self.kernel_substrings),
            "iterations": " ".join(f"{span.first}-{span.last or ''}" for span in self.iterations),
            "dispatches": " ".join(f"{span.first - 1}:{span.last or ''}" for span in self.dispatches),
            "GPUs": " ".join(map(str, self.gpus)),
        }
        return ", ".join(f"{label} {value}" for label, value in parts.items() if value)


def parse_iteration_ranges(words: Iterable[str]) -> tuple[Interval, ...]:
    """rocprofv3's notation, from 1 and inclusive: `[1-2] 5`, `[1,3,[5-8]]`, and `4-` for 4 onward."""
    text = ",".join(" ".join(word.split()) for word in words).replace(" -", "-").replace("- ", "-")
    intervals = []
    for word in re.findall(r"[^\[\], ]+", text):
        match = re.fullmatch(rf"({_NUMBER})(-({_NUMBER})?)?", word)
        if match is None:
            raise RocprofpyError(f"{word[:40]!r} is not an iteration or a range of them. Write 5 or [1-3].")
        first = int(match[1])
        last = int(match[3]) if match[3] else None if match[2] else first
        if last is not None and last < max(first, 1):
            raise RocprofpyError(f"The iterations {word!r} select nothing. They count upward from 1.")
        intervals.append(Interval(max(first, 1), last))
    return tuple(intervals)


def parse_dispatch_range(text: str) -> tuple[Interval, ...]:
    """rocprof's notation, from 0 with the end left out: `3:9`, `3:` or `3`. Nothing selects everything."""
    if not text.strip():
        return ()
    start, colon, end = (part.strip() for part in text.partition(":"))
    if not all(re.fullmatch(_NUMBER, part) for part in (start, end) if part):
        raise RocprofpyError(
            f"{text.strip()[:40]!r} is not a range of dispatches. They count from 0: write 3:9 for 3 to 8, "
            "3: for 3 onward, or 3."
        )
    first = int(start or 0) + 1
    last = int(end) if end else None if colon else first
    if last is not None and last < first:
        raise RocprofpyError(
            f"The range {text.strip()!r} selects nothing, because its end is left out. "
            f"For dispatch {first - 1} alone, write {first - 1}."
        )
    return (Interval(first, last),)
