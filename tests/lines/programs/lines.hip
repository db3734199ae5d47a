// Kernels with one known fault each. Tests find a line by the word in its comment.
#include <hip/hip_runtime.h>

#include <string>

constexpr int GROUPS = 128, N = GROUPS * 1024;

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

const char *const PASSWORD = "for the host alone";

template <int Pitch> __global__ void transpose(const float *in, float *out) {
    __shared__ float tile[32 * Pitch];
    int x = threadIdx.x % 32, y = threadIdx.x / 32;
    tile[y * Pitch + x] = in[id()];
    __syncthreads();                 // barrier </script><img src=x onerror="document.title=1">&amp;
    out[id()] = tile[x * Pitch + y]; // conflicts
}

__global__ void hoisted(const float *__restrict__ in, float *__restrict__ out, int turns) {
    float sum = 0;
    for (int turn = 0; turn < turns; turn++) {
        sum = sum * in[threadIdx.x * 64] + 1; // scattered
    }
    out[id()] = sum;
}

__global__ void one_counter(const float *in, float *out) {
    int is_zero = in[id()] == 0;
    atomicAdd(reinterpret_cast<int *>(out), is_zero); // contended
}

__global__ void uneven_loop(const float *in, float *out) {
    float value = in[id()];
    for (int k = 0; k < (threadIdx.x % 16 ? 1 : 200); k++) value = value * value + 0.25f; // divergent
    out[id()] = value;
}

__global__ void stray_double(const float *in, float *out) {
    float value = in[id()];
    for (int k = 0; k < 16; k++) value = value * 0.3 + 0.1 * value * value; // doubles
    out[id()] = value;
}

__global__ void half_waves(const float *in, float *out) { // head
    out[id()] = in[id()] + 1.0f;
}

__device__ __attribute__((noinline)) void poke(float *out, int at) {
    out[at] = 1; // poke
}

__global__ void calls(float *out, int stride) {
    poke(out, id() * stride); // call
    out[id()] += 1;
}

__global__ void nonsense(float *out) {
    out[0] = 1;
    asm volatile(".long 0xffffffff, 0x12345678"); // unknown
    out[1] = 2;
}

__global__ void overrun(float *out) {
    atomicAdd(reinterpret_cast<int *>(out) + N + threadIdx.x, 1); // overrun
}

int main(int count, char **words) {
    const std::string mode = count > 1 ? words[1] : "";
    float *in, *out;
    if (hipMalloc(&in, 4 * N) || hipMalloc(&out, 4 * N) || hipMemset(in, 0, 4 * N)) return 1;
    if (mode == "poke") {
        calls<<<1, 64>>>(out, N);
    } else if (mode == "unknown") {
        nonsense<<<1, 64>>>(out);
    } else if (mode == "overrun") {
        overrun<<<1, 64>>>(out);
    } else if (mode == "padded") {
        transpose<33><<<GROUPS, 1024>>>(in, out);
    } else {
        for (int launch = 0; launch < 2; launch++) transpose<32><<<GROUPS, 1024>>>(in, out);
        hoisted<<<N / 256, 256>>>(in, out, 3);
        for (auto kernel : {one_counter, uneven_loop, stray_double}) kernel<<<N / 256, 256>>>(in, out);
        half_waves<<<N / 32, 32>>>(in, out);
        calls<<<N / 256, 256>>>(out, 1);
    }
    return hipDeviceSynchronize() != hipSuccess;
}
