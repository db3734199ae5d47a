import os
import pty
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from support.profiler import COMMAND
from support.profiles import dispatch, make_process, make_profile
from support.result_files import SAXPY, arithmetic, launch, write_run

from rocprofpy._loading import load
from rocprofpy.analysis._metric_properties import metric_properties
from rocprofpy.analysis._reporting import build_report
from rocprofpy.analysis._summary import summarize
from rocprofpy.metrics._sources import Definitions
from rocprofpy.results._derived import with_metrics
from rocprofpy.views.terminal._report import report_lines


@pytest.fixture
def run(tmp_path):
    return write_run(
        tmp_path / "run",
        launch("gemm", ns=3000, lds=32768, SQ_WAVES=10, SQ_INSTS_VALU=100, TCC_HIT_sum=3, TCC_MISS_sum=1),
        launch("gemm", ns=3000, lds=32768, SQ_WAVES=30, SQ_INSTS_VALU=900, TCC_HIT_sum=1, TCC_MISS_sum=1),
        launch(ns=2000, agent=2, SQ_WAVES=5, SQ_INSTS_VALU=50, TCC_HIT_sum=0, TCC_MISS_sum=0),
    )


def words(text):
    return [line.split() for line in text.splitlines()]


def test_the_table_has_time_shape_occupancy_and_metrics_with_units(cli, run):
    lines = words(cli("report", run).stdout)
    assert ["1", "gemm", "2", "6.0", "us", "75.0%", "3.0", "us", "65536", "256", "2/8", "LDS"] in lines
    assert ["2", "saxpy", "1", "2.0", "us", "25.0%", "2.0", "us", "65536", "256", "8/8"] in lines
    assert ["SQ_WAVES", "20", "5", "waves"] in lines
    assert ["L2", "hit", "rate", "66.67", "%"] in lines


def test_groups_total_their_counts_and_take_the_ratios_of_the_sums(cli, groups, run):
    first, second = groups(run, "--group-by", "gpu", "--pmc", "SQ_WAVES", "VALUInsts")
    assert (first["gpu"], first["totals"], first["means"]["VALUInsts"]) == (
        0,
        {"duration_ns": 6000, "SQ_WAVES": 40},
        25,
    )
    assert (second["gpu"], second["calls"]) == (1, 1)
    lines = words(cli("report", run, "--group-by", "gpu", "--pmc", "SQ_WAVES", "VALUInsts").stdout)
    assert ["SQ_WAVES", "40", "5", "waves"] in lines
    assert ["VALUInsts", "25", "10", "instructions/wave"] in lines


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--kernel-include-regex", "^g"], ["gemm"]),
        (["--kernel-exclude-regex", "^g"], [SAXPY]),
        (["--gpu", "1"], [SAXPY]),
        (["--gpu", "0", "1"], ["gemm", SAXPY]),
        (["--top", "1"], ["gemm"]),
        (["-T"], ["gemm", "saxpy"]),
    ],
)
def test_filters(groups, run, options, names):
    assert [group["kernel_name"] for group in groups(run, *options)] == names


def test_a_filter_narrows_the_counters_in_the_files_too(cli, run):
    cli("report", run, "--kernel-include-regex", "saxpy", "--pmc", "VALUInsts", "-f", "json")
    assert load("report_results.json").counters.select("kernel_name", "VALUInsts").rows() == [(SAXPY, 10)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--kernel-include-regex", "nothing"], "match none of the 3 dispatches"),
        (["--kernel-include-regex", "("], "is not a regular expression"),
        (["--range", "step"], "--marker-trace"),
        (["--gpu", "first"], "takes numbers"),
        (["--group-by", "colour"], "takes kernel, shape, range, stack, gpu, rank"),
        (["--pmc", "SALUInsts"], "lack SQ_INSTS_SALU"),
        (["--pmc", "TCC_HIT_max"], "lack each instance of TCC_HIT"),
        (["--pmc", "SQ_WAVE"], "Did you mean SQ_WAVES"),
        (["--metric", "Twice"], "write NAME=formula"),
        (["--metric", "duration_ns=SQ_WAVES"], "Give the metric another name"),
        (["-f", "pdf"], "no output format 'pdf'"),
    ],
)
def test_a_wrong_option_is_refused_by_name(cli, run, options, cause):
    assert cause in cli("report", run, *options, status=2).stderr


def test_metrics_are_computed_from_sums_and_from_each_other(run, tmp_path):
    (tmp_path / "more.xml").write_text(
        '<gfx90a><metric name="Misses" expr=100-L2CacheHit ></metric></gfx90a>'
    )
    inline = ["PerUnit=SQ_WAVES/CU_NUM*104", "Twice=2*PerUnit"]
    profile = with_metrics(
        load(run),
        ["l2cachehit", "Misses", "Twice"],
        Definitions(extras=(tmp_path / "more.xml",), inline=inline),
    )
    assert profile.counters.drop("process_id", "dispatch_id", "kernel_name", "process_key").to_dict(
        as_series=False
    ) == {
        "L2CacheHit": [75, 50, None],
        "Misses": [25, 50, None],
        "Twice": pytest.approx([20, 60, 10]),
    }
    assert [name for name, own in metric_properties(profile).items() if own.adds_up] == [
        "duration_ns",
        "Twice",
    ]


def test_a_file_that_names_no_gpu_takes_formulas_and_arch(cli, groups, tmp_path):
    (tmp_path / "old.csv").write_text("Index,KernelName,SQ_WAVES,SQ_INSTS_VALU,Mine\n0,k,4,40,7\n")
    assert groups("old.csv", "--metric", "Both=Mine*SQ_WAVES")[0]["means"]["Both"] == 28
    assert "--arch" in cli("report", "old.csv", "--pmc", "VALUInsts", status=2).stderr
    assert groups("old.csv", "--arch", "gfx90a", "--pmc", "VALUInsts")[0]["means"]["VALUInsts"] == 10


def test_earlier_files_are_replaced_only_when_asked(cli, run, tmp_path):
    (tmp_path / "x_results.json").write_text("mine")
    assert "these start with x-2" in cli("report", run, "-o", "x", "-f", "json", "csv").stderr
    assert (tmp_path / "x_results.json").read_text() == "mine"
    assert not list(tmp_path.glob("x_*.csv"))
    cli("report", "-o", "x", "--force", "-f", "json", "run")
    assert load("x_results.json").dispatch_count == 3
    assert not list(tmp_path.glob(".*"))


def test_a_range_includes_those_inside_it():
    paths = ["all > step", "all > step", "all", None]
    rows = [dispatch(number, range_path=path) for number, path in enumerate(paths, 1)]
    profile = make_profile(make_process(rows, {"SQ_WAVES": [[1], [2], [4], [8]]}))
    lines = words("\n".join(report_lines(build_report(profile, ["range"]), 80)))
    assert [line[:2] for line in lines[3:6]] == [["1", "all"], ["2", "all"], ["3", "(outside"]]
    assert ["SQ_WAVES", "7", "3", "8"] in lines


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 1000)), min_size=1, max_size=12))
def test_means_and_deviations_do_not_depend_on_the_batches(launches):
    rows = [dispatch(number, name) for number, (name, _) in enumerate(launches, 1)]
    values = {"SQ_WAVES": [[1e12 + value] for _, value in launches]}
    summary = summarize(make_profile(make_process(rows, values, batch_rows=5)), [], "deviations")
    for row, kernel in enumerate(summary.groups["kernel_name"]):
        own = np.array([value for name, value in launches if name == kernel])
        assert summary.means[row, 1] - 1e12 == pytest.approx(own.mean(), abs=1e-3)
        if len(own) > 1 and own.std() > 2:
            assert summary.deviations[row, 1] == pytest.approx(own.std(ddof=1), rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "evidence"),
    [
        ({"scratch": 64}, "64 bytes of scratch memory per work-item"),
        ({"vgprs": 256}, None),  # a trace does not show that it needs more waves
        ({"grid": 512}, None),  # it takes no longer than any launch
        ({"workgroup": 96}, "workgroups of 96 fill 75%"),
        ({"grid": 512, "ns": 50_000}, "2 workgroups for 104 compute units"),
        (
            {"SQ_LDS_BANK_CONFLICT": 31, "SQ_LDS_IDX_ACTIVE": 32},
            "97% of LDS cycles go to conflicts (31 of 32)",
        ),
        ({"SQ_INSTS_VMEM": 2, "TCP_TOTAL_CACHE_ACCESSES_sum": 68}, "34.0 L1 lookups per memory instruction"),
        (
            {"SQ_INSTS_VMEM": 4, "TCP_TOTAL_CACHE_ACCESSES_sum": 76, "TCP_TOTAL_ACCESSES_sum": 112},
            "19.0 L1 lookups",
        ),
        ({}, None),
        ({"vgprs": 128, "grid": 104 * 256}, None),
        ({"name": "__amd_rocclr_copyBuffer", "grid": 256, "ns": 50_000}, None),
        ({"SQ_LDS_BANK_CONFLICT": 1, "SQ_LDS_IDX_ACTIVE": 32}, None),
        ({"SQ_INSTS_VMEM": 1, "TCP_TOTAL_CACHE_ACCESSES_sum": 32, "TCP_TOTAL_ACCESSES_sum": 64}, None),
        ({"SQ_INSTS_VMEM": 1, "TCP_TOTAL_CACHE_ACCESSES_sum": 1, "TCP_TOTAL_ACCESSES_sum": 1}, None),
    ],
)
def test_a_finding_shows_its_evidence(groups, tmp_path, arguments, evidence):
    [kernel] = groups(write_run(tmp_path, launch(**arguments)))
    assert [evidence in finding["evidence"] for finding in kernel["findings"]] == [True] * bool(evidence)


@pytest.mark.parametrize("device", ["hardware", "virtual"])
def test_speeds_come_only_from_real_times(cli, tmp_path, device):
    kernel = launch(ns=1024, FETCH_SIZE=3, WRITE_SIZE=1, **arithmetic("F32", 64))
    lines = words(cli("report", write_run(tmp_path, kernel, device=device)).stdout)
    assert ["Arithmetic", "intensity", "2", "FLOP/byte"] in lines
    assert (["Memory", "bandwidth", "4", "GB/s"] in lines) == (device == "hardware")
    assert (["Floating-point", "rate", "8", "GFLOP/s"] in lines) == (device == "hardware")


@pytest.mark.parametrize("grouping", ["kernel", "shape rank gpu range"])
def test_any_name_and_size_fits_eighty_columns(cli, tmp_path, grouping):
    names = ["x" * 5000, "void " + "a<" * 3000 + ">" * 3000, "核" * 100, "line\nbreak", "(((", "<>"]
    counters = {"C" * 90: 1e300, "SQ_WAVES": 9e12, "VALUInsts": 1 / 3}
    launches = (launch(name, ns=10**13, grid=2**32 - 256, lds=60000, scratch=4, **counters) for name in names)
    text = cli("report", write_run(tmp_path, *launches), "--group-by", grouping, "--top", "0").stdout
    assert max(map(cell_len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("is_terminal", "no_color", "has_colour"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_for_a_terminal_that_wants_it(run, is_terminal, no_color, has_colour):
    reader, writer = pty.openpty() if is_terminal else os.pipe()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([*COMMAND, "report", run], stdout=writer, env=environment, check=True)
    text = os.read(reader, 1 << 16)
    assert (b"gemm" in text, b"\x1b" in text) == (True, has_colour)
    os.close(reader)
    os.close(writer)
