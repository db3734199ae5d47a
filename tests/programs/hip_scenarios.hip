// Uses of HIP, chosen by the first argument. Each checks its own results.
#include <hip/hip_runtime.h>

#include <hip/hip_ext.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (condition) break;                                               \
        std::fprintf(stderr, "line %d failed: %s\n", __LINE__, #condition); \
        std::exit(99);                                                      \
    } while (0)
#define CHECK(call) REQUIRE((call) == hipSuccess)

__global__ void count_items(unsigned *count) { atomicAdd(count, 1); }

__global__ void spin(unsigned rounds) {
    for (unsigned round = 0; round < rounds; round++) __builtin_amdgcn_s_sleep(0);
}

namespace shapes {
template <typename T, int N> __global__ void through_lds(unsigned *count) {
    __shared__ T fixed[N];
    extern __shared__ unsigned dynamic[];
    fixed[threadIdx.x] = dynamic[threadIdx.x] = 1;
    __syncthreads();
    atomicAdd(count, unsigned(fixed[63 - threadIdx.x]) + dynamic[63 - threadIdx.x]);
}
} // namespace shapes

__global__ void through_scratch(unsigned *count, int index) {
    volatile unsigned own[100];
    for (int i = 0; i < 100; i++) own[i] = i;
    atomicAdd(count, own[index]);
}

__global__ void __launch_bounds__(64) many_registers() {
#if defined(__gfx90a__) || defined(__gfx942__)
    asm volatile("" ::: "v149", "a19", "s40");
#endif
}

static unsigned *counter;

static unsigned counted() {
    unsigned count;
    CHECK(hipMemcpy(&count, counter, sizeof count, hipMemcpyDeviceToHost));
    return count;
}

static void grids() {
    count_items<<<10, 256>>>(counter);
    count_items<<<7, 100>>>(counter);
    count_items<<<dim3(3, 5), dim3(16, 9)>>>(counter);
    count_items<<<dim3(2, 3, 4), dim3(5, 5, 5)>>>(counter);
    REQUIRE(counted() == 2560 + 700 + 2160 + 3000);
}

static void resources() {
    shapes::through_lds<float, 100><<<1, 64, 700>>>(counter);
    through_scratch<<<1, 64>>>(counter, 7);
    many_registers<<<1, 64>>>();
    REQUIRE(counted() == 64 * 2 + 64 * 7);
}

static void flood() {
    for (int n = 0; n < 20000; n++) spin<<<n % 7 + 1, 64>>>(0);
    CHECK(hipDeviceSynchronize());
}

static void graph() {
    hipStream_t stream;
    hipGraph_t recorded;
    hipGraphExec_t executable;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int blocks = 1; blocks <= 5; blocks++) count_items<<<blocks, 64, 0, stream>>>(counter);
    CHECK(hipStreamEndCapture(stream, &recorded));
    CHECK(hipGraphInstantiate(&executable, recorded, nullptr, nullptr, 0));
    for (int launch = 0; launch < 3; launch++) CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    REQUIRE(counted() == 3 * 15 * 64);
}

static void cooperative() {
    void *arguments[] = {&counter};
    CHECK(hipLaunchCooperativeKernel((void *)count_items, dim3(4), dim3(64), arguments, 0, nullptr));
    REQUIRE(counted() == 256);
}

// Prints the milliseconds between two events around a kernel, which a second stream waits for.
static void events() {
    hipStream_t first, second;
    hipEvent_t before, after;
    CHECK(hipStreamCreate(&first));
    CHECK(hipStreamCreate(&second));
    CHECK(hipEventCreate(&before));
    CHECK(hipEventCreate(&after));
    CHECK(hipEventRecord(before, first));
    spin<<<1, 64, 0, first>>>(200000);
    CHECK(hipEventRecord(after, first));
    CHECK(hipStreamWaitEvent(second, after, 0));
    count_items<<<2, 64, 0, second>>>(counter);
    CHECK(hipStreamSynchronize(second));
    float milliseconds;
    CHECK(hipEventElapsedTime(&milliseconds, before, after));
    std::printf("%f\n", milliseconds);
    REQUIRE(counted() == 128);
}

// Large enough for the copy engine, in both directions.
static void copies() {
    const size_t bytes = 1 << 20;
    unsigned *host, *device;
    CHECK(hipHostMalloc(&host, bytes));
    CHECK(hipMalloc(&device, bytes));
    host[0] = 5;
    CHECK(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice));
    count_items<<<1, 64>>>(device);
    CHECK(hipMemcpyAsync(host, device, bytes / 2, hipMemcpyDeviceToHost, nullptr));
    CHECK(hipDeviceSynchronize());
    REQUIRE(host[0] == 69);
    std::printf("%lu\n", (unsigned long)device);
    CHECK(hipFree(device));
}

// Streams 1 and 2 are used in reverse. Stream 3 may get the handle that stream 1 had.
static void streams() {
    const size_t bytes = 1 << 20;
    hipStream_t made[3];
    unsigned *host, *device;
    CHECK(hipHostMalloc(&host, bytes));
    CHECK(hipMalloc(&device, bytes));
    CHECK(hipStreamCreate(&made[0]));
    CHECK(hipStreamCreateWithFlags(&made[1], hipStreamNonBlocking));
    count_items<<<1, 64, 0, made[1]>>>(counter);
    hipExtLaunchKernelGGL(count_items, dim3(2), dim3(64), 0, made[0], nullptr, nullptr, 0, counter);
    CHECK(hipMemcpyAsync(device, host, bytes, hipMemcpyHostToDevice, made[1]));
    CHECK(hipDeviceSynchronize());
    CHECK(hipMemcpyDtoHAsync(host, device, bytes, made[0]));
    CHECK(hipDeviceSynchronize());
    CHECK(hipStreamDestroy(made[0]));
    CHECK(hipStreamCreate(&made[2]));
    count_items<<<3, 64, 0, made[2]>>>(counter);
    count_items<<<4, 64>>>(counter);
    REQUIRE(counted() == 640);
}

int main(int, char **words) {
    const unsigned zero = 0;
    CHECK(hipMalloc(&counter, sizeof zero));
    CHECK(hipMemcpy(counter, &zero, sizeof zero, hipMemcpyHostToDevice));
    const std::map<std::string, void (*)()> scenarios = {
        {"grids", grids},   {"resources", resources}, {"flood", flood},     {"graph", graph},
        {"events", events}, {"copies", copies},       {"streams", streams}, {"cooperative", cooperative}};
    scenarios.at(words[1])();
}
