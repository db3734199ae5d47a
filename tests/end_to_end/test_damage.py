"""A full disk, and captures that are cut short or damaged."""

import os
import random
import shutil
import socket
from contextlib import closing, suppress

import pytest

from rocprofpy import RocprofpyError
from rocprofpy.capture._reader import read_capture
from rocprofpy.hsa.shim._server import Server

HEADER_BYTES, RECORD_BYTES = 64, 64


def test_a_full_disk_stops_the_recording_and_not_the_program(profiler, hsa):
    # The limit fails the same calls that a full disk does, and needs no mount.
    limited = ["sh", "-c", 'ulimit -f 512; exec "$@"', "sh"]
    result = profiler.run("--pmc SQ_WAVES --kernel-trace", *limited, *hsa("schedules", "flood", 256, 9000))
    assert result.stderr.count("recording stops and the program runs on") == 1
    kept = len(result.kernels())
    assert 1000 < kept < 9000
    assert result.counter() == [n % 7 + 1 for n in range(len(result.counter()))]
    assert f"dropped {9000 - len(result.counter())} records" in result.stderr
    assert result.run_info()["Results"] == "partial"


def test_a_disk_that_is_full_already_is_refused_before_the_launch(profiler):
    profiler.entry = ["sh", "-c", 'ulimit -f 32; exec "$@"', "sh", *profiler.entry]
    assert "Cannot write to the folder" in profiler.run("", "touch", "started", status=2).stderr
    assert list(profiler.folder.iterdir()) == []


def test_a_capture_that_cannot_be_made_leaves_the_program_running(profiler, hsa):
    """The process id is known only after the launch, and here it leads into a file."""
    script = 'touch $(seq $(($$ + 1)) $(($$ + 2000))) $(seq 300 2300); exec "$@"'
    profiler.entry = ["sh", "-c", script, "sh", *profiler.entry]
    result = profiler.run("-d %pid%", *hsa("lifetimes", "in_two_halves"), status=1)
    assert result.stdout == "ready\nfinished\n"
    assert "the program runs unprofiled" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_the_controller_answers_only_its_own_user():
    def answer_to(user):
        with socket.socket(socket.AF_UNIX) as client, suppress(ConnectionError):
            os.seteuid(user)
            client.connect(f"\0{server.address}")
            os.seteuid(0)
            server.serve(lambda *_: b"yes")
            client.sendall(bytes(16))
            return client.makefile("rb").read()[16:]
        return b""

    for user, expected in (65534, b""), (0, b"yes"):
        with closing(Server()) as server:
            assert answer_to(user) == expected


@pytest.fixture
def capture(profiler, system_runtime):
    program = [system_runtime.hsa_program("hsa_dispatches.c"), system_runtime.code_object("kernels.hip")]
    options = "--pmc SQ_WAVES --sys-trace"
    return profiler.run(options, *program, "sequence", "empty:1", "busy:2", "empty:3").folder / "out_capture"


def test_a_capture_that_is_cut_short_gives_what_is_left(profiler, capture):
    [dispatches] = capture.rglob("dispatches.bin")
    dispatches.write_bytes(dispatches.read_bytes()[: HEADER_BYTES + 2 * RECORD_BYTES + 9])
    ended = profiler.command("report", capture, "-f", "csv", "-d", ".", "-o", "out")
    assert (ended.status, ended.counter()) == (0, [1, 2])
    assert "dispatches.bin is cut short by 1 records" in ended.stderr


def read_everything(folder):
    profile = read_capture(folder)
    return profile, profile.dispatches, profile.counters, [profile.events(kind) for kind in profile.traces]


@pytest.mark.parametrize("harm", ["delete", "empty", "halve", "scramble"])
def test_any_damaged_file_gives_what_is_readable_or_names_the_cause(capture, tmp_path, harm):
    chance = random.Random(harm)
    for path in sorted(path for path in capture.rglob("*.*")):
        for attempt in range(8 if harm == "scramble" else 1):
            copy = shutil.copytree(capture, tmp_path / f"{path.name}-{attempt}")
            victim, content = copy / path.relative_to(capture), bytearray(path.read_bytes())
            used = len(content.rstrip(b"\0"))
            for _ in range(1 + attempt**2):
                content[chance.randrange(used)] = chance.randrange(256)
            victim.write_bytes({"scramble": content, "halve": path.read_bytes()[: used // 2]}.get(harm, b""))
            if harm == "delete":
                victim.unlink()
            try:
                profile, dispatches, *_ = read_everything(copy)
                said = " ".join(profile.warnings)
                assert len(dispatches) == 3 or said or harm == "scramble"
            except RocprofpyError as error:
                said = str(error)
            if harm in ("empty", "halve") and path.suffix == ".bin":
                assert path.name in said


def test_the_capture_is_private_and_holds_no_environment(profiler, hsa):
    program = hsa("dispatches", "sequence", "empty:1")
    result = profiler.run("--sys-trace -f csv json pftrace", *program, env={"TOKEN": "a-well-kept-secret"})
    assert (result.folder / "out_capture").stat().st_mode & 0o077 == 0
    files = [path for path in result.folder.rglob("*") if path.is_file()]
    assert len(files) > 10
    assert not any(b"a-well-kept-secret" in path.read_bytes() for path in files)
