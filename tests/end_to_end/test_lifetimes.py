"""However processes start, multiply and end, each dispatch is in the results once."""

import os
import pty
import shlex
import signal
import sys
from collections import Counter

import pytest
from support.profiler import Result

COUNTED = "--pmc SQ_WAVES --kernel-trace"
ENDS = {
    "exit": 0,
    "_exit": 0,
    "abort": 128 + signal.SIGABRT,
    "segfault": 128 + signal.SIGSEGV,
    str(signal.SIGTERM.value): 128 + signal.SIGTERM,
    str(signal.SIGKILL.value): 128 + signal.SIGKILL,
}


def waves_by_process(result):
    rows = result.rows("counter_collection")
    return Counter((int(row["Process_Id"]), float(row["Counter_Value"])) for row in rows)


def finish(process, folder):
    stdout, stderr = process.communicate(timeout=60)
    return Result(process.returncode, stdout, stderr, folder)


@pytest.mark.parametrize("end", ENDS)
def test_a_sudden_end_loses_nothing(profiler, hsa, end):
    result = profiler.run(COUNTED, *hsa("lifetimes", "sudden_end", end), status=ENDS[end])
    assert result.counter() == [2] * 10
    assert result.run_info()["Results"] == ("complete" if end in ("exit", "_exit") else "partial")


@pytest.mark.parametrize(("options", "end"), [(COUNTED, "exit"), (COUNTED, "9"), ("", "abort")])
def test_the_kernel_that_hung_is_named(profiler, hsa, options, end):
    result = profiler.run(options, *hsa("lifetimes", "end_while_hung", end), status=ENDS[end])
    assert [bool(row["End_Timestamp"]) for row in result.kernels()] == [True] * 10 + [False] * 2
    assert "2 dispatches not seen to finish, oldest first: wait_for_flag; busy" in result.stderr
    assert result.run_info()["Results"] == "partial"
    if options:
        assert result.counter()[:10] == [2] * 10


def test_ctrl_c_reaches_the_programs_own_handler_once_and_results_are_written(profiler, hsa):
    keyboard, terminal = pty.openpty()
    profiler.entry = ["setsid", "--ctty", *profiler.entry]
    started = profiler.start(COUNTED, *hsa("lifetimes", "own_handler"), stdin=terminal)
    os.write(keyboard, b"\x03")
    result = finish(*started)
    assert (result.status, result.stdout, result.counter()) == (3, "handled\n", [1] * 5)
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_for_the_profiler_ends_the_program_and_further_passes(profiler, hsa, number):
    (profiler.folder / "in.txt").write_text("pmc: SQ_WAVES\npmc: SQ_INSTS_SALU")
    process, folder = profiler.start(["-i", profiler.folder / "in.txt"], *hsa("lifetimes", "in_two_halves"))
    process.send_signal(number)
    process.wait(60)
    result = finish(process, folder)
    assert (result.status, result.counter()) == (128 + number, [1] * 5)
    assert "Pass 2 of 2" not in result.stderr


def test_the_program_outlives_a_killed_profiler_and_report_reads_its_capture(profiler, hsa):
    process, folder = profiler.start(COUNTED, *hsa("lifetimes", "in_two_halves"))
    process.kill()
    process.wait()
    assert finish(process, folder).stdout == "finished\n"
    ended = profiler.command("report", folder, "-f", "csv", "-d", ".", "-o", "out")
    assert ended.counter() == [1] * 5 + [2] * 500
    assert ended.run_info()["Results"] == "partial"


def test_eight_children_of_a_shell_share_one_prefix(profiler, hsa):
    program = shlex.join(map(str, hsa("dispatches", "sequence")))
    script = f"for n in 1 2 3 4 5 6 7 8; do {program} empty:$n empty:$n & echo $! $n; done; wait"
    result = profiler.run(COUNTED, "sh", "-c", script)
    expected = {tuple(map(int, line.split())): 2 for line in result.stdout.splitlines()}
    assert len(expected) == 8
    if profiler.device == "virtual":  # each process has counters of its own there
        assert waves_by_process(result) == expected
    assert Counter(int(row["Process_Id"]) for row in result.kernels()) == {pid: 2 for pid, _ in expected}
    assert len(result.profile().processes) == 8


@pytest.mark.virtual_only
def test_children_forked_before_hsa_starts(profiler, hsa):
    result = profiler.run(COUNTED, *hsa("lifetimes", "fork_first", 3))
    assert waves_by_process(result) == {
        tuple(map(int, line.split())): 3 for line in result.stdout.splitlines()
    }


@pytest.mark.parametrize(
    ("scenario", "waves"),
    [
        ("fork_later", [1, 1, 1, 2, 2, 2]),
        ("then_exec", [1, 1, 1] + [2] * 10),
        ("restarts", [1, 1, 2, 2, 3, 3]),
        ("exit_handler", [1, 3, 3]),
    ],
)
def test_each_dispatch_appears_once(profiler, hsa, scenario, waves):
    result = profiler.run(COUNTED, *hsa("lifetimes", scenario))
    assert result.counter() == waves
    assert len({(row["Process_Id"], row["Dispatch_Id"]) for row in result.rows("counter_collection")}) == len(
        waves
    )
    assert result.run_info()["Results"] == "complete"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pythons_multiprocessing(profiler, runtime, method):
    (profiler.folder / "script.py").write_text("""if True:
        import ctypes, multiprocessing, os, sys

        def work(waves):
            words = [b"", sys.argv[2].encode(), b"sequence", b"empty:%d" % waves]
            buffers = [ctypes.create_string_buffer(word) for word in words]
            ctypes.CDLL(sys.argv[1]).main(4, (ctypes.c_void_p * 5)(*map(ctypes.addressof, buffers)))
            print(os.getpid(), waves, flush=True)

        if __name__ == "__main__":
            for waves in 1, 2, 3:
                child = multiprocessing.get_context(sys.argv[3]).Process(target=work, args=[waves])
                child.start()
                child.join()
    """)
    program = [
        "script.py",
        runtime.hsa_library("hsa_dispatches.c"),
        runtime.code_object("kernels.hip"),
        method,
    ]
    result = profiler.run(COUNTED, sys.executable, *program)
    assert waves_by_process(result) == {
        tuple(map(int, line.split())): 1 for line in result.stdout.splitlines()
    }
    assert len(result.kernels()) == 3


def test_the_program_runs_in_little_more_address_space_than_alone(profiler, hsa):
    def peak_mib(result):
        return int(result.stdout) >> 10

    program = hsa("lifetimes", "address_space")
    alone = profiler.command("emulate", "--", *program)
    assert peak_mib(profiler.run(f"{COUNTED} --sys-trace", *program)) - peak_mib(alone) < 160
