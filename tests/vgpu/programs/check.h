// What the test programs share. Each holds several cases, and runs those its arguments name, or all.
#pragma once

#include <algorithm>
#include <string>

#include "../../../examples/hip/example.h"

#if defined(FOR_gfx1100) || defined(FOR_gfx1201)
#define RADEON
#endif
#ifndef WAVE
#define WAVE 64
#endif

#define BOTH __host__ __device__ __attribute__((always_inline)) inline

#define REQUIRE(...)                                                          \
    do {                                                                      \
        if (!(__VA_ARGS__)) {                                                 \
            fprintf(stderr, "line %d: failed: %s\n", __LINE__, #__VA_ARGS__); \
            exit(1);                                                          \
        }                                                                     \
    } while (0)

#define HIP(...) REQUIRE((__VA_ARGS__) == hipSuccess)

template <class T, int size> using Vector = T __attribute__((ext_vector_type(size)));

template <class T> std::vector<T> counting(size_t size) {
    std::vector<T> values(size);
    for (size_t i = 0; i < size; i++) values[i] = T(i);
    return values;
}

inline std::vector<std::pair<std::string, void (*)()>> cases;

#define CASE(name)                                                                \
    static void name();                                                           \
    static const bool name##_is_listed = (cases.emplace_back(#name, name), true); \
    static void name()

int main(int count, char **arguments) {
    int ran = 0;
    for (auto [name, run] : cases)
        if (count == 1 || std::count(arguments + 1, arguments + count, name)) {
            run();
            printf("%s passed\n", name.c_str());
            ran++;
        }
    REQUIRE(ran >= count - 1);
}
