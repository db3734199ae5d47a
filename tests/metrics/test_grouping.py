"""Planning passes."""

import itertools
import os
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference import REFERENCE, needs_reference

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._blocks import slots_per_pass
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._grouping import CounterGroup, group_counters, resolve_names
from rocprofpy.run.inputs._reader import read_input_file

GFX90A = load_catalogue("gfx90a")
TCC = ["TCC_HIT", "TCC_MISS", "TCC_REQ", "TCC_READ", "TCC_WRITE", "TCC_ATOMIC", "TCC_BUSY", "TCC_CYCLE"]
TA = ["TA_TA_BUSY", "TA_TOTAL_WAVEFRONTS", "TA_FLAT_WAVEFRONTS"]


def keys(planned):
    return [slot.key for slot in planned.slots]


def assert_sound(catalogue, plan):
    """What the hardware and the merging of passes rely on."""
    for planned in plan.groups:
        assert len(set(keys(planned))) == len(planned.slots)
        for block, count in Counter(slot.block for slot in planned.slots).items():
            assert count <= slots_per_pass(catalogue.architecture, block)
        for name in planned.names:
            assert set(catalogue.slots(name)) <= set(planned.slots)
        for position, slot in enumerate(planned.slots):
            level, accumulates, _ = slot.key.partition("_ACCUM")
            if accumulates and level != "SQ":
                assert position > 0
                assert planned.slots[position - 1].event == catalogue[level].event
                assert planned.slots[position - 1].block == "SQ"
    collected = {slot for planned in plan.groups for slot in planned.slots}
    for name in plan.names:
        assert set(catalogue.slots(name)) <= collected
        assert (name in plan.split) != any(name in planned.names for planned in plan.groups)


def test_a_line_that_fits_is_one_pass_and_one_that_does_not_is_split():
    plan = group_counters(
        GFX90A, [["sq_waves", "Wavefronts", "SQ_WAVES"], [], ["GRBM_COUNT", "SQ_WAVES"], TCC[:5]]
    )
    assert plan.names == ("SQ_WAVES", "Wavefronts", "GRBM_COUNT", *TCC[:5])
    assert [keys(planned) for planned in plan.groups] == [
        ["SQ_WAVES"],
        ["GRBM_COUNT", "SQ_WAVES"],
        TCC[:4],
        TCC[4:5],
    ]
    assert plan.groups[1].names == ("GRBM_COUNT", "SQ_WAVES")


def test_a_metric_stays_whole():
    plan = group_counters(GFX90A, [["TCC_REQ", "TCC_READ", "TCC_WRITE", "L2CacheHit"]])
    assert len(plan.groups) == 2
    assert plan.split == ()
    assert_sound(GFX90A, plan)


def test_a_metric_too_large_for_a_pass_is_reported():
    catalogue = load_catalogue("gfx90a", inline=["Big=SQ_LEVEL_WAVES_ACCUM+" + "+".join(TA)])
    plan = group_counters(catalogue, [["Big", "SQ_WAVES"]])
    assert (plan.split, len(plan.groups)) == (("Big",), 2)
    assert_sound(catalogue, plan)


def test_the_search_beats_greedy_packing():
    # In this order, first fit joins the first two and is then left with pairs that overlap nothing.
    pairs = ["0+1", "2+3", "0+4", "1+5", "2+6", "3+7"]
    inline = [f"M{index}={TCC[int(pair[0])]}+{TCC[int(pair[2])]}" for index, pair in enumerate(pairs)]
    plan = group_counters(load_catalogue("gfx90a", inline=inline), [[f"M{index}" for index in range(6)]])
    assert len(plan.groups) == 2


def test_rocprofs_accumulator_habit():
    lines = [
        ["SQ_LEVEL_WAVES", "SQ_ACCUM_PREV_HIRES", "SQ_INST_LEVEL_LDS", "GRBM_COUNT", "sq_accum_prev_hires"],
        ["SQ_INST_LEVEL_VMEM", "SQ_ACCUM_PREV"],
    ]
    plan = group_counters(GFX90A, lines)
    assert [name for name in plan.names if "ACCUM" in name] == [
        "SQ_LEVEL_WAVES_ACCUM",
        "SQ_INST_LEVEL_LDS_ACCUM",
        "SQ_INST_LEVEL_VMEM_ACCUM_LOW_RES",
    ]
    assert [planned.slots[-1].event for planned in plan.groups] == [185, 1]
    assert plan.warnings == ()
    assert_sound(GFX90A, plan)


def test_an_accumulator_after_no_level_counter_is_warned_of():
    plan = group_counters(GFX90A, [["SQ_LEVEL_WAVES", "SQ_WAVES", "SQ_ACCUM_PREV_HIRES"]])
    assert plan.warnings[0].startswith("SQ_ACCUM_PREV_HIRES will be empty")


def test_two_resolutions_of_one_level_counter_take_four_slots():
    both = ["SQ_LEVEL_WAVES_ACCUM", "SQ_LEVEL_WAVES_ACCUM_LOW_RES"]
    others = ["SQ_WAVES", "SQ_INSTS", "SQ_CYCLES", "SQ_ITEMS", "SQ_IFETCH"]
    for count, passes in [(4, 1), (5, 2)]:
        plan = group_counters(GFX90A, [both + others[:count]])
        assert len(plan.groups) == passes
        assert_sound(GFX90A, plan)


def test_constants_need_no_slot():
    assert group_counters(GFX90A, [["CU_NUM"]]).groups == (CounterGroup((), ("CU_NUM",)),)
    assert group_counters(GFX90A, [["CU_NUM", "SQ_WAVES"]]).groups[0].names == ("CU_NUM", "SQ_WAVES")
    assert group_counters(GFX90A, [], single_pass=True).groups == ()


def test_single_pass_joins_lines_or_names_the_full_block():
    assert len(group_counters(GFX90A, [TCC[:2], TA[:2]], single_pass=True).groups) == 1
    with pytest.raises(RocprofpyError, match=r"block TA holds 2 counters and 3 are needed \(TA_TA_BUSY, "):
        group_counters(GFX90A, [TCC[:2], TA], single_pass=True)


def test_too_many_passes_are_refused():
    with pytest.raises(RocprofpyError, match="more than 1000 passes"):
        group_counters(GFX90A, [["SQ_WAVES"]] * 1001)


def test_too_many_different_metrics_are_refused():
    pairs = itertools.combinations(range(2, 150), 2)
    formulas = {f"M{a}_{b}": f"TCC:{a}/TCC:{b}" for a, b in pairs}
    catalogue = load_catalogue("gfx90a", inline=map("=".join, formulas.items()))
    with pytest.raises(RocprofpyError, match="more than 10,000 different metrics"):
        group_counters(catalogue, [list(formulas)])


# An integer program confirms each count as the least. Greedy packing takes more on gfx90a and gfx950.
@pytest.mark.parametrize(
    ("architecture", "passes"), [("gfx90a", 15), ("gfx942", 16), ("gfx950", 19), ("gfx1030", 7)]
)
def test_a_whole_catalogue_takes_the_fewest_passes(architecture, passes):
    catalogue = load_catalogue(architecture)
    plan = group_counters(catalogue, [list(catalogue)])
    assert_sound(catalogue, plan)
    assert len(plan.groups) == passes


def test_the_plan_does_not_depend_on_the_process():
    program = (
        "from rocprofpy.metrics._catalogue import load_catalogue as load\n"
        "from rocprofpy.metrics._grouping import group_counters\n"
        "print(group_counters(load('gfx90a'), [list(load('gfx90a'))]))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


NAMES = st.sampled_from([*GFX90A, *[name for name in GFX90A if "ACCUM" in name or "LEVEL" in name] * 5])


@given(st.lists(st.lists(NAMES, max_size=40), max_size=3))
def test_any_request_gets_a_sound_plan(groups):
    resolved = [resolve_names(GFX90A, group) for group in groups]
    assert [resolve_names(GFX90A, group) for group in resolved] == resolved
    plan = group_counters(GFX90A, groups)
    assert plan == group_counters(GFX90A, resolved)
    assert set(plan.names) == {name for group in resolved for name in group}
    assert_sound(GFX90A, plan)


METRICS = st.tuples(
    st.sets(st.sampled_from(TCC), min_size=1, max_size=3), st.sets(st.sampled_from(TA), max_size=2)
)


@given(st.lists(METRICS, min_size=3, max_size=6))
def test_no_assignment_of_metrics_to_fewer_passes_fits(metrics):
    inline = [f"M{index}=" + "+".join(sorted(tcc | ta)) for index, (tcc, ta) in enumerate(metrics)]
    plan = group_counters(
        load_catalogue("gfx90a", inline=inline), [[f"M{index}" for index in range(len(metrics))]]
    )
    fewer = len(plan.groups) - 1
    for assignment in itertools.product(range(fewer), repeat=len(metrics)):
        held = [(set(), set()) for _ in range(fewer)]
        for index, (tcc, ta) in zip(assignment, metrics, strict=True):
            held[index][0].update(tcc)
            held[index][1].update(ta)
        assert any(len(tcc) > 4 or len(ta) > 2 for tcc, ta in held)


@needs_reference
@pytest.mark.parametrize(
    ("machine", "architecture", "passes"),
    [
        ("MI100", "gfx908", 11),
        ("MI200", "gfx90a", 14),
        ("MI300X_A1", "gfx942", 14),
        ("MI300X_A1_rocpd", "gfx942", 12),
        ("MI350", "gfx950", 13),
    ],
)
def test_rocprof_computes_full_sets(machine, architecture, passes):
    folder = REFERENCE / "data/hardware-runs/vcopy" / machine / "perfmon"
    lines = [group for path in sorted(folder.glob("*.txt")) for group in read_input_file(path).jobs[0].groups]
    for extras in ([], sorted(folder.glob("*.yaml"))):
        catalogue = load_catalogue(architecture, extras=extras)
        plan = group_counters(catalogue, [[name for line in lines for name in line]])
        assert_sound(catalogue, plan)
        assert (len(plan.groups), plan.split, plan.warnings) == (passes, (), ())
        assert len(group_counters(catalogue, lines).groups) == len(lines)
