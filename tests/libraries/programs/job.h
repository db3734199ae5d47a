// The frame of a small job for one of AMD's libraries: PROGRAM SIZE... prints a verdict for each size.
#pragma once
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#define CHECK(call) \
    if (int status = int(call)) std::printf("%s: status %d\n", #call, status), std::exit(2)

template <class T> T *to_device(const std::vector<T> &values) {
    T *copy;
    CHECK(hipMalloc(&copy, values.size() * sizeof(T)));
    CHECK(hipMemcpy(copy, values.data(), values.size() * sizeof(T), hipMemcpyDefault));
    return copy;
}

template <class T> std::vector<T> to_host(const T *values, size_t count) {
    std::vector<T> copy(count);
    CHECK(hipDeviceSynchronize());
    CHECK(hipMemcpy(copy.data(), values, count * sizeof(T), hipMemcpyDefault));
    return copy;
}

// -1, 0 and 1, so that sums are exact in any order.
template <class T = float> std::vector<T> small_numbers(size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<T> values(count);
    for (T &value : values) value = T(float(random() % 3) - 1);
    return values;
}

bool is_correct(int size);

int main(int argc, char **argv) {
    int wrong = 0;
    for (int i = 1; i < argc; i++) {
        bool correct = is_correct(std::atoi(argv[i]));
        std::printf("%s: %s\n", argv[i], correct ? "correct" : "WRONG");
        wrong += !correct;
    }
    usleep(50000); // HIP 7.2 races with ROCr's signal thread at exit
    return wrong != 0;
}
