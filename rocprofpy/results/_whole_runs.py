"""What makes the processes of several files one whole job, and no more than one."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from rocprofpy._errors import RocprofpyError

_SHOWN = 8


def missing_ranks(present: Collection[int], size: int | None, wanted: Collection[int]) -> Iterator[str]:
    """A sentence, if the job lacks some of the `wanted` ranks. None wanted stands for all.

    Without the job's size, only a gap among several ranks shows.
    """
    of_size = f" of {size}" if size else ""
    size = size or (max(present) + 1 if len(present) > 1 else 0)
    expected = sorted(rank for rank in wanted if rank < size) if wanted else range(size)
    count = len(expected) - sum(rank in expected for rank in set(present))
    if not count:
        return
    first = [str(rank) for rank in islice((rank for rank in expected if rank not in present), _SHOWN)]
    last = f"{count - _SHOWN:,} more" if count > _SHOWN else first.pop()
    subject = f"Ranks {', '.join(first)} and {last}{of_size} are" if first else f"Rank {last}{of_size} is"
    yield f"{subject} missing. Name the results of every rank, or choose those that are here with --rank."


def several_runs(named: Path, runs: Sequence[Sequence[Path]]) -> RocprofpyError:
    """The refusal of a folder whose runs, oldest first, each consist of these paths."""
    shown = [
        " ".join(map(str, run[:_SHOWN])) + (" ..." if len(run) > _SHOWN else "") for run in runs[-_SHOWN:]
    ]
    which = f"the latest {_SHOWN} are" if len(runs) > _SHOWN else "oldest first"
    if all(len(run) == 1 for run in runs[-2:]):
        comparing = f"or compare two: rocprofpy diff {runs[-2][0]} {runs[-1][0]}"
    else:
        comparing = "or put each in a folder of its own and compare two with `rocprofpy diff`."
    return RocprofpyError(
        f"{named} holds {len(runs):,} separate runs, {which}: {'; '.join(shown)}. "
        f"Name the one that you mean, name several to add them up, {comparing}"
    )


def added_up(runs: int) -> str:
    return f"These are {runs} separate runs, which are added up because each was named."
