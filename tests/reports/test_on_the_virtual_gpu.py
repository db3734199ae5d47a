"""Real programs, from the launch to the report."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from lxml import html
from support.profiler import Profiler
from support.rocm import ROOT, Runtime, find_hipcc

EXAMPLES = ROOT / "examples" / "ci"

pytestmark = pytest.mark.virtual_only


@pytest.fixture(scope="module")
def program():
    return Runtime("system", "gfx90a").hip_program(Path(__file__).with_name("programs") / "faults.hip")


@pytest.fixture(scope="module")
def run(program, tmp_path_factory):
    return Profiler(tmp_path_factory.mktemp("faults"), "virtual").run(
        "--preset full --marker-trace -f html", program
    )


def test_each_fault_is_found_and_no_other(run, groups):
    found = {
        kernel["kernel_name"]: {own["title"]: own["evidence"] for own in kernel["findings"]}
        for kernel in groups(run.folder)
    }
    assert {name: list(own) for name, own in found.items()} == {
        "healthy": [],
        "strided": ["Poor coalescing"],
        "conflicting": ["LDS bank conflicts"],
        "spilling": ["Grid too small", "Spills to scratch"],
    }
    assert int(found["spilling"]["Spills to scratch"].split()[-2]) > 40
    assert "Poor coalescing" in run.stderr


def test_the_page_of_a_run(run):
    page = html.parse(run.folder / "out_results.html").getroot()
    assert "healthy: 0.25 FLOP/byte" in page.get_element_by_id("roofline").text_content()
    for spread in "TCC_REQ on each of 32", "SQ_INSTS on each of 8":
        assert spread in page.get_element_by_id("details").text_content()


def test_counters_are_summed_and_filtered_by_range(run, groups):
    waves = {
        own["range_path"]: own["totals"]["SQ_WAVES"] for own in groups(run.folder, "--group-by", "range")
    }
    assert waves == {"all": 313, "all > faults": 209}
    assert [own["kernel_name"] for own in groups(run.folder, "--range", "^all$")] == ["healthy"]


def test_the_counters_behind_a_metric_give_further_metrics(run, groups):
    [kernel] = groups(
        run.folder / "out", "--kernel-include-regex", "healthy", "--pmc", "TCC_EA_RDREQ", "SQ_WAVES_max"
    )
    assert (kernel["means"]["TCC_EA_RDREQ"], kernel["means"]["SQ_WAVES_max"]) == (104 * 4, 13)


def test_ranks_are_merged_and_repeated_runs_are_pointed_out(program, run, profiler, cli, groups):
    for rank in "01":
        job = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": "2"}
        options = ("--device", "virtual", "--marker-trace", "-f", "csv", "-d", "job", "-o", "out")
        assert profiler.command("run", *options, "--", program, env=job).status == 0
    assert sorted((own["rank"], own["calls"]) for own in groups("job", "--group-by", "rank")) == [
        ("rank 0", 4),
        ("rank 1", 4),
    ]
    assert cli("report", "job", "--rank", "1").output.startswith("4 dispatches")
    shutil.copytree(run.folder, "again")
    assert "2 separate runs" in cli("report", run.folder, "again").stderr


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """With this checkout's rocprofpy on PATH."""
    tools = tmp_path_factory.mktemp("bin")
    (tools / "rocprofpy").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m rocprofpy "$@"\n')
    (tools / "rocprofpy").chmod(0o755)
    path = os.pathsep.join([str(tools), os.environ["PATH"], str(find_hipcc().parent)])
    environment = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    return lambda script, folder: subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True, timeout=170
    )


@pytest.fixture(scope="module")
def story(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    told = shell(f"{shlex.quote(str(EXAMPLES / 'story.sh'))} results", folder)
    assert told.returncode == 0, told.stdout + told.stderr
    return folder / "results", [" ".join(step.split()) for step in told.stdout.split("\n== ")[1:]]


def test_the_worked_story(story):
    first, fixed, kept, reverted = story[1]
    assert "of the floor 64.0 L1 lookups" in first
    assert "Poor coalescing" not in fixed
    assert "TCP_TOTAL_CACHE_ACCESSES_sum 524,288 32,768 -93.8% changed" in fixed
    assert "Better: kernel floor 3.0 us to 1.3 us" in fixed
    assert "Passed" in kept
    assert "floor_ns rose from 1,280 to 2,965" in reverted
    assert "It has a new finding, coalescing" in reverted
    assert "by_column.hip:9 has TCP_TOTAL_CACHE_ACCESSES_sum up from 32,768 to 524,288" in reverted
    assert "The gate exited with 1" in reverted


def test_two_runs_of_one_program_save_the_same_baseline(story, cli, tmp_path):
    for name in "first", "reverted":
        cli("check", story[0] / name, "--save-baseline", name)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "reverted").read_bytes()


@pytest.mark.parametrize(
    ("job", "program", "status", "report"),
    [("github-actions.yml", "by_row", 0, "summary.md"), ("gitlab-ci.yml", "by_column", 1, "counters.xml")],
)
def test_the_example_jobs_commands(story, shell, tmp_path, job, program, status, report):
    described = yaml.safe_load((EXAMPLES / job).read_text())
    if "jobs" in described:
        commands = [step.get("run", "") for step in described["jobs"]["counters"]["steps"]]
    else:
        commands = described["counters"]["script"]
    shutil.copy(story[0] / program, tmp_path / "brighten")
    for path in story[0] / "baseline.json", EXAMPLES / "budget.toml":
        shutil.copy(path, tmp_path)
    ended = shell("\n".join(command for command in commands if command.startswith("rocprofpy")), tmp_path)
    assert ended.returncode == status, ended.stderr
    assert (tmp_path / report).stat().st_size
    assert (tmp_path / "profile" / "run_results.html").exists()
    [findings] = json.loads((tmp_path / "profile" / "run_results.sarif").read_text())["runs"]
    lines = [own["locations"][0]["physicalLocation"]["region"]["startLine"] for own in findings["results"]]
    assert lines == [9] * status
