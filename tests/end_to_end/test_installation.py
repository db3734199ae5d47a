"""The product as pip installs it, used from outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support.rocm import ROOT

pytestmark = pytest.mark.before_rocm7
PIP = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]
QUICKLY = os.environ | {"CFLAGS": "-O0"}


@pytest.fixture
def repository(tmp_path):
    """The files that git tracks, as they are now, in a repository of their own."""
    tracked = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT)
    copy = tmp_path / "repository"
    for name in map(os.fsdecode, tracked.split(b"\0")[:-1]):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in ["init"], ["add", "."], [*author, "commit", "-m", "Copy"]:
        subprocess.run(["git", *step], cwd=copy, check=True, capture_output=True)
    return copy


def check_installed(profiler, requirement, program):
    target = profiler.folder / "site packages"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", target, requirement], check=True, env=QUICKLY)
    profiler.entry = [sys.executable, target / "bin/rocprofpy"]
    showing = ["sh", "-c", 'echo "$HSA_TOOLS_LIB"; exec "$@"', "sh"]
    options = "--pmc SQ_WAVES --sys-trace -f csv json pftrace rocpd html"
    result = profiler.run(options, *showing, *program, env={"PYTHONPATH": str(target)})
    assert result.stdout.replace("\\", "").startswith(str(target))
    assert result.counter() == [1, 2, 3, 4, 5] * 3


@pytest.mark.slow
def test_from_a_wheel_and_from_a_git_url(profiler, repository, system_runtime):
    """pip builds a wheel from the URL in any case, so that one is the wheel that is installed."""
    wheels = profiler.folder / "wheels"
    subprocess.run(
        [*PIP, "wheel", *OFFLINE, "-w", wheels, f"git+file://{repository}"], check=True, env=QUICKLY
    )
    shutil.rmtree(repository)
    [wheel] = wheels.iterdir()
    names = zipfile.ZipFile(wheel).namelist()
    assert "rocprofpy/py.typed" in names
    assert not any(name.endswith((".c", ".h")) for name in names)
    check_installed(profiler, wheel, [system_runtime.hip_program("hip_scenarios.hip"), "graph"])
