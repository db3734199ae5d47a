// The sum of n floats over all of this process's GPUs.
#include <rccl/rccl.h>

#include "job.h"

bool is_correct(int n) {
    int count;
    CHECK(hipGetDeviceCount(&count));
    std::vector<ncclComm_t> ranks(count);
    std::vector<float *> data(count);
    std::vector<float> expected(n);
    CHECK(ncclCommInitAll(ranks.data(), count, nullptr));
    for (int gpu = 0; gpu < count; gpu++) {
        auto values = small_numbers(n, gpu);
        for (int i = 0; i < n; i++) expected[i] += values[i];
        CHECK(hipSetDevice(gpu));
        data[gpu] = to_device(values);
    }
    CHECK(ncclGroupStart());
    for (int gpu = 0; gpu < count; gpu++)
        CHECK(ncclAllReduce(data[gpu], data[gpu], n, ncclFloat, ncclSum, ranks[gpu], nullptr));
    CHECK(ncclGroupEnd());
    for (int gpu = 0; gpu < count; gpu++)
        if (hipSetDevice(gpu) || to_host(data[gpu], n) != expected) return false;
    for (ncclComm_t rank : ranks) CHECK(ncclCommDestroy(rank));
    return true;
}
