"""Jobs of several ranks, under real Open MPI."""

import shutil
import subprocess

import pytest
from support.profiler import COMMAND
from support.rocm import require

pytestmark = pytest.mark.virtual_only
TWO_PASSES = ["--pmc", "SQ_WAVES", "TA_FLAT_WAVEFRONTS", "TA_FLAT_READ_WAVEFRONTS", "TA_TOTAL_WAVEFRONTS"]


@pytest.fixture
def mpirun():
    require(shutil.which("mpirun"), "Open MPI")
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n"]


@pytest.fixture
def program(runtime, mpirun):
    compiling, linking = (
        subprocess.check_output(["mpicc", f"--showme:{step}"], text=True).split()
        for step in ("compile", "link")
    )
    ranks = runtime.hsa_program("hsa_ranks.c", *compiling, libraries=linking)
    return [ranks, runtime.code_object("kernels.hip"), "in_turn"]


def test_each_rank_has_a_capture_and_report_merges_them_on_one_clock(profiler, mpirun, program):
    options = ["run", "--pmc", "SQ_WAVES", "--kernel-trace", "-d", "out", "-o", "job", "-f", "csv"]
    job = [*mpirun, "4", *COMMAND, *options, "--", *program]
    subprocess.run(job, cwd=profiler.folder, check=True, timeout=120)
    captures = sorted(path.name for path in profiler.folder.glob("out/*_capture"))
    assert captures == [f"job-rank{rank}_capture" for rank in range(4)]
    merged = profiler.command("report", "out", "-f", "csv", "-d", ".", "-o", "out")
    rows = sorted(merged.rows("counter_collection"), key=lambda row: int(row["Start_Timestamp"]))
    assert [float(row["Counter_Value"]) for row in rows] == [4, 3, 2, 1]
    assert len({row["Process_Id"] for row in rows}) == 4


def test_several_passes_in_one_rank_are_refused_beforehand(profiler):
    rank = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "4"}
    assert "--rotate" in profiler.run(TWO_PASSES, "touch", "started", env=rank, status=2).stderr
    assert list(profiler.folder.iterdir()) == []


def test_several_passes_of_a_whole_job(profiler, mpirun, program):
    result = profiler.run(TWO_PASSES, *mpirun, "2", *program)
    assert sorted(result.counter()) == [1, 2]
    assert result.counter("TA_TOTAL_WAVEFRONTS") == result.counter()
    assert result.counter("TA_FLAT_WAVEFRONTS") == result.counter()
    assert "runs differ" not in result.stderr
