"""Files that users have, besides rocprof's and rocprofv3's own."""

import bz2
import gzip
import json
import lzma
import sqlite3
from contextlib import closing

import pytest
import zstandard
from support.profiles import full_profile
from support.result_files import as_csv, launch, write_run

from rocprofpy import RocprofpyError
from rocprofpy._loading import load
from rocprofpy.analysis._reporting import build_report
from rocprofpy.importers import _files
from rocprofpy.output._files import OutputFiles
from rocprofpy.output._writers import find_writers, write_all
from rocprofpy.results._schemas import DURATION_NS, GRID_SIZE

PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstandard.compress}


def written(form, folder):
    assert write_all(full_profile(), find_writers([form]), OutputFiles(folder / "out")) == []
    return sorted(folder.iterdir())


@pytest.mark.parametrize(
    ("form", "suffix"), [*(("csv", suffix) for suffix in PACKERS), ("json", ".zst"), ("rocpd", ".gz")]
)
def test_compressed_files_read_the_same(tmp_path, form, suffix):
    paths = written(form, tmp_path)
    plain = load(tmp_path)
    for path in paths:
        path.with_name(path.name + suffix).write_bytes(PACKERS[suffix](path.read_bytes()))
    beside = load(tmp_path)
    for path in paths:
        path.unlink()
    for packed in beside, load(tmp_path):
        assert packed.dispatches.equals(plain.dispatches)
        assert packed.counters.equals(plain.counters)
        assert (packed.device, packed.agents, packed.traces) == ("virtual", plain.agents, plain.traces)


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_file_that_is_cut_short_is_refused(tmp_path, suffix):
    packed = PACKERS[suffix](b"Kernel_Name,SQ_WAVES\n" + b"".join(b"k,%d\n" % n for n in range(60_000)))
    (tmp_path / f"a.csv{suffix}").write_bytes(packed[: len(packed) * 9 // 10])
    with pytest.raises(RocprofpyError, match="Cannot read"):
        load(tmp_path)


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_files, "MOST_JSON_BYTES", 10_000)
    (tmp_path / "x_results.json.gz").write_bytes(gzip.compress(b" " * 20_000))
    with pytest.raises(RocprofpyError, match="GiB of JSON"):
        load(tmp_path / "x_results.json.gz")
    (tmp_path / "a.csv").write_bytes(b"Kernel_Name,SQ_WAVES\n" + b"k,1\n" * 50 + bytes(1000))
    with pytest.raises(RocprofpyError, match="NUL bytes"):
        load(tmp_path / "a.csv")


def test_a_folder_of_newer_rocprof_compute(tmp_path):
    passes = {"pmc_perf_0": "SQ_WAVES", "pmc_perf_10": "TCC_HIT_sum", "SQ_LEVEL_WAVES": "SQ_ACCUM_PREV_HIRES"}
    for number, (name, counter) in enumerate(passes.items(), 1):
        ids = {"GPU_ID": 2, "GUID": f"guid-{number}", "Kernel_Name": "copy", "Workgroup_Size": 64}
        rows = [
            ids
            | {
                "Dispatch_ID": at,
                "Kernel_ID": at,
                "Grid_Size": 64 * waves,
                "Counter_Name": counter,
                "Counter_Value": number * waves,
            }
            for at, waves in enumerate((4, 8))
        ]
        (tmp_path / f"results_{name}.csv.gz").write_bytes(gzip.compress(as_csv(rows).encode()))
    (tmp_path / "sysinfo.csv").write_text("command,gpu_model,gpu_arch\n./copy,MI300X_A1,gfx942\n")
    profile = load(tmp_path)
    assert profile.counter_names == ["SQ_WAVES", "TCC_HIT_sum", "SQ_LEVEL_WAVES_ACCUM"]
    assert profile.counters.select(profile.counter_names).rows() == [(4, 8, 12), (8, 16, 24)]
    assert (profile.agents[0].architecture, profile.warnings) == ("gfx942", [])
    assert profile.dispatches["kernel_code"].n_unique() == 1


def torch_trace(device="AMD Instinct MI300X"):
    def event(category, name, start, length, **arguments):
        return {
            "ph": "X",
            "cat": category,
            "name": name,
            "pid": 9,
            "tid": 9,
            "ts": start,
            "dur": length,
            "args": arguments,
        }

    shape = {"device": 2, "stream": 0, "grid": [512, 1, 1], "block": [256, 1, 1]}
    return json.dumps(
        {
            "deviceProperties": [{"id": 0, "name": device, "numSms": 304}],
            "distributedInfo": {"rank": 0, "world_size": 1},
            "baseTimeNanoseconds": 1_700_000_000_000_000_000,
            "traceEvents": [
                event("user_annotation", "forward", 1, 90),
                event("cpu_op", "aten::addmm", 2, 10, grid="lambda meta: ..."),
                event("cuda_runtime", "hipExtModuleLaunchKernel", 3, 1, correlation=1),
                event("cuda_runtime", "hipLaunchKernel", 20, 1, correlation=2),
                event("cuda_runtime", "hipMemcpyAsync", 30, 1, correlation=3, bytes="64"),
                event("kernel", "Cijk_Ailk", 100.001, 2.5, correlation=1, **shape),
                event("kernel", "relu", 110, 1.25, correlation=2, **shape),
                event(
                    "gpu_memcpy",
                    "Memcpy DtoH (Device -> Host)",
                    120,
                    1,
                    correlation=3,
                    bytes=64,
                    rate=float("inf"),
                ),
                {"ph": "M", "name": "process_name", "pid": "Spans", "args": {"name": "python"}},
            ],
        }
    )


def test_a_trace_of_torch_profiler(tmp_path):
    (tmp_path / "trace.json.gz").write_bytes(gzip.compress(torch_trace().encode()))
    profile = load(tmp_path)
    assert profile.dispatches.select("kernel_name", "range_path", GRID_SIZE, DURATION_NS).rows() == [
        ("Cijk_Ailk", "forward > aten::addmm", 512, 2500),
        ("relu", "forward", 512 * 256, 1250),
    ]
    assert profile.dispatches["start_ns"][0] == 1_700_000_000_000_100_001
    assert profile.events("memory_copy").select("name", "bytes").rows() == [
        ("MEMORY_COPY_DEVICE_TO_HOST", 64)
    ]
    assert (profile.agents[0].architecture, profile.processes[0].rank, profile.warnings) == ("gfx942", 0, [])


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("out.pftrace", "\n", "is a Perfetto trace"),
        ("run.tar.gz", "", "is an archive"),
        ("trace.rpd", ["rocpd_op"], "is a database of rocmProfileData"),
        ("trace.db", ["rocpd_op"], "is a database of rocmProfileData"),
        ("analysis.db", ["compute_workload"], "is rocprof-compute's analysis database"),
        ("trace.json", torch_trace("NVIDIA H100"), "trace of an NVIDIA GPU"),
        ("trace.json", '{"traceEvents": []}', "is a Chrome trace without the work of an AMD GPU"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_read_is_named(tmp_path, name, content, what):
    if isinstance(content, str):
        (tmp_path / name).write_text(content)
    else:
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute(f"CREATE TABLE {content[0]} (id)")
    with pytest.raises(RocprofpyError, match=what):
        load(tmp_path / name)


@pytest.mark.parametrize("rows", [1, 3])
def test_bare_quotes_in_every_row_are_kept(tmp_path, rows):
    text = '"Kernel_Name","Start_Timestamp","End_Timestamp"\n' + '"{"op": "relax"}",1,2\n' * rows
    (tmp_path / "a.csv").write_text(text)
    assert set(load(tmp_path).dispatches["kernel_name"]) == {'{"op": "relax"}'}


@pytest.mark.parametrize(
    ("architecture", "written", "allocated"),
    [("gfx950", [120, 12], [240, 24]), ("gfx950", [128], [256]), ("gfx942", [120, 12], [120, 12])],
)
def test_the_registers_that_rocprofv3_halved_are_doubled(tmp_path, architecture, written, allocated):
    write_run(tmp_path, *(launch(f"k{count}", vgprs=count) for count in written), architecture=architecture)
    assert load(tmp_path).dispatches["vgpr_count"].to_list() == allocated


def test_our_own_files_have_all_of_gfx950_s_registers(tmp_path):
    write_run(tmp_path, launch(vgprs=128), architecture="gfx950", device="hardware")
    assert load(tmp_path).dispatches["vgpr_count"].to_list() == [128]


def test_imported_counters_are_doubted_as_our_own_are(tmp_path):
    write_run(tmp_path / "radeon", launch(FETCH_SIZE=0), architecture="gfx1100")
    assert "stable power state" in load(tmp_path / "radeon").warnings[0]


def test_a_value_that_is_no_number_is_empty(tmp_path):
    [path] = written("json", tmp_path)
    path.write_text(path.read_text().replace('"value":0.25', '"value":NaN'))
    assert load(path).counters["Ratio"].to_list() == [None, 1.5, None]


STATISTICS = """\
"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"
"relax(double*) [clone .kd]",3,90000,30000.0,90.0,29000,31000,1000.0
"fill(int*)",1,10000,10000.0,10.0,10000,10000,0.0
"""


def test_statistics_alone_are_shown_and_compared_but_not_converted(tmp_path, cli):
    (tmp_path / "a_kernel_stats.csv").write_text(STATISTICS)
    (tmp_path / "b.stats.csv").write_text(STATISTICS.replace("90000", "180000"))
    rows = build_report(load(tmp_path / "a_kernel_stats.csv")).groups
    assert [(row.keys["kernel_name"], row.calls, row.time_ns) for row in rows] == [
        ("relax(double*)", 3, 90_000),
        ("fill(int*)", 1, 10_000),
    ]
    assert "1 dispatch of 1 kernel" in cli("report", "a", "--kernel-include-regex", "fill").output
    assert "+100" in cli("diff", "a", "b.stats.csv").output
    assert "without the single dispatches" in cli("report", "a", "-f", "csv", status=2).output
    with pytest.raises(RocprofpyError, match="2 separate runs"):
        load(tmp_path)
    (tmp_path / "C_KERNEL_STATS.CSV").write_text(STATISTICS + "Total,4,100000,,,,,\n")
    with pytest.raises(RocprofpyError, match="a row of totals"):
        load(tmp_path / "C_KERNEL_STATS.CSV")
