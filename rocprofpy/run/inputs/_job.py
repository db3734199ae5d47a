"""What an input file asks for, whatever its format, and the notations for ranges."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rocprofpy._errors import RocprofpyError

_NUMBER = r"[0-9]{1,18}"


@dataclass(frozen=True)
class Interval:
    """Counted from 1, both ends included. With no `last` it runs on."""

    first: int
    last: int | None

    def __contains__(self, number: int) -> bool:
        return self.first <= number and (self.last is None or number <= self.last)


@dataclass(frozen=True)
class Filters:
    """Which dispatches are counted. Each field left as it is selects everything."""

    include_regex: str | None = None
    exclude_regex: str | None = None
    kernel_substrings: tuple[str, ...] = ()
    iterations: tuple[Interval, ...] = ()  # among the dispatches of one kernel
    dispatches: tuple[Interval, ...] = ()  # among all those of a process
    gpus: tuple[int, ...] = ()  # ordinals from 0


@dataclass(frozen=True)
class Job:
    groups: tuple[tuple[str, ...], ...] = ()  # names as typed
    filters: Filters = Filters()
    kernel_trace: bool = False
    rotate_every: int | None = None  # dispatches before the next group; None is a run for each group
    output_file: str | None = None
    output_directory: str | None = None
    output_formats: tuple[str, ...] = ()
    truncate_kernels: bool = False
    mangled_kernels: bool = False
    stats: bool = False
    switches: tuple[str, ...] = ()  # the other options that are turned on, such as hip_trace
    collection_period: tuple[str, ...] = ()
    collection_period_unit: str | None = None
    extra_counters: tuple[Path, ...] = ()
    group_origins: tuple[str, ...] = field(default=(), compare=False)  # "file:line" of each group
    key_origins: Mapping[str, str] = field(default_factory=dict, compare=False)  # and of each key


@dataclass(frozen=True)
class InputFile:
    jobs: tuple[Job, ...]
    warnings: tuple[str, ...] = ()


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


def split_names(text: str) -> tuple[str, ...]:
    """Counter names, however they are separated or quoted."""
    return tuple(re.findall(r"""[^\s,;"']+""", text))
