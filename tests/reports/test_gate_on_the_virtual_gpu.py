"""Real changes to real programs, through `diff` and `check`."""

import json
from pathlib import Path

import pytest
from support.profiler import Profiler
from support.rocm import Runtime

PROGRAMS = Path(__file__).with_name("programs")

pytestmark = pytest.mark.virtual_only


def before_and_after(tmp_path_factory, source, options, *flags):
    runtime = Runtime("system", "gfx90a")
    programs = runtime.hip_program(PROGRAMS / source), runtime.hip_program(PROGRAMS / source, *flags)
    return [Profiler(tmp_path_factory.mktemp("run"), "virtual").run(options, own).folder for own in programs]


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    options = "--preset instructions memory lds --memory-copy-trace -f parquet"
    return before_and_after(tmp_path_factory, "gate.hip", options, "-DAFTER")


@pytest.fixture(scope="module")
def solver(tmp_path_factory):
    options = "--preset verdict --runtime-trace -f parquet"
    return before_and_after(tmp_path_factory, "solver.hip", options, "-DFIX_ROWS", "-DFIX_POW", "-DFIX_HOST")


@pytest.mark.parametrize(
    ("kernel", "status", "text"),
    [
        ("few_groups", 1, "Its cost rose: floor 1.3 us to 21."),
        ("retuned", 1, "retuned<512> is paired with retuned<8>"),
        ("lost_reuse", 1, "Its cost rose"),
        ("lost_padding", 1, "new finding, lds-conflicts"),
        ("more_lds", 1, "new finding, occupancy"),
        ("tiled", 0, "tiled: Better"),
        ("no_division", 0, "Passed"),
    ],
)
def test_regressions_fail_and_optimizations_pass(cli, changes, kernel, status, text):
    only = "--kernel-include-regex", f"{kernel}|untouched"
    assert text in " ".join(
        cli("check", changes[1], "--baseline", changes[0], *only, status=status).stdout.split()
    )


def test_more_copies_fail(cli, changes):
    cli("check", changes[0], "--save-baseline", "kept.json")
    cli("check", changes[0], "--baseline", "kept.json")
    assert "copies rose from 1 to 50" in cli("check", changes[1], "--baseline", "kept.json", status=1).stdout
    assert "copies 1 to 50" in cli("diff", *changes).stdout


def test_the_solver_s_host_loop_is_found_until_it_is_mended(cli, solver):
    slow, mended = (json.loads(cli("report", run, "--json").stdout)["findings"] for run in solver)
    found = {own["id"]: own["numbers"] for own in slow if own["row"] is None}
    assert set(found) == {"repeated-copies", "blocking-copies", "allocation-in-loop", "wait-in-loop"}
    assert found["repeated-copies"]["bytes_each"] == found["allocation-in-loop"]["bytes_each"] == 1 << 20
    assert [own for own in mended if own["row"] is None] == []
    text = cli("report", solver[0]).stdout
    assert [
        title for title in ("Repeated copies", "Allocation in a loop", "Waits in a loop") if title not in text
    ] == []


def test_the_mended_solver_is_better_and_passes(cli, solver):
    lines = cli("diff", *solver).stdout.splitlines()
    assert lines[0].startswith("Better: kernel floor")
    assert "2 to 512 workgroups" in " ".join(" ".join(lines).split())
    assert (
        next(line for line in lines if line.endswith("  changed")).split()[0]
        == "TCP_TOTAL_CACHE_ACCESSES_sum"
    )
    floor = json.loads(cli("diff", *solver, "--json").stdout)["program"]["floor"]
    assert floor["after_ns"] / floor["before_ns"] == pytest.approx(0.1, abs=0.02)
    cli("check", solver[1], "--baseline", solver[0])
    cli("check", solver[0], "--baseline", solver[1], status=1)
