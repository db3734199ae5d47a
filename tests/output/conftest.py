import click
import pytest
from click.testing import CliRunner

from rocprofpy.commands._common import Launcher
from rocprofpy.commands._output_options import output_options, read_output_options, write_outputs


@pytest.fixture(scope="session")
def parse():
    """Reads options as a command does."""

    def parse(*words):
        @click.command(cls=Launcher)
        @output_options
        def command(**options):
            return read_output_options(options, [])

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
