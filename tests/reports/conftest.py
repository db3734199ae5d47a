import json

import pytest


@pytest.fixture
def groups(cli):
    return lambda *arguments: json.loads(cli("report", "--json", *arguments).stdout)["groups"]
