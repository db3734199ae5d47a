import json
import resource
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from support.profiler import COMMAND
from support.result_files import SAXPY, launch, write_run

from rocprofpy import RocprofpyError
from rocprofpy._loading import load
from rocprofpy.analysis._check import check

SAMPLE = Path(__file__).with_name("samples") / "baseline-1.json"
USUAL = {"SQ_WAVES": 100, "SQ_INSTS_VALU": 1000, "SQ_WAIT_ANY": 500}


def usual(name=SAXPY, **changes):
    return launch(name, **USUAL | changes)


@pytest.fixture
def gate(tmp_path):
    """Against two usual launches, unless another baseline is given."""

    def gate(*launches, budget=None, baseline=None, **options):
        before = write_run(tmp_path / "before", *(baseline or [usual(), usual()]))
        return check(load(write_run(tmp_path / "after", *launches, **options)), before, budget)

    return gate


def rule(metric, **limits):
    return {"rule": [{"metric": metric, **limits}]}


@pytest.mark.parametrize(
    ("changes", "budget", "status", "text"),
    [
        ({}, None, 0, "Passed: 1 limit on 1 kernel."),
        ({"SQ_INSTS_VALU": 900}, None, 0, "Passed"),
        ({"SQ_INSTS_VALU": 1040}, None, 0, "Passed"),
        ({"SQ_INSTS_VALU": 2000}, None, 1, "Its cost rose: floor 6 ns to 11 ns a launch (+100.0%)"),
        ({"SQ_INSTS_VALU": 1001}, rule("SQ_INSTS*", max_increase=0), 1, "rose from 1,000 to 1,001 (+0.1%)"),
        ({"SQ_INSTS_VALU": 2000}, rule("floor_ns", max_increase="100%"), 0, "Passed"),
        ({"SQ_WAIT_ANY": 5000, "ns": 900, "vgprs": 64}, None, 0, "Passed"),
        ({"SQ_WAIT_ANY": 600}, rule("SQ_WAIT_ANY", max_increase="20%"), 0, "2 limits"),
        ({"SQ_WAIT_ANY": 601}, rule("SQ_WAIT_ANY", max_increase="20 %"), 1, "Rule 1 allows 20%"),
        ({"SQ_WAIT_ANY": 399}, rule("sq_wait_any", max_decrease=100), 1, "fell from 500 to 399"),
        ({"SQ_INSTS_VALU": 1500}, rule("SQ_INSTS*", max_increase="50%"), 0, "Passed"),
        ({"SQ_WAVES": 110}, rule("SQ_INSTS*", max_increase="5%"), 1, "SQ_WAVES rose"),
        ({"SQ_WAVES": 110}, rule("SQ_WAVES", max=200), 1, "no other count fell"),
        ({"SQ_WAVES": 110}, rule("SQ_WAVES", max=200) | {"other_increases": "allow"}, 0, "1 limit"),
        ({}, rule("VALUInsts", max=10, min=10, kernel=SAXPY), 0, "Passed"),
        ({}, rule("VALUInsts", max=9.5, kernel="^sax"), 1, "VALUInsts is 10 per dispatch"),
        ({}, rule("Waits", min=6) | {"metrics": {"Waits": "SQ_WAIT_ANY/SQ_WAVES"}}, 1, "below the min of 6"),
        ({"ns": 111}, rule("duration_ns", max_increase="10%"), 1, "duration_ns rose"),
        ({"scratch": 8}, rule("scratch_bytes", max_increase="50%"), 1, "from 0 to 8"),
        ({"vgprs": 256}, rule("waves_per_simd", min=4), 1, "waves_per_simd is 2"),
        ({}, rule("calls", max=1), 1, "calls is 2"),
        ({}, rule("SQ_WAVES", max=1, kernel="gemm"), 2, "no kernel matches 'gemm'"),
        ({}, rule("SQ_WAVES", max=1, kernel="*sax*"), 2, "no kernel matches"),
        ({}, rule("FETCH_SIZE", max=1), 2, "lack TCC_EA_RDREQ"),
        ({}, rule("TCC_*", max=1), 2, "no metric matches TCC_*"),
        ({"SQ_WAVES": None}, None, 2, "The run has no value of SQ_WAVES"),
        ({"SQ_WAIT_ANY": None}, rule("SQ_WAIT_ANY", max=1000), 2, "no value of SQ_WAIT_ANY"),
        ({"SQ_WAVES": 110}, rule("FETCH_SIZE", max=1), 2, "1 check not made, and 1 breach"),
    ],
)
def test_verdicts(gate, changes, budget, status, text):
    result = gate(usual(**changes), usual(**changes), budget=budget)
    assert (result.exit_status, result.passed, text in result.text) == (status, status == 0, True), (
        result.text
    )


@pytest.mark.parametrize(
    ("launches", "status"),
    [
        ([usual()] * 3, 1),
        ([usual()], 0),
        ([usual(grid=131072, SQ_WAVES=200, SQ_INSTS_VALU=2000)], 0),
        ([usual(grid=131072, SQ_WAVES=200, SQ_INSTS_VALU=2200)], 1),
        ([usual(), usual(workgroup=64)], 0),
    ],
)
def test_a_kernel_of_another_shape_or_count_is_compared_on_totals(gate, launches, status):
    result = gate(*launches)
    assert (result.exit_status, [match.on_totals for match in result.comparison.matches]) == (status, [True])


def test_new_and_vanished_kernels_fail_only_if_the_budget_says_so(gate):
    sides = {"baseline": [usual(), usual("old")]}
    result = gate(usual(), usual("new"), **sides)
    assert (result.passed, result.text.splitlines()[1:]) == (
        True,
        ["New kernel: new", "Vanished kernel: old"],
    )
    for policy, name in ("new_kernels", "new"), ("vanished_kernels", "old"):
        result = gate(usual(), usual("new"), budget={policy: "fail"}, **sides)
        assert [(own.status, own.kernel) for own in result.problems] == [("breach", name)]


@pytest.mark.parametrize(
    ("launches", "options", "cause"),
    [
        ([usual()], {"partial": True}, "The run is partial"),
        ([usual()], {"architecture": "gfx942"}, "from gfx90a and the run from gfx942"),
        ([usual()], {"device": "virtual"}, "from hardware and the run from the virtual GPU"),
        ([launch(SQ_WAVES=1)], {}, "The run lacks the baseline's SQ_INSTS_VALU"),
        ([usual("other")], {}, "no such kernel in common"),
        ([launch(ns=10**6)], {"baseline": [launch()]}, "no counter that repeats on real GPUs"),
        (
            [usual(), usual("new")],
            {"budget": rule("SQ_WAVES", kernel="new", max_increase=0)},
            "none of its kernels",
        ),
    ],
)
def test_what_cannot_be_checked_is_no_pass(gate, launches, options, cause):
    result = gate(*launches, **options)
    assert (result.exit_status, cause in result.text) == (2, True), result.text


def test_a_budget_alone(tmp_path):
    profile = load(write_run(tmp_path, usual(), device="virtual"))
    assert check(profile, budget=rule("SQ_WAVES", max=100)).passed
    assert "needs a baseline" in check(profile, budget=rule("SQ_WAVES", max_increase=1)).text
    assert "say nothing of speed" in check(profile, budget=rule("duration_ns", max=1e9)).text
    assert check(profile, budget={"new_kernels": "allow"}).verdict == "unchecked"
    assert check(profile, budget=rule(("SQ_WAVES",), max=np.float64(100))).passed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax = 1,5", "not valid TOML"),
        ("x = " + "[" * 5000, "not valid TOML"),
        ("[[rules]]", "Did you mean rule?"),
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax_increse = 1", "rule 1: 'max_increse' is not a key here"),
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax = 1\nnew_kernels = 'fail'", "above the first [[rule]]"),
        ("[[rule]]\nmetric = 'SQ_WAVES'", "sets no limit"),
        ("[[rule]]\nmax = 1", "name a metric"),
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax = nan", "must be a number"),
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax = 1\nmin = 2", "min is above max"),
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax_increase = '2,5%'", 'a share such as "2.5%"'),
        ("", "sets no limit"),
        ("# [[rule]]\n[metrics]\nTwice = '2*SQ_WAVES'", "sets no limit"),
        ("rule = 3", "start each rule with"),
        ("[metrics]\nTwice = 2", "holds formulas"),
        ("[[rule]]\nmetric = ['SQ_WAVES', 1]\nmax = 1", "name a metric"),
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax = true", "must be a number"),
        ("[[rule]]\nmetric = 'SQ_WAVES'\nmax = 1\nkernel = ['a']", "kernel is one pattern"),
        ("new_kernels = true", 'must be "allow" or "fail"'),
    ],
)
def test_a_faulty_budget_is_refused_by_name(cli, tmp_path, text, cause):
    (tmp_path / "budget.toml").write_text(text)
    run = write_run(tmp_path / "run", usual())
    assert cause in cli("check", run, "--budget", "budget.toml", "--junit", "out.xml", status=2).stderr
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("errors") == "1"


def test_junit_and_markdown_name_the_breach(cli, tmp_path):
    odd = 'k<a|b>(&"x") \x07'
    before = write_run(tmp_path / "a", usual(), usual(odd))
    after = write_run(tmp_path / "b", usual(SQ_WAIT_ANY=900), usual(odd, SQ_WAVES=150))
    text = cli(
        "check", after, "--baseline", before, "--junit", "ci/j.xml", "--markdown", "ci/m.md", status=1
    ).stdout
    assert ["SQ_WAIT_ANY", "500", "900", "+80.0%", "unclear"] in [line.split() for line in text.splitlines()]
    assert text.splitlines()[-1] == "Failed: 1 breach in 2 limits on 2 kernels."
    [suite] = ElementTree.parse(tmp_path / "ci" / "j.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["2", "1", "0"]
    [failed] = suite.findall("testcase[failure]")
    assert failed.get("name") == r'k<a|b>(&"x") \x07'
    assert "SQ_WAVES rose from 100 to 150" in failed[0].text
    page = MarkdownIt().enable("table").render((tmp_path / "ci" / "m.md").read_text())
    assert r"<td><code>k&lt;a|b&gt;(&amp;&quot;x&quot;) \x07</code></td>" in page
    assert "<td>SQ_WAVES rose from 100 to 150" in page


def test_a_saved_baseline_is_stable_and_stands_for_its_run(cli, tmp_path):
    launches = [
        usual("b", SQ_WAIT_ANY=0.1),
        usual("a"),
        usual("b", SQ_WAIT_ANY=0.2),
        usual("b", SQ_WAIT_ANY=0.3),
    ]
    for name, order in ("first", launches), ("second", launches[::-1]):
        cli("check", write_run(tmp_path / name, *order), "--save-baseline", f"{name}.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()
    [_, kernel] = json.loads((tmp_path / "first.json").read_text())["kernels"]
    assert (kernel["calls"], kernel["means"]["SQ_WAIT_ANY"], kernel["deviations"]) == (
        3,
        0.2,
        {"SQ_WAIT_ANY": 0.1},
    )
    cli("check", "second", "--baseline", "first.json")
    assert "0 vanished" in cli("diff", "first.json", "second", "--kernel-include-regex", "a").stdout


def test_a_baseline_is_saved_only_from_a_whole_run_that_passes_and_over_no_other_file(cli, tmp_path):
    cli("check", write_run(tmp_path / "good", usual()), "--save-baseline", "kept.json")
    kept = (tmp_path / "kept.json").read_bytes()
    worse = write_run(tmp_path / "worse", usual(SQ_WAVES=110))
    cli("check", worse, "--baseline", "kept.json", "--save-baseline", "kept.json", status=1)
    cli("check", write_run(tmp_path / "cut", usual(), partial=True), "--save-baseline", "kept.json", status=2)
    assert (tmp_path / "kept.json").read_bytes() == kept
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not a baseline" in cli("check", worse, "--save-baseline", "notes.txt", status=2).stderr
    cli("check", worse, "--save-baseline", "kept.json")
    cli("check", worse, "--baseline", "kept.json")


def test_a_baseline_of_version_1_is_still_read(tmp_path):
    def result(waves):
        launches = [usual(SQ_WAVES=waves)] * 2
        return check(load(write_run(tmp_path, *launches)), SAMPLE, rule("SQ_WAIT_ANY", max_increase=0))

    assert result(100).text == "Passed: 2 limits on 1 kernel."
    assert result(101).verdict == "breach"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "Upgrade rocprofpy"),
        ('"SQ_WAVES": 100', '"SQ_WAVES": "many"', "Expected `float`, got `str`"),
        ('"SQ_WAVES": 100', '"SQ_WAVES": NaN', "Expected `float`"),
        ('"calls": 2', '"calls": 0', "Expected `int` >= 1"),
        ('"exact"', '"exakt"', "missing required field `exact`"),
        ('  "kernels"', '<<<<<<< HEAD\n  "kernels"', "line 8: the baseline is damaged"),
    ],
)
def test_a_damaged_baseline_is_refused(tmp_path, old, new, cause):
    (tmp_path / "b.json").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(RocprofpyError, match=cause):
        check(load(write_run(tmp_path / "run", usual())), tmp_path / "b.json")


def test_chosen_counters_narrow_the_run_and_the_baseline_alike(cli, tmp_path):
    run = write_run(tmp_path / "run", *[usual(SQ_INSTS_VALU=2000)] * 2)
    cli("check", run, "--baseline", SAMPLE, status=1)
    cli("check", run, "--baseline", SAMPLE, "--pmc", "sq_waves", "--save-baseline", "narrow.json")
    assert "SQ_WAIT_ANY" not in (tmp_path / "narrow.json").read_text()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"partial": True, "losses": ["The program ended with status 1."]}, "ended with status 1"),
        ({"run_count": 2}, "adds up 2 separate runs"),
    ],
)
def test_a_run_that_lost_or_repeats_work_is_no_run_to_check_and_no_baseline(tmp_path, changes, cause):
    whole = load(write_run(tmp_path, usual()))
    flawed = replace(whole, **changes)
    for result in check(flawed, whole), check(whole, flawed):
        assert (result.exit_status, cause in result.text) == (2, True)


def test_a_rule_takes_a_name_as_a_table_shows_it(gate):
    name = "void ns::apply<&(plus(float, float)), float**>(float*)"
    budget = rule("SQ_WAVES", kernel="apply<&plus,float**>", max=99)
    assert gate(usual(name), baseline=[usual(name)], budget=budget).verdict == "breach"


def test_a_baseline_keeps_what_a_ratio_divides_by(cli, tmp_path):
    def run(name, grid):
        small = launch(grid=grid, SQ_WAVES=1, SQ_INSTS_VALU=100, VALUInsts=100)
        return write_run(tmp_path / name, small, launch(SQ_WAVES=9, SQ_INSTS_VALU=90, VALUInsts=10))

    cli("check", run("before", 256), "--save-baseline", "kept.json")
    total = json.loads(cli("diff", "kept.json", run("after", 512), "--json").stdout)["kernels"][0]["metrics"]
    assert (total["VALUInsts"]["before"], total["VALUInsts"]["after"]) == pytest.approx((19, 19))


def test_a_write_that_fails_leaves_the_earlier_file(cli, tmp_path):
    cli("check", write_run(tmp_path / "run", usual()), "--save-baseline", "kept.json")
    kept = (tmp_path / "kept.json").read_bytes()
    ended = subprocess.run(
        [*COMMAND, "check", "run", "--save-baseline", "kept.json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
    )
    assert (ended.returncode, (tmp_path / "kept.json").read_bytes()) == (2, kept)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept.json", "run"]


def test_the_files_are_written_though_nobody_reads_the_output(tmp_path):
    run = write_run(tmp_path / "run", usual())
    command = [
        sys.executable,
        "-m",
        "rocprofpy",
        "check",
        run,
        "--baseline",
        run,
        "--junit",
        tmp_path / "j.xml",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, ElementTree.parse(tmp_path / "j.xml").getroot().get("tests")) == (0, "1")


def test_a_part_of_a_run_is_not_held_to_a_baseline_of_the_whole(cli, tmp_path):
    run = write_run(tmp_path / "run", usual(), usual(agent=2))
    cli("check", run, "--save-baseline", "whole.json")
    cli("check", run, "--gpu", "1", "--save-baseline", "part.json")
    assert (
        "saved with no --range"
        in cli("check", run, "--gpu", "1", "--baseline", "whole.json", status=2).stdout
    )
    assert "saved with --gpu 1" in cli("check", run, "--baseline", "part.json", status=2).stdout
    cli("check", run, "--gpu", "1", "--baseline", "part.json")
    cli("check", run, "--gpu", "1", "--baseline", SAMPLE)
