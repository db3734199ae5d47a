// Launches all the time, until its input ends. Each line is an order, which it repeats when it is done.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>

#define CHECK(call) ((call) ? std::abort() : void())

constexpr unsigned BURST = 8, GROUPS = 3, THREADS = 64;

__global__ void tick(unsigned *count) { atomicAdd(count, 1); }

__global__ void hold(volatile int *is_held) {
    while (*is_held) __builtin_amdgcn_s_sleep(8);
}

__global__ void release(volatile int *is_held) { *is_held = 0; }

static std::atomic<bool> is_serving{true};
static std::atomic<unsigned> rounds{0};

__attribute__((noinline)) static void serve() {
    hipStream_t stream;
    unsigned *count;
    CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    CHECK(hipHostMalloc(&count, sizeof *count));
    for (*count = 0; is_serving; usleep(5000)) {
        for (unsigned i = 0; i < BURST; i++) tick<<<GROUPS, THREADS, 0, stream>>>(count);
        CHECK(hipStreamSynchronize(stream));
        CHECK(*count != ++rounds * BURST * GROUPS * THREADS);
    }
}

static void wait_for_rounds() {
    for (unsigned since = rounds; rounds < since + 6;) usleep(1000);
}

// As a daemon may, and then it gets the same numbers for its own.
static void replace_sockets() {
    for (int descriptor = 3, type; descriptor < 256; descriptor++) {
        socklen_t size = sizeof type;
        if (!getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size)) dup2(STDIN_FILENO, descriptor);
    }
}

static void tick_on_device(unsigned *count, hipStream_t stream) {
    unsigned seen;
    CHECK(hipMemsetAsync(count, 0, sizeof *count, stream));
    tick<<<1, THREADS, 0, stream>>>(count);
    CHECK(hipMemcpyWithStream(&seen, count, sizeof seen, hipMemcpyDeviceToHost, stream));
    CHECK(seen != THREADS);
}

static void release_from_behind(int *is_held, hipStream_t stream) {
    void *arguments[] = {&is_held};
    CHECK(hipExtLaunchKernel((void *)release, 1, 1, arguments, 0, stream, nullptr, nullptr,
                             hipExtAnyOrderLaunch));
    CHECK(hipStreamSynchronize(stream));
}

static void upload() {
    static char bytes[1 << 20];
    void *copy;
    CHECK(hipMalloc(&copy, 3 * sizeof bytes));
    CHECK(hipMemcpy(copy, bytes, sizeof bytes, hipMemcpyHostToDevice));
    CHECK(hipFree(copy));
}

int main() {
    hipStream_t side;
    int *is_held;
    CHECK(hipStreamCreateWithFlags(&side, hipStreamNonBlocking));
    CHECK(hipHostMalloc(&is_held, sizeof *is_held));
    unsigned *on_device;
    CHECK(hipMalloc(&on_device, sizeof *on_device));
    std::thread server(serve);
    wait_for_rounds();
    std::cout << "ready " << getpid() << std::endl;
    for (std::string order; std::getline(std::cin, order); std::cout << order << std::endl) {
        if (order == "work") wait_for_rounds();
        if (order == "tick-on-device") tick_on_device(on_device, side);
        if (order == "hold") *is_held = 1, hold<<<1, 1, 0, side>>>(is_held);
        if (order == "release") *is_held = 0, CHECK(hipStreamSynchronize(side));
        if (order == "release-from-behind") release_from_behind(is_held, side);
        if (order == "upload") upload();
        if (order == "replace-sockets") replace_sockets();
        if (order == "fork") fork() ? void(wait(nullptr)) : _exit(0);
    }
    is_serving = false;
    server.join();
}
