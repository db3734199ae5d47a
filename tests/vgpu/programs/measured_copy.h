#pragma once

#include "check.h"

// Equivalent to the copy kernel of AMD's rocprofiler-compute tests.
__global__ void copy(const double *source, double *target, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) target[i] = source[i];
}

CASE(measured_copy) {
    auto values = counting<double>(1 << 20);
    DeviceArray<double> source(values), target(1 << 20);
    copy<<<4096, 256>>>(source.data, target.data, 1 << 20);
    REQUIRE(target.read() == values);
}
