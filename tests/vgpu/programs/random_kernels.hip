// Runs the kernels that support/random_kernels.py writes, and the same code on the host, item by item.
#include <random>

#include "check.h"

// In elements of any size. Each workgroup has a part of `out` to itself.
constexpr unsigned SIZE = 2048, WIDEST = 16, GROUPS = 2, MOST_ITEMS = 1024, VALUES = 3;

template <class T, int count> struct Element {
    T parts[count];

    BOTH explicit Element(unsigned value) {
        for (int i = 0; i < count; i++) parts[i] = value + i;
    }
    BOTH unsigned sum() const {
        unsigned total = 0;
        for (int i = 0; i < count; i++) total = total * 3 + parts[i];
        return total;
    }
};

// What a work-item knows. It stores `marker` of an index where others may store too, so no order matters.
struct Item {
    unsigned x, y, z, item, block, p, q;
    const char *in;
    char *lds, *out;
    unsigned v[VALUES];

    BOTH unsigned marker(unsigned index, unsigned step) const { return index * 7 + step + p; }
};

#define AT(memory, T, count, index) ((Element<T, count> *)(memory))[index]

template <class Kernel, int step = 0> __device__ __forceinline__ void run_steps(Item &item) {
    __syncthreads();
    Kernel::template step<step>(item);
    if constexpr (step + 1 < Kernel::STEPS) run_steps<Kernel, step + 1>(item);
}

template <class Kernel>
__global__ void __launch_bounds__(MOST_ITEMS)
    on_gpu(const char *in, char *out, unsigned *values, unsigned p, unsigned q) {
    alignas(WIDEST) __shared__ unsigned lds[SIZE * WIDEST / 4];
    unsigned own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    for (unsigned i = own; i < SIZE * WIDEST / 4; i += blockDim.x * blockDim.y * blockDim.z) lds[i] = i;
    Item item{threadIdx.x, threadIdx.y, threadIdx.z, own, blockIdx.x, p, q, in, (char *)lds};
    item.out = out + blockIdx.x * SIZE * WIDEST;
    run_steps<Kernel>(item);
    for (unsigned i = 0; i < VALUES; i++) values[(i * GROUPS + blockIdx.x) * MOST_ITEMS + own] = item.v[i];
}

template <class Kernel, int step = 0> void run_steps(std::vector<Item> &items) {
    for (Item &item : items) Kernel::template step<step>(item);
    if constexpr (step + 1 < Kernel::STEPS) run_steps<Kernel, step + 1>(items);
}

template <class Kernel>
void on_host(dim3 shape, const char *in, char *out, unsigned *values, unsigned p, unsigned q) {
    for (unsigned block = 0; block < GROUPS; block++, out += SIZE * WIDEST) {
        auto lds = counting<unsigned>(SIZE * WIDEST / 4);
        std::vector<Item> items;
        for (unsigned own = 0; own < shape.x * shape.y * shape.z; own++)
            items.push_back({own % shape.x, own / shape.x % shape.y, own / shape.x / shape.y, own, block, p,
                             q, in, (char *)lds.data(), out});
        run_steps<Kernel>(items);
        for (const Item &item : items)
            for (unsigned i = 0; i < VALUES; i++)
                values[(i * GROUPS + block) * MOST_ITEMS + item.item] = item.v[i];
    }
}

const dim3 SHAPES[] = {{256},   {64},    {32},    {48},    {192},       {100},     {1024},   {16, 16},
                       {32, 8}, {64, 3}, {32, 6}, {24, 8}, {128, 2, 2}, {8, 4, 4}, {1, 128}, {2, 1, 64}};

template <class Kernel> void compare(int number) {
    std::mt19937 random(number);
    std::vector<char> in(SIZE * WIDEST);
    std::generate(in.begin(), in.end(), random);
    DeviceArray<char> in_on_gpu(in);
    auto parameter = [&]() -> unsigned { return random() % 2 ? 1 << random() % 9 : random() % 300 - 20; };
    for (dim3 shape : SHAPES) {
        unsigned p = parameter(), q = parameter();
        std::vector<char> out(GROUPS * SIZE * WIDEST);
        std::vector<unsigned> values(VALUES * GROUPS * MOST_ITEMS);
        DeviceArray<char> out_on_gpu(out);
        DeviceArray<unsigned> values_on_gpu(values);
        on_gpu<Kernel><<<GROUPS, shape>>>(in_on_gpu.data, out_on_gpu.data, values_on_gpu.data, p, q);
        on_host<Kernel>(shape, in.data(), out.data(), values.data(), p, q);
        if (out_on_gpu.read() == out && values_on_gpu.read() == values) continue;
        printf("Kernel%d differs for %u x %u x %u items, p = %d and q = %d\n", number, shape.x, shape.y,
               shape.z, p, q);
    }
}

#include "generated_kernels.h"
