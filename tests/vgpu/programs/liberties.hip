// Liberties that AMD's libraries take, and silicon allows: races between waves in step, and LDS out of range.
#include "check.h"

enum { ITEMS = 256 };

static void require_all(const DeviceArray<double> &found, double expected) {
    REQUIRE(found.read() == std::vector<double>(ITEMS, expected));
}

__device__ void take_roots(volatile double *pivot, double *found, int owner) {
    if (threadIdx.x == owner) *pivot = 65536;
    for (int round = 0; round < 3; round++) {
        __syncthreads();
        double root = sqrt(*pivot);
        if (threadIdx.x == owner) *pivot = root;
        found[threadIdx.x] = root;
    }
}

__global__ void pivot_in_lds(double *found, int owner) {
    __shared__ double pivot;
    take_roots(&pivot, found, owner);
}

// The compiler cannot tell where the pointer leads, so it uses flat instructions.
__global__ void pivot_anywhere(double *found, int owner, double *in_memory) {
    __shared__ double pivot;
    take_roots(in_memory ? in_memory : &pivot, found, owner);
}

CASE(all_read_and_one_replaces) {
    DeviceArray<double> found(ITEMS), pivot(1);
    for (int owner : {0, 100, 255}) {
        pivot_in_lds<<<1, ITEMS>>>(found.data, owner);
        require_all(found, 4);
        for (double *place : {pivot.data, (double *)nullptr}) {
            pivot_anywhere<<<1, ITEMS>>>(found.data, owner, place);
            require_all(found, 4);
        }
    }
}

__global__ void scale_by_first(double *values) { values[threadIdx.x] /= values[0]; }

CASE(first_element_is_replaced) {
    DeviceArray<double> values(std::vector<double>(ITEMS, 8));
    scale_by_first<<<1, ITEMS>>>(values.data);
    require_all(values, 1);
}

__global__ void shift_up(int *values) { values[threadIdx.x + 1] = values[threadIdx.x]; }

CASE(shift_in_place) {
    DeviceArray<int> values(counting<int>(ITEMS + 1));
    shift_up<<<1, ITEMS>>>(values.data);
    auto found = values.read();
    REQUIRE(std::vector<int>(found.begin() + 1, found.end()) == counting<int>(ITEMS));
}

__global__ void clear_set_read(double *found) {
    __shared__ volatile double cells[ITEMS];
    cells[threadIdx.x] = 1;
    if (threadIdx.x == 0) cells[ITEMS - 1] = 2;
    if (threadIdx.x == ITEMS - 1) cells[0] = 3;
    found[threadIdx.x] = cells[0] * cells[ITEMS - 1] * cells[100];
}

CASE(stores_and_loads_keep_the_order_of_the_code) {
    DeviceArray<double> found(ITEMS);
    clear_set_read<<<1, ITEMS>>>(found.data);
    require_all(found, 6);
}

// Tensile's kernels mask a lane by sending it to this address.
__global__ void masked_lanes(double *found) {
    __shared__ volatile double cells[ITEMS];
    cells[threadIdx.x] = 5;
    double loaded;
    asm volatile("ds_write_b64 %1, %2\n ds_read_b64 %0, %1\n s_waitcnt lgkmcnt(0)"
                 : "=v"(loaded)
                 : "v"(threadIdx.x * 8 + (threadIdx.x % 2 ? 0xf00000 : 0)), "v"(7.0)
                 : "memory");
    found[threadIdx.x] = loaded + cells[threadIdx.x];
}

CASE(lds_out_of_range_on_purpose) {
    DeviceArray<double> found(ITEMS);
    masked_lanes<<<1, ITEMS>>>(found.data);
    auto values = found.read();
    for (int i = 0; i < ITEMS; i++) REQUIRE(values[i] == (i % 2 ? 0 + 5 : 7 + 7));
}

// Each lane reads one element ahead, and the last has no use for it. Only the name makes it a library's.
namespace rocsolver {
__global__ void differences(const volatile double *values, double *found, int beyond_lds) {
    __shared__ volatile double cells[ITEMS];
    cells[threadIdx.x] = 1;
    double ahead = values[threadIdx.x + 1] + cells[beyond_lds];
    found[threadIdx.x] = threadIdx.x + 1 < ITEMS ? ahead - values[threadIdx.x] : 1;
}
} // namespace rocsolver

CASE(reading_ahead) {
    DeviceArray<double> values(counting<double>(ITEMS)), found(ITEMS);
    rocsolver::differences<<<1, ITEMS>>>(values.data, found.data, ITEMS);
    require_all(found, 1);
}
