"""Builds the timeline of each GPU, and the findings about what happens between kernels."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import polars as pl

from rocprofpy.analysis._busy_times import BusyTimes, Times
from rocprofpy.analysis._columns import FLOOR
from rocprofpy.analysis._gaps import LongestGaps
from rocprofpy.analysis._host_activity import HostActivity, add_allocations, add_hip_calls, copies_of
from rocprofpy.analysis._launches import Launches, LaunchGatherer
from rocprofpy.analysis._rank_balance import SLOW_RANK, RankLoad, slow_rank
from rocprofpy.analysis._report import Finding, GpuTimeline
from rocprofpy.analysis._stalls import (
    LAUNCH_BOUND,
    LEAST_SHARE,
    Evidence,
    Stall,
    StallRule,
    short_launches,
    stalls_of,
)
from rocprofpy.analysis._summary import Summary
from rocprofpy.results._profile import Batch, Profile

_SLICES = 240


class _Gpu:
    """One GPU, with the launches of all the processes that use it."""

    def __init__(self, users: Sequence[Launches]) -> None:
        self._users = users
        times = pl.concat(own.table for own in users)
        self.busy = BusyTimes.union(times["start_ns"].to_numpy(), times["end_ns"].to_numpy())
        self.gaps = LongestGaps(self.busy, users)
        self.copy_starts: list[Times] = []
        self.copy_ends: list[Times] = []

    def timeline(self, profile: Profile) -> GpuTimeline:
        busy, first = self.busy, self._users[0]
        edges = busy.starts[0] + np.linspace(0, busy.span_ns, _SLICES + 1).astype(np.int64)
        in_kernels = busy.busy_between(edges[:-1], edges[1:])
        in_copies = None
        if "memory_copy" in profile.traces:
            starts, ends = [busy.starts, *self.copy_starts], [busy.ends, *self.copy_ends]
            either = BusyTimes.union(np.concatenate(starts), np.concatenate(ends))
            in_copies = either.busy_between(edges[:-1], edges[1:]) - in_kernels
        return GpuTimeline(
            gpu=first.agent.gpu_index if first.agent else None,
            host=first.process.host.get("hostname"),
            ranks=sorted({own.process.rank for own in self._users if own.process.rank is not None}),
            span_ns=busy.span_ns,
            busy_ns=busy.busy_ns,
            busy_percent=100 * busy.busy_ns / busy.span_ns,
            copy_ns=None if in_copies is None else int(in_copies.sum()),
            is_serialized=bool(profile.counter_names),
            gap_count=len(busy.gaps),
            gaps=self.gaps.described(),
            kernel_slices=_percentages(in_kernels, edges),
            copy_slices=[] if in_copies is None else _percentages(in_copies, edges),
        )


class TimelineBuilder:
    """Follows the one reading of a profile's dispatches, and keeps them until their host's are all read."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._has_real_times = profile.device != "virtual"
        ranks = {process.rank for process in profile.processes} - {None}
        self._has_ranks = len(ranks) > 1 and profile.run_count == 1
        self._unread: dict[Hashable, set[int]] = {}  # the places of each host's processes
        self._launches: dict[Hashable, list[Launches]] = {}
        self._stalls: dict[StallRule, list[tuple[Stall, str]]] = {}
        self._loads: dict[int, RankLoad] = {}
        self.gpus: list[GpuTimeline] = []  # none without real times

    def watched(self) -> Profile:
        """The profile to read. Each of its processes that has dispatches must be read to the end."""
        profile = self._profile
        if profile.omits_kernels or not (self._has_real_times or self._has_ranks or profile.traces):
            return profile
        # Each process has virtual GPUs of its own, and the time between two runs is no gap.
        may_share = self._has_real_times and profile.run_count == 1
        processes = list(profile.processes)
        for place, process in enumerate(processes):
            if process.dispatch_count:
                host = (may_share and process.host.get("hostname")) or place
                self._unread.setdefault(host, set()).add(place)
                processes[place] = replace(process, read_batches=partial(self._batches, place, host))
        return replace(profile, processes=processes)

    def add_floors(self, summary: Summary) -> None:
        if not self._has_real_times and FLOOR in summary.columns:
            floors = summary.means[:, summary.columns.index(FLOOR)]
            if stall := short_launches(floors, summary.groups["calls"].to_numpy()):
                self._stalls[LAUNCH_BOUND] = [(stall, "")]

    def findings(self) -> list[Finding]:
        """One for each rule that holds anywhere."""
        has_places = len(self.gpus) > 1 or self._has_ranks
        stalls = [(rule, _merged(own, has_places)) for rule, own in self._stalls.items()]
        if late := slow_rank(self._loads, self._has_real_times):
            stalls.append((SLOW_RANK, late))
        all_ns = sum(gpu.span_ns for gpu in self.gpus)
        return [
            Finding(
                **rule._asdict(),
                **stall._replace(evidence=stall.evidence[0].upper() + stall.evidence[1:])._asdict(),
                gain_percent=min(100 * stall.gain_ns / all_ns, 100) if stall.gain_ns and all_ns else None,
                speedup=None,
                is_serious=False,  # a check goes by the counts behind them
                is_minor=rule is LAUNCH_BOUND and 0 < (stall.gain_ns or 0) < LEAST_SHARE * all_ns,
            )
            for rule, stall in stalls
        ]

    def _batches(self, place: int, host: Hashable) -> Iterator[Batch]:
        process = self._profile.processes[place]
        gatherer = LaunchGatherer(process)
        for batch in process.read_batches():
            gatherer.add(batch.dispatches)
            yield batch
        if place in self._unread[host]:
            self._unread[host].remove(place)
            self._launches.setdefault(host, []).extend(gatherer.by_gpu())
            if not self._unread[host]:
                self._add_host(self._launches.pop(host))

    def _add_host(self, launches: Sequence[Launches]) -> None:
        profile = self._profile
        users: dict[Hashable, list[Launches]] = {}
        for own in launches:
            users.setdefault(own.gpu_key, []).append(own)
        gpus = {key: _Gpu(own) for key, own in users.items()}
        has_real_gaps = self._has_real_times and not profile.counter_names
        for _, of_process in groupby(launches, lambda own: id(own.process)):
            activities = [HostActivity(own, gpus[own.gpu_key].busy) for own in of_process]
            _add_events(profile, activities, [gpus[own.launches.gpu_key] for own in activities])
            for activity in activities:
                for rule, stall in stalls_of(Evidence(activity, self._has_real_times, has_real_gaps)):
                    self._stalls.setdefault(rule, []).append((stall, _place(activity.launches)))
                if self._has_ranks and (rank := activity.launches.process.rank) is not None:
                    self._loads.setdefault(rank, RankLoad()).add(activity.launches, activity.busy.span_ns)
        if self._has_real_times:
            self.gpus += [gpu.timeline(profile) for gpu in gpus.values() if gpu.busy.span_ns]


def _add_events(profile: Profile, activities: Sequence[HostActivity], gpus: Sequence[_Gpu]) -> None:
    """Reads the events of one process, once, for all the GPUs that it uses."""
    process, threads = activities[0].launches.process, activities[0].launches.threads
    has_hip_calls = "hip_api" in profile.traces
    timed = gpus if profile.device != "virtual" else ()
    for calls in process.event_batches("hip_api" if has_hip_calls else "hsa_api"):
        add_hip_calls(activities, calls)
        for gpu in timed:
            gpu.gaps.add_calls(calls, threads)
    for markers in process.event_batches("marker_api") if timed else ():
        for gpu in timed:
            gpu.gaps.add_markers(markers)
    for copies in process.event_batches("memory_copy"):
        for activity, gpu in zip(activities, gpus, strict=True):
            own = copies_of(copies, activity.launches)
            activity.add_copies(own)
            gpu.copy_starts.append(own["start_ns"].to_numpy().copy())
            gpu.copy_ends.append(own["end_ns"].to_numpy().copy())
    add_allocations(activities, has_hip_calls)


def _merged(found: Sequence[tuple[Stall, str]], names_place: bool) -> Stall:
    """The worst case of one rule, with the gain of them all."""
    worst, place = max(found, key=lambda pair: pair[0].gain_ns or 0)
    more = f", and likewise in {len(found) - 1:,} more" if len(found) > 1 else ""
    evidence = f"{worst.evidence} ({place}{more})" if place and (names_place or more) else worst.evidence
    gain_ns = None if worst.gain_ns is None else sum(stall.gain_ns or 0 for stall, _ in found)
    return Stall(evidence, worst.numbers, gain_ns)


def _place(launches: Launches) -> str:
    if launches.process.rank is not None:
        return f"rank {launches.process.rank}"
    gpu = f", GPU {launches.agent.gpu_index}" if launches.agent else ""
    return f"pid {launches.process.pid}{gpu}"


def _percentages(times: Times, edges: Times) -> list[int]:
    """Rounded up, so that a slice with any work shows it."""
    return [int(own) for own in np.ceil(100 * times / np.maximum(np.diff(edges), 1))]
