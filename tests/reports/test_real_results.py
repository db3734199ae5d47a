"""Files that AMD's tools wrote, most of them on real GPUs."""

import csv
import json

import pytest
from support.reference import REFERENCE, needs_reference

from rocprofpy._loading import load
from rocprofpy.analysis._metric_properties import metric_properties
from rocprofpy.metrics._sources import Definitions
from rocprofpy.results._derived import with_metrics

pytestmark = needs_reference

RUNS = REFERENCE / "data" / "hardware-runs"
USERS = REFERENCE / "data" / "user-results"
SAMPLES = REFERENCE / "rocprofv3-output"
OLD_NAMES = {"stats": "kernel", "hip_stats": "hip_api", "hsa_stats": "hsa_api", "copy_stats": "memory_copy"}
EVERY_FORMAT = (
    "csv",
    "csv-wide",
    "csv-instances",
    "csv-legacy",
    "json",
    "pftrace",
    "rocpd",
    "parquet",
    "html",
)


def names_of(folder, pattern):
    return sorted(str(path.relative_to(folder)) for path in folder.glob(pattern))


@pytest.mark.parametrize("name", names_of(RUNS, "*/*/"))
def test_every_workload_loads_with_the_waves_that_it_launched(name):
    profile = load(RUNS / name)
    assert profile.dispatch_count in (1, 3, 167)
    assert (profile.counters["SQ_WAVES"] * 64).to_list() == profile.dispatches["grid_x"].to_list()
    is_rounded = name in ("vcopy/MI300A_A1", "vcopy/MI300X_A1")
    assert (len(profile.warnings), profile.dispatches["end_ns"].has_nulls()) == (is_rounded, is_rounded)


@pytest.mark.parametrize(
    ("path", "dispatches", "counters"),
    [
        (USERS / "v1-hip-trace", 1, 0),
        (USERS / "v1-laplacian", 1004, 5),
        (USERS / "v1-matmul-mi250x", 1, 22),
        (USERS / "v3-matmul-12-passes-mi250x", 1, 22),
        (USERS / "v3-pytorch-gfx950", 241, 1),
        (USERS / "v3-trace-radeon", 1, 0),
        (RUNS / "vcopy" / "MI300A_A1", 3, 257),
        (RUNS / "no_roof" / "MI300X_A1" / "timestamps.csv", 3, 0),
        (SAMPLES / "pmc" / "out_results.json", 4, 1),
        (SAMPLES / "pmc-derived", 4, 3),
        (SAMPLES / "pmc-two-passes", 4, 3),
        (SAMPLES / "rocpd", 6, 1),
        (SAMPLES / "legacy-rocprof" / "pmc", 4, 2),
        (SAMPLES / "legacy-rocprof" / "hip-trace", 4, 0),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_results_convert_to_every_format(cli, path, dispatches, counters):
    cli("report", path, "-f", *EVERY_FORMAT)
    original, converted = load(path), load("report_results.json")
    assert (converted.dispatch_count, len(converted.counter_names)) == (dispatches, counters)
    assert converted.counters.select(original.counters.columns).equals(original.counters)


def test_a_training_run_fits_eighty_columns(cli):
    lines = cli("report", USERS / "v3-json-pytorch-training").stdout.splitlines()
    assert lines[0].startswith("43,915 dispatches of 80 kernels")
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 40


def rows_of(path):
    lines = path.read_text().replace('whole, "quoted""', 'whole, ""quoted"""').splitlines()
    return list(csv.DictReader(lines))


@pytest.mark.parametrize("entry", ["", "out_results.json"])
@pytest.mark.parametrize("name", ["kernel-trace", "hip-trace", "hsa-trace", "marker-trace"])
def test_statistics_equal_rocprofv3_s(cli, tmp_path, name, entry):
    cli("report", SAMPLES / name / entry, "--stats", "-o", "out")
    for theirs in (SAMPLES / name).glob("*_stats.csv"):
        assert rows_of(tmp_path / theirs.name) == rows_of(theirs)


@pytest.mark.parametrize(
    "path",
    [
        *(USERS / name for name in ("v1-hip-trace", "v1-laplacian")),
        *(
            SAMPLES / "legacy-rocprof" / name / entry
            for name in ("stats", "hip-trace", "hsa-trace")
            for entry in ("", "out.json", "out.db")
        ),
    ],
    ids=lambda path: "/".join(path.parts[-2:]),
)
def test_statistics_equal_rocprof_s(cli, tmp_path, path):
    def figures(file):
        return {
            row["Name"]
            .removesuffix(".kd")
            .lower()
            .replace("_", "")
            .removeprefix("memory")
            .removeprefix("copy"): (
                int(row["Calls"]),
                int(row["TotalDurationNs"]),
                int(float(row["AverageNs"])),
            )
            for row in rows_of(file)
        }

    cli("report", path, "--stats")
    beside = list((path if path.is_dir() else path.parent).glob("*stats.csv"))
    assert beside
    for theirs in beside:
        assert figures(tmp_path / f"report_{OLD_NAMES[theirs.name.split('.')[1]]}_stats.csv") == figures(
            theirs
        )


def test_metrics_from_stored_counters_equal_omniperf_s():
    """Omniperf's figures are plain means over the dispatches."""
    definitions = Definitions(inline=("Read=FETCH_SIZE*1024/SQ_WAVES",))
    counters = with_metrics(load(RUNS / "mixbench" / "MI200"), ["SALUInsts", "Read"], definitions).counters
    assert counters["SALUInsts"].mean() == pytest.approx(24.520958083832337, rel=1e-12)
    assert counters["Read"].mean() == pytest.approx(2839.271144478621, rel=1e-12)


@pytest.mark.parametrize("gpu", ["MI100", "MI200", "MI300A_A1", "MI300X_A1", "MI300X_A1_rocpd"])
def test_a_plain_copy_reads_its_eight_mebibytes_and_has_no_findings(groups, gpu):
    [kernel] = groups(RUNS / "vcopy" / gpu, "--pmc", "FETCH_SIZE")
    assert 8192 <= kernel["means"]["FETCH_SIZE"] < 8250
    assert kernel["findings"] == []


@pytest.mark.parametrize("gpu", ["MI100", "MI200", "MI300X_A1"])
def test_two_runs_of_one_program_pass_against_each_other(cli, gpu):
    first, second = RUNS / "vcopy" / gpu, RUNS / "no_roof" / gpu
    cli("check", first, "--baseline", second, "--save-baseline", "first.json")
    assert "noise" in cli("check", second, "--baseline", "first.json").stdout


def test_the_counters_taken_for_exact_are_so_on_silicon():
    for folder in (RUNS / "vcopy").iterdir():
        profile = load(folder)
        exact = [name for name, own in metric_properties(profile).items() if own.repeats]
        assert len(exact) > 30
        assert [name for name in exact if profile.counters[name].n_unique() > 1] == []


def test_stall_counters_that_differ_by_half_are_noise(cli):
    [kernel] = json.loads(cli("diff", RUNS / "vcopy" / "MI200", RUNS / "no_roof" / "MI200", "--json").stdout)[
        "kernels"
    ]
    assert kernel["metrics"]["TCC_EA_WRREQ_STALL_sum"]["change_percent"] > 50
    assert {own["verdict"] for own in kernel["metrics"].values()} == {"same", "noise", "missing"}


def test_mixbench_s_limits_are_those_that_its_times_show(groups):
    """Each type has a kernel with almost no arithmetic, whose time is that of memory alone."""
    rows = [row for row in groups(RUNS / "mixbench" / "MI200") if row["work_items"] == 1 << 22]
    times = {}
    for row in rows:
        times.setdefault(row["kernel_name"].partition(", 256")[0], []).append(row["time_ns"])
    for row in rows:
        slowdown = row["time_ns"] / min(times[row["kernel_name"].partition(", 256")[0]])
        if not 1.1 < slowdown < 1.25:
            assert row["verdict"]["limit"] == ("memory" if slowdown <= 1.1 else "valu")
        assert 1.08 < row["time_ns"] / row["floor_ns"] < 1.29
        assert row["findings"] == []
    assert len(rows) == 165


@pytest.mark.parametrize(
    ("arguments", "limit", "unit", "share"),
    [
        ([RUNS / "vcopy" / "MI100"], "too-short", "memory", 58),
        ([RUNS / "vcopy" / "MI200"], "too-short", "memory", 53),
        ([RUNS / "vcopy" / "MI300X_A1_rocpd"], "too-short", "memory", 43),
        ([USERS / "v3-matmul-12-passes-mi250x"], "cache-path", "address", 97),
        ([USERS / "v1-laplacian", "--arch", "gfx90a"], "memory", "memory", 71),
    ],
)
def test_verdicts_on_measured_runs(groups, arguments, limit, unit, share):
    first = groups(*arguments)[0]
    assert (first["verdict"]["limit"], round(first["verdict"]["shares"][unit])) == (limit, share)
    assert first["findings"] == []


def test_the_mi350_s_missing_clock_and_counters_are_named(cli, tmp_path):
    text = " ".join(cli("report", RUNS / "vcopy" / "MI350", "-f", "html").stdout.split())
    assert "No verdict: the results lack the GPU's clock" in text
    assert "TCC_EA0_RDREQ_128B" in text
    assert (
        "traffic, and the results lack TCC_EA0_RDREQ_128B" in (tmp_path / "report_results.html").read_text()
    )
