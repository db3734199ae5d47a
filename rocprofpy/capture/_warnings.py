"""Says what a capture lacks, and why."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from rocprofpy.capture import _format
from rocprofpy.capture._merging import MergedProcess, other_work
from rocprofpy.capture._process_files import NOWHERE, Positions, ProcessFiles
from rocprofpy.results._schemas import UNKNOWN_KERNEL

_FAULTS_SHOWN = 10
_NAMES_SHOWN = 5
_NAME_WIDTH = 200
_DISPATCHES_NAMED = 1 << 16


def damages(faults: Sequence[str]) -> Iterator[str]:
    faults = list(dict.fromkeys(faults))
    yield from (
        f"The capture is damaged: {fault}. The rest of it was read." for fault in faults[:_FAULTS_SHOWN]
    )
    if len(faults) > _FAULTS_SHOWN:
        yield f"The capture is damaged in {len(faults) - _FAULTS_SHOWN:,} more places."


def failures(manifest: _format.Manifest) -> Iterator[str]:
    """The reasons why a run is not whole, though each of its processes may be."""
    statuses = manifest["exit_statuses"]
    if status := next(filter(None, statuses), 0):
        subject = "The program" if manifest["rank"] is None else f"Rank {manifest['rank']} of the program"
        yield f"{subject} ended with status {status}, so the results are partial."
    if len(statuses) < manifest["passes"]:
        yield f"Only {len(statuses)} of {manifest['passes']} passes ran to their end."
    yield from manifest.get("losses", ())
    if pids := manifest.get("still_running"):
        yield f"The results are partial, as these processes still ran: {', '.join(map(str, pids))}."


def corrected_times(processes: Sequence[ProcessFiles]) -> Iterator[str]:
    if count := sum(files.count_impossible_times() for files in processes):
        yield (
            f"The GPU timed {count:,} of the dispatches and copies as ending before their start, or as "
            "starting before their launch. Their times were swapped or shifted."
        )


def losses(files: ProcessFiles) -> Iterator[str]:
    """The reasons why a process's results are partial."""
    pid = files.description["pid"]
    if files.end_ns is None:
        yield f"Process {pid} did not exit normally, so its results are partial."
    if len(files.unfinished):
        yield (
            f"Process {pid} submitted {_dispatches(len(files.unfinished))} not seen to finish, "
            f"oldest first: {_kernel_names(files, files.unfinished)}."
        )
    if files.dropped:
        yield f"Process {pid} dropped {files.dropped} records, because the capture could not grow."


def unmatched(merged: MergedProcess) -> Iterator[str]:
    """A warning for each pass that lacks dispatches which another made."""
    pid = merged.first.description["pid"]
    for number, positions in enumerate(merged.positions):
        missing = np.flatnonzero(positions == NOWHERE)
        if not len(missing):
            continue
        source, rows = next(seen for seen in merged.first_seen if missing[0] in seen[1])
        files = merged.passes[source]
        assert files
        names = _kernel_names(files, merged.positions[source][missing[missing < rows.stop]])
        yield (
            f"The runs differ: pass {number + 1} lacks {_dispatches(len(missing))} that process {pid} "
            f"made in another pass ({names}). Its counters are empty there."
        )


def discard_other_work(merged: MergedProcess) -> Iterator[str]:
    """Counts of different work must not meet in one row, so the later pass's go."""
    for number, key, positions in other_work(merged):
        files = merged.passes[number]
        assert files
        files.forget_samples(positions)
        yield (
            f"The runs differ: in pass {number + 1}, {_dispatches(len(positions))} of process "
            f"{merged.first.description['pid']} did other work than before, by {key} "
            f"({_kernel_names(files, positions)}). That pass's counters are empty there. Make the program "
            "do the same on every run, or count in one pass with --rotate."
        )


def discard_overlapping(files: ProcessFiles, serialized: bool) -> Iterator[str]:
    """Counters belong to the whole GPU, so kernels that ran together have no counts of their own."""
    if len(files.crowded):
        files.forget_samples(files.crowded)
        yield (
            f"Kernels from before the session still ran beside {_dispatches(len(files.crowded))}, which have "
            f"no counters ({_kernel_names(files, files.crowded)}). Synchronize before the session."
        )
    overlapping, cause = files.overlapped, "A kernel seemed to be waiting for others, which were let in:"
    if files.groups and not serialized:
        overlapping, cause = np.union1d(overlapping, _overlapping_in_time(files)), "Under --no-serialize,"
        files.forget_samples(overlapping)
    rivalry = "Another process was counting on the same GPU:"
    for why, positions in (cause, overlapping), (rivalry, files.shared_the_gpu):
        if len(positions):
            yield (
                f"{why} {_dispatches(len(positions))} of process {files.description['pid']} "
                f"overlapped and have no counters ({_kernel_names(files, positions)})."
            )


def _overlapping_in_time(files: ProcessFiles) -> Positions:
    """The probe marks overlaps in the samples, but a capture of format 1 may have only the times."""
    start, end = pl.col("start_ns"), pl.col("end_ns")
    overlaps = (start < end.cum_max().shift()) | (start.shift(-1) < end)
    return (
        files.dispatches(files.positions)
        .select("agent_id", start, end, position=pl.Series(files.positions))
        .drop_nulls()
        .sort(start)
        .filter(overlaps.over("agent_id"))["position"]
        .to_numpy()
    )


def _dispatches(count: int) -> str:
    return "1 dispatch" if count == 1 else f"{count} dispatches"


def _kernel_names(files: ProcessFiles, positions: Positions) -> str:
    ids = files.dispatches(positions[:_DISPATCHES_NAMED]).select("kernel_id")
    names = ids.join(files.kernels, "kernel_id", "left", maintain_order="left")["kernel_name"]
    distinct = names.fill_null(UNKNOWN_KERNEL).unique(maintain_order=True).str.head(_NAME_WIDTH)
    return "; ".join(distinct.head(_NAMES_SHOWN)) + (" and more" if len(distinct) > _NAMES_SHOWN else "")
