from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support.profiler import Profiler
from support.rocm import Runtime

from rocprofpy.commands._output_options import output_options
from rocprofpy.commands._parsing import Launcher
from rocprofpy.commands._writing import write_outputs


@pytest.fixture(scope="session")
def parse():
    """Reads options as a command does."""

    def parse(*words):
        @click.command(cls=Launcher)
        @output_options
        def command(output):
            return output

        return CliRunner().invoke(command, words, standalone_mode=False, catch_exceptions=False).return_value

    return parse


@pytest.fixture(scope="session")
def write(parse, tmp_path_factory):
    """Writes a profile with these options, and returns the files by what follows the prefix."""

    def write(profile, options):
        folder = tmp_path_factory.mktemp("written")
        written, failures = write_outputs(profile, parse(*options.split()), folder / "out")
        assert failures == []
        assert sorted(written) == sorted(folder.iterdir())
        return {path.name.removeprefix("out").removeprefix("_"): path for path in written}

    return write


@pytest.fixture(scope="session")
def rocm(request):
    """The machine's own. What is written does not depend on the runtime, so one is enough."""
    return Runtime("system", request.config.getoption("--hardware") or "gfx90a")


@pytest.fixture(scope="session")
def programs(rocm):
    """Command lines like those that rocprofv3's sample files were made with."""
    own = Path(__file__).with_name("programs")
    shape = [1024, 1, 1, 256, 1, 1]
    return {
        "hsa": [rocm.hsa_program("hsa_dispatches.c"), rocm.code_object("kernels.hip"), "grids", *shape * 4],
        "hip": [rocm.hip_program(own / "two_streams.hip")],
        "markers": [rocm.hsa_program(own / "markers.c")],
    }


@pytest.fixture(scope="session")
def shared_profiler(request, tmp_path_factory):
    """For runs that several tests look at."""
    device = "hardware" if request.config.getoption("--hardware") else "virtual"
    return Profiler(tmp_path_factory.mktemp("runs"), device)
