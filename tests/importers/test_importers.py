import csv
import gzip
import json
import sqlite3
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.profiles import full_profile
from support.result_files import SAXPY, as_csv, launch, write_run

from rocprofpy import RocprofpyError
from rocprofpy._loading import load
from rocprofpy.commands._writing import write_outputs
from rocprofpy.importers import _csv_table
from rocprofpy.results._schemas import DURATION_NS, GRID_SIZE
from rocprofpy.run._options import OutputOptions

V1 = (
    "Index,KernelName,gpu-id,pid,tid,grd,wgr,lds,scr,arch_vgpr,accum_vgpr,sgpr,sig,obj,SQ_WAVES,FETCH_SIZE,"
    "BeginNs,EndNs\n"
    '0,"scale<int, 2>(int*) [clone .kd]",8,70,70,65536,256,512,0,12,4,32,0x0,0x7f00,1024,6.8125000000,'
    "9007199254740993,9007199254741994\n"
    '1,"copy.kd",8,70,70,1048576,64,0,16,8,0,16,0x0,0x7f40,16384,1044480.5000000000,'
    "9007199254750001,9007199254752002\n"
)
V1_ROWS = list(csv.DictReader(V1.splitlines()))


def loaded(tmp_path, text, name="results.csv", **options):
    path = tmp_path / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(path, **options)


def retyped(change, **dialect):
    numeric = ("grd", "SQ_WAVES", "FETCH_SIZE")
    return as_csv([row | {name: change(row[name]) for name in numeric} for row in V1_ROWS], **dialect)


def test_rocprof_csv(tmp_path):
    profile = loaded(tmp_path, V1)
    columns = (
        "process_id",
        "dispatch_id",
        "kernel_name",
        GRID_SIZE,
        "scratch_bytes",
        "start_ns",
        DURATION_NS,
    )
    assert profile.dispatches.select(columns).rows() == [
        (70, 1, "scale<int, 2>(int*)", 65536, 0, 9007199254740993, 1001),
        (70, 2, "copy", 1048576, 16, 9007199254750001, 2001),
    ]
    assert profile.counters.select("SQ_WAVES", "FETCH_SIZE").rows() == [(1024, 6.8125), (16384, 1044480.5)]
    assert [counter.unit for counter in profile.processes[0].counters] == ["waves", "KiB"]
    assert (profile.warnings, profile.agents[0].architecture) == ([], None)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + V1,
        V1.replace("\n", "\r\n"),
        V1.replace("\n", "\r"),
        V1.rstrip(),
        "My results,,\n\n" + V1,
        V1.replace("\n", "\n\n") + "," * 17 + "\n",
        V1.replace("\n", ",\n"),
        V1.replace(",", ", ").replace(",  2>", ", 2>"),
        V1.replace("KernelName", "kernel name").replace("SQ_WAVES", "sq_waves"),
        retyped(str, delimiter="\t"),
        retyped(lambda text: text.replace(".", ","), delimiter=";"),
        retyped(lambda text: text.replace(".", ",")),
        retyped(lambda text: f"{float(text):,}"),
        retyped(lambda text: f"{float(text):,}".translate({44: ".", 46: ","}), delimiter=";"),
        retyped(lambda text: f"{float(text):.9e}"),
    ],
)
def test_a_file_from_a_spreadsheet_reads_the_same(tmp_path, text):
    clean, saved = loaded(tmp_path, V1), loaded(tmp_path, text, "saved.csv")
    assert_frame_equal(saved.dispatches, clean.dispatches)
    assert_frame_equal(saved.counters, clean.counters)
    assert saved.warnings == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (V1.replace("6.8125000000", "#DIV/0!"), "line 2: FETCH_SIZE is '#DIV/0!', which is not a number"),
        (V1.replace("1048576", "1.05E+06"), "line 3: grd is '1.05E+06', as a spreadsheet rounds it"),
        (V1.replace("65536", "-1"), "line 2: grd is '-1', which is not a whole number"),
        (V1.replace("6.8125000000", "6,8125"), "line 2: it has 19 cells under 18 headings"),
        (V1[:-30], "line 3: it has 17 of the 18 cells"),
        (V1 + ",Total" + "," * 13 + "17408,,,\n", "a row without a dispatch id"),
        ("Index;KernelName;FETCH_SIZE\n0;a;1.250\n", "'1.250', which may be a fraction or thousands"),
        ("Index;KernelName;FETCH_SIZE\n0;a;16.384.000.000\n", "which may be a fraction or thousands"),
        (V1.encode("utf-16"), "Save it as UTF-8"),
        ("Dispatch_Id,Kernel_Name,Counter_Name\n1,a,SQ_WAVES\n", "has no Counter_Value column"),
        ("Name,Calls\na,1\n", "no row near its top has a Kernel_Name"),
        ("", "no row near its top has a Kernel_Name"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_by_name(tmp_path, text, cause):
    with pytest.raises(RocprofpyError) as refusal:
        loaded(tmp_path, text)
    assert cause in str(refusal.value)


def test_rounded_timestamps_are_left_empty_and_the_counters_stay(tmp_path):
    profile = loaded(tmp_path, V1.replace("9007199254750001", "9.0072E+15").replace("16384", "1.6384E+11"))
    assert profile.dispatches.select("start_ns", "end_ns").rows() == [(None, None)] * 2
    assert profile.counters["SQ_WAVES"].to_list() == [1024, 1.6384e11]
    assert "rounded some values of SQ_WAVES" in profile.warnings[0]
    assert "rounded the timestamps, as in 9.0072E+15" in profile.warnings[1]


def test_a_column_of_notes_is_left_out_with_a_warning(tmp_path):
    profile = loaded(tmp_path, as_csv([row | {"Notes": "slow"} for row in V1_ROWS]))
    assert profile.counter_names == ["SQ_WAVES", "FETCH_SIZE"]
    assert "'Notes' holds text" in profile.warnings[0]


def test_bare_quotes_in_a_name_as_rocprofv3_writes_them(tmp_path):
    names = ['say "hi", twice', 'ends in "one"', "plain"]
    rows = "".join(f'{number},"{name}",{number},9\n' for number, name in enumerate(names, 1))
    profile = loaded(tmp_path, '"Dispatch_Id","Kernel_Name","Start_Timestamp","End_Timestamp"\n' + rows)
    assert profile.dispatches["kernel_name"].to_list() == names


@pytest.mark.parametrize("piece_bytes", [1, 150, 400])
@pytest.mark.parametrize("is_sorted_by_counter", [False, True])
def test_where_a_file_is_cut_into_pieces_makes_no_difference(
    tmp_path, monkeypatch, piece_bytes, is_sorted_by_counter
):
    monkeypatch.setattr(_csv_table, "_PIECE_BYTES", piece_bytes)
    names = ["a", "two\nlines", "a", "b"]
    write_run(tmp_path, *(launch(name, SQ_WAVES=at, SQ_INSTS=at * 10) for at, name in enumerate(names)))
    if is_sorted_by_counter:
        path = tmp_path / "out_counter_collection.csv"
        pl.read_csv(path).sort("Counter_Name", "Dispatch_Id", descending=True).write_csv(path)
    rows = load(tmp_path).counters.select("kernel_name", "SQ_WAVES", "SQ_INSTS").rows()
    assert rows == [(name, at, at * 10) for at, name in enumerate(names)]


def test_a_grid_too_large_for_one_axis_keeps_its_size(tmp_path):
    write_run(tmp_path, launch(grid=3 << 33))
    assert load(tmp_path).dispatches.select(GRID_SIZE).item() == 3 << 33


def test_passes_are_joined_by_kernel_and_shape_not_by_position(tmp_path):
    write_run(
        tmp_path / "pmc_1" / "node", launch("a", ns=7, SQ_WAVES=1), launch("b", SQ_WAVES=2), prefix="900"
    )
    later = launch("b", SQ_INSTS=20), launch("a", ns=9, SQ_INSTS=10), launch("c", SQ_INSTS=30)
    write_run(tmp_path / "pmc_2" / "node", *later, prefix="50")
    profile = load(tmp_path)
    assert profile.counters.drop("process_key").rows() == [
        (900, 1, "a", 1, 10),
        (900, 2, "b", 2, 20),
        (900, 3, "c", None, 30),
    ]
    assert profile.dispatches.select(DURATION_NS).item(0, 0) == 7
    assert "of which 2 match" in profile.warnings[0]


def test_ranks_stay_apart_and_each_finds_its_own_passes(tmp_path):
    for rank, agent in enumerate((2, 1)):
        write_run(tmp_path / "pmc_1", launch(agent=agent, SQ_WAVES=rank), prefix=f"{rank + 10}")
        write_run(tmp_path / "pmc_2", launch(agent=agent, SQ_INSTS=rank * 7), prefix=f"{30 - rank}")
    assert load(tmp_path).counters.select("process_id", "SQ_WAVES", "SQ_INSTS").rows() == [
        (10, 0, 0),
        (11, 1, 7),
    ]


def test_a_trace_and_its_counters_are_one_run(tmp_path):
    write_run(tmp_path, launch("a"), launch("b"))
    write_run(tmp_path, launch("a", SQ_WAVES=4))
    profile = load(tmp_path)
    assert (profile.dispatch_count, profile.counters["SQ_WAVES"].to_list()) == (2, [4])


def test_unrelated_results_are_not_mixed(tmp_path):
    write_run(tmp_path / "a", launch("a", SQ_WAVES=1))
    write_run(tmp_path / "b", launch("b", SQ_INSTS=1))
    with pytest.raises(RocprofpyError, match="not one run's"):
        load(tmp_path)
    write_run(tmp_path / "b", launch("a", SQ_WAVES=1), architecture="gfx942")
    with pytest.raises(RocprofpyError, match="different kinds of GPU"):
        load(tmp_path)


def test_a_workload_of_rocprof_compute(tmp_path):
    shared = {"Dispatch_ID": 0, "Kernel_Name": "k(int) (.kd)", "GPU_ID": 2}
    channels = {f"TCC_HIT[{channel}]": channel for channel in range(4)} | {"TCC_MISS[1]": 9}
    times = {"Wave_Size_1": 64, "Start_Timestamp": "100.5", "End_Timestamp": "300.25"}
    (tmp_path / "pmc_perf.csv").write_text(as_csv([shared | channels | times]))
    (tmp_path / "timestamps.csv").write_text(as_csv([shared | times]))
    (tmp_path / "SQ_LEVEL_WAVES.csv").write_text(
        as_csv([shared | {"SQ_LEVEL_WAVES": 0, "SQ_ACCUM_PREV_HIRES": 77}])
    )
    (tmp_path / "sysinfo.csv").write_text("command,gpu_arch,total_l2_chan,num_xcd\n./app -n 3,gfx942,4,2\n")
    profile = load(tmp_path)
    assert profile.counters.drop("process_key").to_dicts() == [
        {
            "process_id": 0,
            "dispatch_id": 1,
            "kernel_name": "k(int)",
            "TCC_MISS[1]": 9,
            "SQ_LEVEL_WAVES_ACCUM": 77,
            "TCC_HIT": 6,
        }
    ]
    assert next(profile.batches()).counts.samples[-1].values.tolist() == [[[0, 1], [2, 3]]]
    assert (profile.command, profile.agents[0].architecture) == (["./app", "-n", "3"], "gfx942")


def test_the_oldest_register_column_is_half_of_gfx90a_s_allocation(tmp_path):
    text = "Index,KernelName,vgpr\n0,k,20\n"
    counts = [
        loaded(tmp_path, text, architecture=name).dispatches["vgpr_count"][0] for name in ("gfx90a", "gfx908")
    ]
    assert counts == [40, 20]


def test_rocprof_s_chrome_trace_and_database(tmp_path):
    records = {
        "OPS": {"Name": SAXPY, "BeginNs": 10, "EndNs": 40, "dev-id": 2, "pid": 5},
        "COPY": {"Name": "CopyHostToDevice", "BeginNs": 1, "EndNs": 9, "pid": 5},
        "HIP": {"Name": "hipMemcpy", "BeginNs": 1, "EndNs": 10, "pid": 5},
    }
    events = [{}]
    database = sqlite3.connect(tmp_path / "b.db")
    database.execute("CREATE TABLE KERN (KernelName)")
    for (table, record), track in zip(records.items(), ("GPU2", "COPY", "CPU HIP API"), strict=True):
        events.append({"ph": "M", "pid": len(events), "name": "process_name", "args": {"name": track}})
        events.append(
            {"ph": "X", "pid": str(len(events) - 1), "args": {key: str(own) for key, own in record.items()}}
        )
        database.execute(f"CREATE TABLE {table} {tuple(record)}")
        database.execute(f"INSERT INTO {table} VALUES {tuple(record.values())}")
    database.commit()
    database.close()
    for profile in loaded(tmp_path, json.dumps({"traceEvents": events}), "a.json"), load(tmp_path / "b.db"):
        assert profile.dispatches.select("kernel_name", "agent_id", DURATION_NS).rows() == [(SAXPY, 2, 30)]
        names = [profile.events(kind)["name"].item() for kind in profile.traces]
        assert names == ["hipMemcpy", "MEMORY_COPY_HOST_TO_DEVICE"]


def written(profile, form, folder):
    paths, failures = write_outputs(profile, OutputOptions((form,)), folder / "out")
    assert failures == []
    return paths


@pytest.mark.parametrize("form", ["csv", "csv-legacy", "csv-wide", "json", "rocpd"])
def test_our_own_files_read_back_with_their_labels(tmp_path, form):
    original = full_profile(partial=True, warnings=["Something was lost."])
    written(original, form, tmp_path)
    profile = load(tmp_path)
    assert (profile.device, profile.partial, profile.warnings) == ("virtual", True, ["Something was lost."])
    assert profile.counters["SQ_WAVES"].to_list() == [16, 16, 3]
    assert profile.agents[1].architecture == "gfx90a"
    columns = (
        "dispatch_id",
        "kernel_name",
        "agent_id",
        "start_ns",
        "end_ns",
        GRID_SIZE,
        "lds_bytes",
        "vgpr_count",
    )
    expected = (
        original.dispatches.filter(pl.col("dispatch_id") != 3) if form == "csv-wide" else original.dispatches
    )
    assert_frame_equal(profile.dispatches.select(columns), expected.select(columns))
    if "-" not in form:
        for kind in original.traces:
            ours, theirs = (
                own.events(kind).select("name", "start_ns", "end_ns").sort("start_ns")
                for own in (original, profile)
            )
            assert_frame_equal(ours, theirs)
        assert profile.dispatches["range_path"][0] == "all"
        assert profile.dispatches["range_path"][1] == "all > step"


def test_json_keeps_each_instance_and_may_be_packed(tmp_path):
    [path] = written(full_profile(), "json", tmp_path)
    profile = loaded(tmp_path, gzip.compress(path.read_bytes()), "packed.json.gz")
    assert next(profile.batches()).counts.samples[0].values.tolist() == [[10, 6], [8, 8], [1, 2]]


def test_a_name_that_we_guarded_against_spreadsheets_reads_back(tmp_path):
    (tmp_path / "copy").mkdir()
    written(
        replace(load(write_run(tmp_path / "run", launch("=cmd()"))), command=["x"]), "csv", tmp_path / "copy"
    )
    assert load(tmp_path / "copy").dispatches["kernel_name"].to_list() == ["=cmd()"]


@pytest.mark.parametrize("form", ["json", "rocpd"])
def test_a_file_cut_short_is_refused(tmp_path, form):
    [path] = written(full_profile(), form, tmp_path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(RocprofpyError, match=r"cut short|malformed"):
        load(tmp_path)


@pytest.mark.parametrize("content", ['[{"metadata": {}}]', "[3]", "null", "[" * 100_000])
def test_json_of_another_shape_is_refused(tmp_path, content):
    with pytest.raises(RocprofpyError, match="Use the original file"):
        loaded(tmp_path, f'{{"rocprofiler-sdk-tool": {content}}}', "results.json")


def test_a_path_without_results_is_refused(tmp_path):
    with pytest.raises(RocprofpyError, match="holds no results"):
        load(tmp_path)
    with pytest.raises(RocprofpyError, match="does not exist"):
        load(tmp_path / ("long" * 100))


def test_a_pass_that_counted_one_launch_gives_its_counters_to_that_launch(tmp_path):
    write_run(tmp_path / "pmc_1", *[launch()] * 3)
    path = write_run(tmp_path / "pmc_2", *[launch(SQ_WAVES=4)] * 3) / "out_counter_collection.csv"
    pl.read_csv(path).filter(Dispatch_Id=2).write_csv(path)
    assert load(tmp_path).counters["dispatch_id"].to_list() == [2]
