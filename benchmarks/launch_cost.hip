// For each line of input, prints the nanoseconds that a launch takes its thread in the best of a few bursts.
// Built as a library, it lets launch_cost.py do the same from Python.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#define CHECK(call) ((call) ? std::exit(1) : void())

constexpr int BURSTS = 5, LAUNCHES = 100;

__global__ void empty() {}

extern "C" __attribute__((noinline)) void launch() { empty<<<1, 1>>>(); }

extern "C" void finish() { CHECK(hipDeviceSynchronize()); }

int main() {
    while (std::getchar() != EOF) {
        double best = 1e18;
        for (int burst = 0; burst < BURSTS; burst++) {
            auto begun = std::chrono::steady_clock::now();
            for (int i = 0; i < LAUNCHES; i++) launch();
            std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - begun;
            best = std::min(best, taken.count() / LAUNCHES);
            finish();
        }
        std::printf("%f\n", best);
        std::fflush(stdout);
    }
}
