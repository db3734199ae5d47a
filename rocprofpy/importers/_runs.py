"""Tells the processes of one job from separate runs, which other tools' files do not mark."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocprofpy.importers._imported_process import ImportedProcess
from rocprofpy.importers._passes import PASS_FOLDER, by_pass
from rocprofpy.results._whole_runs import missing_ranks, several_runs

_RANK = re.compile(r"(?<!page)(?<!lora[-_])rank[-_]?(\d{1,9})", re.IGNORECASE)
_FOLDERS_SEARCHED = 3
# rocprofv3 makes a folder for each host. Only names that clusters give are taken for one, since people
# number their runs too, as in batch32 or O2.
_HOST_FOLDER = re.compile(
    r"(?!(run|test|try|out|result|prof|exp|step|iter|case|v|job|trial|seed|batch|size|seq)s?[-_.]?\d)"
    r"((.*-)?(node|nid|host|gpu|cn|compute|worker|server|ip)-?\d.*|[a-z][a-z0-9-]*(?<!\d)0\d+(\..*)?"
    r"|[a-z]{3,}\d{4,}(\..*)?|x\d+c\d+s.*)",
    re.IGNORECASE,
)
# How long after all other processes of a job one may start. A profiler takes longer to start again.
_PAUSE_ON_A_GPU_NS = 250_000_000
_PAUSE_BETWEEN_GPUS_NS = 5_000_000_000


@dataclass(frozen=True)
class _Source:
    """The files under one prefix, whose processes are all of one run."""

    processes: Sequence[ImportedProcess]
    ranks: frozenset[int]
    host: str | None
    site: Path  # the folder that holds it and the other hosts' files
    gpus: frozenset[int]
    threads: frozenset[int]
    start_ns: int | None
    end_ns: int | None


def place_by_path(process: ImportedProcess) -> None:
    """Fills in the rank and the pass, where only the names of files and folders tell them."""
    names = process.path.absolute().parts[: -_FOLDERS_SEARCHED - 2 : -1]
    if process.rank is None and (rank := next(filter(None, map(_RANK.search, names)), None)):
        process.rank = int(rank[1])
    # The folder of a pass may have one for the host under it.
    if not process.pass_name and (found := next(filter(None, map(PASS_FOLDER.fullmatch, names[1:3])), None)):
        process.pass_name = (int(found[1]), "")


def refuse_several_runs(named: Path, processes: Sequence[ImportedProcess]) -> None:
    """Refuses a path that holds more than one run. `processes` are all that it holds."""
    if (
        len(workloads := list(dict.fromkeys(process.workload for process in processes if process.workload)))
        > 1
    ):
        raise several_runs(named, [[folder] for folder in workloads])
    if len(runs := _most_runs(processes)) > 1:
        raise several_runs(named, [[_path_of(source, processes) for source in run] for run in runs])


def count_runs(processes: Sequence[ImportedProcess]) -> int:
    return len(_most_runs(processes))


def doubts_of_one_job(processes: Sequence[ImportedProcess]) -> Iterator[str]:
    for run in _most_runs(processes):
        if len(hosts := sorted({own.host for own in run if own.host and not own.ranks})) > 1:
            yield (
                f"The results from {len(hosts)} hosts, such as {hosts[0]} and {hosts[1]}, are taken for "
                "one job. If they are separate runs, name one of them."
            )


def lost_ranks(processes: Sequence[ImportedProcess], wanted: Collection[int]) -> Iterator[str]:
    """A sentence about missing ranks, where each rank wrote files of its own."""
    sources = _sources(processes)
    if all(len(own.ranks) == 1 for own in sources):
        size = max(process.job_size or 0 for process in processes)
        yield from missing_ranks({rank for own in sources for rank in own.ranks}, size, wanted)


def _most_runs(processes: Sequence[ImportedProcess]) -> list[list[_Source]]:
    """The runs of the pass that has most. A process that launched nothing may be of any."""
    busy = [process for process in processes if not process.dispatches.is_empty()] or processes
    return max((_runs(_sources(own)) for own in by_pass(busy)), key=len, default=[])


def _runs(sources: Sequence[_Source]) -> list[list[_Source]]:
    runs: list[list[_Source]] = []
    for source in sorted(sources, key=lambda own: own.start_ns or 0):
        home = next((run for run in reversed(runs) if _is_of(source, run)), None)
        if home is None:
            runs.append(home := [])
        home.append(source)
    return runs


def _is_of(source: _Source, run: Sequence[_Source]) -> bool:
    """The run's sources started no later than this one."""
    first, ours = source.processes[0], run[0].processes[0]
    if source.ranks and all(own.ranks and own.ranks.isdisjoint(source.ranks) for own in run):
        return first.job_size == ours.job_size
    if first.is_whole_run or ours.is_whole_run:
        return False
    neighbours = [own for own in run if not (own.host and source.host) or own.host == source.host]
    if not neighbours:  # the clocks of hosts cannot be compared
        return source.site == run[0].site and not source.ranks
    rivals = [own for own in neighbours if own.gpus & source.gpus]
    if any(own.threads == source.threads for own in rivals):
        return False
    ends = [own.end_ns for own in neighbours if own.end_ns is not None]
    if source.start_ns is None or not ends:
        return not rivals
    return source.start_ns - max(ends) < (_PAUSE_ON_A_GPU_NS if rivals else _PAUSE_BETWEEN_GPUS_NS)


def _sources(processes: Sequence[ImportedProcess]) -> list[_Source]:
    by_prefix: dict[Path, list[ImportedProcess]] = {}
    for process in processes:
        by_prefix.setdefault(process.prefix, []).append(process)
    return [_source(prefix, own) for prefix, own in by_prefix.items()]


def _source(prefix: Path, processes: Sequence[ImportedProcess]) -> _Source:
    folder, host = prefix.absolute().parent, processes[0].host.get("hostname")
    if folder.name == host or (not host and prefix.name.isdecimal() and _is_host_folder(folder.name)):
        host, folder = folder.name, folder.parent
    spans = [span for process in processes if (span := process.span_ns())]
    return _Source(
        processes=processes,
        ranks=frozenset(process.rank for process in processes if process.rank is not None),
        host=host,
        site=folder,
        gpus=frozenset().union(*(process.gpus for process in processes)),
        threads=frozenset(process.pid or _first_thread(process) for process in processes),
        start_ns=min((start for start, _ in spans), default=None),
        end_ns=max((end for _, end in spans), default=None),
    )


def _is_host_folder(name: str) -> bool:
    return bool(_HOST_FOLDER.fullmatch(name)) and not (PASS_FOLDER.fullmatch(name) or _RANK.search(name))


def _first_thread(process: ImportedProcess) -> int:
    threads = process.dispatches.get_column("thread_id", default=None)
    return 0 if threads is None else next(iter(threads.drop_nulls().head(1)), 0)


def _path_of(source: _Source, everyone: Sequence[ImportedProcess]) -> Path:
    """The path by which to read these files alone: their folder if they have it to themselves."""
    prefix = source.processes[0].prefix
    folder = next(
        (own.parent for own in prefix.parents[:2] if PASS_FOLDER.fullmatch(own.name)), prefix.parent
    )
    others = [
        own.prefix
        for own in everyone
        if own.pass_name == source.processes[0].pass_name and own.prefix != prefix
    ]
    if not any(own.is_relative_to(folder) for own in others):
        return folder
    return prefix if source.processes[0].path.name.startswith(f"{prefix.name}_") else source.processes[0].path
