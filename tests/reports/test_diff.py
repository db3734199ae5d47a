import json

import pytest
from markdown_it import MarkdownIt
from support.result_files import launch, write_run

from rocprofpy.analysis._students_t import tail_probability


@pytest.fixture
def diff(cli, tmp_path):
    def diff(before, after, *options):
        return cli(
            "diff", write_run(tmp_path / "a", *before), write_run(tmp_path / "b", *after), *options
        ).stdout

    return diff


@pytest.mark.parametrize(
    ("metric", "before", "after", "verdict"),
    [
        ("SQ_WAIT_ANY", [100, 140, 60], [130, 170, 90], "noise"),
        ("SQ_WAIT_ANY", [100, 101, 99], [130, 131, 129], "changed"),
        ("SQ_WAIT_ANY", [1000, 1010], [1300, 1320], "changed"),
        ("SQ_WAIT_ANY", [1000, 1010], [1150, 1170], "noise"),
        ("SQ_WAIT_ANY", [1000] * 3, [1100] * 3, "changed"),
        ("SQ_WAIT_ANY", [1000] * 3, [1001] * 3, "noise"),
        ("SQ_WAIT_ANY", [100], [130, 131], "unclear"),
        ("SQ_WAIT_ANY", [0.1, 0.2, 0.3], [0.3, 0.2, 0.1], "same"),
        ("SQ_INSTS", [1000], [1001], "changed"),
        ("VALUInsts", [10], [11], "changed"),
    ],
)
def test_noise_is_told_from_change(diff, metric, before, after, verdict):
    sides = ([launch(**{metric: value}) for value in side] for side in (before, after))
    [kernel] = json.loads(diff(*sides, "--json"))["kernels"]
    assert kernel["metrics"][metric]["verdict"] == verdict


def test_kernels_are_matched_by_name_and_shape(diff):
    before = launch("k", grid=256, SQ_INSTS=1), launch("k", grid=512, SQ_INSTS=2), launch("old", SQ_INSTS=1)
    after = launch("new", SQ_INSTS=1), launch("k", grid=512, SQ_INSTS=3), launch("k", grid=1024, SQ_INSTS=9)
    found = json.loads(diff(before, after, "-f", "json"))
    assert (found["new"], found["vanished"]) == (["new"], ["old"])
    assert [(own["basis"], own["grid_size"], own["metrics"]["SQ_INSTS"]) for own in found["kernels"]] == [
        ("total", None, {"before": 3, "after": 12, "change_percent": 300, "verdict": "changed"}),
        ("mean", 512, {"before": 2, "after": 3, "change_percent": 50, "verdict": "changed"}),
    ]


def test_the_terminal_shows_what_differs_unless_asked_for_all(diff):
    before, after = [launch(SQ_WAVES=4, SQ_INSTS=1000)], [launch(vgprs=256, SQ_WAVES=4, SQ_INSTS=1250)]
    rows = [line.split() for line in diff(before, after).partition("Verdict\n")[2].splitlines()]
    assert sorted(rows) == [
        ["SQ_INSTS", "1,000", "1,250", "+25.0%", "changed"],
        ["vgpr_count", "8", "256", "+3,100.0%", "changed"],
        ["waves_per_simd", "8", "2", "-75.0%", "changed"],
    ]
    assert "SQ_WAVES" in diff(before, after, "--all")
    assert "vgpr_count" not in diff(before, after, "--pmc", "sq_insts")


def test_names_stay_text_in_markdown(diff):
    name = "k<a|b>(`x`) ![i](u) <img src=x> @someone"
    text = diff(
        [launch(name, SQ_INSTS=1), launch(name + "2", SQ_INSTS=1)],
        [launch(name, SQ_INSTS=2)],
        "-f",
        "markdown",
    )
    tokens = [child for token in MarkdownIt().enable("table").parse(text) for child in token.children or ()]
    assert [token.content for token in tokens if token.type == "code_inline"] == [
        name + "2",
        name,
        "SQ_INSTS",
        name + "2",
    ]
    assert not {"html_inline", "image"} & {token.type for token in tokens}


def test_the_virtual_gpu_s_times_are_not_compared(cli, tmp_path):
    runs = [write_run(tmp_path / str(ns), launch(ns=ns, SQ_WAVES=1), device="virtual") for ns in (10, 9000)]
    assert "duration_ns" not in cli("diff", *runs, "--all").stdout
    assert "from the virtual GPU" in cli("diff", runs[0], write_run(tmp_path / "real", launch())).stderr


@pytest.mark.parametrize(
    ("t", "freedom", "chance"),
    [
        (63.657, 1, 0.01),
        (17.820, 1.5, 0.01),
        (-9.925, 2, 0.01),
        (2.228, 10, 0.05),
        (0.700, 10, 0.5),
        (2.576, 1e7, 0.01),
        (0, 3, 1),
        (1e200, 3, 0),
    ],
)
def test_students_t_agrees_with_the_tables(t, freedom, chance):
    assert tail_probability(t, freedom) == pytest.approx(chance, rel=1e-3)


def test_values_from_some_of_the_launches_are_marked(diff):
    text = diff([launch(SQ_INSTS=10)] * 2, [launch(SQ_INSTS=20), launch(SQ_INSTS=None)])
    assert ["SQ_INSTS", "~10", "~20", "+100.0%", "changed"] in [line.split() for line in text.splitlines()]
    assert "~ Estimated" in text


def test_kernels_with_long_names_stay_apart_in_every_view(cli, tmp_path):
    names = [f"void k<Outer<Middle<Inner<{'Long' * 40}, {kind}> > > >()" for kind in ("plus", "times")]
    sides = [
        write_run(tmp_path / str(count), *(launch(name, SQ_INSTS=count) for name in names))
        for count in (1, 2)
    ]
    checked = cli("check", sides[1], "--baseline", sides[0], "--markdown", "m.md", status=1).stdout
    diffs = [cli("diff", *sides, "-f", form).stdout for form in ("terminal", "markdown")]
    for text in checked, (tmp_path / "m.md").read_text(), *diffs:
        assert ("plus" in text, "times" in text) == (True, True), text
