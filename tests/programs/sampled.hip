// Kernels whose lines do known amounts of work, launched in the ways that PC samples have to survive.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call) \
    if ((call) != hipSuccess) exit(__LINE__)

__global__ void spin(float *out, int rounds) {
    float value = threadIdx.x;
#pragma nounroll
    for (int i = 0; i < rounds; i++) {
        value = __builtin_fmaf(value, value, 0.25f); // the multiply-add
    }
    out[threadIdx.x] = value;
}

__global__ void clash(float *out) {
    __shared__ float tile[64 * 32];
    tile[threadIdx.x * 32] = out[threadIdx.x]; // the conflict
    __syncthreads();
    atomicAdd((int *)out + 64 + threadIdx.x, (int)tile[(threadIdx.x & 1) * 32]); // the atomic
}

static float *out;

static void launch_both(hipStream_t stream, int rounds) {
    spin<<<2, 64, 0, stream>>>(out, rounds);
    clash<<<3, 64, 0, stream>>>(out);
}

static void launch_in_a_graph(hipStream_t stream) {
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int rounds = 1; rounds <= 3; rounds++) launch_both(stream, rounds);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    for (int i = 0; i < 2; i++) CHECK(hipGraphLaunch(executable, stream));
}

int main(int, char **words) {
    std::string scenario = words[1];
    hipStream_t streams[2];
    CHECK(hipMalloc(&out, 1024));
    CHECK(hipMemset(out, 0, 1024));
    for (auto &stream : streams) CHECK(hipStreamCreate(&stream));
    if (scenario == "many") {
        for (int i = 0; i < 150; i++) launch_both(streams[i % 3 == 0], i % 7);
        launch_in_a_graph(streams[0]);
    } else {
        launch_both(streams[0], atoi(words[2]));
        launch_both(streams[1], 5);
    }
    CHECK(hipDeviceSynchronize());
    if (scenario == "sudden") _exit(0);
    if (scenario == "wait") {
        printf("ready\n");
        fflush(stdout);
        getchar();
    }
}
