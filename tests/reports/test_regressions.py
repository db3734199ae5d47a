"""What `check` fails and passes with only a baseline, and the answer of `diff`, on made-up runs."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.profiles import copy, dispatch, hip_call, make_process, make_profile
from support.result_files import launch, write_run

from rocprofpy._loading import load
from rocprofpy.analysis._check import check
from rocprofpy.analysis._pairing import renamed_kernels

US = 1000
UNIT_CYCLES_PER_US = 104 * 1700  # of an MI210
ALL_REDUCE = "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)"


def work(name="k", valu=10, l1=1, lds=0, memory=1, **others):
    """A launch whose units need so many microseconds."""
    counts = {
        "SQ_INSTS_VALU": valu * UNIT_CYCLES_PER_US,
        "TCP_TOTAL_CACHE_ACCESSES_sum": l1 * UNIT_CYCLES_PER_US,
        "SQ_LDS_IDX_ACTIVE": lds * UNIT_CYCLES_PER_US,
        "FETCH_SIZE": memory * 1600,
        "WRITE_SIZE": 0,
    }
    return launch(name, **{"ns": 20 * US} | counts | others)


def timed(microseconds, name="k", **counters):
    return [launch(name, ns=round(length * US), **counters) for length in microseconds]


def around(microseconds):
    return [microseconds + step / 10 for step in range(-4, 5)]


@pytest.fixture
def runs(tmp_path):
    def runs(before, after, **options):
        return write_run(tmp_path / "a", *before, **options), write_run(tmp_path / "b", *after, **options)

    return runs


@pytest.fixture
def gate(runs):
    def gate(before, after, budget=None, **options):
        baseline, run = runs(before, after, **options)
        return check(load(run), baseline, budget)

    return gate


CHANGES = {
    "the busiest unit does more": ([work()], [work(valu=11)], 1),
    "an idle unit does more": ([work()], [work(l1=5)], 0),
    "an idle unit becomes the busiest": ([work()], [work(memory=15)], 1),
    "a compiler's drift": ([work()], [work(valu=10.3)], 0),
    "LDS in place of L1": ([work(l1=40)], [work(lds=15)], 0),
    "a large kernel hides no small one": ([work("big", 900), work()], [work("big", 900), work(valu=20)], 1),
    "a gain hides no loss": ([work("a", 30), work()], [work("a", 15), work(valu=20)], 1),
    "a loss prepares a great gain": ([work("a", 90), work()], [work("a", 15), work(valu=20)], 0),
    "one kernel absorbs another": ([work("a"), work()], [work(valu=17)], 0),
    "and is worse than both": ([work("a"), work()], [work(valu=30)], 1),
    "two are fused": ([work(), work("a"), work("b")], [work(), work("ab", 14)], 0),
    "a rename hides no loss": ([work(), work("a")], [work(), work("b", 20)], 1),
    "a template argument hides none": (
        [work("big", 900), work("t<1>()")],
        [work("big", 900), work("t<2>()", 20)],
        1,
    ),
    "the same work in many launches": ([work()], [work(valu=1)] * 10, 1),
    "a second pass that pays": ([work()], [work(valu=8), work(valu=1)], 0),
    "a collective waits longer": ([work(), work(ALL_REDUCE)], [work(), work(ALL_REDUCE, 90)], 0),
    "only the runtime's kernel is left": (
        [work("__amd_rocclr_fill"), work("a")],
        [work("__amd_rocclr_fill"), work("b")],
        2,
    ),
    "only a library's is": ([work("Cijk_Ailk"), work("a")], [work("Cijk_Ailk"), work("b")], 2),
    "the program is a library's kernels": ([work("Cijk_Ailk")], [work("Cijk_Ailk")], 0),
    "scratch for nothing": ([work()], [work(scratch=256)], 1),
    "scratch for half the work": ([work()], [work(valu=5, scratch=256)], 0),
}


@pytest.mark.parametrize("change", CHANGES)
def test_changes_of_counts(gate, change):
    before, after, status = CHANGES[change]
    result = gate(before, after, device="virtual")
    assert result.exit_status == status, result.text


def test_a_budget_may_allow_new_kernels_whatever_they_cost(gate):
    sides = [work()], [work(), work("new")]
    assert "The program's cost rose" in gate(*sides, device="virtual").text
    assert gate(*sides, {"new_kernels": "allow"}, device="virtual").passed


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (around(100), around(140), 1),
        (around(100), around(110), 0),
        ([300_000, *around(100)], [250_000, *around(140)], 1),
        (around(100), [300_000, *around(100)], 0),
        ([15, 15.1, 15.2], [23, 23.1, 23.2], 0),
        (around(10) * 50, around(20) * 50, 1),
        ([100, 60, 140], [150, 90, 210], 0),
        ([100], [900], 2),
        ([100], [110], 0),
    ],
)
def test_only_a_clear_slowdown_fails(gate, before, after, status):
    assert gate(timed(before), timed(after)).exit_status == status


def test_many_kernels_that_run_once_can_show_a_slowdown_together(gate):
    def run(factor):
        return [work(f"k{number}", ns=round(factor * 900 * US)) for number in range(100)]

    assert (gate(run(1), run(1.1)).passed, "The program is slower" in gate(run(1), run(1.5)).text) == (
        True,
        True,
    )


def test_the_same_work_passes_whatever_the_noise():
    random = np.random.default_rng(3)

    def run(calls):
        lengths = np.repeat([5, 50, 500, 5000], calls) * US * random.uniform(0.94, 1.06)
        lengths *= random.lognormal(0, random.uniform(0.01, 0.4), len(lengths))
        lengths[::calls] *= random.uniform(1, 30, 4)
        rows = [
            dispatch(at + 1, f"k{at // calls}", start_ns=1, end_ns=int(length))
            for at, length in enumerate(lengths)
        ]
        return make_profile(make_process(rows, batch_rows=1000), device="hardware")

    assert [calls for calls in (2, 3, 5, 10, 50) * 4 if not check(run(calls), run(calls)).passed] == []


def test_on_hardware_the_caches_may_vary_and_a_measured_gain_outweighs_the_floor(gate):
    assert gate([work(memory=12)], [work(memory=14)]).passed
    assert gate([work(memory=12)], [work(memory=18)]).verdict == "breach"
    assert gate([work(ns=90 * US)] * 3, [work(valu=20, ns=40 * US)] * 3).passed


def with_host_work(run, calls=None, copies=None):
    profile = load(run)
    events = {}
    if calls is not None:
        events["hip_api"] = [hip_call(name, 0, 1, 2) for name in calls]
    if copies is not None:
        events["memory_copy"] = [copy(0, 1, 2, size) for size in copies]
    process = replace(profile.processes[0], read_events=make_process(events=events).read_events)
    return replace(profile, processes=[process], traces=list(events))


@pytest.mark.parametrize(
    ("before", "after", "status", "text"),
    [
        ({"copies": [4096]}, {"copies": [4096] * 2}, 1, "copies rose from 1 to 2"),
        ({"copies": [4096]}, {"copies": [8192]}, 1, "copied_bytes rose"),
        ({"copies": [4096] * 9}, {"copies": [65536]}, 0, ""),
        ({"copies": [1 << 26]}, {"copies": [4096] * 3}, 0, ""),
        ({"calls": []}, {"calls": ["hipMalloc"]}, 1, "allocation_calls rose from 0 to 1"),
        ({"calls": []}, {"calls": ["hipDeviceSynchronize"]}, 1, "waits rose"),
        ({"calls": ["hipMemcpy"]}, {"calls": ["hipMemcpyAsync", "hipStreamSynchronize"]}, 0, ""),
        ({"calls": ["hipEventQuery"]}, {"calls": ["hipEventQuery"] * 9}, 0, ""),
        ({"copies": [4096]}, {}, 2, "Add --memory-copy-trace"),
        ({}, {"copies": [4096]}, 0, ""),
    ],
)
def test_changes_of_the_host_s_work(runs, before, after, status, text):
    baseline, run = runs([work()], [work()], device="virtual")
    result = check(with_host_work(run, **after), with_host_work(baseline, **before))
    assert (result.exit_status, text in result.text) == (status, True), result.text


def test_a_rule_on_copies_takes_the_baseline_s_place(runs):
    baseline, run = runs([work()], [work()], device="virtual")
    sides = with_host_work(run, copies=[8] * 3), with_host_work(baseline, copies=[12] * 2)
    verdicts = [
        check(*sides, {"rule": {"metric": "copies", "max_increase": most}}).verdict for most in (1, 0)
    ]
    assert verdicts == ["pass", "breach"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("floor_ns", 10 * US),
        ("floor_by_unit.l1", US),
        ("memory_gb_per_s", 81.92),
        ("figures.read_bytes", 1600 * 1024),
        ("verdict.shares.valu", 50),
        ("occupancy.waves_per_simd", 8),
        ("busy_percent", 100),
        ("total_floor_ns", 20 * US),
    ],
)
def test_a_budget_names_the_report_s_figures(tmp_path, name, value):
    run = load(write_run(tmp_path, work(), work()))
    verdicts = [
        check(run, budget={"rule": {"metric": name, "max": value * by}}).verdict for by in (1.01, 0.99)
    ]
    assert verdicts == ["pass", "breach"]


def test_a_rule_for_all_kernels_skips_those_that_a_figure_does_not_apply_to(tmp_path):
    launches = work("a", SQ_LDS_BANK_CONFLICT=0), work("b", lds=1, SQ_LDS_BANK_CONFLICT=0)
    assert check(
        load(write_run(tmp_path, *launches)), budget={"rule": {"metric": "lds_conflict_percent", "max": 5}}
    ).passed


def test_a_figure_that_the_report_lacks_is_no_pass(tmp_path):
    run = load(write_run(tmp_path, work(), device="virtual"))
    for name in "gflops", "busy_percent", "time_ns", "copies":
        assert check(run, budget={"rule": {"metric": name, "max": 1e18}}).verdict == "unchecked"


def test_a_baseline_file_keeps_floors_findings_and_figures(cli, runs):
    before, after = runs([work(scratch=256)], [work(scratch=256, memory=2)], device="virtual")
    Path("budget.toml").write_text('[[rule]]\nmetric = "read_bytes"\nmax_increase = "10%"')
    cli("check", before, "--budget", "budget.toml", "--save-baseline", "kept.json")
    cli("check", after, "--baseline", "kept.json")
    assert (
        "read_bytes rose"
        in cli("check", after, "--baseline", "kept.json", "--budget", "budget.toml", status=1).stdout
    )


@pytest.mark.parametrize(
    ("after", "status"),
    [(work(l1=40), 0), (work(lds=15, valu=12), 0), (work(l1=40, memory=60), 1), (work(l1=40, valu=11), 1)],
)
def test_a_baseline_without_floors_is_held_to_its_counters(cli, runs, after, status):
    before, after = runs([work(l1=40)], [after], device="virtual")
    cli("check", before, "--save-baseline", "kept.json")
    saved = json.loads(Path("kept.json").read_text())
    del saved["findings"]
    for named in saved["units"], saved["kernels"][0]["means"]:
        for name in [name for name in named if name.startswith("floor")]:
            del named[name]
    Path("kept.json").write_text(json.dumps(saved))
    cli("check", after, "--baseline", "kept.json", status=status)
    assert "floor 40.0 us to" in cli("diff", "kept.json", after).stdout


def test_kernels_are_paired_by_the_arguments_that_they_share():
    before = ["void k<8, float>(int)", "void k<8, double>(int)", "f(int)", "kept<1>()", "gone()"]
    after = ["void k<16, double>(int)", "void k<16, float>(int)", "f(int, int)", "kept<1>()", "kept<2>()"]
    assert renamed_kernels(before, after) == {after[0]: before[1], after[1]: before[0], after[2]: before[2]}


def test_what_hip_sets_up_for_the_first_session_is_no_gain_of_the_second(cli, runs):
    sides = runs([work("__amd_rocclr_initHeap", valu=30), work()], [work()], device="virtual")
    found = json.loads(cli("diff", *sides, "--json").stdout)
    assert (found["program"]["direction"], found["vanished"]) == ("same", [])
    cli("check", sides[0], "--baseline", sides[1])
    assert "in 1 launch for 2" in cli("diff", *runs([work(), work()], [work()], device="virtual")).stdout


def each(number):
    return f"void each<main::'lambda{'' if number == 0 else number - 1}'(int)>(int)"


def lambdas(*costs):
    return [work(each(number), valu=cost) for number, cost in enumerate(costs) if cost]


@pytest.mark.parametrize(
    ("before", "after", "pairs", "new", "vanished"),
    [
        ((500, 40), (1, 500, 40), {1: 0, 2: 1}, [each(0)], []),
        ((500, 40), (500, 1, 40), {2: 1}, [each(1)], []),
        ((500, 40), (500, 40, 1), {}, [each(2)], []),
        ((1, 500, 40), (500, 40), {0: 1, 1: 2}, [], [f"{each(0)} [before]"]),
        ((500, 40), (0, 500, 40), {1: 0, 2: 1}, [], []),  # the added one is the host's
        ((500, 1, 40), (500, 0, 40), {}, [], [each(1)]),  # one is no longer launched
        ((*range(20, 260, 20),), (1, *range(20, 260, 20)), {n + 1: n for n in range(12)}, [each(0)], []),
    ],
)
def test_lambdas_that_were_renumbered_keep_their_partners(cli, runs, before, after, pairs, new, vanished):
    before, after = runs(lambdas(*before), lambdas(*after), device="virtual")
    cli("check", before, "--save-baseline", "kept.json")
    found = json.loads(cli("diff", "kept.json", after, "--json").stdout)
    assert found["renamed"] == {each(now): each(was) for now, was in pairs.items()}
    assert (found["new"], found["vanished"]) == (new, vanished)
    cli("check", after, "--baseline", "kept.json")


def test_a_renumbered_lambda_that_got_worse_is_the_one_named(cli, runs):
    before, after = runs(lambdas(500, 40), lambdas(1, 500, 60), device="virtual")
    outcomes = json.loads(cli("diff", before, after, "--json").stdout)["outcomes"]
    worse = [own["kernel_name"] for own in outcomes if own["direction"] == "worse"]
    assert set(worse) - {each(0)} == {each(2)}
    cli("check", after, "--baseline", before, status=1)


def test_diff_opens_with_the_time(cli, runs):
    stalls = [f"TA_STALL_{number}" for number in range(16)]
    sides = runs(
        *(timed(around(us), **dict.fromkeys(stalls, count)) for us, count in ((100, 1000), (140, 2000)))
    )
    for form in "terminal", "markdown":
        first = cli("diff", *sides, "-f", form).stdout.splitlines()[0]
        assert first.endswith("Worse: kernel time 100.0 us to 140.0 us a launch (+40.0%).")
    answer = json.loads(cli("diff", *sides, "--json").stdout)["program"]
    assert (answer["direction"], answer["basis"], answer["time"]["after_ns"]) == ("worse", "time", 1260 * US)
    assert (
        "slower: time 100.0 us to 140.0 us" in cli("check", sides[1], "--baseline", sides[0], status=1).stdout
    )


def test_unaligned_lds_accesses_fail_whatever_the_time(gate):
    def lds(conflicts, cycles, stalls):
        counts = {
            "SQ_LDS_BANK_CONFLICT": conflicts,
            "SQ_LDS_IDX_ACTIVE": cycles,
            "SQ_LDS_UNALIGNED_STALL": stalls,
        }
        return timed([250], SQ_INSTS_LDS=10**6, **counts)

    assert "(+350.0%)" in gate(lds(4e6, 8e6, 0), lds(1e6, 36e6, 31e6)).problems[0].message
