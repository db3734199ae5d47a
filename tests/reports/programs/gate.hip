// Changes that a gate must fail or pass. Built twice, as it is and with -DAFTER.
#include <hip/hip_runtime.h>

#ifdef AFTER
#define PICK(before, after) after
#else
#define PICK(before, after) before
#endif

constexpr int N = 1 << 18, SIDE = 128;
#define ID int(blockIdx.x * blockDim.x + threadIdx.x)

__global__ void few_groups(const float *in, float *out, int n) {
    for (int i = ID; i < n; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}

__global__ void lost_padding(const float *in, float *out, int pitch) {
    __shared__ float tile[32 * 33];
    int x = threadIdx.x % 32, y = threadIdx.x / 32;
    tile[y * pitch + x] = in[ID];
    __syncthreads();
    out[ID] = tile[x * pitch + y];
}

__global__ void more_lds(const float *in, float *out) {
    extern __shared__ float held[];
    held[threadIdx.x] = in[ID];
    __syncthreads();
    out[ID] = held[threadIdx.x ^ 1];
}

__global__ void lost_reuse(const float *in, float *out, int mask) { out[ID] = in[ID & mask]; }

template <int STEPS> __global__ void retuned(const float *in, float *out) {
    float value = in[ID];
    for (int step = 0; step < STEPS; step++) value = value * value + 0.25f;
    out[ID] = value;
}

__global__ void untouched(const float *in, float *out) { out[ID] = in[ID]; }

__global__ void tiled(const float *a, const float *b, float *c) {
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
#ifdef AFTER
    __shared__ float as[16][16], bs[16][16];
    for (int k = 0; k < SIDE; k += 16) {
        as[y][x] = a[row * SIDE + k + x], bs[y][x] = b[(k + y) * SIDE + column];
        __syncthreads();
        for (int j = 0; j < 16; j++) sum += as[y][j] * bs[j][x];
        __syncthreads();
    }
#else
    for (int k = 0; k < SIDE; k++) sum += a[row * SIDE + k] * b[k * SIDE + column];
#endif
    c[row * SIDE + column] = sum;
}

__global__ void no_division(const float *in, float *out, float by) {
    out[ID] = PICK(in[ID] / by, in[ID] * by);
}

int main() {
    static float host[N];
    float *in, *out;
    (void)hipMalloc(&in, sizeof host), (void)hipMalloc(&out, sizeof host);
    for (int i = 0; i < PICK(1, 50); i++) (void)hipMemcpy(in, host, sizeof host, hipMemcpyHostToDevice);
    untouched<<<N / 256, 256>>>(in, out);
    few_groups<<<PICK(1024, 2), 256>>>(in, out, N);
    lost_padding<<<N / 1024, 1024>>>(in, out, PICK(33, 32));
    more_lds<<<N / 256, 256, PICK(1024, 65536)>>>(in, out);
    lost_reuse<<<N / 256, 256>>>(in, out, PICK(1023, N - 1));
    retuned<PICK(8, 512)><<<N / 256, 256>>>(in, out);
    tiled<<<dim3(SIDE / 16, SIDE / 16), dim3(16, 16)>>>(in, in, out);
    no_division<<<N / 256, 256>>>(in, out, PICK(4.0f, 0.25f));
    return hipDeviceSynchronize();
}
