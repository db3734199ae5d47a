import os

import pytest
from hypothesis import settings
from support.profiler import Profiler
from support.rocm import CONDA_PREFIX, Runtime

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--hardware",
        metavar="ARCH",
        help="run the end-to-end tests on this machine's GPU, whose architecture is ARCH (such as gfx942)",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "virtual_only: is about the virtual GPU, or breaks things on purpose")


def pytest_runtest_setup(item):
    if item.config.getoption("--hardware") and item.get_closest_marker("virtual_only"):
        pytest.skip("needs the virtual GPU")


@pytest.fixture(scope="session", params=["system", "conda"])
def runtime(request):
    """Each ROCm under test: the machine's own (5.2.3 on Debian 12) and conda-forge's 6.3.3."""
    arch = request.config.getoption("--hardware") or "gfx90a"
    if request.param == "system":
        return Runtime("system", arch)
    if not (CONDA_PREFIX / "lib" / "libamdhip64.so").exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("ROCm 6.3.3 is missing: install micromamba or conda, then run scripts/test")
    return Runtime("conda", arch, CONDA_PREFIX)


@pytest.fixture(scope="session")
def system_runtime(request):
    """For what does not depend on the runtime's version."""
    return Runtime("system", request.config.getoption("--hardware") or "gfx90a")


@pytest.fixture
def profiler(request, tmp_path):
    return Profiler(tmp_path, "hardware" if request.config.getoption("--hardware") else "virtual")


@pytest.fixture
def hsa(runtime):
    """The command line of a scenario in tests/programs/hsa_<program>.c."""

    def command(program, scenario, *arguments):
        return [
            runtime.hsa_program(f"hsa_{program}.c"),
            runtime.code_object("kernels.hip"),
            scenario,
            *arguments,
        ]

    return command


@pytest.fixture
def hip(runtime):
    """The command line of a scenario in tests/programs/hip_scenarios.hip."""
    return lambda scenario: [runtime.hip_program("hip_scenarios.hip"), scenario]
