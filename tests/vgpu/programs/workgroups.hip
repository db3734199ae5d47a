// What the simulator shares between a workgroup's waves, and between the host's threads.
#include <filesystem>
#include <fstream>
#include <random>

#include "check.h"

constexpr int FORMULAS = 20;

// Index arithmetic, which stays affine for some `p` and `q`, and for others wraps or changes sign midway.
BOTH void formulas(uint64_t *out, unsigned x, unsigned y, unsigned z, unsigned block, unsigned p,
                   unsigned q) {
    unsigned i = block * 256 + x + p, j = y * q + x, k = (z << 7) + (y << 3) + q;
    uint64_t wide = uint64_t(p) << 20;
    uint64_t values[FORMULAS] = {
        i,
        j,
        k - p,
        i * q,
        uint64_t(int64_t(int(i))),
        wide + uint64_t(i) * 4,
        wide + int64_t(int(j)) * 8,
        uint64_t(i) * q + wide,
        i >> q % 8,
        uint64_t(int(i) >> p % 32),
        i & q,
        i | p << 4,
        (j >> 2 & 7) + (x << q % 32),
        x << 4 | y,
        (x & 0xffffff) * (q & 0xffffff) + z,
        i < q ? x : y + 5,
        int(j) >= int(p) ? 3u : 4u,
        i == q + 17 ? p : z,
        j < k ? 1u : 2u,
        p > q ? i : j,
    };
    for (int index = 0; index < FORMULAS; index++) out[index] = values[index];
}

__global__ void __launch_bounds__(1024) index_arithmetic(uint64_t *out, unsigned p, unsigned q) {
    unsigned item =
        ((blockIdx.x * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    formulas(out + item * FORMULAS, threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, p, q);
}

const dim3 SHAPES[] = {{256},   {64},    {192},     {100},    {1024},    {16, 16},
                       {32, 6}, {24, 8}, {8, 4, 4}, {1, 128}, {2, 1, 64}};

CASE(indices) {
    std::mt19937 random(1);
    auto parameter = [&]() -> unsigned {
        unsigned near[] = {0, 256, 1u << 24, 1u << 31, unsigned(random())};
        return near[random() % 5] + (random() % 2 ? 0 : random() % 600 - 400);
    };
    DeviceArray<uint64_t> out(2 * 1024 * FORMULAS);
    for (int trial = 0; trial < 440; trial++) {
        dim3 shape = SHAPES[trial % std::size(SHAPES)];
        unsigned p = parameter(), q = parameter(), items = shape.x * shape.y * shape.z;
        index_arithmetic<<<2, shape>>>(out.data, p, q);
        auto found = out.read();
        for (unsigned item = 0; item < 2 * items; item++) {
            uint64_t expected[FORMULAS];
            unsigned own = item % items;
            formulas(expected, own % shape.x, own / shape.x % shape.y, own / shape.x / shape.y, item / items,
                     p, q);
            REQUIRE(std::equal(expected, expected + FORMULAS, &found[item * FORMULAS]));
        }
    }
}

template <int words> struct __attribute__((aligned(4))) Words {
    unsigned values[words];
};

// Lanes that are in a row, overlap, share an address or are far apart, all of them or some.
template <int words>
__global__ void through_lds(const unsigned *in, unsigned *out, unsigned x_step, unsigned y_step,
                            unsigned active) {
    __shared__ Words<words> staged[256];
    unsigned item = threadIdx.y * blockDim.x + threadIdx.x;
    staged[item] = {};
    if (item < active)
        staged[item] = *(const Words<words> *)(in + threadIdx.x * x_step + threadIdx.y * y_step);
    __syncthreads();
    ((Words<words> *)out)[item] = staged[threadIdx.y * blockDim.x + threadIdx.x / 2];
}

template <int words> void check_spacings() {
    DeviceArray<unsigned> in(counting<unsigned>(1 << 14)), out(256 * words);
    for (unsigned width : {256, 16, 4})
        for (unsigned x_step : {0, 1, words, 9})
            for (unsigned active : {256, 203}) {
                through_lds<words><<<1, dim3(width, 256 / width)>>>(in.data, out.data, x_step, 100, active);
                auto found = out.read();
                for (unsigned i = 0; i < found.size(); i++) {
                    unsigned x = i / words % width / 2, y = i / words / width;
                    REQUIRE(found[i] == (y * width + x < active ? x * x_step + y * 100 + i % words : 0));
                }
            }
}

CASE(spacings) {
    check_spacings<1>();
    check_spacings<2>();
    check_spacings<3>();
    check_spacings<4>();
}

// Addresses that rise through a wave, and start again in a later one.
__global__ void repeat_row(const unsigned *in, unsigned *out) {
    __shared__ unsigned row[256];
    unsigned item = threadIdx.y * blockDim.x + threadIdx.x;
    row[item] = in[item];
    __syncthreads();
    out[item] = in[threadIdx.x] << 16 | row[threadIdx.x];
}

CASE(repeated_rows) {
    DeviceArray<unsigned> in(counting<unsigned>(256)), out(256);
    for (unsigned width : {32, 64, 128}) {
        repeat_row<<<1, dim3(width, 256 / width)>>>(in.data, out.data);
        auto found = out.read();
        for (unsigned item = 0; item < 256; item++) REQUIRE(found[item] == item % width * 0x10001);
    }
}

// Bytes and half words, with and without a sign. Idle lanes must leave memory as it was.
template <class T> __global__ void narrow(const T *in, T *out, int *widened, unsigned step, unsigned active) {
    __shared__ T staged[256];
    staged[threadIdx.x] = in[threadIdx.x * step];
    __syncthreads();
    widened[threadIdx.x] = staged[255 - threadIdx.x] + in[threadIdx.x ^ 5];
    if (threadIdx.x < active) out[threadIdx.x * (step + 1)] = staged[threadIdx.x];
}

template <class T> void check_narrow() {
    std::vector<T> values(1024);
    std::generate(values.begin(), values.end(), std::mt19937(2));
    DeviceArray<T> in(values);
    DeviceArray<int> widened(256);
    for (unsigned step : {0, 1, 3})
        for (unsigned active : {256, 203}) {
            DeviceArray<T> out(values);
            narrow<<<1, 256>>>(in.data, out.data, widened.data, step, active);
            auto expected = values;
            auto sums = widened.read();
            for (unsigned i = 0; i < 256; i++) {
                REQUIRE(sums[i] == values[(255 - i) * step] + values[i ^ 5]);
                if (i < active) expected[i * (step + 1)] = values[i * step];
            }
            REQUIRE(out.read() == expected);
        }
}

CASE(narrow_values) {
    check_narrow<int8_t>();
    check_narrow<uint8_t>();
    check_narrow<int16_t>();
    check_narrow<uint16_t>();
}

// Whole waves skip some parts, in loops of unlike lengths that last longer than a slice.
BOTH unsigned wander(const unsigned *table, unsigned item, unsigned seed) {
    unsigned value = item, own = table[(item / 32 + seed) % 256];
    for (unsigned turn = 0; turn < own % 600; turn++) {
        if (own >> turn % 29 & 1) {
            value += table[value % 256];
            if (table[(own + turn) % 256] % 3 == 0)
                for (unsigned inner = 0; inner < own % 5; inner++) value ^= table[(value + inner) % 256];
        } else if (value % 64 == 0) {
            value = value * 3 + table[turn % 256];
        }
    }
    return value;
}

__global__ void __launch_bounds__(1024) wandering(const unsigned *table, unsigned *out, unsigned seed) {
    out[threadIdx.x] = wander(table, threadIdx.x, seed);
}

CASE(waves_part_and_meet) {
    std::vector<unsigned> values(256);
    std::generate(values.begin(), values.end(), std::mt19937(3));
    DeviceArray<unsigned> table(values), out(1024);
    for (unsigned items : {32, 128, 200, 1024})
        for (unsigned seed = 0; seed < 256; seed += 37) {
            wandering<<<1, items>>>(table.data, out.data, seed);
            auto found = out.read();
            for (unsigned item = 0; item < items; item++)
                REQUIRE(found[item] == wander(values.data(), item, seed));
        }
}

constexpr int GROUPS = 1500, ITEMS = GROUPS * 256;

// Workgroups of unlike length, whose reads meet in the caches, with scratch, LDS conflicts and atomics.
__global__ void unordered(const unsigned *in, unsigned *out, unsigned *totals) {
    __shared__ unsigned shared[512];
    unsigned i = blockIdx.x * 256 + threadIdx.x, own[40], sum = 0;
#pragma nounroll
    for (unsigned k = 0; k < 40; k += 13) own[k] = in[(i * 7 + k * 4099) % ITEMS];
    for (unsigned turn = 0; turn < (blockIdx.x % 499 ? blockIdx.x % 3 : 600); turn++)
        sum += in[(i + turn * 8191) % ITEMS];
    shared[threadIdx.x * 2] = sum + own[in[i] % 4 * 13];
    __syncthreads();
    out[i] = shared[(255 - threadIdx.x) * 2];
    if (threadIdx.x < 8) atomicAdd(&totals[threadIdx.x], 1);
}

// What each does depends on how many came before it.
__global__ void ticketed(unsigned *tickets, unsigned *out) {
    if (threadIdx.x) return;
    unsigned ticket = out[blockIdx.x] = atomicAdd(tickets, 1);
    for (unsigned turn = 0; turn < ticket % 50; turn++) asm volatile("s_nop 0");
}

__global__ void rounded(float *sum) {
    atomicAdd(sum + threadIdx.x % 2, 1.0f / (1 + blockIdx.x * threadIdx.x));
}

int helper_threads() {
    int count = 0;
    for (auto &task : std::filesystem::directory_iterator("/proc/self/task"))
        if (std::string name; std::ifstream(task.path() / "comm") >> name) count += name == "virtual-gpu-aid";
    return count;
}

CASE(threads) {
    DeviceArray<unsigned> in(small_numbers<unsigned>(ITEMS, 1)), out(ITEMS), totals(8), tickets(1);
    DeviceArray<float> sums(2);
    unordered<<<GROUPS, 256>>>(in.data, out.data, totals.data);
    REQUIRE(totals.read() == std::vector<unsigned>(8, GROUPS));
    unsigned digest = 0;
    for (unsigned value : out.read()) digest = digest * 31 + value;
    ticketed<<<GROUPS, 64>>>(tickets.data, out.data);
    for (unsigned value : out.read()) digest = digest * 31 + value;
    rounded<<<GROUPS, 64>>>(sums.data);
    printf("%d helpers\n%u %a\n", helper_threads(), digest, sums.read()[0]);
}

// The load is not coherent, so nothing in the code shows that workgroups wait for each other.
__global__ void wait_for_the_last(unsigned *flag) {
    if (blockIdx.x == gridDim.x - 1) *flag = 1;
    for (unsigned seen = 0; blockIdx.x % 100 == 0 && !seen;)
        asm volatile("global_load_dword %0, %1, off\ns_waitcnt vmcnt(0)" : "=v"(seen) : "v"(flag) : "memory");
}

CASE(hidden_wait) {
    DeviceArray<unsigned> flag(1);
    wait_for_the_last<<<1000, 64>>>(flag.data);
    REQUIRE(flag.read()[0] == 1);
}

using Pairs = Vector<uint64_t, 2>;

// One GPU rewrites lines while the other reads them. As in RCCL, the end of a line vouches for the rest.
__global__ void write_lines(volatile Pairs *lines, volatile int *stop) {
    for (uint64_t turn = 0; !*stop; turn++) lines[threadIdx.x] = turn * 0x100000001;
}

__global__ void read_lines(volatile Pairs *lines, volatile int *stop, int *torn) {
    for (int turn = 0; turn < 100000; turn++) {
        Pairs own = lines[threadIdx.x];
        uint32_t first = own.x, last = __shfl(uint32_t(own.y), threadIdx.x | 7);
        if (first != own.x >> 32 || first < last) *torn = 1;
    }
    *stop = 1;
}

CASE(whole_lines) {
    uint64_t *pairs;
    HIP(hipHostMalloc(&pairs, 4096));
    std::fill_n(pairs, 512, 0);
    int *stop = (int *)(pairs + 256), *torn = stop + 32;
    HIP(hipSetDevice(1));
    write_lines<<<1, 48>>>((Pairs *)pairs, stop);
    HIP(hipSetDevice(0));
    read_lines<<<1, 48>>>((Pairs *)pairs, stop, torn);
    HIP(hipDeviceSynchronize());
    HIP(hipSetDevice(1));
    HIP(hipDeviceSynchronize());
    REQUIRE(!*torn);
}
