"""A program that runs a known number of waves on every GPU. It needs the runtime, and no compiler.

The kernel is a descriptor and one instruction, put in memory as ROCr puts its own copy kernels.
"""

import ctypes
import struct
import sys
import time
from typing import Any

from rocprofpy.gpus._architectures import nearest_architecture
from rocprofpy.hsa.pyhsa import _amd, _core
from rocprofpy.hsa.pyhsa._loader import kernel_descriptor_t
from rocprofpy.hsa.pyhsa._runtime import HsaError, Runtime

WAVES = 1234
_ENTRY_OFFSET = 256
_PAGE = 4096  # all of it is s_endpgm, since the GPU fetches ahead
_SECONDS_TO_WAIT = 20
_KINDS = _core.hsa_device_type_t


def _executable_page(runtime: Runtime, gpu: _core.hsa_agent_t) -> int:
    pools = []

    def collect(pool: _amd.hsa_amd_memory_pool_t, data: int) -> int:
        pools.append(_amd.hsa_amd_memory_pool_t(pool.handle))
        return 0

    cpu = runtime.agents(_KINDS.HSA_DEVICE_TYPE_CPU)[0]
    runtime.call("hsa_amd_agent_iterate_memory_pools", cpu, _amd.pool_callback(collect), None)
    page, executable = ctypes.c_void_p(), _amd.hsa_amd_memory_pool_flag_t.HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG
    # ROCm 5 rejects the flag, and makes the memory executable anyway.
    if runtime.library.hsa_amd_memory_pool_allocate(pools[0], _PAGE, executable, page):
        runtime.call("hsa_amd_memory_pool_allocate", pools[0], _PAGE, 0, page)
    runtime.call("hsa_amd_agents_allow_access", 1, gpu, None, page)
    return page.value or 0


def _kernel(runtime: Runtime, gpu: _core.hsa_agent_t) -> int:
    name = ctypes.create_string_buffer(64)
    runtime.call("hsa_agent_get_info", gpu, _core.hsa_agent_info_t.HSA_AGENT_INFO_NAME, name)
    s_endpgm = nearest_architecture(name.value.decode()).end_program_word
    descriptor = bytes(kernel_descriptor_t(kernel_code_entry_byte_offset=_ENTRY_OFFSET))
    content = descriptor.ljust(_ENTRY_OFFSET, b"\0") + struct.pack("<I", s_endpgm) * _PAGE
    page = _executable_page(runtime, gpu)
    ctypes.memmove(page, content, _PAGE)
    return page


def _dispatch(runtime: Runtime, gpu: _core.hsa_agent_t) -> None:
    queue: Any = _core.queue()
    done, no_callback = _core.hsa_signal_t(), _core.queue_error_callback()
    runtime.call("hsa_queue_create", gpu, 64, 0, no_callback, None, 0, 0, queue)
    runtime.call("hsa_signal_create", 1, 0, None, done)
    system, bits = _core.hsa_fence_scope_t.HSA_FENCE_SCOPE_SYSTEM, _core.hsa_packet_header_t
    fences = system << bits.HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE
    fences |= system << bits.HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE
    # A workgroup of one work-item is one wave, whatever a wave's width.
    packet = _core.hsa_kernel_dispatch_packet_t(
        header=_core.hsa_packet_type_t.HSA_PACKET_TYPE_KERNEL_DISPATCH | fences,
        setup=1,
        **{f"workgroup_size_{axis}": 1 for axis in "xyz"},
        **{"grid_size_x": WAVES, "grid_size_y": 1, "grid_size_z": 1},
        kernel_object=_kernel(runtime, gpu),
        completion_signal=done,
    )
    index = runtime.library.hsa_queue_add_write_index_screlease(queue, 1)
    ctypes.memmove(queue.contents.base_address, bytes(packet), ctypes.sizeof(packet))
    runtime.library.hsa_signal_store_screlease(queue.contents.doorbell_signal, index)
    deadline = time.monotonic() + _SECONDS_TO_WAIT
    while runtime.library.hsa_signal_load_scacquire(done) > 0:
        if time.monotonic() > deadline:
            raise HsaError(f"the kernel has not finished after {_SECONDS_TO_WAIT} s")
        time.sleep(0.001)


if __name__ == "__main__":
    try:
        started = Runtime(sys.argv[1])
        for agent in started.agents(_KINDS.HSA_DEVICE_TYPE_GPU):
            _dispatch(started, agent)
    except (HsaError, OSError) as error:
        sys.exit(f"rocprofpy: {error}")
