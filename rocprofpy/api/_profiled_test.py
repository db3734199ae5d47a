"""A pytest plugin for the length of one test, which profiles its body and holds it to its limits."""

from collections.abc import Generator
from contextlib import nullcontext
from typing import Any

import pytest

from rocprofpy.api._entry_points import profile


class ProfiledTest:
    def __init__(self, item: pytest.Item) -> None:
        marker = item.get_closest_marker("gpu_profile") or pytest.mark.gpu_profile.mark
        arguments = dict(marker.kwargs)
        given = {name: arguments.pop(name) for name in ("budget", "baseline") if name in arguments}
        self._limits = {
            name: item.path.parent / limit if isinstance(limit, str) else limit
            for name, limit in given.items()
        }
        self.session = profile(*marker.args, **arguments)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        """Profiles the test's body alone, and makes a breach its failure and not an error."""
        __tracebackhide__ = True
        # With several passes, it is for the test to call replay.
        with self.session if self.session.passes == 1 else nullcontext():
            outcome = yield
        if self._limits:
            self.session.result.check(**self._limits)
        return outcome
