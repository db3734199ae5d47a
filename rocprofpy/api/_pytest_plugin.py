"""The gpu_profile fixture. pytest imports this in every project, so it imports nothing until it is used."""

from __future__ import annotations

from collections.abc import Iterator

import pytest

import rocprofpy


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rocprofpy").addoption(
        "--rocprofpy",
        action="store_true",
        help="load rocprofpy's shim before collection, for gpu_profile in suites that start the GPU early",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.rocprofpy:
        try:
            rocprofpy.enable()
        except rocprofpy.RocprofpyError as error:
            raise pytest.UsageError(f"--rocprofpy: {error}") from None


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "gpu_profile(pmc, ..., budget, baseline): rocprofpy.profile's arguments, and limits to keep",
    )


def pytest_itemcollected(item: pytest.Item) -> None:
    if isinstance(item, pytest.Function) and item.get_closest_marker("gpu_profile"):
        item.fixturenames = [*dict.fromkeys([*item.fixturenames, "gpu_profile"])]


@pytest.fixture
def gpu_profile(request: pytest.FixtureRequest) -> Iterator[rocprofpy.Session]:
    """A rocprofpy session that covers the test's body. The gpu_profile marker gives its arguments."""
    from rocprofpy.api._profiled_test import ProfiledTest

    test = ProfiledTest(request.node)
    request.config.pluginmanager.register(test)
    yield test.session
    request.config.pluginmanager.unregister(test)
    test.session.close()
