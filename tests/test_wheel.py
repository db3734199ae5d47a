"""The wheel that scripts/build-wheel makes, on the oldest and the newest Python, outside the checkout."""

import os
import subprocess
import sys
import zipfile
from importlib.metadata import metadata

import pytest
from support.rocm import EXAMPLES, ROOT, require
from support.stacks import SCRIPT, check_python_frames, launch_sites

pytestmark = pytest.mark.wheel
UV = [sys.executable, "-m", "uv", "-q"]
IMPORT_EVERYTHING = """
import importlib, pkgutil, rocprofpy
for module in pkgutil.walk_packages(rocprofpy.__path__, "rocprofpy."):
    if not any(word in module.name for word in ("__main__", "librocprofpy", "test", "_otf2")):
        importlib.import_module(module.name)
print(rocprofpy.__file__)
"""


@pytest.fixture(scope="module")
def wheel():
    return max(ROOT.glob("dist/*.whl"), key=os.path.getmtime)


@pytest.fixture(scope="module", params=[("oldest", "lowest-direct"), ("newest", "highest")], ids="-".join)
def installed(request, wheel, tmp_path_factory):
    """The `bin` folder of a new environment that holds the wheel, and only what it declares."""
    age, resolution = request.param
    python = ROOT / ".rocm" / f"python-{age}" / "bin" / "python"
    require(python.exists(), f"The {age} Python")
    folder = tmp_path_factory.mktemp(age)
    subprocess.run([*UV, "venv", "--python", python, folder], check=True)
    # Named beside the wheel, its requirements are direct ones, which is what lowest-direct lowers.
    wanted = [line for line in metadata("rocprofpy").get_all("Requires-Dist") if "extra ==" not in line]
    options = ["--python", folder, "--resolution", resolution, "--only-binary", ":all:"]
    subprocess.run([*UV, "pip", "install", *options, wheel, *wanted], check=True)
    return folder / "bin"


@pytest.fixture
def rocprofpy(installed, profiler):
    profiler.entry = [installed / "python", "-W", "error::DeprecationWarning", installed / "rocprofpy"]
    return profiler


def test_its_tag_and_its_libraries(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    libraries = {name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".so")}
    assert libraries == {str(path.relative_to(ROOT)) for path in ROOT.glob("rocprofpy/**/*.so")}


def test_every_module_imports(installed, tmp_path):
    command = [installed / "python", "-c", IMPORT_EVERYTHING]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith(str(installed.parent))


def test_a_format_whose_extra_is_missing_is_refused_before_the_run(rocprofpy):
    result = rocprofpy.run("--kernel-trace -f otf2", "echo", "started", status=2)
    assert "rocprofpy[otf2]" in result.stderr
    assert not result.stdout


def test_the_main_job_in_every_format_and_reading_it_back(rocprofpy, system_runtime):
    program = system_runtime.hip_program(EXAMPLES / "saxpy.hip")
    options = "--pmc SQ_WAVES FETCH_SIZE --sys-trace --stats -f csv json pftrace parquet rocpd rdf html"
    result = rocprofpy.run(options, program)
    assert result.stdout == "saxpy: all 65536 results are correct\n"
    assert (result.counter(), result.counter("FETCH_SIZE")) == ([1024] * 3, [512] * 3)
    for name in "capture", "results.json", "results.db", "counter_collection.csv":
        assert "1,024" in rocprofpy.command("report", result.folder / f"out_{name}").stdout
    assert rocprofpy.command("diff", result.folder, result.folder).status == 0
    assert rocprofpy.command("check", result.folder, "--baseline", result.folder).status == 0


def test_half_precision_kernels_are_demangled(rocprofpy, system_runtime):
    result = rocprofpy.run("--kernel-trace", system_runtime.hip_program("half_precision.hip"))
    assert [row["Kernel_Name"] for row in result.kernels()] == ["void fill<_Float16>(_Float16*)"]


def test_launch_stacks_have_this_pythons_frames(rocprofpy, installed, system_runtime):
    version = subprocess.check_output([installed / "python", "-c", "import sys; print(sys.version_info[1])"])
    if int(version) <= 14:
        check_python_frames(rocprofpy, system_runtime, installed / "python")
    else:
        result = rocprofpy.run(
            "--launch-stacks", installed / "python", SCRIPT, launch_sites(system_runtime, "-shared")
        )
        assert result.stderr.count("native frames only") == 1


def test_a_session(rocprofpy, installed):
    ended = rocprofpy.command("emulate", "--", installed / "python", ROOT / "examples/python/saxpy.py")
    assert ended.status == 0, ended.stderr
    assert "64.0" in ended.stdout
