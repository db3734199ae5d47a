"""How kernel replay is asked for, and planned."""

import pytest

from rocprofpy import RocprofpyError
from rocprofpy.run._plan import make_plan
from rocprofpy.run._request import make_request


def plan(**options):
    return make_plan(make_request(**options), ["gfx942"], virtual=False)


def test_one_run_has_the_groups_of_all_passes():
    again, [replayed] = plan(presets=["full"]).passes, plan(presets=["full"], replay_mode="kernel").passes
    assert len(again) > 1
    assert replayed.replays
    assert [group.names for group in replayed.groups["gfx942"]] == [
        planned.groups["gfx942"][0].names for planned in again
    ]


def test_one_group_needs_no_replay():
    [planned] = plan(pmc=["SQ_WAVES"], replay_mode="kernel").passes
    assert not planned.replays


def test_the_jobs_of_a_file_are_joined_unless_their_filters_differ(tmp_path):
    path = tmp_path / "in.yaml"
    path.write_text("jobs:\n- kernel_trace: true\n- pmc: [SQ_WAVES]\n- pmc: [SQ_INSTS]\n")
    [planned] = plan(input_file=path, replay_mode="kernel", single_pass=True).passes
    assert (planned.names, planned.replays) == (["SQ_WAVES", "SQ_INSTS"], True)
    path.write_text(path.read_text() + "  kernel_include_regex: gemm\n")
    with pytest.raises(RocprofpyError, match="one set of filters"):
        plan(input_file=path, replay_mode="kernel")


@pytest.mark.parametrize(
    ("given", "size"), [("512MiB", 512 << 20), ("1.5g", 3 << 29), (" 2 GB", 2 << 30), (4096, 4096)]
)
def test_a_budget_is_a_size(given, size):
    assert make_request(replay_mode="kernel", replay_budget=given).replay.budget_for(8) == size


def test_the_default_budget_shrinks_with_each_gpus_share_of_the_host():
    replay = make_request(replay_mode="kernel").replay
    assert 0 < replay.budget_for(1 << 20) < replay.budget_for(1) <= 4 << 30


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(({"replay_budget": size}, "such as 512MiB") for size in ("0", "-1", "lots", "", "5TiB", "1,5G")),
        ({"replay_mode": "range"}, "application or kernel"),
        ({"replay_mode": "application", "replay_budget": "1G"}, "goes with"),
        ({"rotate": True}, "--rotate"),
        ({"serialize": False}, "--no-serialize"),
        ({"poll_interval_ns": 0}, "--device-pmc"),
    ],
)
def test_what_cannot_be_is_refused(options, words):
    with pytest.raises(RocprofpyError, match=words):
        make_request(**{"pmc": ["SQ_WAVES"], "replay_mode": "kernel"} | options)
