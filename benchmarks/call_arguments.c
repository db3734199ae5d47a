/* Prints the nanoseconds for each of a few HIP calls, in its best round: the wall's, and its thread's. */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <time.h>

#define ROUNDS 5
#define CALLS 40000 /* which fill over a megabyte, so that each round makes the files grow */

/* No call has more arguments. rocBLAS launches by it, and it is declared only for C++. */
int hipExtModuleLaunchKernel(void *, int, int, int, int, int, int, size_t, hipStream_t, void *, void *,
                             void *, void *, int) __asm__("_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_"
                                                          "tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j");

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void keep_best(double *best, double begun, clockid_t clock) {
    double taken = (now(clock) - begun) / CALLS;
    if (taken < *best) *best = taken;
}

#define MEASURE(function, ...)                                                        \
    do {                                                                              \
        double wall = 1e18, cpu = 1e18;                                               \
        for (int round = 0; round < ROUNDS; round++) {                                \
            double begun = now(CLOCK_MONOTONIC), used = now(CLOCK_THREAD_CPUTIME_ID); \
            for (int i = 0; i < CALLS; i++) function(__VA_ARGS__);                    \
            keep_best(&wall, begun, CLOCK_MONOTONIC);                                 \
            keep_best(&cpu, used, CLOCK_THREAD_CPUTIME_ID);                           \
        }                                                                             \
        printf("%s %f %f\n", #function, wall, cpu);                                   \
    } while (0)

/* The copy is empty and the launch is refused, so that the runtime's own time hides nothing. */
int main(void) {
    int device;
    void *memory;
    dim3 one = {1, 1, 1};
    hipStream_t stream;
    if (hipMalloc(&memory, 64) || hipStreamCreate(&stream)) return 1;
    MEASURE(hipGetDevice, &device);
    MEASURE(hipMemcpyAsync, memory, &device, 0, hipMemcpyHostToDevice, stream);
    MEASURE(hipLaunchKernel, NULL, one, one, NULL, 0, stream);
    MEASURE(hipModuleLaunchKernel, NULL, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    MEASURE(hipExtModuleLaunchKernel, NULL, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL, NULL, NULL, 0);
}
