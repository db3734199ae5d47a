"""A Radeon's verdicts, which do without counters for its matrix cores and its L0 cache."""

import pytest
from support.result_files import launch, write_run

NS = 100_000
CYCLES = 2500 * NS // 1000
AGENTS = (
    "Node_Id,Logical_Node_Id,Agent_Type,Simd_Count,Simd_Per_Cu,Max_Engine_Clk_Fcompute,Name,Product_Name\n"
    "0,0,CPU,0,0,0,A CPU,A CPU\n"
    "2,1,GPU,192,2,2500,gfx1100,Radeon RX 7900 XTX\n"
)
# An RX 7900 XTX has 192 SIMDs in 96 compute units, 24 channels of L2, and 960 GB/s.
FULL = {
    "valu": {"SQ_INSTS_VALU": 192 * CYCLES},
    "salu": {"SQ_INSTS_SALU": 192 * CYCLES},
    "lds": {"SQC_LDS_IDX_ACTIVE": 96 * CYCLES},
    "l2": {"GL2C_HIT_sum": 12 * CYCLES, "GL2C_MISS_sum": 12 * CYCLES},
    "memory": {"FETCH_SIZE": 480 * NS / 1024, "WRITE_SIZE": 480 * NS / 1024},
    "address": {"TA_TA_BUSY_sum": 96 * CYCLES},
}
WAITING = {"SQ_WAVE_CYCLES": 1000, "SQ_WAIT_ANY": 950, "SQ_WAIT_INST_ANY": 20}
UNCOUNTED = ["a counter for the matrix cores", "a counter for L0 lookups"]


def busy(others=1, **percent):
    return {
        name: count * percent.get(unit, others) / 100 for unit in FULL for name, count in FULL[unit].items()
    }


@pytest.fixture
def row(groups, tmp_path):
    def of(**arguments):
        write_run(tmp_path, launch(**{"ns": NS, "grid": 1 << 20, "lds": 512} | arguments))
        (tmp_path / "out_agent_info.csv").write_text(AGENTS)
        return groups(tmp_path)[0]

    return of


@pytest.fixture
def _without_wmma(monkeypatch):
    monkeypatch.setattr("rocprofpy.analysis._kernel_code.KernelCode.lacks", lambda *_: True)


@pytest.mark.parametrize("unit", list(FULL)[:5])
def test_the_busiest_unit_is_the_limit_and_sets_the_floor(row, unit):
    found = row(**busy(**{unit: 70}))
    assert (found["verdict"]["limit"], found["verdict"]["missing"]) == (unit, UNCOUNTED)
    assert (found["verdict"]["share_percent"], found["floor_ns"]) == pytest.approx((70, 0.7 * NS))


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (busy() | {"ns": 20_000}, "too-short"),
        (busy(address=90, l2=40), "cache-path"),
        (busy() | {"grid": 23 * 256}, "too-little-work"),
        (busy() | {"grid": 24 * 256}, None),  # each workgroup has two compute units
        (busy() | WAITING, None),  # it may wait for matrix instructions
    ],
)
def test_where_no_counted_unit_is_busy(row, arguments, limit):
    assert row(**arguments)["verdict"]["limit"] == limit


@pytest.mark.usefixtures("_without_wmma")
@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (busy() | WAITING, "latency"),
        (busy(), None),
        (busy(lds=45) | WAITING, None),
        (busy(address=90) | WAITING, None),
        (busy() | WAITING | {"SQ_WAIT_INST_ANY": 800}, None),
        (busy() | WAITING | {"ns": 30_000_000}, None),  # by when the counters may have wrapped
    ],
)
def test_latency_is_named_only_where_the_waves_surely_wait(row, arguments, limit):
    assert row(**arguments)["verdict"]["limit"] == limit


def test_zeros_of_the_wrong_power_state_give_no_verdict(row):
    verdict = row(**busy(others=0), ns=20_000, SQ_WAVES=32_768)["verdict"]
    assert (verdict["limit"], "stable power state" in verdict["missing"][0]) == (None, True)


def test_what_is_missing_has_the_radeons_own_names(row):
    assert {"SQC_LDS_IDX_ACTIVE", "GL2C_HIT_sum"} <= set(row(SQ_INSTS_VALU=1)["verdict"]["missing"])


def test_global_accesses_are_among_the_memory_instructions(row):
    mix = row(SQ_WAVES=10, SQ_INSTS_FLAT=20, SQ_INSTS_TEX_LOAD=10, SQ_INSTS_TEX_STORE=0)["instruction_mix"]
    assert mix["by_kind"] == {"vector_memory": 3}


def test_the_gate_takes_zeros_of_the_wrong_power_state_for_no_gain_and_no_baseline(cli, tmp_path):
    stable, auto = (
        write_run(
            tmp_path / str(count),
            launch(SQ_WAVES=1024, SQ_INSTS_VALU=count, SQ_INSTS_LDS=0),
            architecture="gfx1100",
        )
        for count in (5000, 0)
    )
    assert "Passed" in cli("check", stable, "--baseline", stable).stdout
    assert "The run counted only zeros" in cli("check", auto, "--baseline", stable, status=2).stdout
    assert "was not saved" in cli("check", auto, "--save-baseline", tmp_path / "saved.json", status=2).stderr
