"""The Python API, in programs that use real HIP through ctypes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.rocm import PROGRAMS, ROOT

import rocprofpy
from rocprofpy.run._hardware import has_amd_gpu

EXAMPLES = ROOT / "examples" / "python"
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest", "-c", "/dev/null"]
START_HIP = "tiny_hip.call('hipInit', 0)"


@pytest.fixture
def environment(runtime):
    path = os.pathsep.join(filter(None, [str(EXAMPLES), os.environ.get("PYTHONPATH")]))
    return {"HIP_LIBRARY": runtime.library("amdhip64"), "PYTHONPATH": path}


@pytest.fixture
def python(profiler, environment):
    """Plain python, under `emulate` unless the GPU is real."""

    def run(*arguments, status=0):
        if profiler.device == "hardware":
            profiler.entry = ["env"]
        prefix = [] if profiler.device == "hardware" else ["emulate", "--"]
        ended = profiler.command(*prefix, sys.executable, *arguments, env=environment)
        assert ended.status == status, ended.stdout + ended.stderr
        return ended

    return run


def catching(statements):
    handler = "except rocprofpy.RocprofpyError as error:\n  print(error)"
    return f"import os, rocprofpy, tiny_hip\ntry:\n  {statements}\n{handler}"


@pytest.mark.parametrize(
    "files", ["inside_sessions.py", "inside_[!s]*.py"]
)  # in two parts, to keep each short
def test_sessions(python, files):
    ended = python(*PYTEST, "--rocprofpy", "-W", "error", *sorted(Path(__file__).parent.glob(files)))
    assert re.search(r"\n\d\d+ passed(, 1 skipped)? in ", ended.stdout)


def test_nothing_heavy_is_imported_until_a_result_is_read(python):
    script = """if True:
        import sys, rocprofpy
        rocprofpy.enable()
        import saxpy
        def heavy():
            known = {"asyncio", "click", "jinja2", "msgspec", "numpy", "polars", "rich", "yaml"}
            return sorted(known & sys.modules.keys())
        step = rocprofpy.profile(preset="lds", kernels="saxpy", trace="hip")(rocprofpy.range("a")(saxpy.step))
        step(1)
        print(heavy(), step.result.dispatch_count, "polars" in heavy())
    """
    assert python("-c", script).stdout == "[] 1 True\n"


def test_hip_and_roctx_that_were_made_global_first_as_by_pytorch(python, tmp_path):
    subprocess.run(
        ["cc", "-shared", "-fPIC", PROGRAMS / "roctx_stand_in.c", "-o", tmp_path / "libroctx64.so"],
        check=True,
    )
    script = """if True:
        import ctypes, os, rocprofpy
        roctx = ctypes.CDLL("./libroctx64.so", os.RTLD_GLOBAL)
        ctypes.CDLL(os.environ["HIP_LIBRARY"], os.RTLD_GLOBAL)
        import saxpy
        with rocprofpy.profile(trace="hip") as session:
            roctx.roctxRangePushA(b"operator")
            saxpy.step(1)
        print(session.result.dispatches["range_path"].item(), session.result.events("hip_api")["name"][-1])
    """
    assert python("-c", script).stdout == "operator hipModuleLaunchKernel\n"


@pytest.mark.parametrize("runtime", ["system"], indirect=True)
def test_libraries_that_link_roctx_are_seen_whenever_they_were_loaded(python, tmp_path):
    compiler = ["cc", "-shared", "-fPIC", "-Wl,-z,relro,-z,now", "-Wl,-rpath,$ORIGIN"]
    subprocess.run([*compiler, PROGRAMS / "roctx_stand_in.c", "-o", tmp_path / "libroctx64.so"], check=True)
    source = "int roctxRangePushA(const char *); int push(const char *name) { return roctxRangePushA(name); }"
    linked = ["-xc", "-", f"-L{tmp_path}", "-lroctx64", "-o", tmp_path / "before.so"]
    subprocess.run([*compiler, *linked], input=source, text=True, check=True)
    for name in "after", "inside":
        shutil.copy(tmp_path / "before.so", tmp_path / f"{name}.so")
    script = """if True:
        import ctypes, rocprofpy
        before = ctypes.CDLL("./before.so")
        rocprofpy.enable()
        after = ctypes.CDLL("./after.so")
        import saxpy
        before.push(b"before")
        with rocprofpy.profile() as session:
            after.push(b"after")
            ctypes.CDLL("./inside.so").push(b"inside")
            saxpy.step(1)
        print(session.result.dispatches["range_path"].item())
    """
    assert python("-c", script).stdout == "before > after > inside\n"


@pytest.mark.parametrize("runtime", ["system"], indirect=True)
def test_in_a_jupyter_kernel(python):
    assert python(Path(__file__).with_name("in_jupyter.py")).stdout == "correct\n"


@pytest.mark.parametrize("runtime", ["system"], indirect=True)
def test_run_leaves_out_tuning_that_differs_between_passes(profiler, environment):
    script = """if True:
        import os, pathlib, rocprofpy, saxpy
        tuning = 3 if os.path.exists("seen") else 1
        pathlib.Path("seen").touch()
        for _ in range(tuning):
            saxpy.step(2)
        with rocprofpy.range("step 1"):
            saxpy.step(2)
    """
    names = ["TA_FLAT_WAVEFRONTS", "TA_FLAT_READ_WAVEFRONTS", "TA_FLAT_WRITE_WAVEFRONTS"]
    result = profiler.run(
        ["--range", "^step", "--pmc", *names], sys.executable, "-c", script, env=environment
    )
    assert "Pass 2 of 2" in result.stderr
    assert not result.profile().warnings
    waves = 512 // result.wave_size()
    assert result.profile().counters.select(names).rows() == [(3 * waves, 2 * waves, waves)]
    missed = profiler.run("--range absent", sys.executable, "-c", script, env=environment)
    assert "No kernel was launched inside a range that matches 'absent'" in missed.stderr


def test_the_example(python, runtime):
    waves = [f"{items // runtime.wave_size}.0" for items in (4096, 2048)]
    assert re.findall(r"saxpy\W+([\d.]+)", python(EXAMPLES / "saxpy.py").stdout) == waves


def test_the_fixture_fails_a_test_that_breaks_its_budget(python, tmp_path):
    shutil.copy(EXAMPLES / "test_saxpy.py", tmp_path / "test_over.py")
    (tmp_path / "budget.toml").write_text((EXAMPLES / "budget.toml").read_text().replace("1000", "10"))
    ended = python(*PYTEST, "--rocprofpy", EXAMPLES / "test_saxpy.py", "test_over.py", status=1)
    assert "1 failed, 3 passed" in ended.stdout
    assert re.search(r"test_it_keeps_to_its_budget.*AssertionError.*saxpy: SQ_INSTS_VALU", ended.stdout, re.S)


def test_a_session_may_be_what_comes_first(python):
    script = """if True:
        import tiny_hip, rocprofpy
        with rocprofpy.profile("SQ_WAVES", kernels="saxpy") as session:
            import saxpy
            saxpy.step(1)
        print(len(session.result.counters), rocprofpy.queues()[0].cooperative)
    """
    assert python("-c", script).stdout == "1 False\n"


@pytest.mark.parametrize(
    "statements",
    [
        f"{START_HIP}; rocprofpy.enable()",
        f"rocprofpy.enable(); del os.environ['HSA_TOOLS_LIB']; {START_HIP}; rocprofpy.profile().start()",
    ],
)
def test_a_runtime_that_started_without_the_shim_is_an_error(python, statements):
    assert "started before rocprofpy's shim could load" in python("-c", catching(statements)).stdout


def test_children_are_left_alone_and_can_profile_themselves(python, tmp_path, environment):
    environment["TMPDIR"] = str(tmp_path)
    script = f"""if True:
        import os, subprocess, sys, rocprofpy
        rocprofpy.enable()
        subprocess.run([sys.executable, "-c", "import tiny_hip; {START_HIP}"], check=True)
        if child := os.fork():
            os.waitpid(child, 0)
        rocprofpy.enable()
        import saxpy
        print(len(rocprofpy.profile("SQ_WAVES").replay(lambda: saxpy.step(1)).counters))
    """
    ended = python("-c", script)
    said = [line for line in ended.stderr.splitlines() if "SharedSignalPool" not in line]  # ROCr 7's own
    assert (ended.stdout, said) == ("1\n1\n", [])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("ending", "status"), [("os.abort()", 134), ("1 / 0", 1), ("pass", 0)])
def test_sessions_that_are_open_or_unwritten_survive_a_crash(profiler, environment, ending, status):
    script = f"""if True:
        import os, sys, rocprofpy
        sys.stderr = sys.stdout
        rocprofpy.enable()
        import saxpy
        sessions = [rocprofpy.profile("SQ_WAVES") for _ in range(3)]
        sessions[0].replay(lambda: saxpy.step(1)).write("out", "csv")
        sessions[1].replay(lambda: saxpy.step(2))
        sessions[2].start()
        saxpy.step(3)
        saxpy.y.read()
        {ending}
    """
    prefix = [] if profiler.device == "hardware" else [*profiler.entry, "emulate", "--"]
    profiler.entry = ["sh", "-c", '"$@"', "sh", *prefix]
    ended = profiler.command(sys.executable, "-c", script, env=environment)
    kept = [rocprofpy.load(path) for path in re.findall(r"`rocprofpy report (.*?)`", ended.stderr)]
    groups = [own.counters.join(own.dispatches, "dispatch_id").filter(kernel_name="saxpy") for own in kept]
    assert ended.status == status
    assert [(own["grid_x"].item(), own["SQ_WAVES"].item() > 0) for own in groups] == (
        [(512, True), (768, True)] if status else []
    )


def test_under_run_ranges_are_recorded_and_sessions_refused(profiler, environment):
    statements = "import saxpy; rocprofpy.range('mine')(saxpy.step)(1); rocprofpy.profile()"
    options = "--marker-trace --kernel-trace --kernel-rename"
    result = profiler.run(options, sys.executable, "-c", catching(statements), env=environment)
    assert [row["Kernel_Name"] for row in result.kernels()] == ["mine"]
    assert "under `rocprofpy run`" in result.stdout


@pytest.mark.skipif(has_amd_gpu(Path("/")), reason="this machine has an AMD GPU")
def test_without_a_gpu_the_error_names_emulate_and_the_rest_works():
    with pytest.raises(rocprofpy.RocprofpyError, match="rocprofpy emulate"):
        rocprofpy.profile("SQ_WAVES")
    assert rocprofpy.range("idle")(len)("abc") == 3
    counters = {row["name"]: row for row in rocprofpy.counters("gfx942").rows(named=True)}
    assert counters["TCC_HIT"]["dimensions"] == ["DIMENSION_XCC", "DIMENSION_INSTANCE"]
    assert counters["TCC_HIT_sum"]["dimensions"] == []


def test_every_public_name_is_there_and_a_star_import_spares_range():
    names = {}
    exec("from rocprofpy import *", names)
    assert names.keys() - {"__builtins__"} == set(dir(rocprofpy)) - {"range"}


def test_the_plugin_imports_nothing_for_a_project_that_does_not_use_it(tmp_path):
    (tmp_path / "test_own.py").write_text("""if True:
        import sys
        def test_it():
            ours = {name for name in sys.modules if name.startswith(("rocprofpy", "polars", "numpy"))}
            assert ours == {"rocprofpy", "rocprofpy._errors", "rocprofpy.api", "rocprofpy.api._pytest_plugin"}
    """)
    subprocess.run([sys.executable, *PYTEST, "test_own.py"], cwd=tmp_path, check=True)
