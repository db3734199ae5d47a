import json

import pytest
from click.testing import CliRunner

from rocprofpy.cli import main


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
def groups(cli):
    return lambda *arguments: json.loads(cli("report", "--json", *arguments).stdout)["groups"]
