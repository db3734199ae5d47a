"""A full disk, and other users of the machine."""

import os
import socket
from contextlib import closing, suppress

import pytest

from rocprofpy.hsa.shim._server import Server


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


def test_the_capture_is_private_and_holds_no_environment(profiler, hsa):
    program = hsa("dispatches", "sequence", "empty:1")
    result = profiler.run("--sys-trace -f csv json pftrace", *program, env={"TOKEN": "a-well-kept-secret"})
    assert (result.folder / "out_capture").stat().st_mode & 0o077 == 0
    files = [path for path in result.folder.rglob("*") if path.is_file()]
    assert len(files) > 10
    assert not any(b"a-well-kept-secret" in path.read_bytes() for path in files)
