"""Formulas: their syntax, their arithmetic, and their values on counters that real GPUs gave."""

import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.reference import REFERENCE, needs_reference

from rocprofpy._errors import RocprofpyError
from rocprofpy.metrics._blocks import block_dimensions
from rocprofpy.metrics._catalogue import load_catalogue
from rocprofpy.metrics._dimensions import INSTANCE, SHADER_ENGINE, XCC
from rocprofpy.metrics._evaluation import Values, evaluate, total
from rocprofpy.metrics._expressions import parse

NAN = math.nan
CONSTANTS = {
    "simd_count": 20,
    "simd_per_cu": 4,
    "array_count": 2,
    "simd_arrays_per_engine": 1,
    "wave_front_size": 64,
}


def values(dimensions, *dispatches):
    return Values(dimensions, np.array(dispatches, np.float64))


SAMPLES = {
    "SQ_WAVES": values((INSTANCE, SHADER_ENGINE), [[2, 6]], [[4, 0]], [[0, 0]], [[NAN, NAN]]),
    "SQ_INSTS": values((INSTANCE, SHADER_ENGINE), [[20, 30]], [[8, 0]], [[5, 0]], [[1, 1]]),
    "GRBM_COUNT": values((INSTANCE,), [10], [10], [10], [10]),
    "TCC_HIT": values((XCC, INSTANCE), *[[[1, 2, 3], [4, 5, 6]]] * 4),
    "TCC_REQ": values((XCC, INSTANCE), *[[[2, 2, 6], [8, 5, 7]]] * 4),
    # Five compute units in eight places. One of them is idle in the last dispatch.
    "TA_TA_BUSY": values(
        (INSTANCE, SHADER_ENGINE), *[[[5, 6], [7, 8], [9, 0], [0, 0]]] * 3, [[5, 6], [7, 7], [0, 0], [0, 0]]
    ),
}


def compute(formula, samples=SAMPLES, architecture="gfx942"):
    return evaluate(load_catalogue(architecture, inline=[f"X={formula}"]), "X", samples, CONSTANTS)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("10-3-2", 5),
        ("10-3+2", 9),
        ("10/2/2", 2.5),
        ("2+3*4", 14),
        ("-(1+2)*-2", 6),
        ("1--1", 2),
        ("10 * 0.5 + 1e2  // a comment", 105),
        ("10*4294967297", 42949672970),
        ("5+1/0", NAN),
        ("1/(1/0)", NAN),
        ("0*(0/0)", NAN),
        ("1e999", NAN),
        ("CU_NUM*SE_NUM*XCC_NUM+MAX_WAVE_SIZE+SIMD_NUM", 94),
        ("lds_size_in_kb", NAN),
        ("SQ_WAVES", [8, 4, 0, NAN]),
        ("SQ_CYCLES+1", NAN),
        ("100/SQ_WAVES", [12.5, 25, NAN, NAN]),
        ("SQ_INSTS/SQ_WAVES", [6.25, 2, NAN, NAN]),
        ("SQ_WAVES+1", [9, 5, 1, NAN]),
        ("(SQ_INSTS-TCC_HIT_sum)/GRBM_COUNT", [2.9, -1.3, -1.6, -1.9]),
        ("TCC_HIT/SQ_WAVES", [21 / 8, 21 / 4, NAN, NAN]),
        ("reduce(SQ_INSTS/SQ_WAVES,max)", [10, 2, NAN, NAN]),
        ("reduce(SQ_INSTS/SQ_WAVES,avr)", [7.5, 2, NAN, NAN]),
        ("reduce(SQ_INSTS/SQ_WAVES,sum)", [15, NAN, NAN, NAN]),
        ("reduce(TCC_HIT-reduce(TCC_HIT,avr),max)", 2.5),
        ("reduce(TCC_HIT,max,[DIMENSION_XCC])", 15),
        ("reduce(reduce(TCC_HIT,sum,[DIMENSION_INSTANCE,DIMENSION_CU]),min)", 6),
        ("select(TCC_HIT,[DIMENSION_XCC=[1],DIMENSION_INSTANCE=[0]])", 4),
        ("select(TCC_HIT*2,[DIMENSION_XCC=[1]])", 30),
        ("select(TCC_HIT/TCC_REQ,[DIMENSION_XCC=[1]])", NAN),
        ("select(TCC_HIT,[DIMENSION_XCC=[2]])", NAN),
        ("select(SQ_INSTS,[DIMENSION_XCC=[0]])", [50, 8, 5, 2]),
        ("TCC_HIT[4]", 5),
        ("TCC_HIT[6]", NAN),
        ("TCC:17[0]", 1),
        ("TA_TA_BUSY[1]", [15, 15, 15, 14]),
        ("sum(TCC_HIT,2)", 12),
        ("sum(TCC_HIT,16)", 21),
        ("max(TCC_HIT,16)", 9),
        ("min(TCC_HIT,3)", 5),
        ("avr(TCC_HIT,2)", 6),
        ("TA_BUSY_avr", [7, 7, 7, 5]),
        ("TA_BUSY_min", [5, 5, 5, 0]),
        ("reduce(100*TA_TA_BUSY/GRBM_COUNT,min)", [50, 50, 50, 0]),
        ("accumulate(SQ_WAVES,NONE)", [8, 4, 0, NAN]),
    ],
)
def test_totals(formula, expected):
    assert_allclose(total(compute(formula)), np.broadcast_to(expected, 4))


def test_samples_keep_their_dimensions():
    ratio = compute("100*TCC_HIT/TCC_REQ")
    assert ratio.dimensions == (XCC, INSTANCE)
    assert_array_equal(ratio.data[0, :, :2], [[50, 100], [50, 100]])
    by_xcc = compute("reduce(TCC_HIT,sum,[DIMENSION_INSTANCE])")
    assert by_xcc.dimensions == (XCC,)
    assert_array_equal(by_xcc.data[0], [6, 15])
    assert compute("TCC_HIT_sum").dimensions == ()


def test_accumulators_are_read_from_their_own_slots():
    keys = ("SQ_LEVEL_WAVES", "SQ_LEVEL_WAVES_ACCUM", "SQ_LEVEL_WAVES_ACCUM_LOW_RES", "SQ_ACCUM_PREV_HIRES")
    samples = {key: values((INSTANCE,), [number]) for number, key in enumerate(keys, 1)}
    assert total(compute("accumulate(SQ_LEVEL_WAVES, HIGH_RES)", samples)) == [2]
    assert total(compute("accumulate(SQ_LEVEL_WAVES, LOW_RES)", samples)) == [3]
    assert total(compute("SQ_LEVEL_WAVES*0+SQ_ACCUM_PREV_HIRES", samples)) == [2]
    assert np.isnan(total(compute("SQ_ACCUM_PREV_HIRES", samples))).all()


def test_elapsed_cycles_are_not_summed_over_xccs(gfx942):
    samples = {
        "GRBM_GUI_ACTIVE": values((XCC, INSTANCE), [[100]] * 8),
        "SQ_ACTIVE_INST_VALU": values((INSTANCE,), [250]),
        "TCP_TCP_TA_DATA_STALL_CYCLES": values((INSTANCE,), [10, 40]),
    }
    assert total(evaluate(gfx942, "VALUBusy", samples, CONSTANTS)) == [50]
    assert total(evaluate(gfx942, "MemUnitStalled", samples, CONSTANTS)) == [40]


@pytest.mark.parametrize("dispatches", [0, 3])
@pytest.mark.parametrize("architecture", ["gfx90a", "gfx950", "gfx1100", "gfx1201"])
def test_every_built_in_name_has_a_value_when_its_slots_do(architecture, dispatches):
    catalogue = load_catalogue(architecture)
    random = np.random.default_rng(1)
    for name in set(catalogue) - {"SQ_ACCUM_PREV", "SQ_ACCUM_PREV_HIRES"}:
        samples = {}
        for slot in catalogue.slots(name):
            dimensions = block_dimensions(architecture, slot.block)
            samples[slot.key] = Values(dimensions, random.uniform(1, 9, (dispatches, *[2] * len(dimensions))))
        totals = total(evaluate(catalogue, name, samples, CONSTANTS, dispatches=dispatches))
        assert totals.shape == (dispatches,)
        assert np.isfinite(totals).all(), name


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("1+", "ends where it needs a name"),
        ("(1", r"needs '\)'"),
        ("A B", "character 3 .*found 'B'"),
        ("2**3", "character 3"),
        ("__import__('os')", "no function '__import__'"),
        ("reduce(A,mean)", "one of sum, avr, min, max"),
        ("sum(A)", r"write reduce\(A,sum\)"),
        ("sum(A,0)", "whole number from 1"),
        ("select(A,[DIMENSION_XCC=[0:3]])", "one index for each dimension"),
        ("reduce(A,sum,[XCC])", "one of DIMENSION_XCC"),
        ("(" * 5000 + "1" + ")" * 5000, "more than 50 deep"),
        ("1+" * 60_000, "longer than 100,000"),
    ],
    ids=lambda value: value[:30],
)
def test_syntax_errors(formula, message):
    with pytest.raises(RocprofpyError, match=message):
        parse(formula)


def test_formulas_at_the_limits_evaluate():
    assert total(compute("+".join(["1"] * 20_000)))[0] == 20_000
    nested = "reduce(" * 49 + "1" + ",sum)" * 49
    doubling = [f"M{index}=M{index + 1}+M{index + 1}" for index in range(99)] + [f"M99={nested}"]
    assert total(evaluate(load_catalogue("gfx90a", inline=doubling), "M0", {}, {})) == [2.0**99]
    aliases = [f"M{index}=M{index + 1}" for index in range(199)] + [f"M199={nested}"]
    assert total(evaluate(load_catalogue("gfx90a", inline=aliases), "M0", {}, {})) == [1]


FORMULAS = st.recursive(
    st.sampled_from(["0.0", "2.0", "0.5", "7.0", "SQ_WAVES", "SQ_INSTS", "GRBM_COUNT", "TCC_HIT"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from("+-*/"), inner).map(" ".join),
        inner.map("({})".format),
        inner.map("-{}".format),
    ),
    max_leaves=8,
)


@given(FORMULAS)
def test_a_total_is_what_python_computes_from_the_sums(formula):
    sums = {key: float(sample.data[0].sum()) for key, sample in SAMPLES.items()}
    try:
        expected = eval(formula, sums)
    except ZeroDivisionError:
        expected = NAN
    assert_allclose(total(compute(formula))[0], expected, atol=1e-9)


TOKENS = "reduce( select( accumulate( sum( ( ) [ ] , = + - / 1 TCC_HIT SQ_WAVES max HIGH_RES DIMENSION_XCC é"


@given(st.lists(st.sampled_from(TOKENS.split()), min_size=1, max_size=9).map(" ".join))
def test_any_text_is_evaluated_or_refused_by_name(formula):
    try:
        outcome = total(compute(formula)).shape
    except RocprofpyError as error:
        outcome = str(error)[:12]
    assert outcome in ((4,), "--metric: X:")


def test_fetch_size_as_rocprofv3_reported_it_on_a_radeon():
    requests = {"32B": 0, "64B": 166, "96B": 0, "128B": 4194306}
    samples = {f"GL2C_EA_RDREQ_{size}": values((INSTANCE,), [count]) for size, count in requests.items()}
    assert total(compute("FETCH_SIZE", samples, "gfx1100")) == [524298.625]


def read_rows(path):
    with (REFERENCE / "data" / path).open() as file:
        return list(csv.DictReader(file))


def measured(path, architecture, name, **files):
    """A metric of a real run, whose columns hold the sums of hardware counters."""
    rows = read_rows(path)
    catalogue = load_catalogue(architecture, **files)
    samples = {}
    for slot in catalogue.slots(name):
        column = slot.key if slot.key in rows[0] else f"{slot.key}_sum"
        samples[slot.key] = values((INSTANCE,), *([float(row[column])] for row in rows))
    return total(evaluate(catalogue, name, samples, {}))


@needs_reference
@pytest.mark.parametrize("replacement", [None, "rocprof-v1/metrics.xml", "sdk-yaml-7.0/counter_defs.yaml"])
def test_omniperfs_tables_are_reproduced(replacement):
    def mixbench(formula):
        path = replacement and REFERENCE / "data/counter-definitions" / replacement
        run = "hardware-runs/mixbench/MI200/pmc_perf.csv"
        return measured(run, "gfx90a", "X", replacement=path, inline=[f"X={formula}"])

    mix = {row["Metric"]: row["Count"] for row in read_rows("derived-and-base/mixbench_MI200_table_1001.csv")}
    for row, formula in [
        ("SALU", "SALUInsts"),
        ("SMEM", "SFetchInsts"),
        ("Branch", "SQ_INSTS_BRANCH/SQ_WAVES"),
    ]:
        assert mixbench(formula).mean() == pytest.approx(float(mix[row]), rel=1e-12)
    traffic = {row["Metric"]: row for row in read_rows("derived-and-base/mixbench_MI200_table_1702.csv")}
    for row, formula in [
        ("Read BW", "FETCH_SIZE*1024/SQ_WAVES"),
        ("Write BW", "WRITE_SIZE*1024/SQ_WAVES"),
        ("Read Latency", "TCC_EA_RDREQ_LEVEL/TCC_EA_RDREQ"),
        ("Write Latency", "TCC_EA_WRREQ_LEVEL/TCC_EA_WRREQ"),
    ]:
        ours = mixbench(formula)
        theirs = [float(traffic[row][key]) for key in ("Avg", "Min", "Max")]
        assert_allclose([np.nanmean(ours), np.nanmin(ours), np.nanmax(ours)], theirs, rtol=1e-12)
    assert traffic["Atomic Latency"]["Avg"] == ""
    assert np.isnan(mixbench("TCC_EA_ATOMIC_LEVEL/TCC_EA_ATOMIC")).all()


@needs_reference
@pytest.mark.parametrize(
    ("machine", "architecture"), [("MI100", "gfx908"), ("MI200", "gfx90a"), ("MI300X_A1", "gfx942")]
)
def test_vcopy_fetches_just_over_its_8_mib(machine, architecture):
    catalogue = load_catalogue(architecture)
    rows = read_rows(f"hardware-runs/vcopy/{machine}/pmc_perf.csv")
    counters = [name for name in catalogue if catalogue[name].block == "TCC" and f"{name}_sum" in rows[0]]
    samples = {
        catalogue.slots(name)[0].key: values((INSTANCE,), *([float(row[f"{name}_sum"])] for row in rows))
        for name in counters
    }
    fetched = total(evaluate(catalogue, "FETCH_SIZE", samples, {}))
    assert ((fetched > 8192) & (fetched < 8220)).all()


@needs_reference
def test_l2_hit_rate_agrees_with_what_rocprof_reported():
    path = "user-results/v1-matmul-mi250x/result-rank0.csv"
    assert measured(path, "gfx90a", "L2CacheHit") == pytest.approx(
        float(read_rows(path)[0]["L2CacheHit"]), abs=0.02
    )


def test_a_radeons_average_covers_only_the_workgroup_processors_that_exist():
    busy = Values(block_dimensions("gfx1151", "SQ"), np.array([[[[[0.0, 6, 6], [6, 6, 0]]]]]))
    shape = {"simd_count": 16, "simd_per_cu": 2}
    found = evaluate(
        load_catalogue("gfx1151"), "SQ_BUSY_CYCLES_avr", {"SQ_BUSY_CYCLES": busy}, shape, dispatches=1
    )
    assert found.data == [6]
