// Sums an array: shuffles within each wave, LDS within each workgroup, and an atomic across the grid.
#include <numeric>

#include "example.h"

constexpr int BLOCK = 256, NARROWEST_WAVE = 32;

__global__ void sum(const int *values, int count, int *total) {
    __shared__ int wave_sums[BLOCK / NARROWEST_WAVE];
    int own = 0;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < count; i += gridDim.x * BLOCK) own += values[i];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) own += __shfl_down(own, distance);
    if (threadIdx.x % warpSize == 0) wave_sums[threadIdx.x / warpSize] = own;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int wave = 1; wave < BLOCK / warpSize; wave++) own += wave_sums[wave];
    atomicAdd(total, own);
}

int main() {
    auto values = small_numbers<int>(1000003, 1);
    DeviceArray<int> device_values(values), total(1);
    sum<<<64, BLOCK>>>(device_values.data, values.size(), total.data);
    return verify("reduction", total.read(), {std::accumulate(values.begin(), values.end(), 0)});
}
