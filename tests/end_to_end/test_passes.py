"""Several passes, rotation, filters and input files."""

import json
import os
import shlex

import pytest
from support.reference import REFERENCE, needs_reference

# A block of TA holds two counters, so these need two passes.
THREE = ["TA_FLAT_WAVEFRONTS_sum", "TA_FLAT_READ_WAVEFRONTS_sum", "TA_FLAT_ATOMIC_WAVEFRONTS_sum"]
TWO_PASSES = f"--pmc SQ_WAVES {' '.join(THREE)}"


@pytest.fixture
def sequence(system_runtime):
    """A command line that launches kernel:waves in turn."""
    program = [system_runtime.hsa_program("hsa_dispatches.c"), system_runtime.code_object("kernels.hip")]
    return lambda launches: [*map(str, program), "sequence", *launches.split()]


def by_pass(first, later):
    """A program that does one thing on its first run and another afterwards."""
    return ["sh", "-c", f"if test -e ran; then {later}; else touch ran; {first}; fi"]


def counted(result):
    return [(row["Kernel_Name"], int(row["Dispatch_Id"])) for row in result.rows("counter_collection")]


def test_passes_are_merged_into_one_table(profiler, hsa):
    program = hsa("dispatches", "sequence", "count_items:3", "empty:2", "count_items:5")
    result = profiler.run(f"{TWO_PASSES} -f csv csv-wide", *program)
    assert "Pass 2 of 2" in result.stderr
    assert result.counter() == [3, 2, 5]
    assert [result.counter(name) for name in THREE] == [[3, 0, 5], [0, 0, 0], [3, 0, 5]]


def test_runs_that_differ_leave_gaps_and_say_so(profiler, sequence):
    runs = [shlex.join(sequence(words)) for words in ("count_items:3 empty:2", "count_items:9 count_items:3")]
    (profiler.folder / "in.txt").write_text("pmc: SQ_WAVES\npmc: TA_FLAT_WAVEFRONTS_sum")
    result = profiler.run("-i in.txt", *by_pass(*runs))
    assert result.counter() == [3, 2, None]
    assert result.counter("TA_FLAT_WAVEFRONTS_sum") == [3, None, 9]
    assert "pass 2 lacks 1 dispatch" in result.stderr
    assert "pass 1 lacks 1 dispatch" in result.stderr


def test_a_failing_pass_stops_the_run_and_keeps_what_was_collected(profiler, sequence):
    (profiler.folder / "in.txt").write_text("pmc: SQ_WAVES\npmc: SQ_INSTS_VALU\npmc: SQ_INSTS_SALU")
    result = profiler.run("-i in.txt", *by_pass(shlex.join(sequence("empty:2")), "exit 5"), status=5)
    assert "Pass 2 of 3 ended with status 5" in result.stderr
    assert "Pass 3" not in result.stderr
    assert (result.counter(), result.counter("SQ_INSTS_SALU")) == ([2], [None])
    assert result.run_info()["Results"] == "partial"


@pytest.mark.parametrize("piped", [True, False])
def test_every_pass_gets_the_whole_input(profiler, sequence, piped):
    text = "x" * 300_000
    (profiler.folder / "input").write_text(text)
    with (profiler.folder / "input").open() as file:
        source = {"input": text} if piped else {"stdin": file}
        result = profiler.run(TWO_PASSES, "sh", "-c", f"wc -c; {shlex.join(sequence('empty:1'))}", **source)
    assert result.stdout.split() == ["300000"] * 2


def test_a_pipe_that_stays_silent_holds_nothing_up(profiler, sequence):
    reading, writing = os.pipe()
    assert profiler.run(TWO_PASSES, *sequence("empty:4"), stdin=reading).counter() == [4]
    os.close(reading)
    os.close(writing)


def test_single_pass_names_the_full_block(profiler):
    assert " TA " in profiler.run(f"{TWO_PASSES} --single-pass", "true", status=2).stderr


def test_groups_rotate_over_each_kernels_launches(profiler, sequence):
    job = {"pmc_groups": [["SQ_WAVES"], ["TA_FLAT_WAVEFRONTS_sum"]], "pmc_group_interval": 2}
    (profiler.folder / "in.json").write_text(json.dumps({"jobs": [job]}))
    result = profiler.run("-i in.json", *sequence("count_items:1 empty:7 " + "count_items:2 " * 4))
    assert "Pass" not in result.stderr
    assert result.counter() == [1, 7, 2, None, None, None]
    assert result.counter("TA_FLAT_WAVEFRONTS_sum") == [None, None, None, 2, 2, 2]


def test_rotate_runs_the_program_once(profiler, sequence):
    result = profiler.run(f"{TWO_PASSES} --rotate", *by_pass(shlex.join(sequence("empty:2 " * 2)), "exit 1"))
    for name in "SQ_WAVES", *THREE:
        assert result.counter(name).count(None) == 1


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ("--kernel-include-regex ^emp", [1, 3, 5]),
        ("--kernel-include-regex empty|busy --kernel-exclude-regex emp", [2, 6]),
        ("--kernel-iteration-range [2-3]", [3, 5, 6]),
        ("--kernel-iteration-range 1 3 --kernel-include-regex empty", [1, 5]),
        ("--dispatch-range 1:4", [2, 3, 4]),
        ("--gpu 0", [1, 2, 3, 4, 5, 6]),
    ],
)
def test_filters_choose_what_is_counted_but_not_what_is_traced(profiler, sequence, options, ids):
    program = sequence("empty:1 busy:2 empty:3 set_flag:4 empty:5 busy:6")
    result = profiler.run(f"--pmc SQ_WAVES --kernel-trace {options}", *program)
    assert result.counter() == ids
    assert len(result.kernels()) == 6
    [samples] = result.folder.rglob("samples-*.bin")
    assert int.from_bytes(samples.read_bytes()[16:24], "little") == len(ids)  # no others were read


@pytest.mark.virtual_only
def test_the_gpu_filter(profiler, hsa):
    profiler.device = "virtual:gfx90a,gfx90a"
    assert profiler.run("--pmc SQ_WAVES --gpu 1", *hsa("dispatches", "every_gpu")).counter() == [2]


def test_a_filter_that_matches_nothing_is_not_silent(profiler, sequence):
    result = profiler.run("--pmc SQ_WAVES --kernel-include-regex gemm", *sequence("empty:1"))
    assert "(kernels matching gemm) matched no dispatch" in result.stderr


def test_a_text_file_as_windows_saves_it(profiler, sequence):
    text = "\ufeff# Waves\r\nPMC :\tsq_waves,\r\nrange: 1:4\r\nkernel: empty\r\n"
    (profiler.folder / "in.txt").write_bytes(text.encode())
    result = profiler.run("-i in.txt", *sequence("empty:1 empty:2 busy:3 empty:4 empty:5"))
    assert counted(result) == [("empty", 2), ("empty", 4)]


def test_a_job_file_chooses_traces_and_outputs(profiler, sequence):
    job = "jobs:\n- pmc: [SQ_WAVES]\n  hsa_trace: true\n  rccl_trace: false\n  output_file: mine\n"
    (profiler.folder / "in.yaml").write_text(job + "  output_format: [perfetto, CSV]\n")
    assert profiler.command("run", "-i", "in.yaml", "--", *sequence("empty:1")).status == 0
    names = {path.name for path in profiler.folder.iterdir()}
    assert {"mine_results.pftrace", "mine_hsa_api_trace.csv", "mine_counter_collection.csv"} <= names
    assert "mine_results.json" not in names
    (profiler.folder / "in.yaml").write_text(job + "  output_format: [ctf]\n")
    assert "in.yaml:6: There is no output format" in profiler.command("run", "-i", "in.yaml", "true").stderr


def test_a_metric_defined_on_the_spot(profiler, sequence):
    options = ["--metric", "Half=reduce(SQ_WAVES,sum)/2", "--metric", "Never=SQ_WAVES/SQ_INSTS_LDS"]
    result = profiler.run(options, *sequence("empty:3"))
    assert (result.counter("Half"), result.counter("Never")) == ([1.5], [None])


@pytest.mark.virtual_only
def test_a_counter_that_the_virtual_gpu_lacks_is_empty(profiler, sequence):
    result = profiler.run("--pmc SQ_WAVES GRBM_GUI_ACTIVE", *sequence("empty:3"))
    assert "cannot give GRBM_GUI_ACTIVE; left empty" in result.stderr
    assert (result.counter(), result.counter("GRBM_GUI_ACTIVE")) == ([3], [None])
    assert "cannot give" in profiler.run("--pmc GRBM_GUI_ACTIVE", "true", status=2).stderr


def test_a_dry_run_prints_the_plan(profiler):
    options = ["run", "--dry-run", "--arch", "gfx942", *TWO_PASSES.split()]
    passes = json.loads(profiler.command(*options, "--json").stdout)["passes"]
    assert len(passes) == 2
    assert sorted(name for planned in passes for name in planned["names"]) == sorted(["SQ_WAVES", *THREE])
    assert "Pass 2 of 2" in profiler.command(*options).stdout
    assert list(profiler.folder.iterdir()) == []


@needs_reference
@pytest.mark.virtual_only
@pytest.mark.parametrize(
    ("name", "counter"),
    [("roofline_indented_empty_filters.txt", "WriteSize"), ("jacobi_commented_pass.txt", "Wavefronts")],
)
def test_a_users_file_runs(profiler, sequence, name, counter):
    result = profiler.run(["-i", REFERENCE / "data/user-inputs" / name], *sequence("count_items:3"))
    [value] = result.counter(counter)
    assert value is not None


def test_list_counters(profiler):
    def listed(*words):
        ended = profiler.command("list-counters", "--arch", "gfx90a", "--json", *words)
        return {entry["name"]: entry for entry in json.loads(ended.stdout)}

    assert listed("sq_waves")["SQ_WAVES"]["virtual_gpu"] == "exact"
    assert "SQ_LDS_BANK_CONFLICT" in listed("bank")
    assert listed("--block", "grbm")["GRBM_COUNT"]["virtual_gpu"] == "unavailable"
    assert "SQ_WAVES" not in listed("--block", "TCC")
    assert listed("TCC_HIT")["TCC_HIT"]["dimensions"] == ["DIMENSION_INSTANCE"]
    explained = profiler.command("list-counters", "--arch", "gfx90a", "--explain", "FetchSize").stdout
    assert "TCC_EA_RDREQ_32B" in explained
