"""Launchers that return early, scripts that set LD_PRELOAD, and input on any descriptor."""

import os
import signal
import subprocess
import sys

import pytest
from support.profiler import COMMAND

from rocprofpy.run._lost_preload import virtual_gpu_lost

TWO_PASSES = "--pmc SQ_WAVES --pmc SQ_INSTS_VALU"
IMPATIENT = """if True:
    import rocprofpy.cli, rocprofpy.run._late_workers as waiting
    waiting._SECONDS_FOR_A_START = waiting._SECONDS_FOR_THE_IDLE = 0.5
    rocprofpy.cli.main()
"""


def test_workers_that_outlive_their_launcher_are_profiled_in_each_pass(profiler, launching):
    script = f"{launching('empty:1')}; setsid sh -c 'sleep 0.5; {launching('busy:2')}' >log 2>&1 &"
    result = profiler.run(TWO_PASSES, "sh", "-c", script)
    assert result.counter() == [1, 2]
    assert None not in result.counter("SQ_INSTS_VALU")
    assert result.run_info()["Results"] == "complete"


def test_a_worker_that_is_busy_before_it_loads_the_runtime_is_waited_for(profiler, launching):
    profiler.entry = [sys.executable, "-c", IMPATIENT]
    script = f"(timeout 1.5 yes >/dev/null; {launching('busy:2')}) >log 2>&1 &"
    assert profiler.run("--pmc SQ_WAVES", "sh", "-c", script).counter() == [2]


def test_a_process_that_cannot_be_recorded_is_not_blamed_on_the_launch(profiler, launching):
    block = "until [ -e out_capture ]; do sleep 0.01; done; touch out_capture/pass-1"
    folder = profiler.folder / "blocked"
    script = f"mkdir -p {folder}; cd {folder}; {block}; {launching('empty:1')}"
    result = profiler.command("run", "-d", folder, "-o", "out", "--", "sh", "-c", script)
    assert result.status == 1
    assert "is not profiled" in result.stderr
    assert result.stderr.endswith("Nothing was profiled.\n")


def test_a_daemon_is_named_and_left_running(profiler, launching):
    profiler.entry = [sys.executable, "-c", IMPATIENT]
    result = profiler.run("", "sh", "-c", f"{launching('empty:1')}; sleep 100 >log 2>&1 & echo $!")
    daemon = int(result.stdout)
    os.kill(daemon, signal.SIGKILL)
    assert f"The program ended before sleep ({daemon})" in result.stderr
    assert result.run_info()["Results"] == "complete"


@pytest.mark.parametrize(("limit", "status"), [("_SECONDS_WITHOUT_A_LAUNCH", 0), ("_SECONDS_FOR_A_START", 3)])
def test_a_worker_that_only_spins_is_not_waited_for_for_ever(profiler, system_runtime, limit, status):
    profiler.entry = [sys.executable, "-c", IMPATIENT.replace("_SECONDS_FOR_A_START", limit)]
    with_runtime = f"LD_PRELOAD=$LD_PRELOAD:{system_runtime.library('hsa-runtime64')}"
    script = f"{with_runtime} timeout 100 yes >/dev/null 2>&1 & echo $!; exit {status}"
    result = profiler.run("", "sh", "-c", script, status=status)
    os.kill(int(result.stdout), signal.SIGTERM)
    assert "The program ended before timeout" in result.stderr


def test_a_signal_ends_the_wait_and_a_worker_that_still_runs_makes_the_run_partial(profiler, system_runtime):
    worker = [system_runtime.hsa_program("hsa_lifetimes.c"), system_runtime.code_object("kernels.hip")]
    job, folder = profiler.start("", "sh", "-c", 'exec 3<&0; "$@" in_two_halves <&3 2>&- &', "sh", *worker)
    while "Waiting" not in job.stderr.readline():
        assert job.poll() is None
    job.terminate()
    assert job.wait() == 0
    assert '"partial"' in (folder / "out_run_info.csv").read_text()
    assert job.communicate()[0] == "finished\n"


@pytest.mark.virtual_only
def test_a_script_that_takes_the_virtual_gpu_away_is_named(profiler, launching):
    (profiler.folder / "job.sh").write_text(f"export LD_PRELOAD=libm.so.6\n{launching('empty:1')}\n")
    for command in "run", "emulate":
        ended = profiler.command(command, "--device", "virtual", "--", "sh", "job.sh")
        assert ended.status != 0
        assert "job.sh sets LD_PRELOAD afresh" in ended.stderr


@pytest.mark.parametrize(
    ("line", "overwrites"),
    [
        ("env LD_PRELOAD=a.so ./app", True),
        ("unset LD_PRELOAD", True),
        ('export LD_PRELOAD="a.so:${LD_PRELOAD}"', False),
        ("# LD_PRELOAD=a.so", False),
    ],
)
def test_what_counts_as_setting_it_afresh(line, overwrites):
    assert bool(virtual_gpu_lost(["sh", "-c", line])) == overwrites


@pytest.mark.parametrize(("options", "status"), [("--pmc SQ_WAVES", 0), ("--pmc SQ_WAVES --hip-trace", 1)])
def test_without_our_preloads_kernels_are_counted_and_lost_calls_named(profiler, launching, options, status):
    only_the_gpu = 'LD_PRELOAD=$(echo "$LD_PRELOAD" | tr : "\\n" | grep vgpu)'  # all that hardware needs
    result = profiler.run(options, "sh", "-c", f"{only_the_gpu} {launching('empty:3')}", status=status)
    assert result.counter() == [3]
    assert ("LD_PRELOAD set afresh, so its HIP calls" in result.stderr) == bool(status)
    assert result.run_info()["Results"] == ("partial" if status else "complete")


def test_every_pass_gets_the_same_input_on_every_descriptor_and_other_pipes_are_spared(tmp_path):
    (tmp_path / "file").write_text("from a file\n")
    program = "sh -c 'cat <&3; cat $0; wc -c' <(echo substituted)"
    run = f'"$@" run --device virtual {TWO_PASSES} -- {program} 3<file'
    script = f"{{ head -c 300000 /dev/zero | {run}; cat <&4; }} 4< <(echo for later)"
    ended = subprocess.run(["bash", "-c", script, "bash", *COMMAND], cwd=tmp_path, capture_output=True)
    assert ended.stdout == b"from a file\nsubstituted\n300000\n" * 2 + b"for later\n"


def test_a_named_pipe_is_refused_for_several_passes(profiler):
    os.mkfifo(profiler.folder / "feed")
    assert "named pipe feed serves only one" in profiler.run(TWO_PASSES, "true", "--in=feed", status=2).stderr
