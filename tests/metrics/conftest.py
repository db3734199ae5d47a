import pytest

from rocprofpy.metrics._catalogue import load_catalogue


@pytest.fixture(scope="session")
def gfx90a():
    return load_catalogue("gfx90a")


@pytest.fixture(scope="session")
def gfx942():
    return load_catalogue("gfx942")
