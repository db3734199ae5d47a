"""Attaching to a server that launches all the time, and that aborts if a result is wrong."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from support.profiler import COMMAND, TIMEOUT, Result

from rocprofpy import load
from rocprofpy.hsa.pyhsa._records import stream_header_t
from rocprofpy.results._stacks import frames_in

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


class Server:
    def __init__(self, process, profiler):
        self.process = process
        self._profiler = profiler
        self._attaches = 0
        word, pid = process.stdout.readline().split()
        assert word == "ready"
        self.pid = int(pid)

    def order(self, *orders):
        for order in orders:
            print(order, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == f"{order}\n"

    def end(self):
        """Returns what it has said on stderr."""
        _, said = self.process.communicate(timeout=TIMEOUT)
        assert self.process.returncode == 0, said
        return said

    @contextmanager
    def attached(self, options="", pid=None):
        """Gives the command once it collects. The block ends with Ctrl-C, and sets its `result`."""
        self._attaches += 1
        folder = self._profiler.folder / f"attach{self._attaches}"
        words = ["attach", str(pid or self.pid), "-d", folder, "-o", "out", "-f", "csv", *options.split()]
        with subprocess.Popen([*COMMAND, *words], preexec_fn=heed_ctrl_c, **PIPES) as command:
            try:
                command.folder = folder
                said = read_until(command, "Collecting from")
                yield command
                command.send_signal(signal.SIGINT)
                said += command.stderr.read()
                command.result = Result(command.wait(TIMEOUT), "", said, folder)
                assert "Traceback" not in said
            finally:
                command.kill()

    def collect(self, options=""):
        with self.attached(options) as command:
            self.order("work")
        assert command.result.status == 0, command.result.stderr
        assert not command.result.profile().partial, command.result.stderr
        return command.result

    def mapped_files(self):
        with open(f"/proc/{self.pid}/maps") as maps:  # noqa: PTH123
            return [line for line in maps if str(self._profiler.folder) in line]


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it


def read_until(process, words):
    said = ""
    while words not in said:
        said += (line := process.stderr.readline())
        assert line, said
    return said


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(profiler, command):
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **PIPES) as process:
        try:
            yield Server(process, profiler)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def attachable(profiler, *program):
    return serving(profiler, [*COMMAND, "run", "--attachable", "--device", profiler.device, "--", *program])


@pytest.fixture
def server(profiler, runtime):
    with attachable(profiler, runtime.hip_program("hip_server.hip")) as started:
        yield started


@pytest.fixture
def one_server(profiler, system_runtime):
    with attachable(profiler, system_runtime.hip_program("hip_server.hip")) as started:
        yield started


def waves(result):
    return 3 * 64 // result.wave_size()


def test_each_attach_has_its_own_counters_and_leaves_nothing_behind(server):
    first = server.collect("--pmc SQ_WAVES --launch-stacks")
    assert set(first.counter()) == {waves(first)}
    assert len(first.counter()) >= 32
    assert first.profile().processes[0].code_objects["content_hash"].null_count() == 0
    [stack] = first.profile().dispatches["launch_stack"].unique()
    assert any(frame.name.startswith("serve(") for frame in frames_in(stack))

    second = server.collect("--pmc SQ_INSTS_VALU SQ_INSTS_SALU")
    assert second.profile().counter_names == ["SQ_INSTS_VALU", "SQ_INSTS_SALU"]
    [instructions] = set(second.counter("SQ_INSTS_VALU"))
    assert instructions > 0
    assert second.profile().dispatches["launch_stack"].count() == 0
    assert second.profile().dispatches["start_ns"].min() > first.profile().dispatches["end_ns"].max()
    assert server.mapped_files() == []
    assert f"process {server.pid}:" not in server.end()


def test_each_attach_has_its_own_copies_allocations_and_hsa_calls(server):
    for uploads in (2, 1):
        server.order("upload")
        with server.attached("--hsa-trace --memory-copy-trace --memory-allocation-trace") as command:
            server.order(*["upload"] * uploads, "work")
        profile = command.result.profile()
        copies, calls = profile.events("memory_copy"), profile.events("hsa_api")
        assert copies["bytes"].sum() == uploads << 20
        assert (copies["end_ns"] > copies["start_ns"]).all()
        assert list(profile.events("memory_allocation")["bytes"]).count(3 << 20) == uploads
        names = dict(calls.select("correlation_id", "name").rows())
        assert all(names[call].startswith("hsa_amd_memory_async_copy") for call in copies["correlation_id"])
        assert server.mapped_files() == []
    server.order("upload", "work")
    assert f"process {server.pid}:" not in server.end()


def test_kernel_replay_knows_the_memory_from_before(one_server):
    names = ["TA_FLAT_WAVEFRONTS_sum", "TA_FLAT_ATOMIC_WAVEFRONTS_sum", "TA_TOTAL_WAVEFRONTS_sum"]
    with one_server.attached(f"--pmc {' '.join(names)} --replay-mode kernel") as command:
        one_server.order("work", "tick-on-device")
    replayed = command.result.profile().counters.drop_nulls(names)["kernel_name"]
    assert sum("tick" in name for name in replayed) == 1
    assert "can reach host memory" in command.result.stderr
    one_server.end()


def test_killing_the_command_leaves_the_program_a_capture_and_the_next_attach(one_server):
    server = one_server
    with server.attached("--pmc SQ_WAVES") as command:
        server.order("work")
        command.kill()
    wait_until(lambda: not server.mapped_files())  # so it counts and records no more
    server.order("work")
    killed = command.result.profile()
    assert killed.partial
    assert set(killed.counters["SQ_WAVES"]) == {3 * 64 // killed.dispatches["wave_size"][0]}
    with server.attached("--kernel-trace") as command:
        server.order("work")
        server.end()  # while attached
        command.wait(TIMEOUT)
    assert command.result.status == 0
    assert not command.result.profile().partial
    assert command.result.profile().dispatch_count >= 32


@pytest.mark.slow
def test_kernels_in_flight_at_attach_and_at_detach(one_server):
    server = one_server
    server.order("hold")
    with server.attached("--pmc SQ_WAVES --kernel-trace") as command:
        server.order("work", "release-from-behind")  # by a kernel that has to get past the probe's barrier
        [samples] = command.folder.glob("out_capture/*/*/samples-0.bin")
        wait_until(lambda: stream_header_t.from_buffer_copy(samples.read_bytes()).reserved_records)
    result = command.result
    assert "launched earlier are still running" in result.stderr
    assert set(result.counter()) == {waves(result)}
    assert 0 < len(result.counter()) <= len(result.kernels()) - 32

    with server.attached() as command:
        server.order("hold")
        command.send_signal(signal.SIGINT)
        read_until(command, "Waiting for the kernels")
        server.order("release")
        command.wait(TIMEOUT)
    assert not command.result.profile().partial
    assert any(row["Kernel_Name"].startswith("hold") for row in command.result.kernels())

    with server.attached("--pmc SQ_WAVES") as command:  # the second Ctrl-C gives up on a counted kernel
        server.order("hold")
        command.send_signal(signal.SIGINT)
        read_until(command, "Waiting for the kernels")
    assert "not seen to finish" in command.result.stderr
    server.order("release", "work")
    assert set(server.collect("--pmc SQ_WAVES").counter()) == {waves(result)}
    server.end()


def test_a_second_attach_is_turned_away_and_a_launchers_pid_will_do(one_server, profiler):
    with one_server.attached("--preset instructions memory", one_server.process.pid) as command:
        refused = profiler.command("attach", one_server.pid, "--duration", "1s")
        one_server.order("fork", "work")
    assert refused.status == 2
    assert f"has another `rocprofpy attach` (process {command.pid})" in refused.stderr
    assert "take in turn" in command.result.stderr
    profile = command.result.profile()
    assert [process.pid for process in profile.processes] == [one_server.pid]
    assert all(profile.counters[name].count() for name in ("SQ_INSTS_VALU", "FETCH_SIZE"))
    one_server.end()


def test_the_printed_environment_a_duration_and_a_program_that_takes_our_descriptors(
    profiler, system_runtime
):
    script = profiler.command("attach", "--environment").stdout + 'exec "$0"'
    machine = [*COMMAND, "emulate", "--"] if profiler.device == "virtual" else []
    with serving(
        profiler, [*machine, "sh", "-c", script, system_runtime.hip_program("hip_server.hip")]
    ) as server:
        server.order("replace-sockets")
        words = "--attach-duration-msec", 50, "--device-pmc", "SQ_WAVES", "-d", "timed", "-f", "csv"
        ended = profiler.command("--pid", server.pid, *words)
        assert ended.status == 0, ended.stderr
        assert f"Collecting from process {server.pid} for 0.05 s" in ended.stderr
        assert load(profiler.folder / "timed").device_totals["SQ_WAVES"].count() == 1
        server.order("work")
        server.end()


def test_a_process_that_was_not_started_so_is_told_how(profiler, cli):
    with subprocess.Popen([sys.executable, "-c", "print(flush=True); input()"], **PIPES) as process:
        process.stdout.readline()
        refused = profiler.command("attach", "--pmc", "SQ_WAVES", process.pid, "--duration", 1)
        process.communicate("\n")
    assert refused.status == 2
    assert "rocprofpy run --attachable" in refused.stderr
    assert "rocprofpy attach --environment" in refused.stderr
    assert f"There is no process {process.pid}" in cli("attach", process.pid, status=2).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("attach", "Name the process"),
        ("attach PID --duration soon", "'soon' is not a duration"),
        ("attach PID --duration 0", "'0' is not a duration"),
        ("attach PID --hip-trace", "use `rocprofpy run`"),
        ("run --attachable --pmc SQ_WAVES -- true", "leave out --pmc"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, words, message):
    assert message in cli(*words.replace("PID", str(os.getpid())).split(), status=2).stderr
