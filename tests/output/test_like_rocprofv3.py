"""Real runs, beside what AMD's profilers wrote for the same options and programs like ours."""

import re
from functools import cache

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace
from support.outputs import csv_rows, json_processes, open_database, sql
from support.reference import REFERENCE, needs_reference

pytestmark = needs_reference

SAMPLES = REFERENCE / "rocprofv3-output"
RUNS = {
    "kernel-trace": ("hsa", "--kernel-trace --stats -f csv json pftrace"),
    "pmc": ("hsa", "--pmc SQ_WAVES -f csv json pftrace"),
    "pmc-derived": ("hsa", "--pmc SQ_WAVES_sum VALUInsts GPU_UTIL -f csv json"),
    "pmc-two-passes": ("hsa", f"-i {SAMPLES}/pmc-two-passes/input.txt -f csv"),
    "hsa-trace": ("hsa", "--hsa-trace --kernel-trace --stats -f csv json pftrace"),
    "hip-trace": (
        "hip",
        "--hip-trace --kernel-trace --memory-copy-trace --memory-allocation-trace --stats --summary "
        "--summary-output-file summary -f csv json pftrace",
    ),
    "marker-trace": ("markers", "--marker-trace --stats -f csv json pftrace"),
    "rocpd": ("hip", "--hip-trace --kernel-trace --memory-copy-trace --pmc SQ_WAVES -f rocpd"),
    "legacy-rocprof/pmc": ("hsa", f"-i {SAMPLES}/legacy-rocprof/pmc/input.txt -f csv-legacy"),
}
# docs/formats.md lists these as differences.
NOT_RECORDED = re.compile(r"\.(host_functions\[\]|strings\.(callback_records|code_object_\w+)\[\])")
MAY_BE_NULL = re.compile(r"\.(config\.|node\.(machine_id|domain_name)|agents\[\]\.)")


def runs_with(word):
    return pytest.mark.parametrize(
        "name", [name for name, (_, options) in RUNS.items() if word in options.split()]
    )


@pytest.fixture(scope="module")
def ours(shared_profiler, programs):
    return cache(lambda name: shared_profiler.run(RUNS[name][1], *programs[RUNS[name][0]]).folder)


def cell_forms(line):
    forms = ('"0x[0-9a-f]{16}"', r'"Agent \d+"', '".*"', r"\d+", r"\d+\.\d+(e[-+]\d\d)?", ".*")
    cells = re.findall(r'(?:^|,)("[^"]*"|[^,]*)', line)
    return [next(form for form in forms if re.fullmatch(form, cell)) for cell in cells]


def test_hip_calls_have_the_same_arguments(ours):
    def described(folder):
        [process] = json_processes(folder / "out_results.json")
        names = process["strings"]["buffer_records"]
        return {
            names[call["kind"]]["operations"][call["operation"]]: [
                (
                    own["type"].replace("18rocprofiler_dim3_t", "4dim3"),
                    own["name"],
                    re.sub(r"0x\w+|\d+", "N", own["value"]),
                )
                for own in call["args"]
                if not own["name"].startswith("*")
            ]
            for call in process["buffer_records"]["hip_api"]
        }

    theirs, found = described(SAMPLES / "hip-trace"), described(ours("hip-trace"))
    del theirs["__hipRegisterFunction"]  # whose uint3 is a template there
    assert len(theirs) > 10
    assert {name: found[name] for name in theirs} == theirs


@runs_with("csv")
def test_csv_files_have_the_same_names_headers_and_kinds_of_cell(ours, name):
    theirs = {path.name: path for path in (SAMPLES / name).rglob("*.csv")}
    assert {path.name for path in ours(name).glob("*.csv")} == {*theirs, "out_run_info.csv"}
    for file, path in theirs.items():
        their_lines, our_lines = path.read_text().splitlines(), (ours(name) / file).read_text().splitlines()
        assert our_lines[0] == their_lines[0]
        if file == "out_agent_info.csv":  # what the driver does not publish is empty here
            assert all(
                own in (other, ".*")
                for own, other in zip(cell_forms(our_lines[-1]), cell_forms(their_lines[-1]), strict=True)
            )
        elif (
            file != "out_marker_api_stats.csv"
        ):  # its first row holds quotes, which rocprofv3 fails to escape
            assert cell_forms(our_lines[1]) == cell_forms(their_lines[1]), file


@pytest.mark.parametrize(
    ("name", "file", "columns"),
    [
        (
            "kernel-trace",
            "kernel_trace",
            "Kind Agent_Id Queue_Id Stream_Id Dispatch_Id Grid_Size_X Grid_Size_Y",
        ),
        ("pmc", "counter_collection", "Correlation_Id Grid_Size Workgroup_Size Counter_Name Counter_Value"),
        ("hip-trace", "memory_copy_trace", "Kind Direction Source_Agent_Id Destination_Agent_Id"),
        ("hip-trace", "domain_stats", "Name"),
        ("hip-trace", "memory_allocation_stats", "Name"),
        ("marker-trace", "domain_stats", "Name Calls MinNs"),
    ],
)
@pytest.mark.virtual_only
def test_values_that_do_not_depend_on_the_machine_are_equal(ours, name, file, columns):
    def values(folder):
        return sorted(
            [row[column] for column in columns.split()] for row in csv_rows(folder / f"out_{file}.csv")
        )

    assert values(ours(name)) == values(SAMPLES / name)


def test_the_same_hip_calls_are_counted(ours):
    def calls(folder):
        return {row["Name"]: row["Calls"] for row in csv_rows(folder / "out_hip_api_stats.csv")}

    assert calls(ours("hip-trace")).items() >= calls(SAMPLES / "hip-trace").items()


def test_the_summary_has_the_same_frame(ours):
    mine, theirs = (
        (folder / "out_summary.txt").read_text() for folder in (ours("hip-trace"), SAMPLES / "hip-trace")
    )
    assert mine.splitlines()[:5] == theirs.splitlines()[:5]
    assert {len(line) for line in mine.splitlines() if line.startswith("|")} == {len(theirs.splitlines()[5])}


def typed_paths(value, path=""):
    yield path, type(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from typed_paths(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from typed_paths(item, f"{path}[]")


@runs_with("json")
@pytest.mark.virtual_only
def test_json_has_every_key_with_the_same_type(ours, name):
    mine, theirs = (
        set(typed_paths(json_processes(folder / "out_results.json")))
        for folder in (ours(name), SAMPLES / name)
    )
    lacking = {
        (path, kind)
        for path, kind in theirs - mine
        if not NOT_RECORDED.search(path) and not (MAY_BE_NULL.search(path) and (path, type(None)) in mine)
    }
    assert not lacking, "\n".join(map(str, sorted(lacking, key=str)))


@runs_with("json")
def test_json_numbers_kinds_and_operations_alike(ours, name):
    mine, theirs = (
        json_processes(folder / "out_results.json")[0]["strings"]["buffer_records"]
        for folder in (ours(name), SAMPLES / name)
    )
    assert [kind["kind"] for kind in mine] == [kind["kind"] for kind in theirs]
    for own, other in zip(mine, theirs, strict=True):
        if own["kind"] not in ("HIP_RUNTIME_API_EXT", "OMPT"):
            common = min(len(own["operations"]), len(other["operations"]))
            assert own["operations"][:common] == other["operations"][:common]


def perfetto_vocabulary(path):
    words = set()
    for packet in Trace.FromString(path.read_bytes()).packet:
        interned = packet.interned_data
        words |= {entry.name for entry in (*interned.debug_annotation_names, *interned.event_categories)}
        if packet.track_descriptor.HasField("counter"):
            words.add(packet.track_descriptor.name or packet.track_descriptor.static_name)
    return words


@runs_with("pftrace")
@pytest.mark.virtual_only
def test_perfetto_has_the_same_categories_arguments_and_counter_tracks(ours, name):
    mine, theirs = (
        perfetto_vocabulary(folder / "out_results.pftrace") for folder in (ours(name), SAMPLES / name)
    )
    assert theirs
    assert theirs - mine <= {"ancestor_id", "stream_ID"}


def views(path):
    with open_database(path) as database:
        names = [name for (name,) in database.execute("select name from sqlite_master where type = 'view'")]
        return {
            name: [column[0] for column in database.execute(f"select * from {name}").description]
            for name in names
        }


def test_rocpd_has_the_same_views_with_the_same_columns(ours):
    assert views(ours("rocpd") / "out_results.db") == views(SAMPLES / "rocpd" / "out_results.db")


@pytest.mark.parametrize(
    "statement",
    [
        "select category, name, agent_abs_index, workgroup_x, region from kernels where name like 'sax%'",
        "select category, name, size, src_agent_type, dst_device, stream_name from memory_copies order by 2",
        "select category, name, count(*) from regions where name like 'hip%' group by 1, 2",
        "select distinct counter_name, component, block, value_type, is_derived from counters_collection",
        "select name, total_calls from top_kernels where name like 'saxpy%'",
        "select count(*) from pmc_events where name like 'saxpy%'",
        "select agent_id, type from busy",
    ],
)
@pytest.mark.virtual_only
def test_rocpd_answers_alike(ours, statement):
    theirs = sql(SAMPLES / "rocpd" / "out_results.db", statement)
    assert theirs
    assert sql(ours("rocpd") / "out_results.db", statement) == theirs


def test_amds_own_views_give_the_same_rows_from_our_tables(ours, tmp_path):
    """AMD's tools replace a database's views with their own."""
    mine = ours("rocpd") / "out_results.db"
    definitions = "select name, sql from sqlite_master where type = 'view' and name not like 'rocpd%'"
    with open_database(mine) as database:
        for name, definition in sql(SAMPLES / "rocpd" / "out_results.db", definitions):
            database.execute(definition.replace(f"VIEW `{name}`", f"TEMP VIEW amd_{name}", 1))
            rows = database.execute(f"select * from amd_{name}").fetchall()
            assert sorted(rows, key=repr) == sorted(sql(mine, f"select * from {name}"), key=repr), name


@pytest.mark.virtual_only
def test_legacy_csv_has_rocprofs_columns_and_values(ours):
    mine = csv_rows(ours("legacy-rocprof/pmc") / "out_results.csv")
    theirs = csv_rows(SAMPLES / "legacy-rocprof" / "pmc" / "out.csv")
    assert list(mine[0]) == [*theirs[0], "DurationNs"]
    for column in "Index", "gpu-id", "grd", "wgr", "wave_size", "SQ_WAVES", "Wavefronts":
        assert [row[column] for row in mine] == [row[column] for row in theirs]
