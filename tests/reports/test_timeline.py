import json
from dataclasses import replace

import numpy as np
import pytest
from lxml import html
from support.profiles import (
    FILL,
    GPU,
    HOST,
    allocation,
    copy,
    dispatch,
    hip_call,
    make_process,
    make_profile,
    marker,
)
from support.result_files import launch, write_run

from rocprofpy._loading import load
from rocprofpy.analysis._busy_times import BusyTimes
from rocprofpy.analysis._host_calls import kind_of_call
from rocprofpy.analysis._reporting import build_report
from rocprofpy.views.html._page import report_page
from rocprofpy.views.terminal._report import report_lines

US, MS = 1000, 10**6
ALL_REDUCE = "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)"


def kernels(*intervals, **changes):
    return [dispatch(n, start_ns=start, end_ns=end, **changes) for n, (start, end) in enumerate(intervals, 1)]


def every(period, length, count, offset=0):
    return [(period * step + offset, period * step + offset + length) for step in range(1, count + 1)]


def calls(name, intervals, **more):
    return [hip_call(name, 0, *interval, **more) for interval in intervals]


def report(dispatches, device="hardware", counters=None, **events):
    return build_report(make_profile(make_process(dispatches, counters, events, batch_rows=7), device=device))


def found(report):
    return {finding.id: finding for finding in report.findings if finding.row is None}


def job(*ranks, device="hardware", hosts=True):
    processes = [
        make_process(own, pid=100 + rank, rank=rank, host=HOST | {"hostname": f"node{rank * hosts}"})
        for rank, own in enumerate(ranks)
    ]
    return build_report(make_profile(*processes, device=device))


def test_busy_time_is_the_union_of_any_intervals():
    random = np.random.default_rng(1)
    for _ in range(50):
        starts = random.integers(0, 200, 12)
        ends = starts + random.integers(0, 30, 12)
        covered = np.zeros(260, bool)
        for start, end in zip(starts, ends, strict=True):
            covered[start:end] = True
        busy = BusyTimes.union(starts, ends)
        assert (busy.busy_ns, busy.gaps.sum()) == (covered.sum(), busy.span_ns - covered.sum())
        assert busy.busy_between(np.array([-5, 40]), np.array([90, 260])).tolist() == [
            covered[:90].sum(),
            covered[40:].sum(),
        ]


def test_a_gap_has_its_call_and_range():
    launches = kernels((9000, 9500), (1000, 3000), (1500, 2000), (4000, 5000), (9600, None))
    api = [
        *calls("hipMemcpy", [(4500, 7000), (7000, 8000)]),
        *calls("hipLaunchKernel", [(3990, 3999), (8900, 8990)]),
        *calls("hipEventSynchronize", [(0, 9999)], thread_id=7),
    ]
    ranges = [marker("all", 1, 0, None), marker("load", 2, 5100, 8800), marker("brief", 3, 6000, 6100)]
    [gpu] = report(launches, hip_api=api, marker_api=ranges, memory_copy=[copy(1, 4800, 6000)]).timeline
    assert (gpu.span_ns, gpu.busy_ns, gpu.copy_ns, gpu.gap_count) == (8500, 3500, 1000, 2)
    assert [(gap.start_ns, gap.duration_ns, gap.call, gap.call_ns, gap.range) for gap in gpu.gaps] == [
        (4000, 4000, "hipMemcpy", 3000, "load"),
        (2000, 1000, None, None, "all"),
    ]


def test_ranks_fill_each_other_s_gaps_only_on_one_gpu():
    ranks = kernels(*every(2 * MS, MS, 8)), kernels(*every(2 * MS, MS, 8, MS))
    shared = job(*ranks, hosts=False)
    assert ([(gpu.ranks, gpu.busy_percent) for gpu in shared.timeline], found(shared)) == (
        [([0, 1], 100)],
        {},
    )
    apart = job(*ranks)
    assert [(gpu.ranks, gpu.busy_ns) for gpu in apart.timeline] == [([0], 8 * MS), ([1], 8 * MS)]
    assert found(apart)["host-bound"].gain_ns == 14 * MS


def test_each_gpu_of_a_process_has_its_timeline():
    second = replace(GPU, agent_id=2, gpu_index=1, properties=GPU.properties | {"location_id": 9})
    launches = [*kernels((10, 20), (40, 50)), *kernels((10, 50), agent_id=2)]
    profile = make_profile(make_process(launches, agents=[GPU, second]), device="hardware")
    assert [(gpu.gpu, gpu.busy_ns) for gpu in build_report(profile).timeline] == [(0, 20), (1, 40)]


@pytest.mark.parametrize(
    ("intervals", "ids"),
    [
        (every(12 * US, 3 * US, 100), ["launch-bound"]),
        (every(102 * US, 100 * US, 100), []),
        (every(12 * US, 3 * US, 10), []),
        (every(5 * MS, MS, 10), ["host-bound"]),
        ([*every(12 * US, 3 * US, 100), (2 * MS, 500 * MS)], []),
    ],
)
def test_gaps_are_the_launches_or_the_host_s(intervals, ids):
    assert list(found(report(kernels(*intervals)))) == ids


def test_gaps_between_counted_kernels_are_the_profiler_s():
    counted = report(kernels(*every(12 * US, 3 * US, 40)), counters={"SQ_WAVES": [[1]] * 40})
    assert (found(counted), counted.timeline[0].is_serialized) == ({}, True)


def test_kernels_that_a_filter_leaves_out_are_no_gaps(cli, tmp_path):
    run = write_run(tmp_path, *(launch(name, ns=MS) for name in "abababab"))
    whole, part = (
        json.loads(cli("report", run, "--json", *more).stdout)
        for more in ((), ("--kernel-include-regex", "a"))
    )
    assert (whole["timeline"][0]["busy_ns"], part["timeline"], part["host_work"]) == (8 * MS, [], {})


@pytest.mark.parametrize(
    ("instructions", "calls", "ids"), [(10, 200, ["launch-bound"]), (10**7, 200, []), (10, 20, [])]
)
def test_the_virtual_gpu_is_launch_bound_by_its_floors(tmp_path, instructions, calls, ids):
    run = write_run(tmp_path, *[launch(SQ_INSTS_VALU=instructions)] * calls, device="virtual")
    assert list(found(build_report(load(run)))) == ids


def test_a_gap_before_a_first_launch_is_told_apart():
    launches = [dispatch(1, FILL), *kernels(*every(MS, MS, 3, 50 * MS))]
    assert found(report(launches))["host-bound"].numbers["before_first_launches_ns"] == 51 * MS - 1100


def test_the_time_before_the_program_s_first_kernel_is_no_stall():
    launches = [dispatch(1, "__amd_rocclr_fillBufferAligned"), *kernels(*every(MS, MS, 5, 100 * MS))]
    assert found(report(launches)) == {}


LOOP = kernels(*every(MS, 200 * US, 9))
WASTE = {
    "hip_api": [
        *calls("hipDeviceSynchronize", every(MS, 200 * US, 8, 10 * US)),
        *calls("hipFree", every(MS, 100 * US, 8, 220 * US)),
        *calls("hipMalloc", every(MS, 150 * US, 8, 330 * US)),
        *calls("hipMemcpy", every(MS, 400 * US, 8, 500 * US)),
    ],
    "memory_copy": [copy(0, *interval, 1 << 20) for interval in every(MS, 300 * US, 8, 550 * US)],
}


def test_a_wasteful_loop_s_findings_are_ranked_by_the_idle_time_of_each():
    gains = {name: own.gain_ns / 8 / US for name, own in found(report(LOOP, **WASTE)).items()}
    assert list(gains.items()) == [
        ("blocking-copies", 400),
        ("repeated-copies", 300),
        ("allocation-in-loop", 250),
        ("wait-in-loop", 150),
    ]


def test_they_are_ranked_among_the_kernels_findings():
    ranking = report([own | {"scratch_bytes": 64} for own in LOOP], **WASTE).findings
    assert (ranking[0].id, ranking[0].gain_percent) == ("blocking-copies", pytest.approx(100 * 3.2 / 8.2))
    assert "scratch" in [own.id for own in ranking[1:]]


def test_the_virtual_gpu_gives_only_what_follows_from_counts():
    virtual = report(LOOP, "virtual", **WASTE)
    assert virtual.timeline == []
    assert {name: own.gain_ns for name, own in found(virtual).items()} == {
        "repeated-copies": 7 * 2**20 / 64,
        "blocking-copies": None,
        "allocation-in-loop": None,
        "wait-in-loop": None,
    }
    assert virtual.host_work == {
        "copies": 8,
        "copied_bytes": 8 << 20,
        "copy_calls": 8,
        "allocation_calls": 8,
        "waits": 16,
    }


@pytest.mark.parametrize("device", ["hardware", "virtual"])
def test_set_up_and_tear_down_are_no_loop(device):
    before, after = every(US, US, 9), every(US, US, 9, 20 * MS)
    api = [*calls("hipMalloc", before), *calls("hipMemcpy", before), *calls("hipFree", after)]
    copies = [copy(0, *interval) for interval in before]
    assert found(report(kernels(*every(MS, MS, 9)), device, hip_api=api, memory_copy=copies)) == {}


def test_copies_repeat_in_a_trace_without_their_sizes():
    copies = [own | {"bytes": None} for own in WASTE["memory_copy"]]
    assert found(report(LOOP, memory_copy=copies))["repeated-copies"].evidence.startswith(
        "8 copies to the GPU"
    )


def test_copies_and_waits_behind_kernels_cost_nothing():
    api = calls("hipEventSynchronize", every(MS, 500 * US, 8))
    copies = [copy(0, *interval) for interval in every(MS, 900 * US, 8)]
    assert found(report(kernels(*every(MS, MS - US, 9)), hip_api=api, memory_copy=copies)) == {}


def test_allocations_are_found_without_hip_s_calls_and_only_if_they_are_freed():
    taken = [allocation(0, start, 1, 4096) for start, _ in every(MS, 0, 8, 400 * US)]
    freed = [allocation(0, start, 1) for start, _ in every(MS, 0, 8, 300 * US)]
    assert found(report(LOOP, "virtual", memory_allocation=taken)) == {}
    finding = found(report(LOOP, "virtual", memory_allocation=taken + freed))["allocation-in-loop"]
    assert finding.numbers == {"allocations": 8, "frees": 8, "bytes_each": 4096}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("hipMemcpyWithStream", "blocking copy"),
        ("hipMemcpy2DAsync_spt", "copy"),
        ("hipMemcpyDtoD", "copy"),
        ("hipHostMalloc", "allocation"),
        ("hipExtMallocWithFlags", "allocation"),
        ("hipMallocFromPoolAsync", None),
        ("hipFreeAsync", None),
        ("hipGraphAddMemcpyNode", None),
        ("hipStreamWaitEvent", None),
        ("hipEventQuery", None),
    ],
)
def test_kinds_of_call(name, kind):
    assert kind_of_call(name) == kind


@pytest.mark.parametrize(
    ("lengths", "numbers"),
    [
        ([300_000, 500, 500, 500], [{"first_ns": 300 * MS, "others_ns": 500 * US, "kernels": 1}]),
        ([500, 300_000, 500, 500], []),
        ([700, 500, 500, 500], []),
        ([20, 4, 4, 4], []),
    ],
)
def test_a_slow_first_launch(cli, tmp_path, lengths, numbers):
    run = write_run(tmp_path, *(launch(ns=length * US, SQ_WAVES=1) for length in lengths))
    findings = json.loads(cli("report", run, "--json").stdout)["findings"]
    assert [own["numbers"] for own in findings if own["id"] == "slow-first-launch"] == numbers
    assert ("took 300.0 ms, and the others 500.0 us" in " ".join(cli("report", run).stdout.split())) == bool(
        numbers
    )


def steps(compute_ms, start_ms=0):
    """Each step of 10 ms computes, and then waits in a collective for the step's end."""
    computing = every(10 * MS, compute_ms * MS, 3, start_ms * MS)
    waiting = [(end, start - start_ms * MS + 10 * MS) for start, end in computing]
    return kernels(*computing) + kernels(*waiting, name=ALL_REDUCE)


@pytest.mark.parametrize(
    ("ranks", "late"),
    [
        ([steps(5), steps(5), steps(9), steps(5)], 2),
        ([steps(5), steps(4, start_ms=5), steps(5)], 1),
        ([steps(5)] * 4, None),
        ([kernels(*every(10 * MS, length * MS, 3)) for length in (9, 5, 5)], 0),
    ],
)
def test_the_rank_that_the_others_wait_for(ranks, late):
    finding = found(job(*ranks)).get("slow-rank")
    assert (finding and finding.numbers["rank"]) == late


def test_virtual_ranks_are_compared_by_what_they_launch():
    assert found(job(steps(5), steps(9), device="virtual")) == {}
    uneven = job([dispatch(1)], [dispatch(1, grid_x=4096)], device="virtual")
    assert found(uneven)["slow-rank"].numbers["rank"] == 1


def test_the_views_show_the_gaps_with_names_as_text():
    ranges = [marker("<b>load</b>", 1, 0, 20 * MS)]
    shown = report([*LOOP, dispatch(10, FILL, start_ns=15 * MS, end_ns=16 * MS)], marker_api=ranges, **WASTE)
    text = " ".join(" ".join(report_lines(shown, 80)).split())
    assert "GPU 0 is busy 18.7% of 15.0 ms." in text
    assert "Longest gaps: 5.8 ms in range <b>load</b>; 800.0 us in hipMemcpy (50%)" in text
    section = html.fromstring(report_page(shown)).get_element_by_id("timeline")
    assert [path.get("class") for path in section.iter("path")] == ["copies", "kernels"]
    first = [cell.text_content() for cell in section.find(".//tbody/tr")]
    assert first == ["1", "8.2 ms", "5.8 ms", "", "<b>load</b>", "saxpy", "fill<int>"]
