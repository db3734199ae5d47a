"""run --device-pmc"""

import pytest
from support.perfetto import query

NAMES = ["SQ_WAVES", "SQ_INSTS_VALU", "TA_FLAT_WAVEFRONTS"]
LAUNCHES = ["count_items:3000", "empty:7", "count_items:5000"]


def totals(rows):
    return [sum(float(row["Counter_Value"]) for row in rows if row["Counter_Name"] == name) for name in NAMES]


@pytest.mark.virtual_only
@pytest.mark.parametrize("aqlprofile", ["none", pytest.param("", id="amds", marks=pytest.mark.rocm7)])
def test_totals_equal_the_sums_over_dispatches_in_every_format(profiler, hsa, aqlprofile):
    program = hsa("dispatches", "sequence", *LAUNCHES)
    expected = totals(profiler.run(["--pmc", *NAMES], *program).rows("counter_collection"))
    options = ["--device-pmc", *NAMES, "--interval", "200us", "-f", "csv", "json", "pftrace", "parquet"]
    result = profiler.run(options, *program, env={"ROCPROFPY_AQLPROFILE": aqlprofile})
    assert "Using rocprofpy's own" not in result.stderr
    assert "8,007" in result.stderr
    assert len(result.kernels()) == 3
    assert totals(result.rows("device_counter_collection")) == expected

    intervals = result.json()[0]["device_counters"]
    assert [sum(interval["values"][name] for interval in intervals) for name in NAMES] == expected
    sums = "select sum(value) as total from counter join track on track.id = track_id "
    sums += "where name like '% {} (device-wide)'"
    answers = query((result.folder / "out_results.pftrace").read_bytes(), *map(sums.format, NAMES))
    assert [answer[0]["total"] for answer in answers] == expected


def test_kernels_are_not_serialized(profiler, hsa):
    result = profiler.run("--device-pmc SQ_WAVES", *hsa("dispatches", "four_queues", 4, 100_000_000))
    assert result.stdout == "met\n"
    assert result.profile().device_totals["SQ_WAVES"].to_list() == [10]


def test_a_crash_keeps_the_series_so_far(profiler, hsa):
    result = profiler.run(
        "--device-pmc SQ_WAVES --interval 1ms", *hsa("lifetimes", "end_while_hung", 9), status=137
    )
    assert result.profile().device_totals["SQ_WAVES"].to_list() == [21]
    assert len(result.profile().device_counters) > 1


@pytest.mark.virtual_only
def test_the_gpu_can_be_chosen(profiler, hsa):
    profiler.device = "virtual:gfx90a,gfx90a"
    result = profiler.run("--device-pmc SQ_WAVES --gpu 1", *hsa("dispatches", "every_gpu"))
    assert result.profile().device_totals.select("agent_id", "SQ_WAVES").rows() == [(2, 2)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--device-pmc SQ_WAVES --pmc SQ_WAVES", "leave out --pmc"),
        ("--device-pmc SQ_WAVES --interval 10", "not an interval"),
        ("--interval 10ms", "goes with --device-pmc"),
        ("--device-pmc TA_FLAT_WAVEFRONTS TA_FLAT_READ_WAVEFRONTS TA_TOTAL_WAVEFRONTS", "need 2 passes"),
    ],
)
def test_refusals(profiler, options, message):
    assert message in profiler.run(options, "true", status=2).stderr
