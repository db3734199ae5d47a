"""What holds for all formats alike."""

import hashlib
import json
import os
import shlex
from dataclasses import replace

import polars as pl
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace
from polars.testing import assert_frame_equal
from support.outputs import FORMATS, csv_column, csv_rows, json_processes, rdf_chunks, sql
from support.perfetto import query
from support.profiles import (
    SAXPY,
    bare_profile,
    dispatch,
    full_profile,
    make_process,
    make_profile,
    marker,
)

from rocprofpy.results._record_kinds import RECORD_KINDS
from rocprofpy.results._schemas import EVENT_SCHEMAS

EVERYTHING = "--stats -S --summary-output-file summary -f " + " ".join(FORMATS)
TEXTS = [
    'say "hi", twice',
    "two\nlines\r\n",
    "back\\slash\ttab\x1b[31m",
    "'); drop table kernels; --",
    "\N{SNOWMAN}{0}%s",
]
TEXTS += ["void t<" + "a<b>, " * 830 + "c>()", "null", "1e5", " padded "]
FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2", "@SUM(A1)", "\t=1", "\r=1"]


def perfetto_packets(files):
    return Trace.FromString(files["results.pftrace"].read_bytes()).packet


def kernel_names(files):
    """By format, as each one's readers find them."""
    process = json_processes(files["results.json"])[0]
    symbols, records = process["kernel_symbols"], process["buffer_records"]["kernel_dispatch"]
    return {
        "csv": csv_column(files["kernel_trace.csv"], "Kernel_Name"),
        "csv-wide": csv_column(files["counters_wide.csv"], "Kernel_Name"),
        "csv-legacy": csv_column(files["results.csv"], "KernelName"),
        "json": [
            symbols[record["dispatch_info"]["kernel_id"]]["formatted_kernel_name"] for record in records
        ],
        "rocpd": [name for (name,) in sql(files["results.db"], "select name from kernels order by id")],
        "parquet": pl.read_parquet(files["dispatches.parquet"].read_bytes())["kernel_name"].to_list(),
    }


def messages(files):
    statement = (
        "select json_extract(extdata, '$.message') from regions where category like 'MARKER%' order by id"
    )
    return {
        "csv": csv_column(files["marker_api_trace.csv"], "Function"),
        "json": [
            entry["value"] for entry in json_processes(files["results.json"])[0]["strings"]["marker_api"]
        ],
        "rocpd": [message for (message,) in sql(files["results.db"], statement)],
        "parquet": pl.read_parquet(files["marker_api.parquet"].read_bytes())["name"].to_list(),
    }


def named_profile(names):
    dispatches = [dispatch(n, name) for n, name in enumerate(names, 1)]
    markers = [marker(name, n, n * 10, n * 10 + 5) for n, name in enumerate(names, 100)]
    process = make_process(
        dispatches, {"SQ_WAVES": [[1]] * len(names)}, {"marker_api": markers}, command=names
    )
    return make_profile(process, command=names, warnings=names)


def test_text_stays_text(write):
    files = write(named_profile(TEXTS), EVERYTHING)
    for found in *kernel_names(files).values(), *messages(files).values():
        assert found == TEXTS
    assert sorted(csv_column(files["kernel_stats.csv"], "Name")) == sorted(TEXTS)
    assert csv_column(files["run_info.csv"], "Value")[-len(TEXTS) :] == TEXTS
    assert [
        name.name for packet in perfetto_packets(files) for name in packet.interned_data.event_names
    ] == TEXTS
    summary = files["summary.txt"].read_text()
    assert "\x1b" not in summary
    assert summary.count("\n| ") == 1 + 2 * len(TEXTS)


def test_no_cell_becomes_a_formula_and_other_formats_keep_the_name(write):
    files = write(named_profile(FORMULAS), EVERYTHING)
    for form, found in *kernel_names(files).items(), *messages(files).items():
        assert found == [form.startswith("csv") * "'" + name for name in FORMULAS]
    cells = [
        cell
        for name, path in files.items()
        if name.endswith(".csv")
        for row in csv_rows(path)
        for cell in row.values()
    ]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))] == []


@pytest.mark.parametrize(("device", "results"), [("virtual", "partial"), ("hardware", "complete")])
def test_each_output_says_which_device_it_is_from_and_whether_it_is_partial(write, device, results):
    profile = full_profile(device=device, partial=results == "partial")
    files = write(profile, EVERYTHING)
    facts = [
        [row.values() for row in csv_rows(files["run_info.csv"])],
        sql(files["results.db"], "select tag, value from rocpd_metadata"),
        json.loads(rdf_chunks(files["results.rdf"])[-1][3]),
        *(
            json.loads(pl.read_parquet_metadata(path)["rocprofpy"])
            for path in files.values()
            if path.suffix == ".parquet"
        ),
    ]
    for pairs in facts:
        assert dict(pairs).items() >= {"Device": device, "Results": results}.items()
    metadata = json_processes(files["results.json"])[0]["metadata"]
    assert (metadata["device"], metadata["partial"]) == (device, profile.partial)
    labels = [
        label
        for packet in perfetto_packets(files)
        for label in packet.track_descriptor.process.process_labels
    ]
    assert labels == [f"{device} GPU", results]
    assert files["summary.txt"].read_text().endswith(f"Device: {device}. Results: {results}.\n")


@pytest.mark.parametrize("options", ["-f csv", "-f csv-wide", "-f csv-instances", "-f csv-legacy", "--stats"])
def test_any_csv_comes_with_the_facts_of_its_run(write, options):
    assert {"run_info.csv", "agent_info.csv"} < write(full_profile(), options).keys()


@pytest.mark.parametrize("processes", [0, 1])
def test_nothing_recorded_still_gives_valid_files(write, processes):
    profile = make_profile(
        *[make_process()] * processes, counter_names=["SQ_WAVES"], traces=list(EVENT_SCHEMAS)
    )
    files = write(profile, EVERYTHING)
    for name, path in files.items():
        if name.endswith(".csv") and not name.endswith("_info.csv"):
            assert len(path.read_text().splitlines()) == 1, name
        elif name.endswith(".parquet"):
            assert pl.read_parquet(path).is_empty()
    assert [any(own["buffer_records"].values()) for own in json_processes(files["results.json"])] == [
        False
    ] * processes
    assert sql(files["results.db"], "select * from top") == []
    assert not any(packet.HasField("track_event") for packet in perfetto_packets(files))
    assert rdf_chunks(files["results.rdf"])[-1][0] == "RocprofpyRun"


@pytest.mark.parametrize("naming", ["", "-M", "-T", "--kernel-rename"])
def test_another_tools_file_may_give_only_names_and_counters(write, naming):
    files = write(bare_profile(), f"{naming} {EVERYTHING}")
    for found in kernel_names(files).values():
        assert found == ["a", "b", "a"]
    assert csv_column(files["kernel_trace.csv"], "Start_Timestamp") == [""] * 3
    assert sql(files["results.db"], "select value, grid_size from counters_collection") == [
        (1, None),
        (2, None),
        (3, None),
    ]
    (process,) = json_processes(files["results.json"])
    assert [counter["name"] for counter in process["counters"]] == ["SQ_WAVES"]
    assert [own["records"][0]["value"] for own in process["callback_records"]["counter_collection"]] == [
        1,
        2,
        3,
    ]


def test_another_tools_events_may_give_only_names_and_times(write):
    def source(schema):
        rows = [{"name": "known", "start_ns": 5, "end_ns": 9}, {"start_ns": 10}, {}]
        return lambda: iter([pl.DataFrame(rows, schema)])

    (bare,) = bare_profile().processes
    timed = next(bare.batches())
    timed = replace(
        timed,
        dispatches=timed.dispatches.with_columns(start_ns=pl.lit(1, pl.Int64), end_ns=pl.lit(2, pl.Int64)),
    )
    events = {kind: source(schema) for kind, schema in EVENT_SCHEMAS.items()}
    process = replace(bare, read_events=events, read_batches=lambda: iter([timed]))
    files = write(replace(bare_profile(), processes=[process], traces=list(events)), EVERYTHING)
    records = json_processes(files["results.json"])[0]["buffer_records"]
    for kind in events:
        assert csv_column(files[f"{kind}_trace.csv"], "Start_Timestamp") == ["5", "10", ""]
        assert [record["end_timestamp"] for record in records[kind]] == [9, None, None]
    assert sql(files["results.db"], "select count(*), sum(duration) from regions") == [(30, 40)]
    kinds = [packet.track_event.type for packet in perfetto_packets(files)]
    sliced = len(events) - 1  # every kind but allocations
    assert (kinds.count(1), kinds.count(2)) == (sliced * 2 + 3, sliced + 3)


def test_parquet_holds_the_profiles_own_tables(write):
    profile = full_profile()
    files = write(profile, "-f parquet")
    tables = {"dispatches": profile.dispatches, "counters": profile.counters}
    tables |= {kind: profile.events(kind) for kind in profile.traces}
    assert files.keys() == {f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        assert_frame_equal(pl.read_parquet(files[f"{name}.parquet"]), table.cast({pl.Categorical: pl.String}))


def test_a_real_run_with_awkward_ranges_arguments_and_folder(profiler, programs):
    profiler.folder /= os.fsdecode(b"a folder \xff")
    profiler.folder.mkdir()
    given = [b"=never closed", b'bad \xff\xfe "bytes",\nhere', b"x" * 5000]
    expected = [name.decode(errors="backslashreplace") for name in given]
    result = profiler.run(
        f"--sys-trace --pmc SQ_WAVES {EVERYTHING}", *programs["hip"], *map(os.fsdecode, given)
    )
    files = {path.name.removeprefix("out_"): path for path in result.folder.iterdir()}

    for form, found in messages(files).items():
        assert found == ["'" * (form == "csv") + expected[0], *expected[1:]]
    assert result.rows("marker_api_trace")[0]["End_Timestamp"] == ""
    assert result.json()[0]["metadata"]["command"][1:] == expected
    names = kernel_names(files)
    assert names["csv"].count(SAXPY) == 4
    assert all(found == names["csv"] for found in names.values())

    kinds = ("kernel", "hip_api", "hsa_api", "marker_api", "memory_copy")
    problems, slices, launchers = query(
        files["results.pftrace"].read_bytes(),
        "select name from stats where value > 0 and severity != 'info'",
        "select count(*) n from slice",
        "select a.name from flow join slice a on a.id = slice_out "
        "join slice b on b.id = slice_in where b.name like 'saxpy%'",
    )
    assert (problems, slices) == ([], [{"n": sum(len(result.rows(f"{kind}_trace")) for kind in kinds)}])
    assert launchers == [{"name": "hipLaunchKernel"}] * 4

    binaries = [
        (header[8:], data)
        for name, _, header, data in rdf_chunks(files["results.rdf"])
        if name == "CodeObject"
    ]
    assert any(b"saxpy" in data for _, data in binaries)
    for content_hash, data in binaries:
        assert hashlib.sha256(data).digest()[:16] == content_hash[::-1]


@pytest.mark.virtual_only
def test_device_wide_counters_reach_each_format_that_has_a_timeline(profiler, programs):
    result = profiler.run("--device-pmc SQ_WAVES -f csv json pftrace rocpd parquet", *programs["hsa"])
    files = {path.name.removeprefix("out_"): path for path in result.folder.iterdir()}
    found = [
        map(float, csv_column(files["device_counter_collection.csv"], "Counter_Value")),
        (interval["values"]["SQ_WAVES"] for interval in result.json()[0]["device_counters"]),
        (packet.track_event.double_counter_value for packet in perfetto_packets(files)),
        (value for (value,) in sql(files["results.db"], "select value from rocpd_device_counter")),
        pl.read_parquet(files["device_counters.parquet"])["SQ_WAVES"],
    ]
    assert list(map(sum, found)) == [4 * 16] * 5


@pytest.mark.parametrize("kind", RECORD_KINDS.values(), ids=list(RECORD_KINDS))
def test_each_kind_of_record_reaches_each_format_that_has_a_timeline(write, kind):
    whole = full_profile(rare=True)
    count = len(whole.events(kind.name))
    only = {kind.name: whole.processes[0].read_events[kind.name]}
    files = write(make_profile(make_process(read_events=only)), EVERYTHING)
    assert len(csv_rows(files[f"{kind.file_stem}.csv"])) == count > 0
    assert len(pl.read_parquet(files[f"{kind.name}.parquet"])) == count
    assert len(json_processes(files["results.json"])[0]["buffer_records"][kind.name]) == count
    assert sql(files["results.db"], "select count(*) from rocpd_event") == [(count,)]
    assert any(packet.HasField("track_event") for packet in perfetto_packets(files))
    assert kind.stats_domain in csv_column(files["domain_stats.csv"], "Name")


def test_processes_that_share_a_pid_are_told_apart_in_every_csv(write):
    [process] = full_profile().processes
    hosts = [replace(process, host={"hostname": name}) for name in ("a", "b")]
    files = write(make_profile(*hosts), "-f csv csv-wide csv-instances")
    tables = [path for name, path in files.items() if not name.endswith("_info.csv")]
    assert len(tables) > 8
    for path in tables:
        assert set(csv_column(path, "Process_Key")) == {"a:100", "b:100"}


def test_no_file_holds_a_token_of_the_command_line_but_the_capture(profiler, programs):
    program = [
        "env",
        "WANDB_API_KEY=hush1",
        "sh",
        "-c",
        shlex.join(map(str, programs["hsa"])),
        "--hf-token=hush2",
        "--password",
        "hush3",
    ]
    result = profiler.run(f"--kernel-trace --pmc SQ_WAVES {EVERYTHING} html", *program)
    shared = [path for path in result.folder.iterdir() if path.is_file()]
    assert len(shared) > 12
    assert [path.name for path in shared if b"hush" in path.read_bytes()] == []
    assert any(b"--hf-token=***" in path.read_bytes() for path in shared)
    assert any(b"--hf-token=hush2" in path.read_bytes() for path in result.folder.glob("*capture/*.json"))
