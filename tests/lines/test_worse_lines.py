"""Which lines count as worse, when the source has been edited between two runs."""

import pytest

from rocprofpy.analysis._line_costs import KernelCosts, LineCost, LineCosts, worse_lines


def costs(lines, counter="SQ_INSTS", first=10, launches=1, sampling=None):
    """`lines` has each line's text and count."""
    own = [
        LineCost("k.hip", at, {counter: count}, text, text)
        for at, (text, count) in enumerate(lines.items(), first)
    ]
    return LineCosts([counter], sampling, {"k": KernelCosts(launches, own)})


def worse(before, after):
    return [(own.line, own.before, own.after) for own in worse_lines(before, after, "k", None)]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"load": 100, "sum": 500, "store": 100}, []),
        ({"store": 100, "load": 100, "sum": 500}, []),
        ({"load": 300, "sum": 300, "store": 100}, []),  # the work has only moved
        ({"load": 100, "sum": 900, "store": 101}, [(21, 500, 900)]),
        ({"load": 100, "edited": 900, "store": 100}, [(21, 500, 900)]),
        ({"added": 50, "load": 100, "sum": 500, "store": 100}, [(20, None, 50)]),
        ({"sum": 500, "store": 100, "load": 400}, [(22, 100, 400)]),
    ],
)
def test_lines_are_followed_by_their_text(after, expected):
    assert worse(costs({"load": 100, "sum": 500, "store": 100}).to_keep(), costs(after, first=20)) == expected


def test_samples_must_rise_beyond_their_noise_and_be_taken_alike():
    def sampled(count, launches=1, interval=512):
        return costs({"sum": count}, "Samples", launches=launches, sampling=f"host_trap time {interval}")

    assert worse(sampled(100), sampled(130)) == []
    assert worse(sampled(100, launches=50), sampled(130, launches=50)) == [(10, 100, 130)]
    assert worse(sampled(100), sampled(800, interval=64)) == []


def test_a_baseline_without_line_tables_blames_no_line():
    assert worse(LineCosts(["SQ_INSTS"], None, {"k": KernelCosts(1, None)}), costs({"sum": 5})) == []
