"""Counts that silicon gets wrong in silence are doubted."""

from dataclasses import replace

import pytest
from support.result_files import launch, write_run

from rocprofpy._loading import load
from rocprofpy.results._derived import with_metrics
from rocprofpy.results._plausibility import doubts


def test_on_a_radeon_a_counter_that_is_always_zero_is_doubted_unless_instructions_were_counted(tmp_path):
    counting = write_run(tmp_path / "stable", launch(SQ_INSTS_LDS=0, SQ_INSTS_VALU=5), architecture="gfx1100")
    assert doubts(load(counting)) == []
    tmp_path /= "auto"
    launches = launch(SQ_INSTS_LDS=0, SQ_BUSY_CYCLES=0), launch(SQ_INSTS_LDS=0, SQ_BUSY_CYCLES=5)
    profile = load(write_run(tmp_path, *launches, architecture="gfx1100"))
    [doubt] = doubts(profile)
    assert doubt.startswith("Zero in every dispatch: SQ_INSTS_LDS. Radeon")
    assert doubts(replace(profile, device="virtual")) == [doubt]


@pytest.mark.parametrize(
    ("counts", "is_doubted"),
    [
        ({"SQ_INSTS_LDS": 0, "SQ_INSTS_VALU": 5}, False),
        ({"SQ_INSTS_LDS": 0, "SQ_INSTS_VALU": 0}, True),
        ({"SQ_WAVES": 0, "GRBM_COUNT": 5}, True),
    ],
)
def test_elsewhere_only_zeros_that_no_kernel_explains(tmp_path, counts, is_doubted):
    found = doubts(load(write_run(tmp_path, launch(**counts))))
    assert ["another profiler" in doubt for doubt in found] == ([True] if is_doubted else [])


def test_an_empty_ratio_is_judged_by_its_inputs(tmp_path):
    stored = load(write_run(tmp_path, launch(GL2C_HIT=0, GL2C_MISS=0), architecture="gfx1100"))
    profile = with_metrics(stored, ["L2CacheHit"])
    assert profile.counters["L2CacheHit"].to_list() == [None]
    [doubt] = doubts(profile)
    assert doubt.startswith("Zero in every dispatch: GL2C_HIT, GL2C_MISS. Radeon")


def test_waves_that_differ_from_the_grids(tmp_path):
    right = launch(grid=960, workgroup=96, SQ_WAVES=20), launch(grid=1000, workgroup=256, SQ_WAVES=16)
    assert doubts(load(write_run(tmp_path / "right", *right))) == []
    [doubt] = doubts(load(write_run(tmp_path / "wrong", *right, launch("fill", grid=1024, SQ_WAVES=32))))
    assert "in 1 of the dispatches, first for fill: 32 for 16." in doubt
