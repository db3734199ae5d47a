"""A run that lost anything is never complete, and a folder of several runs is never one."""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support.profiler import Profiler

import rocprofpy
from rocprofpy._loading import load
from rocprofpy.hsa.pyhsa._records import dispatch_record_t

pytestmark = pytest.mark.virtual_only
PAGE, HEADER_BYTES, NOBODY = 4096, 64, 65534


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, steps):
    profiler = Profiler(tmp_path_factory.mktemp("recorded"), "virtual")
    script = f"{steps} launch:200; {steps} launch:1"
    return profiler.run("--pmc SQ_WAVES --hip-trace --kernel-trace", "sh", "-c", script).folder


@pytest.fixture
def capture(recorded, tmp_path):
    return shutil.copytree(recorded / "out_capture", tmp_path / "run" / "out_capture")


def changed(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def zero_a_page(path):
    with path.open("r+b") as file:
        file.seek(PAGE)
        file.write(bytes(PAGE))


@pytest.mark.parametrize("pattern", ["code/*.hsaco", "pass-1/*/code.json"])
def test_zeroed_code_is_a_loss(capture, pattern):
    assert not load(capture).partial
    path = next(capture.glob(pattern))
    path.write_bytes(bytes(path.stat().st_size))
    assert any(str(path) in loss for loss in load(capture).losses)


def as_ranks(capture, folder, ranks, size):
    for rank in ranks:
        copy = shutil.copytree(capture, folder / f"{rank}-{len(list(folder.glob('*')))}_capture")
        changed(copy / "capture.json", rank=rank, job_size=size)
    return folder


def test_an_untouched_capture_is_complete(capture):
    profile = load(capture)
    assert (profile.partial, profile.warnings, profile.dispatch_count) == (False, [], 201)


@pytest.mark.parametrize(
    "piece", ["pass-1/process-2", "pass-1/process-1/samples-0.bin", "pass-1/process-1/calls.bin", "code/*"]
)
def test_a_missing_piece_is_named(capture, piece):
    path = next(capture.glob(piece))
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert load(capture).losses == [f"The capture is damaged: {path} is missing. The rest of it was read."]


def test_zeroed_dispatches_are_counted(capture):
    zero_a_page(capture / "pass-1/process-1/dispatches.bin")
    profile = load(capture)
    assert (profile.partial, profile.dispatch_count) == (True, 137)
    assert "has lost 64 of its 200 dispatches" in profile.losses[0]


def test_zeroed_samples_are_empty_and_never_zero(capture):
    zero_a_page(capture / "pass-1/process-1/samples-0.bin")
    profile = load(capture)
    assert "samples-0.bin is not as it was recorded" in profile.losses[0]
    assert set(profile.counters["SQ_WAVES"]) == {1}
    assert 100 < len(profile.counters) < 201


@pytest.mark.parametrize("name", ["strings", "kernels", "code_objects"])
def test_records_that_found_no_room_are_a_loss(capture, name):
    with (capture / f"pass-1/process-1/{name}.bin").open("r+b") as file:
        file.seek(24)
        file.write((3).to_bytes(8, "little"))
    changed(capture / "capture.json", contents=[])
    assert "dropped 3 records" in load(capture).losses[0]


def test_a_program_that_failed_is_neither_passed_nor_saved(capture, cli):
    changed(capture / "capture.json", exit_statuses=[1])
    assert load(capture).losses == ["The program ended with status 1, so the results are partial."]
    cli("check", capture, "--save-baseline", "kept.json", status=2)
    assert not Path("kept.json").exists()


@pytest.mark.parametrize(("end", "is_lost"), [("_exit:0", False), ("signal:9", True)])
def test_a_worker_that_ends_by_exit_has_lost_nothing_and_a_killed_one_has(profiler, steps, end, is_lost):
    result = profiler.run("--pmc SQ_WAVES", "sh", "-c", f"{steps} launch:2 {end}; true")
    assert (result.counter(), result.profile().partial) == ([1, 1], is_lost)


def test_impossible_times_are_swapped_and_shifted(capture):
    before = load(capture).dispatches
    path = capture / "pass-1/process-1/dispatches.bin"
    records = np.memmap(path, np.dtype(dispatch_record_t), "r+", HEADER_BYTES, (2,))
    records["start"][0], records["end"][0] = records["end"][0], records["start"][0]
    records["start"][1] -= 10**9
    records["end"][1] -= 10**9
    records.flush()
    changed(capture / "capture.json", contents=[])
    profile = load(capture)
    swapped, shifted = profile.dispatches.head(2).rows(named=True)
    assert swapped == before.row(0, named=True)
    launch = profile.events("hip_api").filter(correlation_id=shifted["correlation_id"])
    assert shifted["start_ns"] == launch["start_ns"][0]
    assert shifted["end_ns"] - shifted["start_ns"] == before["end_ns"][1] - before["start_ns"][1]
    assert profile.warnings[0].startswith("The GPU timed 2 of the dispatches")


def test_missing_ranks_are_named(capture, tmp_path):
    job = as_ranks(capture, tmp_path / "job", [0, 1], size=4)
    assert load(job).losses[0].startswith("Ranks 2 and 3 of 4 are missing.")
    assert not load(job, ranks=[1]).partial
    whole = load(as_ranks(capture, job, [2, 3], size=4))
    assert (whole.partial, whole.run_count) == (False, 1)


@pytest.mark.parametrize(("local_size", "losses"), [(3, 0), (2, 1)])
def test_a_rank_that_used_no_gpu_is_not_missing_but_one_on_another_host_is(capture, local_size, losses):
    for rank, path in enumerate(sorted(capture.glob("pass-1/*/process.json"))):
        changed(path, place={"rank": rank, "size": 3, "local_size": local_size})
    assert len(load(capture).losses) == losses


def test_ranks_with_one_host_name_and_pid_have_different_keys(capture, tmp_path):
    profile = load(as_ranks(capture, tmp_path / "job", [0, 1], size=2))
    assert len(profile.dispatches.join(profile.counters, ["process_key", "dispatch_id"])) == 402


@pytest.mark.parametrize("ranks", [[None, None], [0, 1, 0, 1]])
def test_repeated_runs_are_added_up_only_when_each_is_named(capture, tmp_path, ranks):
    folder = as_ranks(capture, tmp_path / "twice", ranks, size=2)
    for number, path in enumerate(sorted(folder.iterdir(), key=lambda own: own.name.split("-")[1])):
        changed(path / "capture.json", boot_time_ns=number * 10**9)
    with pytest.raises(rocprofpy.RocprofpyError, match=r"holds 2 separate runs.*rocprofpy diff"):
        load(folder)
    assert load(sorted(folder.iterdir())).run_count == 2


@contextmanager
def locked(folder):
    """Root opens any folder, so there the reader becomes someone else."""
    folder.chmod(0)
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o700)


def test_the_files_beside_another_users_capture_are_read(recorded):
    load(recorded / "out_kernel_trace.csv")  # which imports all that reading needs
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(recorded, Path(name), dirs_exist_ok=True)
        with locked(folder / "out_capture"):
            profile = load(folder)
    assert (profile.dispatch_count, profile.device) == (201, "virtual")
    assert profile.warnings[0].startswith("Only its owner may open")
