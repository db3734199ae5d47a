// Textbook kernels that must get no finding, and others with one fault each, named after it.
#include <hip/hip_runtime.h>

#include <cassert>

constexpr int N = 1 << 17, SIDE = 256, TILE = 32, BINS = 64;
using Four = float __attribute__((ext_vector_type(4)));
#define KERNEL extern "C" __global__ void
#define ID int(blockIdx.x * blockDim.x + threadIdx.x)

KERNEL sound_stencil(const float *in, float *out) { out[ID] = in[ID] + in[ID + 1] + in[ID + 2]; }

KERNEL sound_doubles(const double *in, double *out) { out[ID] = 0.3 * in[ID + 1] * in[ID] + 0.1; }

KERNEL sound_bytes(const char *in, char *out) { out[ID] = in[ID] + 1; }

KERNEL sound_asserting(const float *in, float *out) {
    assert(in[ID] >= 0);
    out[ID] = in[ID];
}

KERNEL sound_reduction(const float *in, float *out) {
    __shared__ float sums[256];
    sums[threadIdx.x] = in[ID];
    for (unsigned gap = 128; gap; gap /= 2) {
        __syncthreads();
        if (threadIdx.x < gap) sums[threadIdx.x] += sums[threadIdx.x + gap];
    }
    if (threadIdx.x == 0) atomicAdd((int *)out, (int)sums[0]);
}

KERNEL sound_last_step(const float *in, float *out) {
    float sum = in[threadIdx.x];
    for (int gap = 32; gap; gap /= 2) sum += __shfl_down(sum, gap);
    if (threadIdx.x == 0) *out = sum;
}

KERNEL sound_double_sum(const float *in, float *out) {
    double sum = 0;
    for (int k = 0; k < 8; k++) sum += in[ID + k * 64];
    out[ID] = sum;
}

KERNEL sound_scatter_add(const int *in, int *out) { atomicAdd(out + ID, in[ID]); }

KERNEL sound_histogram(const int *in, int *out) {
    __shared__ int bins[BINS];
    if (threadIdx.x < BINS) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(bins + (in[ID] + ID) % BINS, 1);
    __syncthreads();
    if (threadIdx.x < BINS) atomicAdd(out + threadIdx.x, bins[threadIdx.x]);
}

template <int PITCH> __device__ void transpose(const float *in, float *out) {
    __shared__ float tile[TILE][PITCH];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(blockIdx.y * TILE + y) * SIDE + blockIdx.x * TILE + x];
    __syncthreads();
    out[(blockIdx.x * TILE + y) * SIDE + blockIdx.y * TILE + x] = tile[x][y];
}
KERNEL sound_transpose(const float *in, float *out) { transpose<TILE + 1>(in, out); }
KERNEL lds_conflicts(const float *in, float *out) { transpose<TILE>(in, out); }

KERNEL sound_product(const float *a, float *c) {
    __shared__ float as[16][16], bs[16][16];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (int k = 0; k < 32; k += 16) {
        as[y][x] = a[row * SIDE + k + x], bs[y][x] = a[(k + y) * SIDE + column];
        __syncthreads();
        for (int j = 0; j < 16; j++) sum += as[y][j] * bs[j][x];
        __syncthreads();
    }
    c[row * SIDE + column] = sum;
}

// It is launched with all of a compute unit's LDS, and loses nothing by the few waves that leaves.
KERNEL sound_matrix(const float *in, Four *out) {
    Four sum = {};
    for (int k = 0; k < 32; k++) sum = __builtin_amdgcn_mfma_f32_16x16x4f32(in[ID], k, sum, 0, 0, 0);
    out[ID] = sum;
}

KERNEL coalescing_columns(const float *in, float *out) { out[ID % SIDE * (N / SIDE) + ID / SIDE] = in[ID]; }

KERNEL coalescing_doubles(const double *in, double *out) { out[ID] = in[2 * ID]; }

KERNEL atomics_histogram(const int *in, int *out) { atomicAdd(out + (in[ID] + ID * 7) % BINS, 1); }

KERNEL divergence_branches(const float *in, float *out) {
    float value = in[ID];
    if (ID % 2)
        for (int k = 0; k < 64; k++) value = value * value + 0.25f;
    else
        for (int k = 0; k < 64; k++) value = __builtin_fmaxf(value * 3, 1 - value);
    out[ID] = value;
}

KERNEL fp64_function(const float *in, float *out) { out[ID] = exp(-0.5 * in[ID]); }

KERNEL small_workgroup(const float *in, float *out) { out[ID] = __expf(in[ID]) * in[ID]; }

KERNEL small_grid(const float *in, float *out) {
    for (int i = ID; i < N; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}

KERNEL occupancy(const float *in, float *out) { out[ID] = in[ID]; }

template <class In, class Out> void launch(void (*kernel)(In *, Out *), dim3 grid, dim3 group, int lds = 0) {
    static void *in, *out;
    if (!in && (hipMalloc(&in, 16 * N) || hipMalloc(&out, 16 * N) || hipMemset(in, 0, 16 * N))) exit(1);
    kernel<<<grid, group, lds>>>((In *)in, (Out *)out);
}

int main() {
    for (auto kernel : {sound_stencil, sound_asserting, sound_reduction, sound_double_sum, coalescing_columns,
                        divergence_branches, fp64_function})
        launch(kernel, N / 256, 256);
    for (auto kernel : {sound_doubles, coalescing_doubles}) launch(kernel, N / 256, 256);
    for (auto kernel : {sound_scatter_add, sound_histogram, atomics_histogram}) launch(kernel, N / 256, 256);
    for (auto kernel : {sound_transpose, lds_conflicts})
        launch(kernel, dim3(SIDE / TILE, 2 * SIDE / TILE), dim3(TILE, TILE));
    launch(sound_bytes, N / 256, 256);
    launch(sound_last_step, 1, 64);
    launch(sound_product, dim3(SIDE / 16, SIDE / 16), dim3(16, 16));
    launch(sound_matrix, N / 256, 256, 65536);
    launch(small_workgroup, N / 16 / 4, 16);
    launch(small_grid, 4, 256);
    launch(occupancy, N / 256, 256, 65536);
    return hipDeviceSynchronize();
}
