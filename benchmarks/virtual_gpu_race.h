// Times a kernel and a loop on the host that does the same, in turn, and compares their results.
#pragma once

#include <algorithm>
#include <cmath>
#include <ctime>
#include <string>

#include "../examples/hip/example.h"

constexpr int TURNS = 3;

template <class F> void keep_fastest(double &fastest, clockid_t clock, F work) {
    timespec start, end;
    clock_gettime(clock, &start);
    work();
    clock_gettime(clock, &end);
    fastest = std::min(fastest, end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) * 1e-9);
}

// Both fill an array of `size` results. The GPU's time runs from the launch until the host sees the end.
template <class T, class F, class G> void race(const char *name, size_t size, F on_host, G launch) {
    std::vector<T> expected(size);
    DeviceArray<T> results(size);
    double host = INFINITY, gpu = INFINITY;
    for (int turn = 0; turn < TURNS; turn++) {
        keep_fastest(host, CLOCK_MONOTONIC, [&] { on_host(expected.data()); });
        keep_fastest(gpu, CLOCK_MONOTONIC, [&] { launch(results.data), check(hipDeviceSynchronize()); });
    }
    auto found = results.read();
    for (size_t i = 0; i < size; i++)
        if (!(std::abs(double(found[i]) - expected[i]) <= 1e-3 * (1 + std::abs(double(expected[i]))))) {
            std::fprintf(stderr, "%s: result %zu is %g, not %g\n", name, i, double(found[i]),
                         double(expected[i]));
            std::exit(1);
        }
    std::printf("%s %g %g\n", name, host, gpu);
}

// The same values on the host and on the GPU.
template <class T> struct Input {
    std::vector<T> values;
    DeviceArray<T> copy;
    const T *host, *gpu;

    explicit Input(std::vector<T> given) : values(given), copy(values), host(values.data()), gpu(copy.data) {}
    Input(size_t size, unsigned seed) : Input(small_numbers<T>(size, seed)) {}
};

inline std::vector<int> random_below(int limit, size_t size, unsigned seed) {
    std::vector<int> values(size);
    for (int &value : values) value = uint64_t(seed = seed * 1664525 + 1013904223) * limit >> 32;
    return values;
}
