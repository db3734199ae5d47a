// HIP's own features, which reach the driver, the copy engines and the runtimes' built-in kernels.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>

#include "check.h"
// After the runtime header, which HIP 5 expects.
#include <hip/hip_cooperative_groups.h>

__global__ void scale(float *values, float factor, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= factor;
}

static void launch();

// First, since one of its children must come from a process that has not used HIP yet.
CASE(forks) {
    for (int generation = 0; generation < 2; generation++) {
        pid_t child = fork();
        if (child == 0) {
            // HIP itself cannot be used again in the child of a process that has used it.
            if (generation == 0) launch();
            else execl("/proc/self/exe", "runtime", "launch", nullptr);
            _exit(0);
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
        launch();
    }
}

CASE(launch) {
    DeviceArray<float> values(counting<float>(1000));
    scale<<<4, 256>>>(values.data, 3, 999);
    auto result = values.read();
    for (int i = 0; i < 1000; i++) REQUIRE(result[i] == (i < 999 ? 3 * i : i));
}

CASE(properties) {
    int count;
    HIP(hipGetDeviceCount(&count));
    for (int i = 0; i < count; i++) {
        hipDeviceProp_t device;
        HIP(hipGetDeviceProperties(&device, i));
        printf("%s, %s, %d CUs\n", device.name, device.gcnArchName, device.multiProcessorCount);
    }
}

CASE(copies) {
    for (size_t size : {1, 1001, 4096, 5 << 20}) {
        auto values = counting<uint8_t>(size + 3);
        DeviceArray<uint8_t> source(values), target(size + 3);
        HIP(hipMemset(target.data, 7, size + 3));
        HIP(hipMemcpy(target.data + 1, source.data + 2, size, hipMemcpyDeviceToDevice));
        auto result = target.read();
        REQUIRE(result[0] == 7 && result[size + 1] == 7 && result[size + 2] == 7);
        REQUIRE(std::equal(values.begin() + 2, values.end() - 1, result.begin() + 1));
    }
}

CASE(rectangles) {
    auto values = counting<int>(40 * 30);
    DeviceArray<int> padded(64 * 30), narrow(16 * 30);
    int *pinned;
    HIP(hipHostMalloc(&pinned, 40 * 30 * 4));
    std::copy(values.begin(), values.end(), pinned);
    HIP(hipMemcpy2D(padded.data, 64 * 4, pinned, 40 * 4, 40 * 4, 30, hipMemcpyHostToDevice));
    HIP(hipMemcpy2D(narrow.data, 16 * 4, padded.data + 5, 64 * 4, 16 * 4, 30, hipMemcpyDeviceToDevice));
    auto result = narrow.read();
    for (int i = 0; i < 16 * 30; i++) REQUIRE(result[i] == i / 16 * 40 + i % 16 + 5);
}

CASE(host_memory) {
    auto registered = counting<float>(5000);
    float *alias, *managed;
    HIP(hipHostRegister(registered.data(), 5000 * 4, hipHostRegisterDefault));
    HIP(hipHostGetDevicePointer((void **)&alias, registered.data(), 0));
    HIP(hipMallocManaged(&managed, 4));
    *managed = 4;
    scale<<<20, 256>>>(alias, 2, 5000);
    scale<<<1, 1>>>(managed, 2, 1);
    HIP(hipDeviceSynchronize());
    REQUIRE(registered[4999] == 9998 && *managed == 8);
    HIP(hipHostUnregister(registered.data()));
}

CASE(out_of_memory) {
    void *memory;
    REQUIRE(hipMalloc(&memory, 1ull << 40) == hipErrorOutOfMemory);
    REQUIRE(hipGetLastError() == hipErrorOutOfMemory);
}

__global__ void rally(int *ball, int player, int players) {
    for (int turn = player; turn < 100; turn += players) {
        while (atomicAdd(ball, 0) != turn) continue;
        atomicAdd(ball, 1);
    }
}

CASE(kernels_wait_for_each_other) {
    DeviceArray<int> ball(1);
    hipStream_t streams[3];
    for (auto &stream : streams) HIP(hipStreamCreate(&stream));
    for (int player = 0; player < 3; player++) rally<<<1, 1, 0, streams[player]>>>(ball.data, player, 3);
    HIP(hipDeviceSynchronize());
    REQUIRE(ball.read()[0] == 100);
}

// Each wave waits for the one after it, so none can finish until the last workgroup has started.
__global__ void count_down(int *next) {
    int wave = (blockIdx.x * blockDim.x + threadIdx.x) / 64;
    if (threadIdx.x % 64 == 0)
        while (atomicCAS(next, wave, wave - 1) != wave) continue;
}

CASE(waves_wait_for_each_other) {
    DeviceArray<int> next(std::vector<int>{79});
    count_down<<<20, 256>>>(next.data);
    REQUIRE(next.read()[0] == -1);
}

__global__ void rotate(int *values) {
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank();
    for (int step = 0; step < 3; step++) {
        // So much scratch that ROCr lends only what the grid needs, and takes it back afterwards.
        volatile int own[256];
        own[i % 256] = values[(i + 300) % grid.size()];
        grid.sync();
        values[i] = own[i % 256];
        grid.sync();
    }
}

CASE(cooperative_launch) {
    DeviceArray<int> values(counting<int>(50 * 128));
    void *arguments[] = {&values.data};
    HIP(hipLaunchCooperativeKernel((void *)rotate, 50, 128, arguments, 0, nullptr));
    auto result = values.read();
    for (int i = 0; i < 50 * 128; i++) REQUIRE(result[i] == (i + 900) % (50 * 128));
}

CASE(every_gpu) {
    int count;
    HIP(hipGetDeviceCount(&count));
    REQUIRE(count > 1);
    DeviceArray<float> first(counting<float>(1000));
    for (int device = 1; device < count; device++) {
        HIP(hipSetDevice(device));
        DeviceArray<float> own(1000);
        HIP(hipMemcpyPeer(own.data, device, first.data, 0, 4000));
        scale<<<4, 256>>>(own.data, device + 1, 1000);
        REQUIRE(own.read()[999] == 999 * (device + 1));
    }
    HIP(hipSetDevice(0));
}

CASE(rounding_mode_stays_with_the_host) {
    fesetround(FE_DOWNWARD);
    DeviceArray<float> value(std::vector<float>{0x1.000002p0f});
    scale<<<1, 1>>>(value.data, 1.75f, 1);
    REQUIRE(value.read()[0] == 0x1.c00004p0f);
    REQUIRE(fegetround() == FE_DOWNWARD);
    fesetround(FE_TONEAREST);
}
