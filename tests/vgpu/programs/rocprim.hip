// rocPRIM's device-wide algorithms against the standard library's.
#include <iostream> // which rocPRIM uses without including it
#include <numeric>

#include "check.h"
#include <rocprim/device/device_histogram.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

// Enough for many workgroups, and no multiple of any tile.
constexpr int COUNT = 100003;

static std::vector<unsigned> random_words() {
    std::vector<unsigned> values(COUNT);
    unsigned seed = 1;
    for (unsigned &value : values) value = seed = seed * 1664525 + 1013904223;
    return values;
}

// An algorithm is called twice: to learn how much storage it needs, and to run.
template <class F> void with_storage(F algorithm) {
    size_t bytes;
    HIP(algorithm(nullptr, bytes));
    DeviceArray<char> storage(bytes);
    HIP(algorithm(storage.data, bytes));
    HIP(hipDeviceSynchronize());
}

#define RUN(algorithm, ...) \
    with_storage([&](void *storage, size_t &bytes) { return algorithm(storage, bytes, __VA_ARGS__); })

CASE(sort) {
    auto values = random_words();
    DeviceArray<unsigned> input(values), output(COUNT);
    RUN(rocprim::radix_sort_keys, input.data, output.data, COUNT);
    std::sort(values.begin(), values.end());
    REQUIRE(output.read() == values);
}

// Its workgroups wait for their predecessors' sums.
CASE(scan) {
    auto values = random_words();
    DeviceArray<unsigned> input(values), output(COUNT);
    RUN(rocprim::inclusive_scan, input.data, output.data, COUNT);
    std::partial_sum(values.begin(), values.end(), values.begin());
    REQUIRE(output.read() == values);
}

CASE(reduce) {
    auto values = small_numbers<double>(COUNT, 1);
    DeviceArray<double> input(values), output(1);
    RUN(rocprim::reduce, input.data, output.data, COUNT);
    REQUIRE(output.read()[0] == std::accumulate(values.begin(), values.end(), 0.0));
}

CASE(histogram) {
    auto values = small_numbers<int>(COUNT, 1);
    DeviceArray<int> input(values), bins(8);
    RUN(rocprim::histogram_even, input.data, COUNT, bins.data, 9, 0, 16);
    std::vector<int> expected(8);
    for (int value : values) expected[value / 2]++;
    REQUIRE(bins.read() == expected);
}
