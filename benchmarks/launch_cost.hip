// Prints the nanoseconds that a launch takes its thread, in the quickest tenth of many short bursts.
// Built as a library, it lets launch_cost.py do the same from Python.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) ((call) ? std::exit(1) : void())

constexpr int BURSTS = 400, LAUNCHES = 100;

__global__ void empty() {}

extern "C" __attribute__((noinline)) void launch() { empty<<<1, 1>>>(); }

extern "C" void finish() { CHECK(hipDeviceSynchronize()); }

int main() {
    std::vector<double> times;
    for (int burst = 0; burst < BURSTS; burst++) {
        auto begun = std::chrono::steady_clock::now();
        for (int i = 0; i < LAUNCHES; i++) launch();
        times.push_back(
            std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - begun).count());
        finish();
    }
    std::sort(times.begin(), times.end());
    std::printf("%f\n", times[BURSTS / 10] / LAUNCHES);
}
