"""Says which kernels ran only once under kernel replay, and why."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from rocprofpy.binaries._short_names import short_forms
from rocprofpy.capture._process_files import ProcessFiles
from rocprofpy.hsa.pyhsa._replay import once_reason_t as Reason
from rocprofpy.results._schemas import UNKNOWN_KERNEL

_NAMES_SHOWN = 20
_NAME_WIDTH = 100
_CAUSES = {
    Reason.ONCE_HOST_MEMORY: "can reach host memory (pinned, registered or managed)",
    Reason.ONCE_HOST_CALL: "call the host, as printf and malloc do",
    Reason.ONCE_COOPERATIVE: "are cooperative launches",
    Reason.ONCE_COLLECTIVE: "are collectives",
    Reason.ONCE_OVER_BUDGET: "can reach more memory than the replay budget",
    Reason.ONCE_PEER_MEMORY: "can reach memory that another GPU owns or may write to",
    Reason.ONCE_SHARED_MEMORY: "can reach memory that is shared with another process or device",
    Reason.ONCE_FINE_GRAINED: "can reach fine-grained device memory, which others may use meanwhile",
    Reason.ONCE_UNKNOWN_MEMORY: "take a pointer that lies in no known allocation",
    Reason.ONCE_HIDDEN_ADDRESS: "ran while memory changed that none of their pointers lead to",
    Reason.ONCE_HOST_WRITES: "can reach device memory that the host was writing to",
    Reason.ONCE_NOT_ALONE: "ran beside others, or seemed to wait for another kernel or the host",
    Reason.ONCE_COPY_WAITING: "came while a copy was waiting to start",
    Reason.ONCE_UNKNOWN_CODE: "have code that could not be read",
    Reason.ONCE_NOT_SAVED: "can reach memory that could not be saved, as the host had no room",
    Reason.ONCE_CUT_SHORT: "had not finished when their session or queue ended",
    Reason.ONCE_UNSEEN_WORK: "may run beside queues or copies that this rocprofpy cannot see",
}


def unreplayed(processes: Sequence[ProcessFiles]) -> Iterator[str]:
    """A warning for each reason, over all processes."""
    tables = [_launches(files) for files in processes if any(own.count for own in files.unreplayed)]
    if not tables:
        return
    kernels = (
        pl.concat(tables)
        .group_by("reason", "kernel_name")
        .agg(pl.len(), pl.max("bytes"))
        .sort("reason", "len", "kernel_name", descending=[False, True, False])
    )
    for (reason,), own in kernels.group_by("reason", maintain_order=True):
        cause = _CAUSES.get(reason, "are not safe to replay")
        advice = ""
        if reason == Reason.ONCE_OVER_BUDGET:
            advice = f" They need at least --replay-budget {-(-max(own['bytes']) >> 20)}MiB."
        yield (
            f"These kernels ran once, with the passes rotated over their launches, as they {cause}: "
            f"{_listed(own)}.{advice}"
        )


def _launches(files: ProcessFiles) -> pl.DataFrame:
    records = np.concatenate([stream.read() for stream in files.unreplayed])
    records = records[np.isin(records["dispatch_id"], files.positions + 1)]
    positions = (records["dispatch_id"] - 1).astype(np.int32)
    return (
        files.dispatches(positions)
        .select("kernel_id", **{name: pl.Series(records[name].copy()) for name in ("reason", "bytes")})
        .join(files.kernels.select("kernel_id", "kernel_name"), "kernel_id", "left")
        .select("reason", "bytes", pl.col("kernel_name").fill_null(UNKNOWN_KERNEL))
    )


def _listed(kernels: pl.DataFrame) -> str:
    shown, more = kernels.head(_NAMES_SHOWN), len(kernels) - _NAMES_SHOWN
    parts = [
        f"{next(short_forms(name))[:_NAME_WIDTH]} ({count:,} {'launch' if count == 1 else 'launches'})"
        for name, count in shown.select("kernel_name", "len").iter_rows()
    ]
    return "; ".join(parts) + (f" and {more:,} more" if more > 0 else "")
