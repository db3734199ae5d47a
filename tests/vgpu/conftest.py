import pytest
from support.rocm import conda_runtime, virtual_runtime
from support.virtual import VirtualGpu


@pytest.fixture(params=["gfx90a", "gfx942"])
def gpu(request, tmp_path):
    return VirtualGpu(virtual_runtime(request.param), tmp_path)


@pytest.fixture
def mi210(tmp_path):
    return VirtualGpu(virtual_runtime("gfx90a"), tmp_path)


@pytest.fixture(params=["gfx90a", pytest.param("gfx90a-rocm6", marks=pytest.mark.before_rocm7), "gfx942"])
def gpu_on_each_rocm(request, tmp_path):
    arch, _, newer = request.param.partition("-")
    return VirtualGpu(conda_runtime(arch) if newer else virtual_runtime(arch), tmp_path)
