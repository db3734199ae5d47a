// Prints the nanoseconds for each launch or call: the best of five rounds. Arguments: which, and how many.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>

__global__ void empty() {}

int main(int, char **words) {
    const bool launches = std::string(words[1]) != "calls";
    hipStream_t streams[2] = {};
    for (hipStream_t &stream : streams)
        if (std::string(words[1]) == "two-streams" && hipStreamCreate(&stream)) return 1;
    const long count = std::stol(words[2]);
    double best = 1e18;
    for (int round = 0; round <= 5; round++) {
        auto begun = std::chrono::steady_clock::now();
        for (long n = 0; n < count; n++)
            if (launches) empty<<<1, 1, 0, streams[n % 2]>>>();
            else if (hipGetLastError()) return 1;
        if (hipDeviceSynchronize()) return 1;
        std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - begun;
        if (round) best = std::min(best, taken.count() / count);
    }
    std::printf("%f\n", best);
}
