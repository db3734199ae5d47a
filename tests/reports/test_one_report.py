"""What every view has to say alike, since all draw one Report."""

import json
from dataclasses import replace

import pytest
from lxml import html
from support.profiles import CPU, GPU, dispatch, make_process, make_profile
from support.result_files import launch, write_run

from rocprofpy.analysis._check import check
from rocprofpy.analysis._groups import ranked_groups
from rocprofpy.analysis._kernel_resources import describe, kernels_of_run
from rocprofpy.analysis._reporting import build_report
from rocprofpy.analysis._summary import KERNEL, summarize
from rocprofpy.results._ranges import stack_of
from rocprofpy.results._selection import Selection, select
from rocprofpy.views._json import report_json
from rocprofpy.views.html._page import report_page
from rocprofpy.views.terminal._report import report_lines


def views(profile, *groupings):
    """The text of the terminal and of the page, with single spaces, and the JSON."""
    report = build_report(profile, groupings or ["kernel"])
    texts = [" ".join(report_lines(report, 80))]
    if not groupings:
        texts.append(" ".join(html.fromstring(report_page(report)).find("body").itertext()))
    return [" ".join(text.split()) for text in texts], json.loads(report_json(report))


def test_uneven_channels_are_found_in_every_view():
    texts, dump = views(make_profile(make_process([dispatch(1)], {"TCC_REQ": [[9000, 1000, 1000, 1000]]})))
    assert all("Uneven L2 channels" in text for text in (*texts, str(dump["groups"][0]["findings"])))


@pytest.mark.parametrize(("device", "order"), [("virtual", ["wide", "slow"]), ("hardware", ["slow", "wide"])])
def test_every_view_ranks_alike(device, order):
    rows = [dispatch(1, "slow", end_ns=9000), dispatch(2, "wide", grid_x=1 << 20)]
    texts, dump = views(make_profile(make_process(rows), device=device))
    assert [row["kernel_name"] for row in dump["groups"]] == order
    assert all(f"1 {order[0]} " in text and f"2 {order[1]} " in text for text in texts)


def test_a_finding_of_a_minor_kernel_is_in_every_view_but_takes_one_line():
    rows = [dispatch(1, "main", end_ns=10**7, grid_x=1 << 20), dispatch(2, "setup", end_ns=22_000)]
    (terminal, page), dump = views(make_profile(make_process(rows), device="hardware"))
    assert "With little to gain: Grid too small (#2)." in terminal
    assert "Grid too small setup 4 workgroups" in page
    assert dump["groups"][1]["findings"][0]["is_minor"]


@pytest.fixture
def twins():
    codes = ["1a2b0" + "0" * 11, "1a2b1" + "0" * 11]
    rows = [dispatch(n, "tuned", kernel_code=codes[n % 2]) for n in range(4)]
    rows.append(dispatch(4, "other", kernel_code="f" * 16))
    return make_profile(make_process(rows, {"SQ_INSTS": [[1], [100], [1], [100], [7]]}))


def test_two_kernels_of_one_name_are_two_rows_in_every_view(twins):
    texts, dump = views(twins)
    assert [(row["kernel_name"], row["code_mark"], row["means"]["SQ_INSTS"]) for row in dump["groups"]] == [
        ("tuned", "1a2b1", 100),
        ("other", None, 7),
        ("tuned", "1a2b0", 1),
    ]
    for text in texts:
        assert all(
            part in text for part in ("of 3 kernels", "1 tuned #1a2b1 2", "2 other 1", "3 tuned #1a2b0 2")
        )
    assert [own.code_mark for own in kernels_of_run(twins, [], unused_too=False)] == ["1a2b0", "1a2b1", None]


def test_the_label_of_one_of_them_is_a_filter(twins):
    assert select(twins, Selection("tuned #1a2b1")).counters["SQ_INSTS"].to_list() == [100, 100]
    assert select(twins, Selection(None, "^tuned #1a2b1$")).counters["SQ_INSTS"].to_list() == [1, 1, 7]


def test_a_check_pairs_kernels_by_name_whatever_their_code():
    def run(code, instructions):
        return make_profile(make_process([dispatch(1, kernel_code=code)], {"SQ_INSTS": [[instructions]]}))

    assert [check(run("b" * 16, count), run("a" * 16, 10)).verdict for count in (10, 11)] == [
        "pass",
        "breach",
    ]


def test_every_name_in_the_table_selects_its_own_kernel(cli, groups, tmp_path):
    tensile = (
        "Cijk_Alik_Bljk_B_BS_BH_Bias_HA_S_SAV_UserArgs_MT256x{}_MI16x16x1_SN_LDSB1_AFC1_WSGRA0_WS64_WG32_8_1"
    )
    names = [f"void apply<&({function}(float, float)), float**>(float*)" for function in ("plus", "times")]
    names += [tensile.format("128x64"), tensile.format("224x32"), "k(int)", "k(float*)"]
    run = write_run(tmp_path, *map(launch, names))
    shown = [line.split()[1] for line in cli("report", run).stdout.splitlines()[3:] if line[:1].isdigit()]
    found = [[row["kernel_name"] for row in groups(run, "--kernel-include-regex", text)] for text in shown]
    assert found == [[name] for name in names]


def test_a_range_with_the_separator_in_its_name_is_one_row_and_a_filter():
    name = "std::vector<std::vector<int> > solve(int)"
    profile = make_profile(make_process([dispatch(1, range_path=name, range_stack=stack_of([name]))]))
    assert [row["range_path"] for row in views(profile, "range")[1]["groups"]] == [name]
    assert select(profile, Selection(range_regex=name)).dispatch_count == 1


def hits(**more):
    counts = [(90, 10), (990, 8910), (0, 0)]
    return [
        launch(
            TCC_HIT_sum=hit, TCC_MISS_sum=miss, L2CacheHit=100 * hit / (hit + miss) if hit else None, **more
        )
        for hit, miss in counts
    ]


@pytest.mark.parametrize("grouping", ["kernel", "gpu", "rank"])
def test_a_ratio_is_that_of_the_sums(groups, tmp_path, grouping):
    formulas = ("--metric", "Missed=100-L2CacheHit", "--metric", "PerUnit=TCC_HIT_sum/CU_NUM/TCC_MISS_sum")
    [row] = groups(write_run(tmp_path, *hits()), "--group-by", grouping, *formulas)
    expected = {"L2CacheHit": 10.8, "Missed": 89.2, "PerUnit": 1080 / 104 / 8920}
    assert {name: row["means"][name] for name in expected} == pytest.approx(expected)
    assert (row["plain_means"], row["estimated_from"]) == ([], {})


def test_the_terminal_the_page_and_a_diff_have_that_ratio(cli, tmp_path):
    run = write_run(tmp_path / "run", *hits())
    lines = [line.split() for line in cli("report", run, "-f", "html").stdout.splitlines()]
    assert ["L2", "hit", "rate", "10.8", "%"] in lines
    assert ["L2CacheHit", "10.8", "%"] in lines
    assert "L2CacheHit10.8%" in html.parse(tmp_path / "report_results.html").getroot().text_content()
    [kernel] = json.loads(cli("diff", run, run, "--json").stdout)["kernels"]
    assert kernel["metrics"]["L2CacheHit"]["after"] == pytest.approx(10.8)


@pytest.mark.parametrize(
    ("table", "name", "ratio"),
    [
        ("TCC_HIT_sum,TCC_MISS_sum,L2CacheHit\n0,k,90,10,90\n1,k,990,8910,10", "L2CacheHit", 10.8),
        ("Wavefronts,VALUInsts\n0,k,1,100\n1,k,9,10", "VALUInsts", 19),
    ],
)
def test_so_it_is_in_a_file_that_names_no_gpu(groups, tmp_path, table, name, ratio):
    (tmp_path / "old.csv").write_text(f"Index,KernelName,{table}\n")
    assert groups("old.csv")[0]["means"][name] == pytest.approx(ratio)


def test_a_ratio_without_its_counts_is_labelled_as_a_plain_mean(cli, tmp_path):
    text = cli("report", write_run(tmp_path, launch(L2CacheHit=90), launch(L2CacheHit=10))).stdout
    assert ["L2CacheHit", "(mean)", "50", "%"] in [line.split() for line in text.splitlines()]


def test_totals_and_means_from_some_launches_are_marked_as_estimates():
    rows = [dispatch(number, range_path="step") for number in range(4)]
    profile = make_profile(make_process(rows, {"SQ_INSTS": [[10], None, [10], None], "SQ_WAVES": [[1]] * 4}))
    [terminal], dump = views(profile, "range")
    assert "SQ_INSTS ~40 SQ_WAVES 4" in terminal
    assert dump["groups"][0]["estimated_from"] == {"SQ_INSTS": 2}
    assert all("SQ_INSTS ~10" in text and "from 2 of 4 launches" in text for text in views(profile)[0])


@pytest.mark.parametrize(
    ("architecture", "resources", "waves"),
    [
        ("gfx1100", {"vgpr_count": 96, "wave_size": 64}, 8),
        ("gfx1100", {"vgpr_count": 96, "wave_size": 32}, 16),
        ("gfx950", {"group_segment_bytes": 32000, "lds_bytes": 32256}, 5),
    ],
)
def test_report_kernels_and_check_give_one_occupancy(architecture, resources, waves):
    agents = [CPU, replace(GPU, architecture=architecture)]
    profile = make_profile(make_process([dispatch(1, **resources)], agents=agents))
    assert build_report(profile).groups[0].kernel.occupancy.waves_per_simd == waves
    assert describe(kernels_of_run(profile, [], unused_too=False)[0], None)["waves_per_simd"] == waves
    assert check(profile, budget={"rule": {"metric": "waves_per_simd", "min": waves, "max": waves}}).passed


def test_all_equal_limits_on_occupancy_are_named():
    resources = {"vgpr_count": 64, "agpr_count": 72, "group_segment_bytes": 20480}
    texts, dump = views(make_profile(make_process([dispatch(1, grid_x=1 << 20, **resources)])))
    evidence = "20,480 bytes of LDS per workgroup, and 64 VGPRs and 72 AGPRs, each allow 3 of 8"
    assert all("3/8 LDS+VGPRs" in text and evidence in text for text in texts)
    assert dump["groups"][0]["occupancy"]["limiters"] == ["LDS", "VGPRs"]


def test_ranks_are_ranked_among_each_other_though_each_is_summed_alone():
    processes = [
        make_process([dispatch(1, "a", end_ns=1000 + ns), dispatch(2, "b")], pid=rank, rank=rank)
        for rank, ns in enumerate([200, 500, 50])
    ]
    report = build_report(make_profile(*processes, device="hardware"), ["rank", "kernel"], 2)
    assert [(row.keys["rank"], row.time_ns) for row in report.groups] == [("rank 1", 500), ("rank 0", 200)]
    assert (report.group_count, report.kernel_count, report.time_ns) == (6, 2, 1050)


def test_a_group_knows_its_own_use_of_lds_and_keeps_no_long_list_of_kernels():
    lds_of_kernels = [[0, 0], [0, 64, 0], [0] * 101, [0, None, 0, 0]]
    processes = [
        make_process(
            [dispatch(n, f"k{n}", group_segment_bytes=lds) for n, lds in enumerate(sizes, 1)],
            pid=rank,
            rank=rank,
        )
        for rank, sizes in enumerate(lds_of_kernels)
    ]
    summary = summarize(make_profile(*processes), ["rank", *KERNEL], "quantities")
    groups, _ = ranked_groups(summary, ["rank"], None, by_time=True)
    assert [(own.keys["rank"], own.lacks("lds"), own.kernels and len(own.kernels)) for own in groups] == [
        ("rank 2", True, None),
        ("rank 3", False, 4),
        ("rank 1", False, 3),
        ("rank 0", True, 2),
    ]


def test_processes_of_one_pid_on_two_hosts_are_two_rows():
    processes = [make_process([dispatch(1)], host={"hostname": name}) for name in "ab"]
    report = build_report(make_profile(*processes, make_process([dispatch(1)], pid=7)), ["rank"])
    assert [row.keys["rank"] for row in report.groups] == ["pid a:100", "pid b:100", "pid 7"]
