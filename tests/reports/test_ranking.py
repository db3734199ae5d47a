"""The ranking of a sweep with real times, which no session on the virtual GPU has."""

import xml.etree.ElementTree as ET

from rocprofpy.analysis._ranking import Trial, rank
from rocprofpy.views.html._ranking import ranking_html, ranking_plot
from rocprofpy.views.terminal._ranking import ranking_lines

TRIALS = [
    Trial({"tile": "<b>"}, error="OutOfResources: <script>"),
    Trial({"tile": 16}, time_ns=9000, floor_ns=1000),
    Trial({"tile": 32, "unroll": True}, time_ns=3000, floor_ns=2000),
    Trial({"tile": 64}, time_ns=6000),
]


def order(ranking):
    return [(trial.parameters["tile"], trial.relative) for trial in ranking.trials]


def test_real_times_decide_and_otherwise_the_floor():
    assert order(rank(TRIALS, has_real_times=True)) == [(32, 1), (64, 2), (16, 3), ("<b>", None)]
    assert order(rank(TRIALS, has_real_times=False)) == [(16, 1), (32, 2), (64, None), ("<b>", None)]


def test_times_are_shown_only_if_they_are_real():
    real, simulated = ("\n".join(ranking_lines(rank(TRIALS, own), 80)) for own in (True, False))
    assert ("9.0 us" in real, "no real GPU" in real) == (True, False)
    assert ("9.0 us" in simulated, "no real GPU" in simulated) == (False, True)


def test_the_plot_has_a_bar_for_each_time_and_a_mark_for_each_floor():
    ranking = rank(TRIALS, has_real_times=True)
    plot = ET.fromstring(ranking_plot(ranking))
    widths = [float(bar.get("width")) for bar in plot.iterfind(".//*[@class='bar']")]
    assert [round(width / widths[0]) for width in widths] == [1, 2, 3, 0]
    assert len(plot.findall(".//*[@class='floor']")) == 2
    assert "<script>" not in ranking_html(ranking)
    assert "<b>" not in ranking_html(ranking)
