"""The program gets each signal once, and no signal or closed pipe loses the results."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time

import pytest
from support.profiler import COMMAND

# Says which signal has come, until its input ends.
LISTENER = """if True:
    import os, signal, sys
    if sys.argv[1:]:
        os.setpgid(0, 0)
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGUSR1:
        signal.signal(number, lambda number, _: os.write(1, b"%d\\n" % number))
    print("ready", flush=True)
    sys.stdin.read()
"""
STALLING_WRITER = """if True:
    import time, rocprofpy.cli, rocprofpy.commands._writing as output
    def write_all(profile, writers, files):
        with files.open("results.json"):
            print("ready", flush=True)
            time.sleep(60)
    output.write_all = write_all
    rocprofpy.cli.main()
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.mark.parametrize("own_group", [[], ["own group"]])
def test_the_program_gets_each_signal_once(tmp_path, own_group):
    command = [*COMMAND, "emulate", "--", sys.executable, "-c", LISTENER, *own_group]
    job = subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **PIPES)
    assert job.stdout.readline() == "ready\n"
    for send, number in [
        (os.killpg, signal.SIGTERM),
        (os.kill, signal.SIGTERM),
        (os.killpg, signal.SIGINT),
        (os.killpg, signal.SIGUSR1),
        (os.kill, signal.SIGUSR1),
    ]:
        send(job.pid, number)
        assert job.stdout.readline() == f"{number.value}\n"
        time.sleep(0.2)  # a signal that is still pending would take in the next
    assert job.communicate() == ("", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_writing_leaves_the_command_that_writes(profiler, launching, cli, number):
    profiler.entry = [sys.executable, "-c", STALLING_WRITER]
    job, folder = profiler.start("--stats", "sh", "-c", launching("empty:2"), start_new_session=True)
    os.killpg(job.pid, number)
    [command] = re.findall(r"writes the files from it: rocprofpy (.*)", job.communicate()[1])
    assert (job.returncode, [path.name for path in folder.iterdir()]) == (128 + number, ["out_capture"])
    cli(*shlex.split(command))
    assert {"out_kernel_trace.csv", "out_kernel_stats.csv"} < {path.name for path in folder.iterdir()}


def test_a_program_that_stops_politely_has_made_no_whole_run(profiler, launching):
    job, folder = profiler.start(
        "", "sh", "-c", f"{launching('empty:2')}; trap 'exit 0' TERM; echo ready; read _"
    )
    job.terminate()
    assert job.wait() == 0
    assert "The run was interrupted by SIGTERM." in job.communicate()[1]
    assert '"partial"' in (folder / "out_run_info.csv").read_text()


def test_every_pass_runs_though_nothing_can_be_said(profiler, launching):
    program = ["sh", "-c", launching("empty:2")]
    folder, arguments = profiler.arguments("--pmc SQ_WAVES --pmc SQ_INSTS_VALU", program)
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert subprocess.run([*COMMAND, *arguments], stderr=full).returncode == 0
    assert "SQ_INSTS_VALU" in (folder / "out_counter_collection.csv").read_text()
