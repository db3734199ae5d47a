"""What passes through to the program, what is refused before it starts, and where results go."""

import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest


def test_arguments_input_and_output_pass_through(profiler):
    words = ["", "two words", "--pmc", "$HOME", "*", "é\n", "--"]
    script = "import sys; print(repr(sys.argv[1:]), sys.stdin.read())"
    result = profiler.run("", sys.executable, "-c", script, *words, input="typed")
    assert result.stdout == f"{words!r} typed\n"


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -TERM $$", 128 + signal.SIGTERM)])
def test_the_exit_status_passes_through(profiler, script, status):
    assert profiler.command("run", "--device", "virtual", "--", "sh", "-c", script).status == status
    assert profiler.command("emulate", "--", "sh", "-c", script).status == status


def test_a_rocprofv3_command_line_needs_no_run(profiler, hsa):
    options = "--kernel-trace true --hip-trace off -A relative --log-level info --output-format csv -o out"
    program = hsa("dispatches", "sequence", "empty:1")
    ended = profiler.command(*options.split(), "--", *program)
    assert [row["Kernel_Name"] for row in ended.kernels()] == ["empty"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pmc SQ_WAVE", "SQ_WAVES"),
        ("--pmc", "at least one counter"),
        ("-d /proc/nowhere", "Cannot write to the folder /proc/nowhere"),
        ("-f cvs", "no output format 'cvs'"),
        ("-o %nonsense%", "no placeholder %nonsense%"),
        ("-o %env{NOT_SET_ANYWHERE}%", "needs the variable NOT_SET_ANYWHERE"),
        ("--device gpu", "--device is auto, hardware"),
        ("--pmc SQ_WAVES --kernel-include-regex (", "not a regular expression"),
        ("--pmc SQ_WAVES --gpu 99", "matches nothing"),
        ("-i absent.txt", "absent.txt"),
        ("--rocjpeg-trace", "--rocjpeg-trace is not supported"),
        ("--att-target-cu=1", "--att-target-cu is not supported"),
        ("-P 1:2", "not a collection period"),
    ],
)
def test_bad_options_are_refused_before_the_launch(profiler, options, message):
    ended = profiler.command("run", "--device", profiler.device, *options.split(), "--", "touch", "started")
    assert ended.status == 2
    [line] = ended.stderr.splitlines()
    assert message in line
    assert list(profiler.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("./absent", "does not exist"),
        ("plain", "write ./plain"),
        ("./plain", "chmod +x"),
        ("./headless", "needs a #! line"),
        ("./from-windows", "line ends"),
    ],
)
def test_a_program_that_cannot_start_is_named(profiler, program, message):
    files = {"plain": "", "headless": "echo", "from-windows": "#!/bin/sh\r\n"}
    for name, text in files.items():
        (profiler.folder / name).write_text(text)
        (profiler.folder / name).chmod(0o755 if text else 0o644)
    assert message in profiler.run("", program, status=2).stderr
    assert {path.name for path in profiler.folder.iterdir()} == files.keys()


def test_a_program_that_never_starts_hsa_is_no_empty_success(profiler):
    result = profiler.run("--pmc SQ_WAVES", "true")
    assert "the shim never loaded" in result.stderr
    assert list(result.folder.iterdir()) == []
    profiler.run("--require-kernels", "true", status=1)


def test_a_program_that_launches_nothing_is_no_empty_success(profiler, hsa):
    result = profiler.run("", *hsa("dispatches", "sequence"))
    assert "No kernel was seen" in result.stderr
    assert result.rows("kernel_trace") == []


def test_a_run_never_overwrites_another(profiler, hsa):
    for kernel in "empty:1", "busy:1":
        ended = profiler.command(
            "run", "-f", "csv", "-o", "out", "--", *hsa("dispatches", "sequence", kernel)
        )
    assert "this one is out-2" in ended.stderr
    assert [row["Kernel_Name"] for row in ended.kernels()] == ["empty"]
    assert "busy" in (profiler.folder / "out-2_kernel_trace.csv").read_text()


def test_placeholders(profiler, hsa):
    program = ["sh", "-c", 'echo $$; exec "$@"', "sh", *hsa("dispatches", "sequence", "empty:1")]
    names = ["-d", "%hostname%/%env{PLACE}%", "-o", "%tag%-%rank%of%size%-%pid%"]
    ranked = {"PLACE": "here", "SLURM_PROCID": "2", "SLURM_STEP_NUM_TASKS": "4"}
    pid = profiler.command("run", *names, "--", *program, env=ranked).stdout.strip()
    assert (profiler.folder / os.uname().nodename / "here" / f"sh-2of4-{pid}_kernel_trace.csv").exists()


def test_help_imports_nothing_heavy():
    script = "import sys, rocprofpy.cli; print(*{'polars', 'numpy', 'lxml', 'rich'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("list-", ["list-agents", "list-counters"]),
        ("run --dry", ["--dry-run"]),
        ("run --device virtual --pmc sq_waves_sa", ["SQ_WAVES_SAVED"]),
        ("run --pmc SQ_WAVES FETCH_SI", ["FETCH_SIZE"]),
        ("run --rocjpeg-trace -f csv pf", ["pftrace"]),
        ("run --preset ro", ["roofline"]),
        ("run --pmc SQ_WAVES -- SQ_", []),
    ],
)
def test_completion_in_bash(line, offered):
    words = ["rocprofpy", *line.split()]
    script = f"""
        eval "$(rocprofpy completion bash)"
        COMP_WORDS=("$@") COMP_CWORD={len(words) - 1}
        _rocprofpy_completion rocprofpy 2>/dev/null
        echo ${{COMPREPLY[@]}}
    """
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    shown = subprocess.check_output(["bash", "-c", script, "bash", *words], env=os.environ | path, text=True)
    assert shown.split() == offered


def test_the_version(profiler):
    assert profiler.command("--version").stdout == f"rocprofpy, version {version('rocprofpy')}\n"


def test_rocprofv3s_listing_and_preloading(profiler):
    assert "SQ_WAVES" in profiler.command("-L").stdout
    assert profiler.run("--preload libm.so.6", "sh", "-c", "echo $LD_PRELOAD").stdout.startswith("libm.so.6:")


def test_every_pass_gets_the_users_environment_and_only_the_shims_variables_besides(profiler):
    (profiler.folder / "in.txt").write_text("pmc: SQ_WAVES\npmc: SQ_INSTS_VALU")
    seen = profiler.run("-i in.txt", "env", "-0").stdout.split("\0")[:-1]
    added = {entry.partition("=")[0] for entry in seen} - os.environ.keys()
    ours = ("HSA_", "ROCPROFPY_", "LD_PRELOAD", "ASAN_", "OMPI_MCA_memory")
    assert all(name.startswith(ours) for name in added), added
