// Each case has a bug. It prints the address that the fault should name, where it knows one.
#include <cassert>

#include "check.h"
// After the runtime header, which HIP 5 expects.
#include <hip/hip_cooperative_groups.h>

template <class... Arguments> void launch(void (*kernel)(Arguments...), int threads, Arguments... arguments) {
    kernel<<<1, threads>>>(arguments...);
    HIP(hipDeviceSynchronize());
}

template <class T> T *announced(T *address, int index = 0) {
    printf("%p\n", (void *)(address + index));
    return address;
}

__global__ void fill(int *values) { values[threadIdx.x] = 1; }
__global__ void gather(int *values) { values[threadIdx.x] = values[threadIdx.x * 2]; }
__global__ void broadcast(int *__restrict__ result, const int *__restrict__ value) { *result = *value; }

CASE(write_past_the_end) { launch(fill, 1024, announced(DeviceArray<int>(1000).data, 1000)); }

CASE(read_past_the_end) { launch(gather, 64, announced(DeviceArray<int>(100).data, 100)); }

CASE(past_the_end_of_pinned_memory) {
    int *pinned;
    HIP(hipHostMalloc(&pinned, 10 * sizeof(int)));
    launch(fill, 64, announced(pinned, 10));
}

CASE(scalar_read_past_the_end) {
    DeviceArray<int> values(3);
    launch(broadcast, 1, values.data, announced<const int>(values.data + 3));
}

CASE(write_before_the_start) { launch(fill, 64, announced(DeviceArray<int>(1024).data - 1)); }

CASE(after_free) {
    DeviceArray<int> keeps_the_queue_ready(1);
    launch(fill, 1, keeps_the_queue_ready.data);
    int *values = DeviceArray<int>(64).data;
    launch(fill, 64, announced(values));
}

CASE(host_pointer) { launch(fill, 64, announced(std::vector<int>(64).data())); }

CASE(other_gpus_memory) {
    DeviceArray<int> values(64);
    HIP(hipSetDevice(1));
    launch(fill, 64, announced(values.data));
}

__global__ void index_lds(int index) {
    __shared__ volatile int shared[128];
    shared[index] = 1;
}

CASE(lds_index) { launch(index_lds, 1, 128); }

CASE(wild_lds_index) { launch(index_lds, 1, 1000000); }

__global__ void index_stack(int index) {
    volatile int own[100];
    own[index] = 1;
}

CASE(stack_index) { launch(index_stack, 1, 100000); }

__global__ void nonsense() { asm volatile("s_nop 0\n .long 0xffffffff, 0x12345678"); }

CASE(unknown_instruction) { launch(nonsense, 1); }

#ifdef RADEON
__global__ void rarity() { asm volatile("v_mullit_f32 v0, v0, v0, v0"); }
#else
__global__ void rarity() { asm volatile("s_atomic_add s4, s[0:1], 0"); }
#endif

CASE(missing_instruction) { launch(rarity, 1); }

// The second wave waits for a flag that the first sets only after the barrier.
__global__ void deadlock() {
    __shared__ volatile int flag;
    flag = 0;
    __syncthreads();
    while (threadIdx.x >= 64 && !flag) continue;
    __syncthreads();
    flag = 1;
}

CASE(barrier) { launch(deadlock, 128); }

__global__ void leave_early() {
    if (blockIdx.x) cooperative_groups::this_grid().sync();
}

CASE(grid_barrier) {
    HIP(hipLaunchCooperativeKernel((void *)leave_early, 4, 64, nullptr, 0, nullptr));
    HIP(hipDeviceSynchronize());
}

__global__ void insist(int lanes) { assert(threadIdx.x < lanes); }

CASE(failed_assert) { launch(insist, 64, 63); }
