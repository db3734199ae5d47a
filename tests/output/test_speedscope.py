import json

from support.profiles import bare_profile, dispatch, make_process, make_profile

from rocprofpy.output._files import OutputFiles
from rocprofpy.output._speedscope import SpeedscopeWriter


def weights(profile, tmp_path):
    """By each profile's name, then by the stack."""
    files = OutputFiles(tmp_path / "out")
    SpeedscopeWriter().write(profile, files)
    document = json.loads(files.written[0].read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    return {
        own["name"]: {
            tuple(names[number] for number in sample): weight
            for sample, weight in zip(own["samples"], own["weights"], strict=True)
        }
        for own in document["profiles"]
    }


def test_without_stacks_kernels_stand_under_their_ranges(tmp_path):
    rows = [
        dispatch(n, kernel_name="k", range_path=path) for n, path in enumerate(["a > b", "a > b", "a"], 1)
    ]
    found = weights(make_profile(make_process(rows)), tmp_path)
    assert found["Launches"] == {("a", "b", "k"): 2, ("a", "k"): 1}


def test_results_with_no_times_or_no_process_give_valid_files(tmp_path):
    time, launches, waves = weights(bare_profile(), tmp_path).values()
    assert (time, launches, waves) == ({}, {("a",): 2, ("b",): 1}, {("a",): 1 + 3, ("b",): 2})
    assert list(weights(make_profile(), tmp_path).values()) == [{}, {}]
