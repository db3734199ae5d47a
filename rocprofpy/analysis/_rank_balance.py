"""The rank that the others wait for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import polars as pl

from rocprofpy.analysis._launches import Launches
from rocprofpy.analysis._stalls import LEAST_SHARE, Stall, StallRule
from rocprofpy.analysis._wording import duration, number

SLOW_RANK = StallRule(
    "slow-rank",
    "One rank holds the others up",
    "Give it less of the work. If its kernels take no longer than the others', look at its host: "
    "`report --rank` shows its gaps.",
)
_LEAST_EXTRA_WORK = 1.2


@dataclass
class RankLoad:
    span_ns: int = 0
    compute_ns: int = 0
    collective_ns: int = 0
    work_items: float = 0

    def add(self, launches: Launches, span_ns: int) -> None:
        is_collective = pl.col("kernel_name").is_in(launches.collectives).fill_null(False)
        items = pl.col("grid_size").cast(pl.Float64) * pl.col("calls")
        compute_ns, collective_ns, work_items = launches.by_kernel.select(
            compute=pl.col("total").filter(~is_collective).sum(),
            collective=pl.col("total").filter(is_collective).sum(),
            items=items.filter(~is_collective).sum(),
        ).row(0)
        self.span_ns += span_ns
        self.compute_ns += compute_ns
        self.collective_ns += collective_ns
        self.work_items += work_items


def slow_rank(loads: Mapping[int, RankLoad], has_real_times: bool) -> Stall | None:
    if len(loads) < 2:
        return None
    if not has_real_times:
        return _by_work_items(loads)
    # A collective ends on all ranks at once, so the last to arrive spends the least time in it.
    in_collectives = all(own.collective_ns for own in loads.values())
    stall = _by_collectives(loads) if in_collectives else _by_kernel_time(loads)
    return stall if (stall.gain_ns or 0) >= LEAST_SHARE * sum(own.span_ns for own in loads.values()) else None


def _by_collectives(loads: Mapping[int, RankLoad]) -> Stall:
    rank = min(loads, key=lambda own: loads[own].collective_ns)
    own, others = loads[rank], _others(loads, rank)
    waited, computed = fmean(one.collective_ns for one in others), fmean(one.compute_ns for one in others)
    return Stall(
        f"rank {rank} spends {duration(own.collective_ns)} in collectives, and the others "
        f"{duration(waited)}; its other kernels take {duration(own.compute_ns)}, and theirs "
        f"{duration(computed)}",
        {
            "rank": rank,
            "collective_ns": own.collective_ns,
            "others_collective_ns": waited,
            "kernel_ns": own.compute_ns,
            "others_kernel_ns": computed,
        },
        (waited - own.collective_ns) * len(others),
    )


def _by_kernel_time(loads: Mapping[int, RankLoad]) -> Stall:
    rank = max(loads, key=lambda own: loads[own].compute_ns)
    own_ns, others = loads[rank].compute_ns, _others(loads, rank)
    others_ns = fmean(one.compute_ns for one in others)
    return Stall(
        f"the kernels of rank {rank} take {duration(own_ns)}, and those of the others {duration(others_ns)}",
        {"rank": rank, "kernel_ns": own_ns, "others_kernel_ns": others_ns},
        (own_ns - others_ns) * len(others),
    )


def _by_work_items(loads: Mapping[int, RankLoad]) -> Stall | None:
    rank = max(loads, key=lambda own: loads[own].work_items)
    own, usual = loads[rank].work_items, fmean(one.work_items for one in _others(loads, rank))
    if own <= _LEAST_EXTRA_WORK * usual:
        return None
    return Stall(
        f"rank {rank} launches {number(own)} work-items, and the others {number(round(usual))}",
        {"rank": rank, "work_items": own, "others_work_items": usual},
        None,
    )


def _others(loads: Mapping[int, RankLoad], rank: int) -> Sequence[RankLoad]:
    return [own for other, own in loads.items() if other != rank]
