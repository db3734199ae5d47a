import pytest
from click.testing import CliRunner
from hypothesis import settings
from support.profiler import Profiler
from support.rocm import Runtime, conda_runtime
from support.suites import (  # noqa: F401 (pytest finds its hooks here)
    pytest_addoption,
    pytest_collection_modifyitems,
    pytest_configure,
    pytest_make_collect_report,
    pytest_runtest_makereport,
    pytest_terminal_summary,
)

from rocprofpy.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["system", pytest.param("conda", marks=pytest.mark.before_rocm7)])
def runtime(request, system_runtime):
    """Each ROCm under test: the machine's own (5.2.3 on Debian 12, or 7) and conda-forge's 6.3.3."""
    return system_runtime if request.param == "system" else conda_runtime(system_runtime.arch)


@pytest.fixture(scope="session")
def system_runtime(request):
    """For what does not depend on the runtime's version."""
    return Runtime("system", request.config.getoption("--hardware") or "gfx90a")


@pytest.fixture
def profiler(request, tmp_path):
    return Profiler(tmp_path, "hardware" if request.config.getoption("--hardware") else "virtual")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """A command, in the test's folder. These start no program, so they run in this process."""
    monkeypatch.chdir(tmp_path)

    def cli(*arguments, status=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return cli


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
