// What the examples share: error checks, device memory, and the verdict.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(hipError_t error) {
    if (error == hipSuccess) return;
    std::fprintf(stderr, "HIP error: %s\n", hipGetErrorString(error));
    std::exit(1);
}

template <class T> struct DeviceArray {
    T *data;
    size_t size;

    explicit DeviceArray(const std::vector<T> &values) : size(values.size()) {
        check(hipMalloc(&data, size * sizeof(T)));
        check(hipMemcpy(data, values.data(), size * sizeof(T), hipMemcpyHostToDevice));
    }
    explicit DeviceArray(size_t size) : DeviceArray(std::vector<T>(size)) {}
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() { check(hipFree(data)); }

    std::vector<T> read() const {
        check(hipGetLastError());
        std::vector<T> values(size);
        check(hipMemcpy(values.data(), data, size * sizeof(T), hipMemcpyDeviceToHost));
        return values;
    }
};

// Small whole numbers, whose sums and products are exact in any order.
template <class T> std::vector<T> small_numbers(size_t size, unsigned seed) {
    std::vector<T> values(size);
    for (T &value : values) value = (seed = seed * 1664525 + 1013904223) >> 28;
    return values;
}

// Prints the verdict and returns the exit status.
template <class T>
int verify(const char *name, const std::vector<T> &results, const std::vector<T> &expected) {
    for (size_t i = 0; i < expected.size(); i++)
        if (results[i] != expected[i]) {
            std::printf("%s: result %zu is %g, not %g\n", name, i, double(results[i]), double(expected[i]));
            return 1;
        }
    std::printf("%s: all %zu results are correct\n", name, expected.size());
    return 0;
}
