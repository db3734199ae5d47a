// Lets clang-19 build for gfx942 with Debian 12's HIP 5 headers. Pass it with -include.
// Their __syncthreads and __threadfence call a function that newer device libraries no longer have.
#pragma once

#include <hip/hip_runtime.h>

extern "C" __device__ inline __attribute__((always_inline)) void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order, __memory_scope scope) {
    if (scope == __memory_scope_all_svm_devices) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
    else if (scope == __memory_scope_device) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    else __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
