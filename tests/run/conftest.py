import shlex

import pytest


@pytest.fixture
def launching(system_runtime):
    """A shell command that launches kernel:waves in turn."""
    program = [system_runtime.hsa_program("hsa_dispatches.c"), system_runtime.code_object("kernels.hip")]
    return lambda launches: f"{shlex.join(map(str, program))} sequence {launches}"
