"""Why a GPU had nothing to do: the rules of the timeline's findings. docs/timeline.md explains them."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocprofpy.analysis._busy_times import Times
from rocprofpy.analysis._host_activity import HostActivity, Recurrence
from rocprofpy.analysis._wording import counted, duration, size
from rocprofpy.binaries._short_names import short_forms

LEAST_SHARE = 0.05  # of the span, below which a stall is not worth a change
LINK_BYTES_PER_NS = 64  # PCIe 5 with 16 lanes, one way: no card's link to the host is faster
LAUNCH_NS = 2_000  # the least that a launch costs the GPU

# A launch takes the host a few microseconds, and through a framework's layers of Python up to this.
_LONGEST_LAUNCH_NS = 200_000
_STRETCH = 16  # launches in a row that are judged together
_FEWEST_SHORT_LAUNCHES = 100
_LEAST_LAUNCH_BOUND_SHARE = 0.005  # it grows as the longer gaps are mended
_FEWEST_COPIES_IN_A_ROW = 16
_LEAST_FIRST_LAUNCH_FACTOR = 3
_LEAST_FIRST_LAUNCH_NS = 50_000  # cold caches and a clock that is still rising cost less
_WIDEST_NAME = 60


class Stall(NamedTuple):
    evidence: str
    numbers: Mapping[str, float]
    gain_ns: float | None  # None where only counts are known


class StallRule(NamedTuple):
    id: str
    title: str
    advice: str


class Evidence(NamedTuple):
    """What the rules go by."""

    activity: HostActivity
    has_real_times: bool
    has_real_gaps: bool  # not where counters were read between the kernels


def stalls_of(evidence: Evidence) -> Iterator[tuple[StallRule, Stall]]:
    for rule, find in _RULES.items():
        share = _LEAST_LAUNCH_BOUND_SHARE if rule is LAUNCH_BOUND else LEAST_SHARE
        least_ns = share * evidence.activity.busy.span_ns
        stall = find(evidence)
        is_measured = evidence.has_real_gaps or find is _slow_first_launch
        if stall and not (is_measured and (stall.gain_ns or 0) < least_ns):
            yield rule, stall


def _launch_bound(evidence: Evidence) -> Stall | None:
    if not evidence.has_real_gaps:
        return None
    busy, gaps = evidence.activity.busy, _unexplained_gaps(evidence.activity)
    whole = len(gaps) // _STRETCH * _STRETCH
    gaps[gaps > _LONGEST_LAUNCH_NS] = 0
    idle = gaps[:whole].reshape(-1, _STRETCH).sum(axis=1)
    edges = busy.ends[: whole + 1 : _STRETCH]
    work = busy.busy_between(edges[:-1], edges[1:])
    is_bound = idle > work
    if not (launches := int(is_bound.sum()) * _STRETCH):
        return None
    stretches = int(np.count_nonzero(np.diff(is_bound, prepend=False) & is_bound))
    idle_ns, work_ns = int(idle[is_bound].sum()), int(work[is_bound].sum())
    return Stall(
        f"{launches:,} launches in {counted(stretches, 'stretch')} run for {duration(work_ns / launches)} "
        f"each, and the GPU waits {duration(idle_ns / launches)} for the next",
        {"launches": launches, "stretches": stretches, "kernel_ns": work_ns, "idle_ns": idle_ns},
        idle_ns,
    )


def _host_bound(evidence: Evidence) -> Stall | None:
    if not evidence.has_real_gaps:
        return None
    gaps = _unexplained_gaps(evidence.activity)
    long = gaps[gaps > _LONGEST_LAUNCH_NS]
    if not len(long):
        return None
    busy, launches = evidence.activity.busy, evidence.activity.launches
    idle_ns = int(long.sum())
    text = (
        f"the GPU has no work for {duration(idle_ns)} of {duration(busy.span_ns)}, in "
        f"{counted(len(long), 'gap')} too long for a launch"
    )
    kernels = launches.by_kernel.group_by("kernel_name").agg(pl.min("start_ns"), pl.sum("calls"))
    firsts = np.isin(busy.starts[1:], kernels.filter(pl.col("calls") > 1)["start_ns"].to_numpy())
    first_ns = int(gaps[firsts & (gaps > _LONGEST_LAUNCH_NS)].sum())
    if first_ns > idle_ns / 4:
        text += f"; {duration(first_ns)} of it precedes kernels' first launches, when code is loaded"
    numbers = {"gaps": len(long), "idle_ns": idle_ns, "longest_ns": int(long.max())}
    return Stall(text, numbers | {"before_first_launches_ns": first_ns}, idle_ns)


def short_launches(floors_ns: NDArray[np.float64], calls: NDArray[np.int64]) -> Stall | None:
    """Launch-bound by counts alone: most launches have less work than a launch itself costs."""
    short = int(calls[floors_ns < LAUNCH_NS / 2].sum())
    if short < max(_FEWEST_SHORT_LAUNCHES, calls.sum() / 2):
        return None
    text = f"{short:,} launches each have a floor under {duration(LAUNCH_NS / 2)}, less than a launch costs"
    return Stall(text, {"launches": short}, None)


def _unexplained_gaps(activity: HostActivity) -> Times:
    """What other rules leave of each gap. Those before the program's first kernel are its start-up."""
    gaps = activity.busy.gaps - (activity.explained_ns if _has_calls_in_a_loop(activity) else 0)
    if _in_a_loop(activity, "wait"):
        gaps[activity.ends_a_wait] = 0
    first = activity.launches.program_starts[:1]
    gaps[: activity.busy.gap_before_next(first).sum()] = 0
    np.maximum(gaps, 0, out=gaps)
    return gaps


def _blocking_copies(evidence: Evidence) -> Stall | None:
    calls = _in_a_loop(evidence.activity, "blocking copy")
    if calls is None:
        return None
    text = _calls_text(calls)
    return _of_calls(evidence, text, {"calls": calls.count}, calls.idle_ns)


def _allocation_in_a_loop(evidence: Evidence) -> Stall | None:
    activity = evidence.activity
    allocations, frees = _in_a_loop(activity, "allocation"), _in_a_loop(activity, "free")
    if allocations is None or frees is None:  # memory that is kept has to be allocated some time
        return None
    text = f"{counted(allocations.count, 'allocation')} and {counted(frees.count, 'free')}"
    numbers = {"allocations": allocations.count, "frees": frees.count}
    text += f", {allocations.between_launches:,} and {frees.between_launches:,} of them between launches"
    for byte_count, count in activity.allocation_sizes.most_common(1):
        if count >= allocations.between_launches:
            text += f"; {count:,} allocations are of {size(byte_count)}"
            numbers["bytes_each"] = byte_count
    return _of_calls(evidence, text, numbers, allocations.idle_ns + frees.idle_ns)


def _waits_in_a_loop(evidence: Evidence) -> Stall | None:
    activity = evidence.activity
    calls = _in_a_loop(activity, "wait")
    if calls is None:
        return None
    gaps = np.maximum(activity.busy.gaps - activity.explained_ns, 0)
    text = _calls_text(calls)
    return _of_calls(evidence, text, {"calls": calls.count}, int(gaps[activity.ends_a_wait].sum()))


def _repeated_copies(evidence: Evidence) -> Stall | None:
    activity = evidence.activity
    allocated = sum(byte_count * count for byte_count, count in activity.allocation_sizes.items())
    repeated = [
        (own.idle_ns if evidence.has_real_gaps else own.count * byte_count, direction, byte_count, own)
        for (direction, byte_count), own in activity.copies.items()
        # Copies in a row that fit into what was allocated may each fill an array of its own.
        if own.is_in_a_loop or (own.count >= _FEWEST_COPIES_IN_A_ROW and own.count * byte_count > allocated)
    ]
    if not repeated:
        return None
    _, direction, byte_count, copies = max(repeated, key=lambda own: own[:3])
    way = "to" if direction.endswith("DEVICE") else "from"
    each = f" of {size(byte_count)}" if byte_count else ""
    text = f"{copies.count:,} copies{each} {way} the GPU"
    text += f", the costliest of {len(repeated):,} sizes that repeat" if len(repeated) > 1 else ""
    numbers = {"copies": copies.count, "sizes": len(repeated)} | (
        {"bytes_each": byte_count} if byte_count else {}
    )
    if evidence.has_real_gaps:
        return _of_calls(evidence, text, numbers, sum(own.idle_ns for *_, own in repeated))
    extra_bytes = sum((own.count - 1) * length for *_, length, own in repeated)
    return Stall(text, numbers, extra_bytes / LINK_BYTES_PER_NS or None)


def _slow_first_launch(evidence: Evidence) -> Stall | None:
    launches = evidence.activity.launches
    if not evidence.has_real_times:
        return None
    first, others = pl.col("first"), pl.col("others")
    slow = (
        launches.by_kernel.filter(pl.col("calls") > 1, ~pl.col("kernel_name").is_in(launches.collectives))
        .with_columns(others=(pl.col("total") - first) / (pl.col("calls") - 1))
        .filter(first == pl.col("longest"), first > _LEAST_FIRST_LAUNCH_FACTOR * others)
        .select("kernel_name", first, others, excess=first - others)
        .filter(pl.col("excess") > _LEAST_FIRST_LAUNCH_NS)
        .sort("excess", descending=True)
    )
    if slow.is_empty():
        return None
    name, first_ns, others_ns, _ = slow.row(0)
    text = (
        f"the first launch of {[*short_forms(name)][-1][:_WIDEST_NAME]} took {duration(first_ns)}, "
        f"and the others {duration(others_ns)}"
    )
    text += f"; {counted(len(slow) - 1, 'more kernel')} started slowly" if len(slow) > 1 else ""
    numbers = {"first_ns": first_ns, "others_ns": others_ns, "kernels": len(slow)}
    return Stall(text, numbers, float(slow["excess"].sum()))


def _in_a_loop(activity: HostActivity, kind: str) -> Recurrence | None:
    return next((own for name, own in activity.calls.items() if name == kind and own.is_in_a_loop), None)


def _has_calls_in_a_loop(activity: HostActivity) -> bool:
    allocates = _in_a_loop(activity, "allocation") and _in_a_loop(activity, "free")
    return bool(allocates or _in_a_loop(activity, "blocking copy"))


def _calls_text(calls: Recurrence) -> str:
    [(function, _), *others] = calls.names.most_common()
    like = " and the like" if others else ""
    return f"{calls.count:,} calls of {function}{like}, {calls.between_launches:,} of them between launches"


def _of_calls(evidence: Evidence, text: str, numbers: Mapping[str, float], idle_ns: int) -> Stall:
    if not evidence.has_real_gaps:
        return Stall(text, numbers, None)
    return Stall(f"{text}: {duration(idle_ns)} without a kernel", {**numbers, "idle_ns": idle_ns}, idle_ns)


LAUNCH_BOUND = StallRule(
    "launch-bound",
    "Launch-bound",
    "Fuse the short kernels, give each more work, or replay the sequence as a HIP graph.",
)
_RULES: Mapping[StallRule, Callable[[Evidence], Stall | None]] = {
    LAUNCH_BOUND: _launch_bound,
    StallRule(
        "host-bound",
        "The GPU waits for the host",
        "Queue the next kernels before the host's own work, or move that to another thread. "
        "With --runtime-trace, the gaps name their calls and ranges.",
    ): _host_bound,
    StallRule(
        "repeated-copies",
        "Repeated copies",
        "Copy once, and keep the data on the GPU. If it differs each time, batch the copies, or overlap them "
        "with kernels on a second stream.",
    ): _repeated_copies,
    StallRule(
        "blocking-copies",
        "Blocking copies",
        "Use hipMemcpyAsync with memory from hipHostMalloc, and wait only where the host needs the data.",
    ): _blocking_copies,
    StallRule(
        "allocation-in-loop",
        "Allocation in a loop",
        "Allocate once before the loop, or use hipMallocAsync. Each hipFree also waits for the GPU.",
    ): _allocation_in_a_loop,
    StallRule(
        "wait-in-loop",
        "Waits in a loop",
        "A stream keeps its work in order. Wait once after the loop, or only where the host needs a result.",
    ): _waits_in_a_loop,
    StallRule(
        "slow-first-launch",
        "Slow first launch",
        "Pages that are first touched fault or migrate: prefetch them with hipMemPrefetchAsync. "
        "Leave a warm-up launch out of any timing.",
    ): _slow_first_launch,
}
