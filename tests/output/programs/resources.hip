// Kernels that each run short of something else.
#include <hip/hip_runtime.h>

#define KERNEL(bound) extern "C" __global__ void __launch_bounds__(bound)

KERNEL(256) light() {}

KERNEL(256) vector_registers() { asm volatile("" ::: "v99"); }

KERNEL(256) both_register_files() { asm volatile("" ::: "v127", "a39"); }

KERNEL(256) much_lds(float *out) {
    __shared__ float shared[5000];
    shared[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = shared[4999 - threadIdx.x];
}

// Workgroups of 1,024 leave each work-item 128 registers.
KERNEL(1024) spilling(volatile float *out) {
    float kept[160];
#pragma unroll
    for (int n = 0; n < 160; n++) kept[n] = out[n * 64 + threadIdx.x];
#pragma unroll
    for (int n = 0; n < 160; n++) out[n * 64 + threadIdx.x] = kept[159 - n];
}
