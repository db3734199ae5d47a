import pytest
from support.rocm import Runtime


@pytest.fixture
def rocr7(request, system_runtime):
    """A command line to add kernel:waves to. It runs on a ROCr 7 that was built with rocprofiler-register."""
    runtime = Runtime("rocr7", system_runtime.arch, request.config.getoption("--rocr-with-register"))
    return [runtime.hsa_program("hsa_dispatches.c"), runtime.code_object("kernels.hip"), "sequence"]
