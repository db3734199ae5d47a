// Kernels for every GPU whose counts and limits follow from their source.
#include "check.h"
#include "measured_copy.h"

enum Access { read_4, read_8, read_12, read_16, write_8 };

// Two lanes access words that lie `distance` bytes apart.
template <Access access> __global__ void two_lanes(int first, int second, int distance) {
    int address = threadIdx.x == second ? distance : 0;
    if (threadIdx.x != first && threadIdx.x != second) return;
#define ONLY_FOR(kind, text) \
    if (access == kind) asm volatile(text ::"v"(address) : "v4", "v5", "v6", "v7")
    ONLY_FOR(read_4, "ds_read_b32 v4, %0");
    ONLY_FOR(read_8, "ds_read_b64 v[4:5], %0");
    ONLY_FOR(read_12, "ds_read_b96 v[4:6], %0");
    ONLY_FOR(read_16, "ds_read_b128 v[4:7], %0");
    ONLY_FOR(write_8, "ds_write_b64 %0, v[4:5]");
}

// The first lanes of every two quads, 256 bytes apart. Then two neighbours, 128 bytes apart.
CASE(lane_pairs) {
    int lanes;
    HIP(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
    for (auto kernel :
         {two_lanes<read_4>, two_lanes<read_8>, two_lanes<read_12>, two_lanes<read_16>, two_lanes<write_8>}) {
        for (int first = 0; first < lanes; first += 4)
            for (int second = first + 4; second < lanes; second += 4)
                kernel<<<1, lanes, 512>>>(first, second, 256);
        kernel<<<1, lanes, 512>>>(0, 1, 128);
    }
    HIP(hipDeviceSynchronize());
}

// Each wave makes two loads and a store through a descriptor.
__global__ void by_descriptor(int *values) {
    auto buffer = __builtin_amdgcn_make_buffer_rsrc(values, 0, 1024, 0x31027000);
    int place = 4 * threadIdx.x;
    int sum = __builtin_amdgcn_raw_buffer_load_b32(buffer, place, 0, 0) +
              __builtin_amdgcn_raw_buffer_load_b32(buffer, place + 256, 0, 0);
    __builtin_amdgcn_raw_buffer_store_b32(sum, buffer, place + 512, 0, 0);
}

CASE(descriptors) {
    DeviceArray<int> values(counting<int>(256));
    by_descriptor<<<960, 64>>>(values.data);
    REQUIRE(values.read()[129] == 1 + 65);
}

// Of a table that fits in L2, but not in the cache before it.
__global__ void look_up(const float *table, float *values, int stride) {
    int i = blockIdx.x * 256 + threadIdx.x;
    float sum = values[i];
    for (int turn = 0; turn < 8; turn++) sum += table[(i * stride + turn * 2051) % 16384u];
    values[i] = sum;
}

void look_up_by(int stride) {
    DeviceArray<float> table(16384), values(512 * 256);
    look_up<<<512, 256>>>(table.data, values.data, stride);
    HIP(hipDeviceSynchronize());
}

CASE(near_lookups) { look_up_by(1); }

CASE(far_lookups) { look_up_by(33); }

__global__ void arithmetic(float *values) {
    float value = values[threadIdx.x];
#pragma unroll 64
    for (int step = 0; step < 256; step++) value = value * value + 0.1f;
    if (value == 7) values[threadIdx.x] = value;
}

__global__ void down_a_column(float *values) {
    __shared__ float tile[32][32];
    for (int column = 0; column < 32; column++) tile[threadIdx.x][column] = values[column];
    __syncthreads();
    float sum = 0;
    for (int column = 0; column < 32; column++) sum += tile[threadIdx.x][column ^ blockIdx.x % 32];
    if (sum < 0) values[threadIdx.x] = sum;
}

__global__ void matrix_product(Vector<float, 8> *values) {
#if defined(__gfx1100__)
    values[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32({}, {}, values[threadIdx.x]);
#elif defined(__gfx1201__)
    values[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12({}, {}, values[threadIdx.x]);
#endif
}

CASE(limits) {
    DeviceArray<float> values(256);
    arithmetic<<<192, 256>>>(values.data);
    down_a_column<<<192, 32>>>(values.data);
    matrix_product<<<192, 32>>>((Vector<float, 8> *)values.data);
    HIP(hipDeviceSynchronize());
}
