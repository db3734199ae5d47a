"""Verdicts, floors and gains, on tables whose shares are worked out by hand."""

import pytest
from lxml import html
from support.result_files import arithmetic, launch, write_run

NS = 100_000
CYCLES = 104 * 170_000  # of all the compute units of an MI210, in that time
FULL = {
    "valu": {"SQ_INSTS_VALU": CYCLES},
    "matrix": {"SQ_VALU_MFMA_BUSY_CYCLES": 4 * CYCLES},
    "salu": {"SQ_INSTS_SALU": CYCLES},
    "lds": {"SQ_LDS_IDX_ACTIVE": CYCLES},
    "l1": {"TCP_TOTAL_CACHE_ACCESSES_sum": CYCLES},
    "l2": {"TCC_REQ_sum": 32 * 170_000},
    "memory": {"FETCH_SIZE": 80_000, "WRITE_SIZE": 80_000},
    "address": {"TA_TA_BUSY_sum": CYCLES},
    "in_use": {"SQ_BUSY_CU_CYCLES": CYCLES},
}


def busy(**percent):
    """Counters that keep each unit so busy for NS. None leaves a unit's out."""
    percent = dict.fromkeys(FULL, 1) | {"in_use": 95} | percent
    return {
        name: count * percent[unit] / 100
        for unit, counters in FULL.items()
        for name, count in counters.items()
        if percent[unit] is not None
    }


@pytest.fixture
def row(groups, tmp_path):
    def of(*options, device=None, architecture="gfx90a", **arguments):
        kernel = launch(**{"ns": NS, "grid": 1 << 20, "lds": 512} | arguments)
        return groups(write_run(tmp_path, kernel, device=device, architecture=architecture), *options)[0]

    return of


def ids(row):
    return [finding["id"] for finding in row["findings"]]


@pytest.mark.parametrize("unit", list(FULL)[:7])
def test_the_busiest_unit_is_the_limit_and_sets_the_floor(row, unit):
    second = "l2" if unit == "valu" else "valu"
    found = row(**busy(**{unit: 70, second: 65}))
    verdict = found["verdict"]
    assert (verdict["limit"], verdict["next_limit"], verdict["missing"]) == (unit, second, [])
    assert (verdict["share_percent"], verdict["next_share_percent"]) == pytest.approx((70, 65))
    assert found["floor_ns"] == pytest.approx(0.7 * NS)


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (busy(memory=10) | {"ns": 20_000}, "too-short"),
        (busy(memory=15) | {"ns": 20_000}, "memory"),
        (busy(address=90, l2=40), "cache-path"),
        (busy(address=90, l2=40, memory=80), "memory"),
        (busy(address=90), "latency"),
        (busy(in_use=20), "too-little-work"),
        (busy(in_use=None) | {"grid": 1024}, "too-little-work"),
    ],
)
def test_where_no_unit_is_busy(row, arguments, limit):
    assert row(**arguments)["verdict"]["limit"] == limit


@pytest.mark.parametrize(
    ("shares", "missing"),
    [
        ({"memory": None, "valu": 65}, ["FETCH_SIZE", "WRITE_SIZE"]),
        ({"lds": None}, ["SQ_LDS_IDX_ACTIVE"]),
        ({"valu": None, "address": 90, "l2": 40}, ["SQ_INSTS_VALU"]),
    ],
)
def test_a_missing_counter_that_could_decide_gives_no_verdict(cli, row, tmp_path, shares, missing):
    verdict = row(**busy(**shares))["verdict"]
    assert (verdict["limit"], verdict["missing"]) == (None, missing)
    assert f"No verdict: the results lack {missing[0]}" in cli("report", tmp_path).stdout


def test_a_gpu_s_verdict_is_over_all_its_kernels(groups, tmp_path):
    run = write_run(tmp_path, launch("a", ns=NS, **busy(memory=90)), launch("b", ns=NS, **busy(memory=50)))
    [gpu] = groups(run, "--group-by", "gpu")
    assert (gpu["verdict"]["limit"], gpu["verdict"]["share_percent"]) == ("memory", pytest.approx(70))
    assert gpu["floor_ns"] == pytest.approx(0.7 * NS)


def test_the_floor_knows_how_few_workgroups_and_waves_there_are(row):
    assert row(grid=512, SQ_INSTS_VALU=3400)["floor_ns"] == pytest.approx(1000)
    assert row(grid=512, SQ_INSTS=3400)["floor_ns"] == pytest.approx(1000)  # 8 waves, each every 4 cycles


def test_the_simulator_s_times_neither_rank_nor_share(cli, groups, tmp_path):
    kernels = launch("slow", ns=10**9, **busy(valu=10)), launch("costly", ns=1, **busy(memory=30))
    rows = groups(write_run(tmp_path, *kernels, device="virtual"))
    assert [(own["kernel_name"], own["verdict"]["limit"], own["time_percent"]) for own in rows] == [
        ("costly", "memory", None),
        ("slow", "valu", None),
    ]
    assert [own["cost_percent"] for own in rows] == pytest.approx([75, 25])
    assert "1.0 s" not in cli("report", tmp_path).stdout


def test_low_occupancy_is_a_finding_only_where_latency_limits(row):
    states = {"SQ_WAVE_CYCLES": 1.9 * CYCLES, "SQ_WAIT_ANY": 1.52 * CYCLES, "SQ_WAIT_INST_ANY": 0.19 * CYCLES}
    found = row(vgprs=176, **busy(memory=20), **states)
    assert found["verdict"]["evidence"].startswith("2.0 waves per SIMD, which spend 80% of their time")
    assert found["figures"]["issue_wait_percent"] == pytest.approx(10)
    [finding] = found["findings"]
    assert (finding["id"], finding["speedup"], finding["is_serious"]) == ("occupancy", 4, True)
    assert "at most 168 VGPRs, which allows 3 waves" in finding["advice"]
    assert ids(row(vgprs=176, **busy(matrix=80))) == []
    assert ids(row(vgprs=176, **busy(memory=80))) == []


def test_findings_are_ranked_by_gain_with_the_user_s_first(cli, groups, tmp_path):
    def conflicting(name, ns, share):
        return launch(name, ns=ns, SQ_LDS_IDX_ACTIVE=1000, SQ_LDS_BANK_CONFLICT=1000 * share)

    run = write_run(
        tmp_path,
        conflicting("Cijk_Ailk_Bljk_SB", 5 * NS, 0.9),
        conflicting("long", 3 * NS, 0.25),
        conflicting("short", NS, 0.9),
        launch("ncclDevKernel_Generic(Args)", ns=NS, grid=512, scratch=400),
    )
    gains = [[own["gain_percent"] for own in row["findings"]] for row in groups(run)]
    assert sum(gains, []) == pytest.approx([45, 7.5, 9])  # noqa: RUF017
    text = " ".join(cli("report", run).stdout.split())
    assert text.index("in #3 short: saves up to 9%") < text.index("in #2 long") < text.index("in #1 Cijk")
    assert text.count("library's kernel") == 1


def test_padding_that_misaligns_is_no_cure(row):
    lds = {"SQ_LDS_BANK_CONFLICT": 4e6, "SQ_LDS_IDX_ACTIVE": 8e6, "SQ_LDS_UNALIGNED_STALL": 0}
    [unpadded] = row(**lds)["findings"]
    assert (unpadded["id"], "the width of its widest access" in unpadded["advice"]) == ("lds-conflicts", True)
    lds = {"SQ_LDS_BANK_CONFLICT": 1e6, "SQ_LDS_IDX_ACTIVE": 36e6, "SQ_LDS_UNALIGNED_STALL": 31e6}
    [misaligned] = row(**lds)["findings"]
    assert (misaligned["id"], round(misaligned["numbers"]["wasted_percent"])) == ("lds-unaligned", 86)
    assert "the width of its widest access" in misaligned["advice"]


def test_narrow_loads_are_held_to_what_they_need(row):
    found = row(SQ_INSTS_VMEM=1e6, TCP_TOTAL_ACCESSES_sum=16e6, TCP_TOTAL_CACHE_ACCESSES_sum=12e6)
    assert found["findings"][0]["evidence"].endswith("per memory instruction, where contiguous lanes need 4")


@pytest.mark.parametrize(("accesses", "found"), [(16, ["fp64"]), (64, [])])
def test_without_code_doubles_are_stray_only_where_the_data_are_floats(row, accesses, found):
    counters = {"SQ_INSTS_VALU": 100, "SQ_INSTS_VALU_CVT": 30, "SQ_INSTS_VMEM": 1}
    assert ids(row(**counters, **arithmetic("F64", 50), TCP_TOTAL_ACCESSES_sum=accesses)) == found


def test_bf16_has_its_own_roof_and_the_axis_has_room(cli, groups, tmp_path):
    (tmp_path / "sysinfo.csv").write_text("gpu_arch,cu_per_gpu,simd_per_cu,max_sclk\ngfx942,304,4,2100\n")
    (tmp_path / "roofline.csv").write_text("device,HBMBw,MFMAF16Flops,MFMABF16Flops\n0,4000,1000000,500000\n")
    (tmp_path / "pmc_perf.csv").write_text(
        "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,FETCH_SIZE,WRITE_SIZE,"
        "SQ_INSTS_VALU_MFMA_MOPS_F16,SQ_INSTS_VALU_MFMA_MOPS_BF16\n0,0,work,1000,1001000,1250,0,0,937500000\n"
    )
    roof = groups(tmp_path)[0]["roof"]
    assert (roof["kind"], roof["reached_percent"]) == ("matrix_bf16", pytest.approx(96))
    cli("report", tmp_path, "-f", "html")
    chart = html.parse(tmp_path / "report_results.html").getroot().get_element_by_id("roofline")
    assert "Matrix BF16 500.0 TFLOP/s" in chart.text_content()
    assert float(chart.xpath(".//text[.='1,000,000' and @text-anchor='end']")[-1].get("x")) > 7 * len(
        "10,000,000"
    )


def test_no_matrix_work_is_not_taken_for_no_work(row):
    assert row(SQ_INSTS_VALU_MFMA_MOPS_F16=0, FETCH_SIZE=1, WRITE_SIZE=1)["figures"]["flops"] is None


def test_packed_operations_are_counted_on_gfx950_and_said_to_be_missing_elsewhere(cli, row, tmp_path):
    traffic = {"FETCH_SIZE": 1, "WRITE_SIZE": 0}
    found = row(
        architecture="gfx950", SQ_INSTS_VALU_FLOPS_FP32=64, SQ_INSTS_VALU_FLOPS_FP32_TRANS=0, **traffic
    )
    assert (found["figures"]["flops_per_byte"], found["packed_operations"]) == (4, "counted")
    assert row(**arithmetic("F32", 16), **traffic)["packed_operations"] == "uncounted"
    assert "A packed instruction counts as one" in cli("report", tmp_path, "--top", "0").stdout
