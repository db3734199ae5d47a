"""The ways to allocate and share memory. See programs/memory.hip."""

import pytest
from support.rocm import hip_version

EVERYWHERE = [
    "host_touches_device_memory",
    "managed_variables",
    "managed_hints",
    "registered_memory_at_its_own_address",
    "peer_access",
    "stream_ordered",
    "ipc",
]
FROM_ROCM_6 = ["virtual_memory", "pages_return_to_the_gpu", "pages_shared_by_descriptor"]


def test_every_kind_of_memory(gpu_on_each_rocm):
    gpu = gpu_on_each_rocm
    is_rocm_5 = not gpu.runtime.prefix and hip_version() < (6, 0)
    cases = EVERYWHERE if is_rocm_5 else EVERYWHERE + FROM_ROCM_6
    ended = gpu.emulate(gpu.build("memory"), *cases, gpus=[gpu.arch] * 2)
    assert {f"{case} passed" for case in cases} <= set(ended.stdout.splitlines())


@pytest.mark.rocm7
def test_ipc_handles_of_the_older_kind_for_fragments(mi210):
    environment = {"HSA_ENABLE_IPC_MODE_LEGACY": "1", "HSA_DISABLE_FRAGMENT_ALLOCATOR": "0"}
    assert (
        "ipc passed"
        in mi210.emulate(mi210.build("memory"), "ipc", gpus=["gfx90a"] * 2, env=environment).stdout
    )
