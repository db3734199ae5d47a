// Kernels whose counts are known: from real GPUs, or from the instructions and addresses they are made of.
#include "check.h"
#include "measured_copy.h"

// Equivalent to the matrix product of the Pawsey Centre's HIP course.
__global__ void product(const float *a, const float *b, float *c, size_t depth, size_t rows, size_t columns) {
    size_t row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || column >= columns) return;
    float sum = 0;
    for (size_t k = 0; k < depth; k++) sum += a[row * depth + k] * b[k * columns + column];
    c[row * columns + column] = sum;
}

CASE(measured_product) {
    DeviceArray<float> a(std::vector<float>(520 * 256, 2)), b(std::vector<float>(256 * 1032, 3)),
        c(520 * 1032);
    product<<<dim3(1032 / 8, 520 / 8), dim3(8, 8)>>>(a.data, b.data, c.data, 256, 520, 1032);
    REQUIRE(c.read() == std::vector<float>(520 * 1032, 256 * 6));
}

#define TIMES(count, instruction) ".rept " #count "\n" instruction "\n.endr\n"

// A different number of each class. The compiler adds only s_endpgm.
__global__ void mixture() {
    // clang-format off
    asm volatile(TIMES(1, "v_add_f16 v1, v1, v1") TIMES(2, "v_mul_f16 v1, v1, v1")
                 TIMES(3, "v_pk_fma_f16 v1, v1, v1, v1") TIMES(4, "v_rcp_f16 v1, v1")
                 TIMES(5, "v_sub_f32 v1, v1, v1") TIMES(6, "v_mul_f32 v1, v1, v1")
                 TIMES(7, "v_fmac_f32 v1, v1, v1") TIMES(8, "v_sqrt_f32 v1, v1")
                 TIMES(9, "v_add_f64 v[2:3], 1.0, 1.0") TIMES(10, "v_mul_f64 v[2:3], 1.0, 1.0")
                 TIMES(11, "v_fma_f64 v[2:3], 1.0, 1.0, 1.0") TIMES(12, "v_rsq_f64 v[2:3], 1.0")
                 TIMES(13, "v_add_u32 v1, v0, v0") TIMES(14, "v_mad_u64_u32 v[2:3], vcc, v0, v0, 0")
                 TIMES(15, "v_cvt_f32_i32 v1, v0") TIMES(16, "v_mov_b32 v1, 0")
                 TIMES(17, "v_mfma_f32_16x16x4f32 v[4:7], v1, v1, v[4:7]")
                 TIMES(18, "v_mfma_f32_16x16x16f16 v[4:7], v[2:3], v[2:3], v[4:7]")
                 TIMES(19, "s_mov_b32 vcc_lo, 0") TIMES(20, "s_branch 0") TIMES(21, "s_memtime vcc")
                 TIMES(22, "ds_swizzle_b32 v1, v1") TIMES(23, "s_nop 0")
                 ::: "v1", "v2", "v3", "v4", "v5", "v6", "v7", "vcc");
    // clang-format on
}

// Each workgroup has a full wave and one of 16 lanes.
CASE(instruction_classes) {
    mixture<<<5, 80>>>();
    HIP(hipDeviceSynchronize());
}

__global__ void read_lds(int stride) {
    __shared__ volatile int shared[64 * 33];
    (void)shared[threadIdx.x * stride];
}

CASE(bank_conflicts) {
    for (int stride : {0, 1, 2, 32, 33}) read_lds<<<1, 64>>>(stride);
    HIP(hipDeviceSynchronize());
}

// One wave reads `count` words, `stride` apart, twice.
__global__ void read_twice(const int *values, int count, int stride) {
    for (int pass = 0; pass < 2; pass++)
        for (int i = threadIdx.x; i < count; i += 64)
            asm volatile("global_load_dword v1, %0, off" ::"v"(&values[i * stride]) : "v1");
}

CASE(reuse) {
    DeviceArray<int> values(4 << 20);
    for (int count : {1 << 10, 1 << 18, 4 << 20}) read_twice<<<1, 64>>>(values.data, count, 1);
    read_twice<<<1, 64>>>(values.data, 64, 32);
    HIP(hipDeviceSynchronize());
}

__global__ void vote(int *counts, int *results) {
    atomicAdd(&counts[threadIdx.x], 1);
    results[threadIdx.x] = atomicAdd(&counts[0], 1);
}

CASE(atomics) {
    DeviceArray<int> counts(64), results(64);
    vote<<<1, 64>>>(counts.data, results.data);
    REQUIRE(counts.read()[0] == 65);
}

// Every GPU copies an array of another size.
CASE(each_gpu) {
    int gpus;
    HIP(hipGetDeviceCount(&gpus));
    for (int gpu = 0; gpu < gpus; gpu++) {
        HIP(hipSetDevice(gpu));
        int count = 4096 << gpu;
        DeviceArray<double> source(counting<double>(count)), target(count);
        copy<<<count / 256, 256>>>(source.data, target.data, count);
        REQUIRE(target.read() == source.read());
    }
}

// On an MI300X, the first of these 16-byte reads has no bank conflict, and the second has one in every pass.
template <bool crossed> __global__ void read_rows(float4 *out) {
    __shared__ float4 tile[16][8];
    int lane = threadIdx.x, quad = lane / 4;
    for (int word = lane; word < 512; word += 64) reinterpret_cast<float *>(tile)[word] = word;
    __syncthreads();
    int half = crossed ? lane / 16 % 2 : (quad ^ quad / 4) % 2;
    out[lane] = tile[quad][4 * half + lane % 4];
}

CASE(wide_reads) {
    DeviceArray<float4> out(64);
    read_rows<true><<<1, 64>>>(out.data);
    read_rows<false><<<1, 64>>>(out.data);
    HIP(hipDeviceSynchronize());
}
