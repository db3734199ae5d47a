import os
from pathlib import Path

import pytest
from support.rocm import Runtime


@pytest.fixture
def rocr7(system_runtime):
    """A command line to add kernel:waves to. It runs on a ROCr 7 that was built with rocprofiler-register."""
    if not (prefix := os.environ.get("ROCPROFPY_TEST_ROCR7")):
        pytest.skip("needs ROCPROFPY_TEST_ROCR7, the prefix of a ROCr 7")
    runtime = Runtime("rocr7", system_runtime.arch, Path(prefix))
    return [runtime.hsa_program("hsa_dispatches.c"), runtime.code_object("kernels.hip"), "sequence"]
