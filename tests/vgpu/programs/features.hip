// What a kernel can do beyond arithmetic: lanes, LDS, atomics, calls, printf and the matrix cores.
#include <algorithm>
#include <numeric>

#include "lanes.h"

// How far LDS's crossbar reaches.
#ifdef FOR_gfx1100
constexpr int PERMUTED = 32;
#else
constexpr int PERMUTED = WAVE;
#endif

CASE(cross_lane) {
    LANES(__shfl(lane * 3, lane % WAVE ^ (PERMUTED - 1)), (lane ^ (PERMUTED - 1)) * 3);
    LANES(__shfl_xor(lane * 0.5, 5) * 2, lane ^ 5);
    LANES(__shfl_up(lane, 3, 16), lane % 16 < 3 ? lane : lane - 3);
    LANES(__ballot(lane % WAVE % 3 == 0), 0x9249249249249249 & ~0ull >> (64 - WAVE));
    LANES(__all(lane % 32 < 31) + 2 * __any(lane % 32 == 31), 2);
    LANES(__lane_id(), lane % WAVE);
    LANES(lane > 9 ? __builtin_amdgcn_readfirstlane(lane) : 0, lane >= WAVE ? WAVE : lane > 9 ? 10 : 0);
    LANES(__builtin_amdgcn_readlane(lane * 2, WAVE - 9), (lane | (WAVE - 1)) * 2 - 16);
    LANES(__builtin_amdgcn_ds_permute((lane + 1) * 4, lane), lane / PERMUTED * PERMUTED + (lane + 63) % PERMUTED);
    LANES(__builtin_amdgcn_ds_swizzle(lane, 0x801b), lane ^ 3);
    LANES(__builtin_amdgcn_ds_swizzle(lane, 0x401f), lane ^ 16);
    LANES(DPP(0x1b, 15, 15, false), (lane ^ 3) + 100);
    LANES(DPP(0x102, 15, 15, true), lane % 16 < 14 ? lane + 102 : 0);
    LANES(DPP(0x113, 15, 15, false), lane % 16 >= 3 ? lane + 97 : -1);
    LANES(DPP(0x121, 15, 5, false), lane / 4 % 2 ? -1 : lane % 16 ? lane + 99 : lane + 115);
    LANES(DPP(0x140, 15, 15, false), lane / 16 * 16 + 115 - lane % 16);
#ifndef RADEON
    LANES(DPP(0x130, 15, 15, false), lane < 63 ? lane + 101 : -1);
    LANES(DPP(0x13c, 15, 15, false), lane ? lane + 99 : 163);
    LANES(DPP(0x142, 10, 15, false), lane / 16 % 2 ? lane / 16 * 16 + 99 : -1);
    LANES(DPP(0x143, 12, 15, false), lane >= 32 ? 131 : -1);
#endif
}

// `stride` is an argument, so that the compiler cannot see through the round trip.
template <class T> __device__ long through_lds(int lane, int stride) {
    __shared__ T shared[64 * 70];
    shared[lane] = T(lane - 20);
    shared[lane + 64] = T(1);
    shared[lane + 64 * 65] = T(2);
    __syncthreads();
    int other = lane * stride % 64;
    T sum = shared[other] + shared[other + 64] + shared[other + 64 * 65];
    if constexpr (std::is_arithmetic_v<T>) return sum;
    else return sum.x + sum.z - sum.y;
}

__global__ void reverse_through_dynamic_lds(int *values) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

CASE(lds) {
    volatile int opaque = 7;
    int stride = opaque;
#define THROUGH(...) LANES((through_lds<__VA_ARGS__>(lane, stride)), lane * 7 % 64 - 17)
    THROUGH(signed char);
    THROUGH(short);
    THROUGH(int);
    THROUGH(double);
    THROUGH(Vector<short, 4>);
    DeviceArray<int> values(counting<int>(1024));
    reverse_through_dynamic_lds<<<1, 1024, 4096>>>(values.data);
    auto result = values.read();
    REQUIRE(std::equal(result.rbegin(), result.rend(), counting<int>(1024).begin()));
}

template <int size> struct __attribute__((packed)) Bytes {
    unsigned char values[size];
};

// One pointer type reaches global memory, LDS or scratch, depending on the lane.
template <int size> __device__ __noinline__ void move(void *target, const void *source) {
    *(Bytes<size> *)target = *(const Bytes<size> *)source;
}

template <int size> __device__ long through_any_pointer(int lane, unsigned char *global) {
    __shared__ unsigned char shared[64 * 32];
    unsigned char own[32], source[32], result[32];
    for (int i = 0; i < 32; i++) source[i] = lane + i;
    unsigned char *place = lane % 3 == 0 ? &global[lane * 32] : lane % 3 == 1 ? &shared[lane * 32] : own;
    move<size>(place + lane % 5, source + lane % 7);
    move<size>(result, place + lane % 5);
    return result[0] + 1000 * result[size - 1];
}

CASE(flat_pointers) {
    DeviceArray<unsigned char> memory(64 * 32);
    unsigned char *global = memory.data;
#define MOVED(size) LANES(through_any_pointer<size>(lane, global), (lane + lane % 7) * 1001 + (size - 1) * 1000)
    MOVED(1);
    MOVED(2);
    MOVED(7);
    MOVED(12);
    MOVED(24);
}

struct Totals {
    int sum, lowest, highest, swapped;
    unsigned all, any, parity, wrapped, claimed;
    unsigned long long wide_sum, wide_highest;
    float real_sum, fast_sum;
    double precise_sum, fast_precise_sum;
};

__device__ __forceinline__ void contribute(Totals *totals, int i) {
    atomicAdd(&totals->sum, i);
    atomicSub(&totals->sum, 1);
    atomicMin(&totals->lowest, 5 - i);
    atomicMax(&totals->highest, i - 5);
    atomicAdd(&totals->sum, atomicExch(&totals->swapped, 1));
    atomicAnd(&totals->all, ~(1u << i % 16));
    atomicOr(&totals->any, 1u << i % 20);
    atomicXor(&totals->parity, i + 1);
    __builtin_amdgcn_atomic_inc32(&totals->wrapped, 99, __ATOMIC_RELAXED, "agent");
    atomicAdd(&totals->claimed, 2 * (atomicCAS(&totals->claimed, 0, 1) == 0));
    atomicAdd(&totals->wide_sum, 1ull << 31);
    atomicMax(&totals->wide_highest, (unsigned long long)i << 32);
    atomicAdd(&totals->real_sum, 0.5f);
    atomicAdd(&totals->precise_sum, 0.25);
    __hip_atomic_fetch_add(&totals->fast_sum, 1.0f, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    __hip_atomic_fetch_add(&totals->fast_precise_sum, 2.0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

__global__ void contribute_everywhere(Totals *totals) {
    __shared__ Totals shared;
    if (threadIdx.x == 0) shared = totals[1];
    __syncthreads();
    contribute(&totals[0], threadIdx.x);
    contribute(&shared, threadIdx.x);
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0) totals[1] = shared;
}

CASE(atomics) {
    DeviceArray<Totals> totals(std::vector<Totals>(2, Totals{.all = ~0u}));
    contribute_everywhere<<<1, 256>>>(totals.data);
    for (const Totals &t : totals.read()) {
        REQUIRE(t.sum == 255 * 128 - 1 && t.lowest == -250 && t.highest == 250 && t.swapped == 1);
        REQUIRE(t.all == 0xffff0000 && t.any == 0xfffff && t.parity == 256 && t.wrapped == 56 &&
                t.claimed == 3);
        REQUIRE(t.wide_sum == 1ull << 39 && t.wide_highest == 255ull << 32);
        REQUIRE(t.real_sum == 128 && t.precise_sum == 64 && t.fast_sum == 256 && t.fast_precise_sum == 512);
    }
}

__host__ __device__ __noinline__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ __noinline__ int doubled(int value) { return 2 * value; }
__device__ __noinline__ int negated(int value) { return -value; }
__device__ int (*operations[])(int) = {doubled, negated, fibonacci};

CASE(calls) {
    LANES(fibonacci(lane % 12), fibonacci(lane % 12));
    LANES(operations[lane % 3](lane % 10), lane % 3 == 0 ? lane % 10 * 2 : lane % 3 == 1 ? -(lane % 10) : fibonacci(lane % 10));
}

template <int size> __global__ void use_scratch(int *results) {
    volatile int own[size];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    own[i % size] = i;
    own[size - 1] += 0;
    __syncthreads();
    results[i] = own[i % size];
}

// The sizes make ROCr allocate scratch, enlarge it, and lend a large amount for one kernel at a time.
CASE(scratch_sizes) {
    for (auto kernel :
         {use_scratch<20>, use_scratch<100>, use_scratch<8000>, use_scratch<8000>, use_scratch<20>}) {
        DeviceArray<int> results(500 * 256);
        hipLaunchKernelGGL(kernel, 500, 256, 0, 0, results.data);
        REQUIRE(results.read() == counting<int>(500 * 256));
    }
}

__device__ long through_heap(int lane) {
    volatile int *own = (int *)malloc(100 * sizeof(int));
    own[99] = lane;
    long result = own[99];
    free((void *)own);
    return result;
}

CASE(device_malloc) { LANES(through_heap(lane), lane); }

__global__ void greet() {
    if (threadIdx.x == 70)
        printf("lane %d of block %d says %s and %.2f\n", int(threadIdx.x), int(blockIdx.x), "hello", 2.5);
}

CASE(device_printf) {
    greet<<<2, 128>>>();
    HIP(hipDeviceSynchronize());
}

__device__ int raw_load(Vector<int, 4>, int, int, int) __asm("llvm.amdgcn.raw.buffer.load.i32");
__device__ Vector<int, 4> raw_load4(Vector<int, 4>, int, int, int) __asm("llvm.amdgcn.raw.buffer.load.v4i32");
__device__ void raw_store(int, Vector<int, 4>, int, int, int) __asm("llvm.amdgcn.raw.buffer.store.i32");

#ifdef RADEON
constexpr int RAW_WORDS = 0x31004000;
#else
constexpr int RAW_WORDS = 0x20000;
#endif

CASE(buffer_ranges) {
    DeviceArray<int> values(counting<int>(100));
    Vector<int, 4> first_50 = {int(size_t(values.data)), int(size_t(values.data) >> 32), 50 * 4, RAW_WORDS};
    LANES(raw_load(first_50, lane * 4, 0, 0), lane < 50 ? lane : 0);
    LANES(({ auto v = raw_load4(first_50, lane * 16, 0, 0); v.x + v.y + v.z + v.w; }), lane < 12 ? lane * 16 + 6 : lane == 12 ? 97 : 0);
    LANES((raw_store(-1, first_50, lane * 4, 0, 0), 0), 0);
    auto result = values.read();
    REQUIRE(result[49] == -1 && result[50] == 50);
}

// Bits 3:0 of MODE choose the rounding, and 7:4 whether denormals are kept.
__device__ long add_in_mode(int mode, float a, float b) {
    float sum;
    asm volatile("s_setreg_b32 hwreg(HW_REG_MODE, 0, 8), %3\n s_nop 2\n v_add_f32 %0, %1, %2\n"
                 "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 0xf0"
                 : "=v"(sum)
                 : "v"(a), "v"(b), "s"(mode));
    return __float_as_uint(sum);
}

CASE(float_modes) {
    LANES(add_in_mode(0xf0, 1, 0x1p-30f), 0x3f800000);
    LANES(add_in_mode(0xf1, 1, 0x1p-30f), 0x3f800001);
    LANES(add_in_mode(0xf2, -1, -0x1p-30f), 0xbf800001);
    LANES(add_in_mode(0xf3, 1, -0x1p-30f), 0x3f7fffff);
    LANES(add_in_mode(0xf0, 0x1p-149f, 0x1p-149f), 2);
    LANES(add_in_mode(0xc0, 0x1p-149f, 0x1p-149f), 0);
}
