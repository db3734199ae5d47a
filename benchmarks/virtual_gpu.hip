// Times two kernels and the same loops on the host, in turn. virtual_gpu.py reads what it prints.
#include <algorithm>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "../examples/hip/example.h"

__global__ void saxpy(int count, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] = a * x[i] + y[i];
}

__noinline__ void saxpy_on_host(int count, float a, const float *x, float *y) {
    for (int i = 0; i < count; i++) y[i] = a * x[i] + y[i];
}

__host__ __device__ inline void multiply_one(int n, const float *a, const float *b, float *c, int row,
                                             int column) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__global__ void matmul(int n, const float *a, const float *b, float *c) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n && column < n) multiply_one(n, a, b, c, row, column);
}

__noinline__ void matmul_on_host(int n, const float *a, const float *b, float *c) {
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) multiply_one(n, a, b, c, row, column);
}

// Linux's CPU-time clock of the simulator's thread. This one only spins while it waits for the GPU.
clockid_t simulator_clock() {
    for (auto &task : std::filesystem::directory_iterator("/proc/self/task"))
        if (std::string name; std::ifstream(task.path() / "comm") >> name && name == "virtual-gpu")
            return ~std::stoi(task.path().filename()) * 8 | 6;
    std::exit(1);
}

double now(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

struct Fastest {
    double wall = 1e9, cpu = 1e9;

    template <class F> void time(clockid_t cpu_clock, F work) {
        double wall_start = now(CLOCK_MONOTONIC), cpu_start = now(cpu_clock);
        work();
        cpu = std::min(cpu, now(cpu_clock) - cpu_start);
        wall = std::min(wall, now(CLOCK_MONOTONIC) - wall_start);
    }
};

// The GPU's time runs from the launch until the host sees the end.
template <class F, class G> void race(const std::string &name, int turns, F on_host, G launch) {
    Fastest host, gpu;
    for (int turn = 0; turn < turns; turn++) {
        host.time(CLOCK_THREAD_CPUTIME_ID, on_host);
        gpu.time(simulator_clock(), [&] { launch(), check(hipDeviceSynchronize()); });
    }
    std::printf("%s %g %g %g %g\n", name.c_str(), host.cpu, gpu.cpu, host.wall, gpu.wall);
}

void race_saxpy(int count, int turns) {
    auto x = small_numbers<float>(count, 1), y = small_numbers<float>(count, 2);
    DeviceArray<float> device_x(x), device_y(y);
    race(
        "saxpy-" + std::to_string(count >> 20) + "M", turns,
        [&] { saxpy_on_host(count, 2, x.data(), y.data()); },
        [&] { saxpy<<<count / 256, 256>>>(count, 2, device_x.data, device_y.data); });
    if (device_y.read() != y) std::exit(1);
}

void race_matmul(int n, int turns) {
    auto a = small_numbers<float>(n * n, 1), b = small_numbers<float>(n * n, 2), c = a;
    DeviceArray<float> device_a(a), device_b(b), device_c(c);
    dim3 grid(n / 16, n / 16), block(16, 16);
    race(
        "matmul-" + std::to_string(n), turns, [&] { matmul_on_host(n, a.data(), b.data(), c.data()); },
        [&] { matmul<<<grid, block>>>(n, device_a.data, device_b.data, device_c.data); });
    if (device_c.read() != c) std::exit(1);
}

// The whole process's CPU time, with queues open and nothing to do.
void idle(int seconds) {
    std::clock_t start = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
    std::printf("idle %g\n", double(std::clock() - start) / CLOCKS_PER_SEC / seconds);
}

int main() {
    race_saxpy(1 << 20, 100);
    race_saxpy(1 << 24, 15);
    race_matmul(256, 15);
    race_matmul(512, 5);
    idle(2);
}
