// Built twice, it gives two kernels of one name and shape, as two configurations of an autotuner are.
#include <hip/hip_runtime.h>

static __global__ void tuned(volatile int *cells) {
#pragma unroll
    for (int round = 0; round < STORES; ++round) cells[threadIdx.x] = round;
}

void LAUNCHER(int *cells) { tuned<<<1, 64>>>(cells); }
