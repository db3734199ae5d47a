// One kernel for each finding, and one with none. Ranges are looked up as a program without ROCTx would.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

constexpr int GROUPS = 104, SIZE = 64, ITEMS = GROUPS * SIZE;

extern "C" __global__ void healthy(float *data) {
    float &value = data[blockIdx.x * SIZE + threadIdx.x];
    value = __builtin_fmaf(value, value, 1);
}

extern "C" __global__ void strided(float *data) { data[(blockIdx.x * SIZE + threadIdx.x) * 32] += 1; }

extern "C" __global__ void conflicting(float *data) {
    __shared__ volatile float tile[32 * 32];
    tile[threadIdx.x % 32 * 32] = 1;
    data[blockIdx.x * SIZE + threadIdx.x] = tile[threadIdx.x % 32 * 32];
}

extern "C" __global__ __attribute__((amdgpu_num_vgpr(24))) void spilling(volatile float *data) {
    float live[96];
#pragma unroll
    for (float &value : live) value = data[threadIdx.x];
#pragma unroll
    for (float value : live) data[threadIdx.x] = value;
}

int main() {
    auto push = (int (*)(const char *))dlsym(RTLD_DEFAULT, "roctxRangePushA");
    auto pop = (int (*)())dlsym(RTLD_DEFAULT, "roctxRangePop");
    float *data;
    if (!push || hipMalloc(&data, ITEMS * 32 * sizeof(float))) return 1;
    push("all");
    healthy<<<GROUPS, SIZE>>>(data);
    push("faults");
    strided<<<GROUPS, SIZE>>>(data);
    conflicting<<<GROUPS, SIZE>>>(data);
    spilling<<<1, SIZE, 32768>>>(data);
    pop();
    pop();
    return hipDeviceSynchronize();
}
