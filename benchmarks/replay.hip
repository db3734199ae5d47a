// Spends 2 s starting, allocates 256 MiB, and launches kernels that can reach all of that or 1 MiB.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr size_t MIB = 1 << 20, ITEMS = MIB / sizeof(float);

__global__ void step(float *values) {
    size_t item = blockIdx.x * blockDim.x + threadIdx.x;
    values[item] = 2 * values[item] + 1;
}

int main(int, char **arguments) {
    bool reaches_all = !strcmp(arguments[1], "all");
    int launches = atoi(arguments[2]);
    sleep(2);
    char *large, *small, *source;
    if (hipMalloc(&large, 255 * MIB + reaches_all * MIB) || hipMalloc(&small, MIB) ||
        hipHostMalloc(&source, MIB))
        return 1;
    for (size_t i = 0; i < ITEMS; i++)
        ((float *)source)[i] = 1 + i % 7; // memory of one value is saved for free
    for (size_t at = 0; at < 255 * MIB; at += MIB)
        (void)hipMemcpyAsync(large + at, source, MIB, hipMemcpyDefault);
    float *values = (float *)(reaches_all ? large : small), last;
    (void)hipMemcpy(values, source, MIB, hipMemcpyDefault);
    for (int i = 0; i < launches; i++) step<<<ITEMS / 256, 256>>>(values);
    if (hipMemcpy(&last, values + ITEMS - 1, sizeof last, hipMemcpyDefault)) return 1;
    float expected = 1 + (ITEMS - 1) % 7;
    for (int i = 0; i < launches; i++) expected = 2 * expected + 1;
    usleep(50000); // for HIP 7.2's own threads
    return last != expected;
}
