// What the test programs share. Each holds several cases, and runs the one that its first argument names.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define REQUIRE(...)                                                         \
    do {                                                                     \
        if (!(__VA_ARGS__)) {                                                \
            fprintf(stderr, "line %d: failed: %s\n", __LINE__, #__VA_ARGS__); \
            exit(1);                                                         \
        }                                                                    \
    } while (0)

#define HIP(...) REQUIRE((__VA_ARGS__) == hipSuccess)

template <class T> struct DeviceArray {
    T *data;
    size_t size;

    explicit DeviceArray(const std::vector<T> &values) : size(values.size()) {
        HIP(hipMalloc(&data, size * sizeof(T)));
        HIP(hipMemcpy(data, values.data(), size * sizeof(T), hipMemcpyHostToDevice));
    }
    explicit DeviceArray(size_t size) : DeviceArray(std::vector<T>(size)) {}
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() { (void)hipFree(data); }

    std::vector<T> read() const {
        HIP(hipGetLastError());
        std::vector<T> values(size);
        HIP(hipMemcpy(values.data(), data, size * sizeof(T), hipMemcpyDeviceToHost));
        return values;
    }
};

template <class T> std::vector<T> counting(size_t size) {
    std::vector<T> values(size);
    for (size_t i = 0; i < size; i++)
        values[i] = T(i);
    return values;
}

inline std::map<std::string, void (*)()> cases;

#define CASE(name)                                                \
    static void name();                                           \
    static const bool name##_is_listed = (cases[#name] = name);   \
    static void name()

int main(int count, char **arguments) {
    REQUIRE(count > 1);
    for (int i = 1; i < count; i++) {
        REQUIRE(cases.count(arguments[i]));
        cases[arguments[i]]();
        printf("%s passed\n", arguments[i]);
    }
}
