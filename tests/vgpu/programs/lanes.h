// Holds an expression of `lane` in 64 lanes, which are one wave or two, against what it should give.
#pragma once

#include "check.h"

template <class F> __global__ void in_each_lane(long *results, F device) {
    results[threadIdx.x] = device(int(threadIdx.x));
}

template <class F, class G> void check_lanes(int line, F device, G expected) {
    DeviceArray<long> results(64);
    in_each_lane<<<1, 64>>>(results.data, device);
    auto values = results.read();
    for (int lane = 0; lane < 64; lane++)
        if (values[lane] != long(expected(lane))) {
            fprintf(stderr, "line %d, lane %d: %ld, not %ld\n", line, lane, values[lane],
                    long(expected(lane)));
            exit(1);
        }
}

#define LANES(on_gpu, expected) \
    check_lanes(                \
        __LINE__, [=] __device__(int lane) -> long { return on_gpu; }, [=](int lane) { return expected; })

#define DPP(control, rows, banks, zeroes) \
    __builtin_amdgcn_update_dpp(-1, lane + 100, control, rows, banks, zeroes)
