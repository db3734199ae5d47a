"""ROCTx marks, ranges and pauses, and collection periods."""

import os
import subprocess

import pytest
from support.rocm import PROGRAMS

NESTED = "push=outer mark=here launch=1 push=inner launch=2 pop start=free launch=3 pop stop launch=4"


@pytest.fixture
def play(hsa):
    return lambda script, library="": hsa("markers", "play", library, *script.split())


@pytest.fixture(params=["libroctx64.so.4", "librocprofiler-sdk-roctx.so"])
def roctx(request, tmp_path_factory):
    """AMD's own libroctx64 on ROCm 7. Otherwise a library with AMD's name and symbols."""
    if request.config.getoption("--rocm7") and "roctx64" in request.param:
        return subprocess.check_output(["cc", f"-print-file-name={request.param}"], text=True).strip()
    library = tmp_path_factory.getbasetemp() / request.param
    versioned = ["-Wl,--default-symver"] if "roctx64" in request.param else []
    compiler = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{request.param}", *versioned]
    subprocess.run([*compiler, PROGRAMS / "roctx_stand_in.c", "-o", library], check=True)
    return str(library)


def check_nested(result):
    assert result.stdout.split() == ["0", "1", "1", "0"]
    rows = result.rows("marker_api_trace")
    times = {row["Function"]: (int(row["Start_Timestamp"]), int(row["End_Timestamp"])) for row in rows}
    assert sorted(times) == ["free", "here", "inner", "outer"]
    outer, here, inner, free = (times[name] for name in ("outer", "here", "inner", "free"))
    assert outer[0] <= here[0] == here[1] <= inner[0] < inner[1] <= free[0] < outer[1] < free[1]
    assert result.profile().dispatches["range_path"].to_list() == [
        "outer",
        "outer > inner",
        "outer > free",
        None,
    ]


def test_a_program_that_looks_roctx_up_with_none_installed(profiler, play):
    check_nested(profiler.run("--marker-trace --kernel-trace", *play(NESTED)))


def test_a_program_that_opens_roctx_itself(profiler, play, roctx):
    check_nested(profiler.run("--marker-trace --kernel-trace", *play(NESTED, roctx)))


def test_a_program_that_is_linked_to_roctx(profiler, runtime, play, roctx):
    linking = [roctx, f"-Wl,-rpath,{os.path.dirname(roctx)}"]  # noqa: PTH120
    program = runtime.hsa_program("hsa_markers.c", "-DLINKED", libraries=linking)
    check_nested(profiler.run("--marker-trace --kernel-trace", program, *play(NESTED)[1:]))


def test_markers_need_no_gpu_work_and_need_not_be_closed(profiler, play):
    result = profiler.run("--marker-trace", *play("pop push=open"))
    assert result.stdout.split() == ["-1", "0"]
    assert result.profile().events("marker_api").select("name", "end_ns").rows() == [("open", None)]
    assert "No kernel" not in result.stderr


def test_nothing_is_collected_while_paused(profiler, play):
    script = "launch=1 pause launch=2 mark=unseen resume launch=3"
    result = profiler.run("--marker-trace --pmc SQ_WAVES", *play(script))
    assert result.counter() == [1, 3]
    assert [row["Function"] for row in result.rows("marker_api_trace")] == [
        "roctxProfilerPause",
        "roctxProfilerResume",
    ]


def test_iterations_count_only_within_selected_regions(profiler, play):
    script = "launch=1 launch=2 resume launch=3 pause launch=4 resume launch=5 launch=6"
    result = profiler.run("--selected-regions --pmc SQ_WAVES --kernel-iteration-range 2", *play(script))
    assert result.counter() == [5]


def test_selected_regions_without_a_resume_says_so(profiler, play):
    assert "roctxProfilerResume" in profiler.run("--selected-regions", *play("launch=1")).stderr


def test_kernels_take_the_name_of_their_range(profiler, play):
    result = profiler.run("--kernel-rename --pmc SQ_WAVES", *play(NESTED))
    names = [row["Kernel_Name"] for row in result.rows("counter_collection")]
    assert names == ["outer", "inner", "free", "empty"]


def test_a_collection_period(profiler, play):
    script = "launch=1 until=3010 launch=2 until=4010 launch=3"
    options = "-P 3000:1000:1 --collection-period-unit msec --pmc SQ_WAVES --marker-trace"
    result = profiler.run(options, *play(script))
    assert result.counter() == [2]
